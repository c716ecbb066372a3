package report

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/logging"
)

// The statuses of a run.
const (
	Finished    = "finished"
	Unfinished  = "unfinished"
	Unevaluated = "no final evaluation"
	Tabled      = "table"
)

const provisionalMark = " (provisional, step "

func status(run *source.Run) string {
	switch {
	case run.FromTable():
		return Tabled
	case len(run.Final) > 0:
		return Finished
	case run.Step < run.End:
		return Unfinished
	}
	return Unevaluated
}

// count decides which of a group's runs count, and with what scores. These are all final scores, or
// all those of the periodic evaluations at one step: the two are never pooled.
func (r *Report) count(g *Group) {
	step := r.scoringStep(g)
	g.settledName = g.Name
	if step > 0 {
		g.Step = logging.Num(float64(step))
	}
	if g.Provisional = step > 0 && r.At == 0; g.Provisional {
		r.warn("no run of %s has a final score; it is scored provisionally, by the periodic evaluation at step %d", g.Name, step)
		g.Name += fmt.Sprintf("%s%d)", provisionalMark, step)
	}
	for _, run := range g.Members {
		run.Group, run.Status, run.returns = g.Name, status(run.Source), r.returnsAt(run.Source, step)
		raw := run.raw(r.Split)
		if run.Counted = !math.IsNaN(raw); run.Counted {
			run.Return, run.Score = logging.Num(raw), logging.Num(r.normalized(r.Normalize, run.Game, g.mode, raw))
			if run.Step = g.Step; step == 0 && !run.Source.FromTable() {
				run.Step = logging.Num(float64(run.Source.End))
			}
		}
		r.warnOfRun(run, step)
	}
	r.Runs = append(r.Runs, g.Members...)
}

// scoringStep returns the step of the periodic evaluation that scores a group, or 0 for final scores.
func (r *Report) scoringStep(g *Group) int {
	switch {
	case g.Settings == nil:
		return 0
	case r.At > 0:
		return g.Members[0].Source.Boundary(r.At)
	case slices.ContainsFunc(g.Members, func(run *Run) bool { return len(run.Source.Final) > 0 }):
		return 0
	}
	curves := collect(g.Members, func(run *Run) source.Series { return run.Source.Curves[r.Split] })
	return slices.Max(append(source.SharedSteps(keep(curves, func(s source.Series) bool { return len(s) > 0 })), 0))
}

func (r *Report) returnsAt(run *source.Run, step int) map[string]float64 {
	returns := map[string]float64{}
	if step > 0 {
		for split, curve := range run.Curves {
			returns[split] = curve.At(step)
		}
		return returns
	}
	if score, ok := run.Final[""]; ok {
		returns[r.Split] = score
	}
	maps.Copy(returns, run.Final)
	return returns
}

// raw returns the score that counts on a split, or NaN.
func (run *Run) raw(split string) float64 {
	if score, ok := run.returns[split]; ok {
		return score
	}
	return math.NaN()
}

func (r *Report) warnOfRun(run *Run, step int) {
	var state string
	switch run.Status {
	case Unfinished:
		state = fmt.Sprintf("is unfinished (step %d of %d)", run.Source.Step, run.Source.End)
	case Unevaluated:
		state = "has reached its end but has no final evaluation"
	}
	switch {
	case !run.Counted && step > 0:
		r.warn("%s has no periodic %s evaluation at step %d and is left out (%s)", run.Where, r.Split, step, run.Status)
	case !run.Counted && state != "":
		r.warn("%s %s and is left out; --at STEP compares runs at a step that they share", run.Where, state)
	case !run.Counted:
		r.warn("%s has no final %s score and is left out", run.Where, r.Split)
	case state != "":
		r.warn("%s %s; it counts with its score at step %d", run.Where, state, step)
	}
	if emptied := run.Source.EmptiedAt; len(emptied) > 0 {
		r.warn("%s is inexact: it went on with an empty replay at step %s", run.Where, list(collect(emptied, func(n int) string { return fmt.Sprint(n) })))
	}
}
