package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// The statuses of a run.
const (
	Finished    = "finished"
	Unfinished  = "unfinished"
	Failed      = "failed"
	Killed      = "killed"
	Unevaluated = "no final evaluation"
	Tabled      = "table"
)

// These follow the name of a group, with the step of its scores.
const (
	provisionalMark = " (provisional, step "
	publishedMark   = " (published, "
)

func status(run *source.Run) string {
	switch {
	case run.Failure != "" && (len(run.Final) == 0 || run.FromTable()):
		return Failed
	case run.FromTable():
		return Tabled
	case len(run.Final) > 0:
		return Finished
	case run.Killed:
		return Killed
	case run.Step < run.End:
		return Unfinished
	}
	return Unevaluated
}

func hasFailed(run *Run) bool { return status(run.Source) == Failed }

// scoreRuns decides which of a group's runs count, and with what scores. These are all final scores,
// or all those of the periodic evaluations at one step: the two are never pooled.
func (r *Report) scoreRuns(g *Group) {
	step := r.scoringStep(g)
	if step > 0 {
		g.Step = logging.Num(float64(step))
	}
	g.Provisional = step > 0 && r.At == 0
	if g.Provisional {
		r.warn("no run of %s has a final score; it is scored provisionally, by the periodic evaluation at step %d", g.Name, step)
		g.Name += fmt.Sprintf("%s%d)", provisionalMark, step)
	}
	for _, run := range g.Members {
		run.Group, run.Status = g.Name, status(run.Source)
		if run.Status == Failed {
			run.Cause = run.Source.Failure
		}
		run.returns = r.returnsAt(run.Source, step)
		raw := valueOrNaN(run.returns, r.Split)
		run.Counted = !math.IsNaN(raw)
		if run.Counted {
			run.Return, run.Score = logging.Num(raw), logging.Num(r.normalized(r.Normalize, run.Game, run.Source.Mode, raw))
			run.Step, run.isFinal = g.Step, step == 0
			if step == 0 && run.Source.End > 0 {
				run.Step = logging.Num(float64(run.Source.End))
			}
		}
		if !run.isAside {
			r.warnOfRun(run, step)
		}
	}
	r.Runs = append(r.Runs, g.Members...)
}

// scoringStep returns the step of the periodic evaluation that scores a group, or 0 for final scores.
func (r *Report) scoringStep(g *Group) int {
	runs := aggregated(g.Members)
	// A stored evaluation of one run must not push out the others, which only their curves can score.
	needsCurve := func(run *Run) bool {
		_, onSplit := run.Source.Final[r.Split]
		return !onSplit && run.Source.Step >= run.Source.End && len(run.Source.Curve(r.Split)) > 0
	}
	savedWillDo := !slices.ContainsFunc(runs, needsCurve)
	hasFinal := func(run *Run) bool {
		if _, onSplit := run.Source.Final[r.Split]; run.Source.FinalIsSaved {
			return onSplit && savedWillDo
		}
		return len(run.Source.Final) > 0
	}
	switch {
	case g.Settings == nil && (r.At == 0 || g.Published != nil || !g.HasCurves()):
		return 0
	case r.At > 0:
		return g.Members[0].Source.Boundary(r.At)
	case slices.ContainsFunc(runs, hasFinal):
		return 0
	}
	// No run has finished, so use the last evaluation step that they share, ignoring runs with none yet.
	curves := collect(runs, func(run *Run) source.Series {
		return run.Source.Curve(r.Split).Between(r.scoredAfter(run.Source), math.MaxInt-1)
	})
	shared := source.SharedSteps(filter(curves, func(s source.Series) bool { return len(s) > 0 }))
	if len(shared) == 0 {
		return 0
	}
	return max(slices.Max(shared), 0)
}

// scoredAfter returns the step up to which no periodic evaluation may score a run. Those of a branch's parent never
// do. Unless --at asks for it, neither does one from before an extension, nor any of a run that has failed since:
// they say nothing of how it will end.
func (r *Report) scoredAfter(run *source.Run) int {
	switch {
	case r.At > 0:
		return run.BranchedAt
	case status(run) == Failed:
		return math.MaxInt - 1
	}
	return max(run.BranchedAt, run.ExtendedAt)
}

