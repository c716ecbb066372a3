package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/report/published"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/text/suggest"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// publishedPath stands for the file of a published run.
const publishedPath = "--published"

// Publication says where a published group's scores come from.
type Publication struct {
	Steps  int    `json:"steps"` // of training, before the scores
	Credit string `json:"credit"`

	result published.Result
}

// addPublished adds a group for each result of --published, on the games that the runs play. One with a
// curve is read at the largest budget of the user's own groups, which is the least flattering to them.
func (r *Report) addPublished() error {
	var games []string
	budget, onlyTables := 0, len(r.loggedGroups()) == 0
	for _, g := range r.Groups {
		plain := filter(g.Members, isPlain)
		games = append(games, collect(plain, func(run *Run) string { return run.Source.Env() })...)
		if len(plain) > 0 && (g.Settings != nil || onlyTables) {
			budget = max(budget, r.budget(g))
		}
	}
	if len(games) == 0 && len(r.Published) > 0 {
		return setting.Errorf("--published: those results are of training on one task, and no run here is")
	}
	if budget == 0 {
		budget = math.MaxInt
	}
	for i, name := range r.Published {
		result, ok := published.Find(setting.Key(name))
		if !ok {
			return setting.Errorf("--published: no result is called %q; %s", name, suggest.Or(name, published.Names(), "there are "+strings.Join(published.Names(), ", ")))
		}
		if slices.ContainsFunc(r.Published[:i], func(other string) bool { return setting.Key(other) == result.Name }) {
			continue
		}
		runs := publishedRuns(result, games, budget)
		if len(runs) == 0 {
			theirs := distinct(collect(result.Curves, func(c published.Curve) string { return c.Game }))
			return setting.Errorf("--published %s has none of the games that the runs play; it has %s", result.Name, source.JoinNames(theirs))
		}
		if _, ok := runs[0].Final[r.Split]; !ok {
			return setting.Errorf("--published %s has no scores on the %s split", result.Name, r.Split)
		}
		g := &Group{Published: &Publication{runs[0].End, result.Credit, result}}
		g.Members = collect(runs, newRun)
		r.Groups = append(r.Groups, g)
	}
	return nil
}

// isPlain reports whether a run trains on its game alone, as the published ones did.
func isPlain(run *Run) bool { return !run.OnlyEvaluated && !run.Source.TrainsSeveral() }

func (g *Group) trainsSeveral() bool { return g.Members[0].Source.TrainsSeveral() }

// budget returns the steps of training behind a group's scores, or 0 if a table does not say.
func (r *Report) budget(g *Group) int {
	if step := r.scoringStep(g); step > 0 {
		return step
	}
	return slices.Max(collect(g.Members, func(run *Run) int { return max(run.Source.End, run.Source.PlannedEnd) }))
}

// publishedRuns returns a result's runs, or means, on some games, as they stood at a budget.
func publishedRuns(result published.Result, games []string, budget int) []*source.Run {
	var runs []*source.Run
	byName, counts := map[[2]string]*source.Run{}, map[[2]string]int{}
	for _, curve := range filter(result.Curves, func(c published.Curve) bool { return slices.Contains(games, c.Game) }) {
		seed := strconv.Itoa(counts[[2]string{curve.Game, curve.Split}])
		counts[[2]string{curve.Game, curve.Split}]++
		run := byName[[2]string{curve.Game, seed}]
		if run == nil {
			run = &source.Run{
				Path: publishedPath, Where: "--published " + result.Name, Label: result.Name, Game: curve.Game, Seed: seed,
				Final: map[string]float64{}, Curves: map[string]source.Series{},
			}
			if environment.FamilyOf(curve.Game) == environment.Procgen {
				run.Mode = result.Settings["mode"]
			}
			byName[[2]string{curve.Game, seed}], runs = run, append(runs, run)
		}
		points := curve.Until(budget)
		last := points[len(points)-1]
		run.Step, run.End = last.Step, last.Step
		splits := []string{curve.Split}
		if curve.Split == logging.SplitTest { // validation levels are unseen too
			splits = append(splits, logging.SplitValidation)
		}
		for _, split := range splits {
			run.Final[split] = last.Return
			if len(curve.Points) > 1 {
				run.Curves[split] = collect(points, func(p published.Point) source.Point { return source.Point{Step: p.Step, Value: p.Return} })
			}
		}
		if curve.Runs > 1 {
			run.Seed, run.Summary = "mean", &source.Summary{Runs: curve.Runs, Std: map[string]source.Series{"": {{Step: last.Step, Value: last.Std}}}}
		}
	}
	return runs
}

// publishedIQM returns a group's published IQM if the report scores all its games on the scale that gave it,
// and otherwise NaN.
func (r *Report) publishedIQM(g *Group) float64 {
	scale := MinMax
	if environment.FamilyOf(g.Members[0].Game) == environment.Atari {
		scale = Human
	}
	if g.Published == nil || g.Games != len(g.Published.result.Curves) || r.Normalize != scale || r.Table == rliableTable && scale == MinMax || len(r.Ranges) > 0 {
		return math.NaN()
	}
	return g.Published.result.IQM
}

// checkPublished warns wherever a group's protocol is not that of a published result. Results that differ
// from the group in the same way share a warning.
func (r *Report) checkPublished() {
	theirs := filter(r.Groups, func(g *Group) bool { return g.Published != nil })
	for _, p := range theirs {
		if caveat := p.Published.result.Caveat; caveat != "" {
			r.warn("%s: %s", p.Name, caveat)
		}
	}
	for _, g := range filter(r.Groups, func(g *Group) bool { return g.Published == nil }) {
		alike := map[string][]string{}
		for _, p := range theirs {
			shares := slices.ContainsFunc(g.PerGame, func(game *Game) bool { return p.Game(game.Name) != nil && !game.OnlyEvaluated })
			if differences := r.departures(g, p.Published); shares && len(differences) > 0 {
				text := strings.Join(differences, "; ")
				alike[text] = append(alike[text], p.Published.result.Name)
			}
		}
		for _, text := range slices.Sorted(maps.Keys(alike)) {
			r.warn("%s does not follow the protocol of the published %s: %s", g.Name, source.JoinNames(alike[text]), text)
		}
	}
}

// departures lists how a group's budget and settings differ from a publication's.
func (r *Report) departures(g *Group, p *Publication) []string {
	var differences []string
	if budget := r.budget(g); budget > 0 && !isSameBudget(budget, p.Steps) {
		differences = append(differences, fmt.Sprintf("%s steps against %s", stepsText(budget), stepsText(p.Steps)))
	}
	for _, key := range slices.Sorted(maps.Keys(p.result.Settings)) {
		value, ok := g.Settings[key]
		if levels, listed := g.Settings["levels"].([]any); listed && key == "num-levels" {
			value, ok = len(levels), true
		}
		if ok && settingText(key, value) != p.result.Settings[key] {
			differences = append(differences, fmt.Sprintf("--%s %s against %s", key, settingText(key, value), p.result.Settings[key]))
		}
	}
	if g.trainsSeveral() {
		differences = append(differences, "it trains on several tasks")
	}
	if _, ok := g.Settings[weightsFrom]; ok {
		differences = append(differences, "it began with trained weights")
	}
	return differences
}

func (r *Report) publishedSection() *Section {
	s := &Section{Name: "published", Title: "Published results", Keys: 1, Columns: []string{"group", "steps", "credit"}}
	for _, g := range r.Groups {
		if g.Published != nil {
			s.add(g.Name, g.Published.Steps, g.Published.Credit)
		}
	}
	return s
}
