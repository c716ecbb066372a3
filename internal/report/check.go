package report

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/logging"
)

// check warns of whatever makes the groups' figures less comparable than they look.
func (r *Report) check() {
	r.checkBudgets()
	r.checkBuilds()
	r.checkTables()
	for _, g := range r.Groups {
		r.checkGames(g)
		r.checkEvaluations(g)
		r.checkEnds(g)
		r.checkParents(g)
		r.checkEvaluatedOnly(g)
	}
	r.checkMeans()
	r.checkSpellings()
	r.checkPublished()
	r.checkSeeds()
	if r.poolsRawReturns() {
		r.warn("raw returns are pooled over games, so those with the largest returns decide the aggregates; --ranges FILE gives each game a scale")
	}
}

// poolsRawReturns reports whether any aggregate is over games that have no common scale.
func (r *Report) poolsRawReturns() bool {
	return r.Normalize == None && slices.ContainsFunc(r.Groups, func(g *Group) bool { return g.Games > 1 })
}

// GameNames lists every game that any run plays.
func (r *Report) GameNames() []string { return gamesOf(r.Runs) }

func groupNames(groups []*Group) []string {
	return collect(groups, func(g *Group) string { return g.Name })
}

func gameNames(games []*Game) []string {
	return collect(games, func(game *Game) string { return game.Name })
}

func (r *Report) checkGames(g *Group) {
	if missing := filter(r.AggregatedGames(), func(name string) bool { return g.Game(name) == nil }); len(missing) > 0 && len(g.PerGame) > 0 {
		r.warn("%s has no score on %s; its aggregates cover only its own games, and --games narrows all groups alike", g.Name, source.JoinNames(missing))
	}
	if unknown := filter(g.aggregatedGames(), func(game *Game) bool { return !allDefined(game.scores()) }); len(unknown) > 0 {
		remedy := "; --ranges FILE gives your own"
		if r.Normalize == PPO {
			remedy = ""
		}
		r.warn("the aggregates of %s leave out %s, for which --normalize %s has no constants%s", g.Name, source.JoinNames(gameNames(unknown)), r.Normalize, remedy)
	}
	if counts := distinct(collect(g.aggregatedGames(), func(game *Game) int { return game.Runs })); len(counts) > 1 && !g.OfMeans() {
		most := slices.Max(counts)
		short := collect(filter(g.aggregatedGames(), func(game *Game) bool { return game.Runs < most }), func(game *Game) string {
			return fmt.Sprintf("%d on %s", game.Runs, game.Name)
		})
		r.warn("%s has up to %d runs a game but only %s; IQM, optimality gap and profile weigh a game by its runs", g.Name, most, source.JoinNames(short))
	}
}

func (r *Report) checkEvaluations(g *Group) {
	counted := filter(aggregated(g.Members), isCounted)
	episodes := distinct(collect(counted, func(run *Run) int { return run.Source.FinalEpisodes }))
	if len(episodes) > 1 && r.scoringStep(g) == 0 {
		r.warn("the final scores of %s rest on unequal numbers of episodes, from %d to %d", g.Name, episodes[0], slices.Max(episodes))
	}
	isUneven := func(runs []*Run) bool {
		curves := collect(runs, func(run *Run) source.Series { return r.Curve(g, run) })
		shared := len(source.SharedSteps(curves))
		return slices.ContainsFunc(curves, func(s source.Series) bool { return len(s) > shared })
	}
	together := [][]*Run{counted}
	if g.trainsSeveral() { // a branch's new task has no evaluations from before it
		together = collect(g.aggregatedGames(), func(game *Game) []*Run { return game.Members })
	}
	switch {
	case g.Published != nil || !slices.ContainsFunc(together, isUneven):
	case len(g.EndedEarly) > 0:
		r.warn("some runs of %s ended early; consistency and mean curves use only the steps that all its runs reached", g.Name)
	default:
		r.warn("the runs of %s were evaluated at unequal steps; consistency and mean curves use only the steps that they share", g.Name)
	}
}

func (r *Report) checkSeeds() {
	var single, few []string
	for _, g := range filter(r.Groups, func(g *Group) bool { return len(g.aggregatedGames()) > 0 && !g.OfMeans() }) {
		switch fewest := slices.Min(collect(g.aggregatedGames(), func(game *Game) int { return game.Runs })); {
		case fewest == 1:
			single = append(single, g.Name)
		case fewest < FewSeeds:
			few = append(few, g.Name)
		}
	}
	if len(single) > 0 {
		r.warn("a game with a single run gives no interval, nor does an aggregate over it: %s", source.JoinNames(single))
	}
	if len(few) > 0 {
		r.warn("with fewer than %d seeds a game, bootstrap intervals run narrow: %s", FewSeeds, source.JoinNames(few))
	}
}

func (r *Report) checkTables() {
	tabled := filter(r.Runs, func(run *Run) bool { return run.Source.FromTable() && run.Source.Path != publishedPath })
	paths := func(runs []*Run) string {
		return source.JoinNames(distinct(collect(runs, func(run *Run) string { return source.Plain(run.Source.Path) })))
	}
	unsplit := filter(tabled, func(run *Run) bool {
		_, ok := run.Source.Final[""]
		return ok
	})
	if len(unsplit) > 0 && r.Split != logging.SplitTest {
		r.warn("%s names no split; its scores are taken to be %s scores", paths(unsplit), r.Split)
	}
	if final := filter(tabled, func(run *Run) bool { return len(run.Source.Curves) == 0 }); len(final) > 0 && r.At > 0 {
		r.warn("--at does not apply to %s, whose scores are final", paths(final))
	}
}

// checkEnds warns of another tool's runs that stop short of the rest on their game. Nothing says whether they
// crashed or were stopped for having learnt, so they count, and their group's note gives the range.
func (r *Report) checkEnds(g *Group) {
	if g.Settings != nil || r.scoringStep(g) > 0 {
		return
	}
	for _, game := range g.PerGame {
		longest := slices.Max(collect(game.Members, func(run *Run) int { return run.Source.End }))
		for _, run := range filter(game.Members, func(run *Run) bool { return !isSameBudget(run.Source.End, longest) }) {
			r.warn("%s ends at step %d, and another run of %s on %s at %d; it counts with its last score", run.Where, run.Source.End, g.Name, game.Name, longest)
		}
	}
}

func (r *Report) checkMeans() {
	if groups := filter(r.Groups, (*Group).OfMeans); len(groups) > 0 {
		r.warn("only each game's mean is known for %s; what needs every run's score is left undefined, and an interval of a mean is "+
			"Student's, taking the deviation to be over runs", source.JoinNames(groupNames(groups)))
	}
}

// checkSpellings warns of algorithms in tables whose names may be one name, typed in two ways.
func (r *Report) checkSpellings() {
	spellings := map[string]string{}
	for _, g := range filter(r.Groups, func(g *Group) bool { return g.Settings == nil && g.Published == nil }) {
		key := strings.ToLower(strings.NewReplacer(" ", "", "-", "", "_", "").Replace(strings.TrimSuffix(norm.NFKC.String(g.label()), ".")))
		if other, ok := spellings[key]; ok && other != g.label() {
			r.warn("%q and %q are taken for two algorithms; if they are one, spell it one way", other, g.label())
		}
		spellings[key] = g.label()
	}
}
