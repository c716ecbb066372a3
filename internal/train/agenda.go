package train

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dqn/dqn/logging"
)

// task is something due at a boundary. A checkpoint stores the tasks that are still to do, so one
// that a signal cuts short is done again, whole, on resume.
type task string

const (
	baselineTask    task = "baseline"
	constantTask    task = "constant"
	logTask         task = "log"
	plasticityTask  task = "plasticity"
	evaluateTask    task = "evaluate"
	keepTask        task = "keep"
	checkpointTask  task = "checkpoint"
	beforeResetTask task = "before-reset"
	resetTask       task = "reset"
	injectTask      task = "inject"
	afterResetTask  task = "after-reset"
	endStageTask    task = "end-stage"
	beginStageTask  task = "begin-stage"
)

// hookTask, followed by a hook's name, is the task of running that hook.
const hookTask = "hook "

// hook returns the name of the hook that a task runs, or "".
func (t task) hook() string {
	if name, ok := strings.CutPrefix(string(t), hookTask); ok {
		return name
	}
	return ""
}

func add(agenda *[]task, t task, wanted bool) {
	if wanted {
		*agenda = append(*agenda, t)
	}
}

// schedule lists what is due at the boundary just reached.
func (r *run) schedule() {
	watching, last := r.settings.Watching, r.Step >= r.clock.End
	due := func(period int) bool { return r.clock.Due(r.Step, period) }
	add(&r.Closing, logTask, due(watching.LogEvery) || last)
	add(&r.Closing, plasticityTask, due(watching.PlasticityEvery))
	add(&r.Closing, evaluateTask, due(watching.EvalEvery) && watching.EvalEpisodes > 0)
	for _, name := range r.settings.Hooks {
		add(&r.Closing, task(hookTask+name), due(r.hooks[name].Every()))
	}
	add(&r.Closing, keepTask, r.clock.Reaches(r.Step, watching.KeepCheckpoints...))
	interval := watching.CheckpointEvery
	timeToSave := interval.Time > 0 && time.Since(r.checkpointed) >= interval.Time
	add(&r.Closing, checkpointTask, due(interval.Steps) || timeToSave || last)
	r.Opening = r.opening()
}

// opening lists what opens the next vector step. A reset belongs there, so that no periodic evaluation and no kept
// checkpoint sees a head just redrawn. It comes before a new stage, since it measures the network on the replay.
func (r *run) opening() (agenda []task) {
	reset, inject := r.settings.Resets.Due(r.clock, r.Step), r.clock.Reaches(r.Step, r.settings.Resets.InjectAt)
	evaluate := (reset || inject) && r.settings.Watching.EvalResets
	add(&agenda, endStageTask, r.stageBegins() && r.settings.Watching.FinalEpisodes > 0)
	add(&agenda, beforeResetTask, evaluate)
	add(&agenda, resetTask, reset)
	add(&agenda, injectTask, inject)
	add(&agenda, afterResetTask, evaluate)
	add(&agenda, beginStageTask, r.stageBegins())
	return agenda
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
	if err := r.finishUpdates(); err != nil {
		return err
	}
	switch t {
	case baselineTask:
		return r.measureBaselines(ctx)
	case constantTask:
		return r.measureConstants(ctx)
	case logTask:
		return r.logTraining()
	case plasticityTask:
		return r.logPlasticity()
	case evaluateTask:
		return r.evaluatePeriodically(ctx)
	case keepTask:
		return r.save(r.dir.KeepCheckpoint)
	case injectTask:
		return r.inject()
	case checkpointTask:
		return r.saveCheckpoint()
	case beforeResetTask:
		return r.evaluateReset(ctx, logging.TriggerBeforeReset)
	case resetTask:
		return r.reset()
	case afterResetTask:
		return r.evaluateReset(ctx, logging.TriggerAfterReset)
	case endStageTask:
		return r.evaluateStage(ctx)
	case beginStageTask:
		return r.beginStage()
	}
	if r.hooks[t.hook()] != nil {
		return r.runHook(ctx, t.hook())
	}
	return fmt.Errorf("the checkpoint has an unknown task, %q", t)
}

func (r *run) runHook(ctx context.Context, name string) error {
	values, err := r.hooks[name].Run(ctx, r.Step, r.agent)
	switch {
	case ctx.Err() != nil && errors.Is(err, ctx.Err()):
		return context.Cause(ctx)
	case err != nil:
		return fmt.Errorf("the hook %s: %w", name, err)
	}
	return r.writeHook(name, values)
}

// writeHook logs what a researcher's code has measured, if that is anything.
func (r *run) writeHook(name string, values map[string]float64) error {
	if len(values) == 0 {
		return nil
	}
	row := &logging.Hook{Name: name, Extra: logging.Fields{}}
	for field, value := range values {
		row.Extra[field] = logging.Num(value)
	}
	return r.write(row)
}
