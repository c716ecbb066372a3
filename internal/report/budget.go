package report

import (
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/logging"
)

// A run's budget is the steps of training behind its score. Two count as equal if the larger is within budgetSlack
// of the smaller, since every tool rounds its own up to a rollout, or down to an episode's end.
const budgetSlack = 0.05

func isSameBudget(a, b int) bool { return float64(max(a, b)) <= (1+budgetSlack)*float64(min(a, b)) }

// budget returns a run's budget, or NaN. One that ended early chose not to use all of its own, which its note says.
func (run *Run) budget() float64 {
	if run.EndedBy != "" && run.isFinal {
		return float64(run.Source.PlannedEnd)
	}
	return run.Step.Float()
}

// budgetsOf lists the known budgets of some runs, in order and without repeats.
func budgetsOf(runs []*Run) []int {
	known := filter(runs, func(run *Run) bool { return isDefined(run.Step.Float()) })
	return distinct(collect(known, func(run *Run) int { return int(run.budget()) }))
}

func hasUnknownBudget(run *Run) bool { return run.Counted && math.IsNaN(run.Step.Float()) }

// haveSameBudget reports whether no two runs are known to have unequal budgets.
func haveSameBudget(runs []*Run) bool {
	budgets := budgetsOf(runs)
	return len(budgets) == 0 || isSameBudget(budgets[0], budgets[len(budgets)-1])
}

// findUnequalBudgets reports whether any two runs on a game have unequal budgets, or the longest runs of two groups.
func (r *Report) findUnequalBudgets() bool {
	if slices.ContainsFunc(r.AggregatedGames(), func(game string) bool { return !haveSameBudget(r.runsOn(game)) }) {
		return true
	}
	if r.At > 0 && len(budgetsOf(r.Runs)) > 0 && slices.ContainsFunc(r.Runs, hasUnknownBudget) { // a final score, beside those from earlier
		return true
	}
	var longest []int
	for _, g := range r.Groups {
		if budgets := budgetsOf(g.Members); len(budgets) > 0 {
			longest = append(longest, slices.Max(budgets))
		}
	}
	return len(longest) > 0 && !isSameBudget(slices.Min(longest), slices.Max(longest))
}

// membersOf returns the runs of some games, in one list.
func membersOf(games ...*Game) []*Run {
	return slices.Concat(collect(games, func(game *Game) []*Run { return game.Members })...)
}

// atSameBudget takes several groups' runs on one game. If their budgets are unequal, it returns them as they stood at
// the last step at which all were evaluated. If there is no such step, it returns them as they are, and false.
func (r *Report) atSameBudget(games []*Game) (_ []*Game, ok bool) {
	runs := membersOf(games...)
	if r.AcrossBudgets || haveSameBudget(runs) {
		return games, true
	}
	least := float64(budgetsOf(runs)[0])
	shortest := runs[slices.IndexFunc(runs, func(run *Run) bool { return run.budget() == least })]
	for _, p := range slices.Backward(r.scoresOnOffer(shortest)) {
		if earlier := collect(games, func(game *Game) *Game { return r.gameNear(game, p.Step) }); !slices.Contains(earlier, nil) {
			return earlier, true
		}
	}
	return games, false
}

// scoresOnOffer returns the raw scores by which a run could be compared: those of its own periodic evaluations, up to
// its budget, or else just the one that it has.
func (r *Report) scoresOnOffer(run *Run) source.Series {
	if !isDefined(run.Step.Float()) {
		return nil
	}
	budget := int(run.Step.Float())
	if curve := run.Source.Curve(r.Split).Between(min(run.Source.BranchedAt, budget), budget); len(curve) > 0 && run.Source.Summary == nil {
		return curve
	}
	return source.Series{{Step: budget, Value: run.Return.Float()}}
}

// gameNear returns a game's runs, each scored by its evaluation nearest to a step. It returns nil if that of any
// is at another budget.
func (r *Report) gameNear(game *Game, step int) *Game {
	earlier := &Game{Name: game.Name, Runs: game.Runs}
	for _, run := range game.Members {
		offered := r.scoresOnOffer(run)
		if len(offered) == 0 {
			return nil
		}
		i := min(offered.Search(step), len(offered)-1)
		if i > 0 && step-offered[i-1].Step < offered[i].Step-step {
			i--
		}
		if !isSameBudget(offered[i].Step, step) {
			return nil
		}
		if run.Source.Summary != nil { // it offers only the mean that the game has
			return game
		}
		rescored := *run
		rescored.Step, rescored.isRescored, rescored.isFinal = logging.Num(float64(offered[i].Step)), true, false
		rescored.Return = logging.Num(offered[i].Value)
		rescored.Score = logging.Num(r.normalized(r.Normalize, run.Game, run.Source.Mode, offered[i].Value))
		earlier.Members = append(earlier.Members, &rescored)
	}
	earlier.Return, earlier.Std = exact(stats.Mean(earlier.Returns())), logging.Num(stats.Std(earlier.Returns()))
	return earlier
}

// budgetNote says how long some counted runs trained, as in "2,048 steps" or "1M to 2M steps".
func budgetNote(runs []*Run) string {
	budgets := budgetsOf(runs)
	if len(budgets) == 0 {
		return "steps not given"
	}
	note := exactSteps(slices.Max(budgets)) + " steps"
	if !haveSameBudget(runs) {
		note = exactSteps(budgets[0]) + " to " + note
	}
	if slices.ContainsFunc(runs, isRescored) {
		return "evaluated at " + note
	}
	return note
}

// exactSteps writes a count of steps as briefly as it can without rounding: 25M, 200k or 2,048.
func exactSteps(steps int) string {
	switch {
	case steps >= 1e6 && steps%1e4 == 0:
		return humanize.Ftoa(float64(steps)/1e6) + "M"
	case steps >= 1e4 && steps < 1e6 && steps%1e3 == 0:
		return humanize.Ftoa(float64(steps)/1e3) + "k"
	}
	return humanize.Comma(int64(steps))
}

// stepsText writes a count of steps briefly, as in 25M or 102.4k.
func stepsText(steps int) string {
	return strings.ReplaceAll(humanize.SIWithDigits(float64(steps), 2, ""), " ", "")
}

// checkBudgets says what unequal or unknown budgets do to the report.
func (r *Report) checkBudgets() {
	scored := filter(r.Groups, func(g *Group) bool { return len(g.PerGame) > 0 })
	if r.unequalBudgets && r.At == 0 { // under --at, only final scores are out of step, and other checks name those
		each := collect(scored, func(g *Group) string { return Noted(g.Name, budgetNote(membersOf(g.PerGame...))) })
		r.warn("the scores are after unequal budgets: %s; --at STEP scores all runs at one step", source.JoinNames(each))
	}
	unknown := filter(scored, func(g *Group) bool { return slices.ContainsFunc(g.Members, hasUnknownBudget) })
	if len(unknown) > 0 && len(unknown) < len(scored) {
		r.warn("the budget of %s is not given, and is taken to be that of the others; a table's `step` column gives it", source.JoinNames(groupNames(unknown)))
	}
}