// returnsAt returns a run's mean returns by split: those of its periodic evaluation at a step, or its
// final ones if the step is 0.
func (r *Report) returnsAt(run *source.Run, step int) map[string]float64 {
	returns := map[string]float64{}
	if step == 0 && status(run) != Failed {
		maps.Copy(returns, run.Final)
	} else if step > r.scoredAfter(run) {
		for split, curve := range run.Curves {
			returns[split] = curve.At(step)
		}
	}
	_, named := returns[r.Split]
	if score, ok := returns[""]; ok && !named { // from a table that names no split
		returns[r.Split] = score
	}
	return returns
}

func (r *Report) warnOfRun(run *Run, step int) {
	var state string
	switch run.Status {
	case Unfinished:
		state = fmt.Sprintf("is unfinished (step %d of %d)", run.Source.Step, run.Source.End)
	case Killed:
		state = fmt.Sprintf("was killed (step %d of %d)", run.Source.Step, run.Source.End)
	case Unevaluated:
		state = "has reached its end but has no final evaluation"
	}
	switch {
	case run.Status == Failed && run.Counted:
		r.warnOf(run.Source, "%s counts with its score at step %d, but failed later: %s", run.Where, step, run.Cause)
	case run.Status == Failed:
		r.warnOf(run.Source, "%s failed and has no score: %s", run.Where, run.Cause)
	case !run.Counted && step > 0 && step <= run.Source.BranchedAt:
		r.warnOf(run.Source, "%s left its parent at step %d, so it has no score of its own at step %d and is left out", run.Where, run.Source.BranchedAt, step)
	case !run.Counted && step > run.Source.End && run.EndedBy != "":
		r.warnOf(run.Source, "%s ended early, at step %d, so it has no score at step %d and is left out; the runs that went on are no fair sample", run.Where, run.Source.End, step)
	case !run.Counted && step > 0:
		r.warnOf(run.Source, "%s has no periodic %s evaluation at step %d and is left out (%s)", run.Where, r.Split, step, run.Status)
	case !run.Counted && state != "":
		r.warnOf(run.Source, "%s %s and is left out; --at STEP compares runs at a step that they share", run.Where, state)
	case !run.Counted:
		r.warnOf(run.Source, "%s has no final %s score and is left out", run.Where, r.Split)
	case state != "":
		r.warnOf(run.Source, "%s %s; it counts with its score at step %d", run.Where, state, step)
	}
	if emptied := run.Source.EmptiedAt; len(emptied) > 0 {
		r.warnOf(run.Source, "%s is inexact: it went on with an empty replay at step %s", run.Where, source.JoinNames(collect(emptied, strconv.Itoa)))
	}
}

// HasCurves reports whether any of the group's runs has periodic scores.
func (g *Group) HasCurves() bool {
	return slices.ContainsFunc(g.Members, func(run *Run) bool { return len(run.Source.Curves) > 0 })
}

// checkScored refuses an --at or a --split that leaves the runs without a score, and says what they do have.
func (r *Report) checkScored() error {
	var steps []int
	var splits []string
	timed, counted := false, false
	for _, g := range filter(r.Groups, func(g *Group) bool { return g.Published == nil }) {
		if r.At > 0 && r.scoringStep(g) == 0 {
			continue // --at does not apply to it
		}
		for _, run := range g.Members {
			timed, counted = true, counted || run.Counted
			steps = append(steps, collect(run.Source.Curve(r.Split).Between(run.Source.BranchedAt, math.MaxInt-1), func(p source.Point) int { return p.Step })...)
			splits = slices.AppendSeq(slices.AppendSeq(splits, maps.Keys(run.Source.Final)), maps.Keys(run.Source.Curves))
		}
	}
	splits = distinct(splits)
	switch {
	case counted || !timed:
	case len(splits) > 0 && !slices.Contains(splits, r.Split) && !slices.Contains(splits, ""):
		return setting.Errorf("no run has a score on the %s split; --split may be %s", r.Split, source.JoinNames(splits))
	case r.At > 0 && len(steps) == 0:
		return setting.Errorf("--at %d: no run has a periodic evaluation of its own; leave out --at for the final scores", r.At)
	case r.At > 0:
		// A long list is cut short, so begin it a little before the step that was asked for.
		steps = distinct(steps)
		next, _ := slices.BinarySearch(steps, r.At)
		near := steps[max(min(next-10, len(steps)-20), 0):]
		return setting.Errorf("--at %d: no run has a periodic evaluation there; from step %d to %d, they have them at %s",
			r.At, near[0], near[len(near)-1], source.JoinNames(collect(near, strconv.Itoa)))
	}
	return nil
}
