package learner

import (
	"fmt"
	"slices"

	"github.com/dqn/dqn/setting"
)

// Rate is the learning rate through a run. A rate that varies falls from the end of warm-up to the end of the run.
// It starts again from the top at each restart and after a reset, and then falls to the next restart or the run's
// end. So neither a run that was extended nor a head that was redrawn is left with a rate of 0.
type Rate struct {
	// Schedule is one fall. If its Steps are not 0, they are the length of every fall before the first restart.
	Schedule
	Restarts []int // environment steps

	set            *setting.Set
	warmup, runEnd int
}

func (r *Rate) declare(set *setting.Set) {
	r.set = set
	set.Float(&r.Start, "learning-rate", "5e-4", setting.Positive, "the optimiser's step size")
	setting.Choice(set, &r.Shape, "learning-rate-schedule", "constant", []Shape{Constant, Linear, Cosine}, "how the step size moves once warm-up ends")
	set = set.When(func() bool { return r.varies() }, "without --learning-rate-schedule")
	set.Float(&r.End, "learning-rate-end", "0", setting.NonNegative, "the step size at which the schedule ends")
	set.Steps(&r.Steps, "learning-rate-steps", "0", 0, "the schedule's length; 0 for the whole run").
		WhenExtended(func(int) string { return setting.Text(r.Steps) }) // in an older release's log it changes with --steps
	setting.List(set, &r.Restarts, "learning-rate-restarts", "N,…", "steps at which the schedule ends and begins again; extending a run adds its old end", setting.ParseStep).
		WhenExtended(func(end int) string { return setting.Text(r.restartsUntil(end)) })
}

// Plan tells the rate the steps at which learning begins and ends. It warns if the rate is 0 before that end.
func (r *Rate) Plan(warmup, end int) (warnings []string) {
	r.warmup, r.runEnd = warmup, end
	if r.set != nil && r.Restarts == nil && r.Steps == r.set.RunSteps()-warmup {
		r.Steps = 0 // so that equal runs have equal settings
	}
	if dead := r.deadFrom(); dead > 0 && dead < end {
		return []string{fmt.Sprintf("the learning rate reaches 0 at step %d, and nothing is learnt after that; "+
			"--learning-rate-steps 0 has it last for the whole run", dead)}
	}
	return nil
}

// deadFrom returns the step from which a fall of a given length leaves the rate at 0 for good, or 0 if there is none.
func (r *Rate) deadFrom() int {
	if !r.varies() || r.Steps == 0 || r.End > 0 || r.Restarts != nil {
		return 0
	}
	return r.warmup + r.Steps
}

// at returns the rate at an environment step, given the step of the latest reset.
func (r *Rate) at(step, resetAt int) float64 {
	fall, begin := r.Schedule, max(r.warmup, resetAt)
	var ahead []int
	for _, restart := range r.Restarts {
		if restart > step {
			ahead = append(ahead, restart)
		} else {
			fall.Steps, begin = 0, max(begin, restart)
		}
	}
	end := r.runEnd
	if ahead != nil {
		end = slices.Min(ahead)
	}
	if fall.Steps == 0 {
		fall.Steps = max(end-begin, 1)
	}
	return fall.At(step - begin)
}

// restartsUntil returns the restarts with which the run can end at another step. They leave the rate as it was
// planned up to the old end, so the result does not depend on when the end was moved.
func (r *Rate) restartsUntil(end int) []int {
	if r.Steps > 0 && r.Restarts == nil { // the fall does not depend on the run's length
		if dead := r.deadFrom(); dead > 0 && dead < end {
			return []int{max(dead, r.runEnd)}
		}
		return nil
	}
	if len(r.Restarts) > 0 && slices.Max(r.Restarts) >= r.runEnd { // the run was shortened before
		return slices.DeleteFunc(slices.Clone(r.Restarts), func(restart int) bool { return restart == end && end == slices.Max(r.Restarts) })
	}
	return append(slices.Clone(r.Restarts), r.runEnd)
}
