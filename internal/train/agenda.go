package train

import (
	"context"
	"fmt"
	"time"

	"github.com/dqn/dqn/logging"
)

// task is something due at a boundary. A checkpoint stores the tasks that are still to do, so one
// that a signal cuts short is done again, whole, on resume.
type task string

const (
	baselineTask    task = "baseline"
	logTask         task = "log"
	plasticityTask  task = "plasticity"
	evaluateTask    task = "evaluate"
	checkpointTask  task = "checkpoint"
	beforeResetTask task = "before-reset"
	resetTask       task = "reset"
	afterResetTask  task = "after-reset"
)

// fires reports whether this is the first boundary at or past one of a period's multiples.
func (r *run) fires(period int) bool { return period > 0 && r.nextMultiple(period) <= r.Step }

// nextMultiple returns a period's first multiple after the boundary before this one.
func (r *run) nextMultiple(period int) int { return ((r.Step-r.config.NumEnvs)/period + 1) * period }

// schedule lists what is due at the boundary just reached.
func (r *run) schedule() {
	c := r.config
	last := r.Step >= c.TotalSteps()
	add := func(agenda *[]task, t task, due bool) {
		if due {
			*agenda = append(*agenda, t)
		}
	}
	timeToSave := c.CheckpointEvery.Time > 0 && time.Since(r.checkpointed) >= c.CheckpointEvery.Time
	add(&r.Closing, logTask, r.fires(c.LogEvery) || last)
	add(&r.Closing, plasticityTask, r.fires(c.PlasticityEvery))
	add(&r.Closing, evaluateTask, r.fires(c.EvalEvery) && c.EvalEpisodes > 0)
	add(&r.Closing, checkpointTask, r.fires(c.CheckpointEvery.Steps) || timeToSave || last)

	// A reset opens the next vector step, so that no periodic evaluation sees a head just redrawn.
	reset := r.fires(c.ResetEvery) && (c.ResetUntil == 0 || r.nextMultiple(c.ResetEvery) <= c.ResetUntil)
	add(&r.Opening, beforeResetTask, reset && c.EvalResets)
	add(&r.Opening, resetTask, reset)
	add(&r.Opening, afterResetTask, reset && c.EvalResets)
}

// work does an agenda's tasks in order. It stops early if ctx ends.
func (r *run) work(ctx context.Context, agenda *[]task) error {
	for ctx.Err() == nil && len(*agenda) > 0 {
		due := *agenda
		*agenda = due[1:] // first, or a checkpoint would list itself
		if err := r.perform(ctx, due[0]); err != nil {
			*agenda = due
			return err
		}
	}
	return context.Cause(ctx)
}

func (r *run) perform(ctx context.Context, t task) error {
	switch t {
	case baselineTask:
		return r.measureBaseline(ctx)
	case logTask:
		return r.logTraining()
	case plasticityTask:
		return r.logPlasticity()
	case evaluateTask:
		return r.evaluatePeriodically(ctx)
	case checkpointTask:
		return r.saveCheckpoint()
	case beforeResetTask:
		return r.evaluateReset(ctx, logging.TriggerBeforeReset)
	case resetTask:
		return r.reset()
	case afterResetTask:
		return r.evaluateReset(ctx, logging.TriggerAfterReset)
	}
	return fmt.Errorf("the checkpoint has an unknown task, %q", t)
}
