package kit

import (
	"fmt"
	"math"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/replay"
	"github.com/dqn/dqn/setting"
)

// ReplaySettings are those of an off-policy agent, which learns from batches that it draws from a replay, with
// the help of a target network. Every period is in environment steps.
type ReplaySettings struct {
	MultiStep, BatchSize, Capacity  int
	Warmup, TrainEvery, UpdatesEach int
	TargetEvery                     int // 0 moves the target after every update
	TargetTau                       float64

	Prioritized      bool
	priorityExponent float64
	beta             learner.Schedule
}

// Declare declares all but the settings of prioritized replay.
func (r *ReplaySettings) Declare(set *setting.Set) {
	set.Int(&r.MultiStep, "multi-step", "3", 1, 10_000, "n: a target sums n rewards before it trusts a value estimate; more spreads rewards faster, but is noisier")
	set.Int(&r.BatchSize, "batch-size", "128", 1, learner.MaxBatch, "transitions in an update")
	set.Steps(&r.Warmup, "warmup-steps", "5000", 0, "steps of random actions before learning starts").With(setting.KeptByBranches)
	set.Int(&r.TrainEvery, "train-every", "32", 1, setting.MaxCount, "steps between updates")
	set.Int(&r.UpdatesEach, "updates-each", "1", 1, 1024, "the updates that are made each time")
	set.Int(&r.TargetEvery, "target-every", "6400", 0, setting.MaxCount, "steps between moves of the target network; 0 moves it after every update")
	set.Float(&r.TargetTau, "target-tau", "1", setting.AboveZeroToOne, "how far the target moves: 1 copies, less is Polyak averaging")
	set.Int(&r.Capacity, "replay-capacity", "300k", 1, setting.MaxCount, "transitions in the replay")
}

// DeclarePriorities declares those.
func (r *ReplaySettings) DeclarePriorities(set *setting.Set) {
	r.beta.Shape = learner.Linear
	set.Bool(&r.Prioritized, "per", "false", "replay transitions by their error")
	moved := func() int { return r.Warmup + r.beta.Steps }
	per := set.When(func() bool { return r.Prioritized }, "without --per")
	per.Float(&r.priorityExponent, "per-exponent", "0.5", setting.AboveZeroToOne, "a priority is max(error, 0.01) to this power")
	per.Float(&r.beta.Start, "per-beta", "0.4", setting.Between(0, 1), "the importance weights' β when warm-up ends").Until(moved)
	per.Float(&r.beta.End, "per-beta-end", "1", setting.Between(0, 1), "the β that --per-beta moves to")
	per.Steps(&r.beta.Steps, "per-beta-steps", "", 1, "the steps in which β moves (default: to the end of the run)").
		Implied(func() string { return setting.Text(max(set.RunSteps()-r.Warmup, 1)) }).Until(moved)
}

// Plan checks the settings, and returns a plan that has only the buffer and the warnings filled in. The window
// is the most actions in any return.
func (r *ReplaySettings) Plan(run agent.Run, window int) (agent.Plan, error) {
	plan := agent.Plan{Capacity: r.Capacity, Window: window, Prioritized: r.Prioritized, HasTarget: true}
	if least := r.BatchSize + run.Actors*(window+1); r.Capacity < least {
		return plan, fmt.Errorf("--replay-capacity %d cannot hold a batch of %d and the open windows of %d actors; it must be at least %d",
			r.Capacity, r.BatchSize, run.Actors, least)
	}
	warn := func(format string, args ...any) { plan.Warnings = append(plan.Warnings, fmt.Sprintf(format, args...)) }
	switch {
	case run.End <= run.Boundary(r.Warmup):
		warn("the run ends within its warm-up of %d steps, so it learns nothing; lower --warmup-steps", r.Warmup)
	case (run.End/run.Stride-1)*run.Actors < r.BatchSize:
		warn("the run ends before its replay holds a batch of %d, so it learns nothing; lower --batch-size", r.BatchSize)
	case run.End/r.TrainEvery == run.Boundary(r.Warmup)/r.TrainEvery:
		warn("no multiple of --train-every %d follows the warm-up, so the run learns nothing; lower it", r.TrainEvery)
	case r.TargetEvery > run.End:
		warn("the run ends before --target-every %d, so the target network never moves; lower it", r.TargetEvery)
	}
	// Each copy of the target carries rewards back by n actions, and the agent looks about 1/(1 − γ) ahead.
	period := float64(r.TargetEvery)
	if r.TargetEvery == 0 {
		period = float64(r.TrainEvery) / float64(r.UpdatesEach)
	}
	reach := float64(window) * float64(run.ResetGap) * r.TargetTau / period
	if horizon := 1 / (1 - run.Gamma); run.ResetGap > 0 && reach < horizon {
		warn("the head cannot recover from a reset: in %d steps values travel %.0f steps of a horizon of %.0f; "+
			"reset less often, set --reset-until, or lower --target-every", run.ResetGap, reach, horizon)
	}
	return plan, nil
}

// Task is one piece of an off-policy agent's learning.
type Task int

// The tasks.
const (
	Update Task = iota
	MoveTarget
)

// Tasks returns those that fall within the vector step that begins at a step. It goes through the environment steps
// one by one, so the counts and the order are right for any period, also one that is shorter than a vector step.
func (r *ReplaySettings) Tasks(run agent.Run, step int) (tasks []Task) {
	for within := step + 1; within <= step+run.Stride; within++ {
		if within%r.TrainEvery == 0 {
			for range r.UpdatesEach {
				tasks = append(tasks, Update)
				if r.TargetEvery == 0 {
					tasks = append(tasks, MoveTarget)
				}
			}
		}
		if r.TargetEvery > 0 && within%r.TargetEvery == 0 {
			tasks = append(tasks, MoveTarget)
		}
	}
	return tasks
}

// StepAfter returns the environment step by which some updates have been made, if learning begins when warm-up ends.
func (r *ReplaySettings) StepAfter(updates int) int {
	return r.Warmup + (updates/r.UpdatesEach+1)*r.TrainEvery
}

// Beta returns the exponent of the importance weights at an environment step.
func (r *ReplaySettings) Beta(step int) float64 { return r.beta.At(step - r.Warmup) }

// Sample draws some batches for the update that follows some others, each with its own importance weights.
func (r *ReplaySettings) Sample(run agent.Run, buffer agent.Replay, batches, updates, step int) (ids []replay.ID, weights []float32) {
	ids, weights = make([]replay.ID, batches*r.BatchSize), make([]float32, batches*r.BatchSize)
	buffer.Sample(run.Rand("replay", updates), ids)
	for from := 0; from < len(ids); from += r.BatchSize {
		buffer.Weights(ids[from:from+r.BatchSize], r.Beta(step), weights[from:])
	}
	return ids, weights
}

// leastError keeps every transition within the reach of prioritized replay.
const leastError = 0.01

// SetPriorities gives transitions the priorities of their errors.
func (r *ReplaySettings) SetPriorities(buffer agent.Replay, ids []replay.ID, tdErrors []float32) {
	if !r.Prioritized {
		return
	}
	for i, tdError := range tdErrors {
		buffer.SetPriority(ids[i], float32(math.Pow(max(float64(tdError), leastError), r.priorityExponent)))
	}
}
