package report

import (
	"math"
	"slices"
	"sync"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// maxPairedGroups is the most groups of which every pair is compared when there is no baseline.
const maxPairedGroups = 4

// Comparison sets a group against a baseline, on the games that both have.
type Comparison struct {
	Group    string `json:"group"`
	Baseline string `json:"baseline"`
	// These are the notes of the runs that are compared, which say at what budget if those are unequal.
	GroupNote    string `json:"group_note,omitempty"`
	BaselineNote string `json:"baseline_note,omitempty"`
	Games        int    `json:"games"`
	// Paired says that only the seeds which both have count, each as a pair. Otherwise the two are independent.
	Paired bool `json:"paired"`
	// Improvement is the probability that a run of the group beats one of the baseline. It is undefined across budgets.
	Improvement Estimate   `json:"probability_of_improvement"`
	Difference  Aggregates `json:"difference"` // the group's minus the baseline's
	// MoreSeeds is 0 if the interval of the mean difference excludes 0, and otherwise [stats.MoreRuns].
	MoreSeeds logging.Number   `json:"more_seeds"`
	PerGame   []GameComparison `json:"per_game"`
}

// GameComparison is a [Comparison] on one game.
type GameComparison struct {
	Name         string   `json:"game"`
	GroupNote    string   `json:"group_note,omitempty"`
	BaselineNote string   `json:"baseline_note,omitempty"`
	Return       Estimate `json:"return_difference"`
	Score        Estimate `json:"score_difference"`
	Improvement  Estimate `json:"probability_of_improvement"`
}

// compareGroups compares each group with the baseline. Without one it compares every pair of the user's
// groups, if they are few, and each of them with each published one.
func (r *Report) compareGroups(baseline *Group) error {
	groups := filter(r.Groups, func(g *Group) bool { return len(g.PerGame) > 0 })
	own := filter(groups, func(g *Group) bool { return g.Published == nil })
	var matches []match
	switch {
	case baseline != nil:
		r.Baseline = baseline.Name
		for _, g := range filter(groups, func(g *Group) bool { return g != baseline }) {
			matches = append(matches, r.match(g, baseline))
		}
		if len(r.Groups) == 1 {
			r.warn("--baseline has no effect: there is only one group")
		}
	case len(own) <= maxPairedGroups:
		for i, first := range own {
			for _, g := range own[i+1:] {
				matches = append(matches, r.match(g, first))
			}
		}
		for _, g := range own {
			for _, theirs := range filter(groups, func(g *Group) bool { return g.Published != nil }) {
				matches = append(matches, r.match(g, theirs))
			}
		}
	default:
		r.warn("%d groups are too many to compare in pairs; --baseline GROUP compares each with one", len(own))
	}
	if r.Paired && len(r.By) == 0 && !slices.ContainsFunc(matches, func(m match) bool { return m.paired }) {
		return setting.Errorf("--paired has no effect: no two groups that are compared share a seed on a game")
	}
	matches = filter(matches, func(m match) bool { return len(m.games) > 0 })
	for _, m := range matches {
		r.evenBudgets(m)
	}
	r.Comparisons = make([]Comparison, len(matches))
	r.inParallel("comparisons", len(matches), func(i int) { r.Comparisons[i] = r.compare(matches[i]) })
	return nil
}

// evenBudgets has a match compare each game's runs at one budget, where it can.
func (r *Report) evenBudgets(m match) {
	var uneven []string
	for i, d := range m.games {
		games, ok := r.atSameBudget([]*Game{d.ours, d.theirs})
		m.games[i] = duel{games[0], games[1]}
		if !ok {
			uneven = append(uneven, d.ours.Name)
		}
	}
	if len(uneven) > 0 {
		r.warn("%s and %s were evaluated at no common budget on %s, so no probability of improvement is given; --across-budgets compares them as they are",
			m.group.Name, m.baseline.Name, source.JoinNames(uneven))
	}
}

// isUneven reports whether a duel's budgets are unequal, though the user has not asked for such comparisons.
func (r *Report) isUneven(d duel) bool {
	runs := membersOf(d.ours, d.theirs)
	return !r.AcrossBudgets && !haveSameBudget(runs) && !slices.ContainsFunc(runs, isRescored)
}

// duelNotes returns the notes of both groups' runs in some duels.
func (r *Report) duelNotes(m match, duels ...duel) (group, baseline string) {
	note := func(g *Group, games []*Game) string {
		runs := slices.Concat(collect(gameNames(games), g.RunsOn)...)
		return r.note(g.Name, runs, membersOf(games...))
	}
	ours, theirs := sides(duels)
	return note(m.group, ours), note(m.baseline, theirs)
}

func (r *Report) compare(m match) Comparison {
	c := Comparison{Group: m.group.Name, Baseline: m.baseline.Name, Paired: m.paired}
	c.GroupNote, c.BaselineNote = r.duelNotes(m, m.games...)
	var perGame []GameComparison
	var comparing sync.WaitGroup // most reports have one match, which would leave the other cores idle
	comparing.Go(func() { perGame = collect(m.games, func(d duel) GameComparison { return r.compareGame(m, d) }) })
	scored := filter(m.games, duel.isScored)
	c.Games = len(scored)
	ourGames, theirGames := sides(scored)
	ours, theirs := collect(ourGames, (*Game).scores), collect(theirGames, (*Game).scores)

	// One bootstrap gives the difference in each aggregate, and last the probability of improvement.
	statistics := append(collect(aggregateStatistics(), difference), improvement)
	growing, fixed := r.meanDifference(m, scored)
	mean := Estimate(stats.Contrast(slices.Concat(growing, fixed)...))
	switch {
	case m.group.OfMeans() || m.baseline.OfMeans():
		c.Improvement = undefined()
		c.Difference = Aggregates{undefined(), mean, exact(stats.MedianOfGames(ours) - stats.MedianOfGames(theirs)), undefined()}
		if c.Games == max(m.group.Games, m.baseline.Games) { // each IQM is over just these games
			c.Difference.IQM = exact(iqmOf(m.group, ours) - iqmOf(m.baseline, theirs))
		}
	case m.paired:
		estimates := r.estimatePaired(ours, theirs, pairedTies(scored), statistics...)
		c.Difference, c.Improvement = aggregatesOf(estimates), asProbability(estimates[len(estimates)-1])
		c.Difference.Mean = mean
	default:
		estimates := r.estimate(slices.Concat(ours, theirs), tiesOf(slices.Concat(ourGames, theirGames)), r.Resamples, statistics...)
		c.Difference, c.Improvement = aggregatesOf(estimates), estimates[len(estimates)-1]
	}
	switch e := c.Difference.Mean; {
	case slices.ContainsFunc(scored, r.isUneven):
		c.Improvement = undefined()
	case e.Low > 0 || e.High < 0:
		c.MoreSeeds = logging.Num(0)
	case !math.IsNaN(e.Low):
		c.MoreSeeds = logging.Num(max(stats.MoreRuns(growing, fixed), 1))
	}
	comparing.Wait()
	c.PerGame = perGame
	return c
}

// iqmOf returns the IQM of a group's scores, or the published one if it has only means.
func iqmOf(g *Group, scores [][]float64) float64 {
	if g.OfMeans() {
		return g.IQM.Value
	}
	return stats.IQM(scores)
}

// meanDifference returns the terms of the difference in mean score over some games: those that more seeds
// would sharpen, and those of results that the user cannot add to.
func (r *Report) meanDifference(m match, games []duel) (growing, fixed []stats.Term) {
	ours, theirs := sides(games)
	if m.paired {
		return pairedTies(games).PairedTerms(collect(ours, (*Game).scores), collect(theirs, (*Game).scores)), nil
	}
	ourTerms, theirTerms := r.scoreTerms(ours, 1/float64(len(games))), r.scoreTerms(theirs, -1/float64(len(games)))
	add := func(g, other *Group, terms []stats.Term, i int) {
		switch {
		case i >= len(terms):
		case g.Published != nil || g.Settings == nil && other.Settings != nil:
			fixed = append(fixed, terms[i])
		default:
			growing = append(growing, terms[i])
		}
	}
	for i := range games {
		add(m.group, m.baseline, ourTerms, i)
		add(m.baseline, m.group, theirTerms, i)
	}
	return growing, fixed
}

// scoreTerms returns independent terms that add up to a weight times the sum of some games' mean scores.
func (r *Report) scoreTerms(games []*Game, weight float64) []stats.Term {
	if ties := tiesOf(games); ties != nil {
		return collect(ties.Sums(collect(games, (*Game).scores)), func(sums []float64) stats.Term { return stats.Weighted(weight, sums) })
	}
	return collect(games, func(game *Game) stats.Term { return r.scoreTerm(game, weight) })
}

func (r *Report) compareGame(m match, d duel) GameComparison {
	c := GameComparison{Name: d.ours.Name, Score: Estimate(stats.Contrast(slices.Concat(r.meanDifference(m, []duel{d}))...))}
	ours, theirs := [][]float64{d.ours.Returns()}, [][]float64{d.theirs.Returns()}
	switch {
	case m.group.OfMeans() || m.baseline.OfMeans():
		c.Return, c.Improvement = Estimate(stats.Contrast(d.ours.returnTerm(1), d.theirs.returnTerm(-1))), undefined()
	case m.paired:
		c.Return = pairedDifference(ours[0], theirs[0])
		c.Improvement = asProbability(r.estimatePaired(ours, theirs, nil, improvement)[0])
	default:
		// A scale is linear, so one resample of the returns serves for the scores too.
		ourScale, theirScale := r.linearScale(d.ours), r.linearScale(d.theirs)
		scaled := func(both [][]float64) float64 { return ourScale(stats.Mean(both[0])) - theirScale(stats.Mean(both[1])) }
		estimates := r.estimate(slices.Concat(ours, theirs), nil, r.Resamples, difference(stats.MeanOfGames), scaled, improvement)
		c.Return, c.Score, c.Improvement = estimates[0], estimates[1], estimates[2]
	}
	if r.isUneven(d) {
		c.Improvement = undefined()
	}
	c.GroupNote, c.BaselineNote = r.duelNotes(m, d)
	return c
}

// asProbability cuts a t interval to the range of a probability. If every run of one group beats every run of the
// other, no resample differs, which says nothing of how sure the value is; so there is then no interval.
func asProbability(e Estimate) Estimate {
	if e.Low == e.High {
		return exact(e.Value)
	}
	return Estimate{e.Value, max(e.Low, 0), min(e.High, 1)}
}

// halves splits the games of two groups, which are bootstrapped as one list: first those of the
// group, and then those of the baseline.
func halves(both [][]float64) (group, baseline [][]float64) {
	return both[:len(both)/2], both[len(both)/2:]
}

// difference returns a statistic of two groups: its value for the first minus that for the second.
func difference(statistic stats.Statistic) stats.Statistic {
	return func(both [][]float64) float64 {
		group, baseline := halves(both)
		return statistic(group) - statistic(baseline)
	}
}

// improvement is a statistic of two groups: the probability that a run of the first beats one of the second.
func improvement(both [][]float64) float64 { return stats.Improvement(halves(both)) }
