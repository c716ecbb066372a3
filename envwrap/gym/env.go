package gym

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/dqn/dqn/envwrap"
)

// env is one environment in a worker. It has at most one request in flight, so it reuses one call.
type env struct {
	pool            *Pool
	host            *workerHost
	worker          *worker // the one that has its episode
	spec            envwrap.Spec
	low, high       []float32
	call            call
	playing, closed bool
	announced       bool // the call is a step that has been queued, and that no Step has awaited yet

	episode recording
	losses  int // the episodes that it has lost since it last finished one
}

func (e *env) Spec() envwrap.Spec            { return e.spec }
func (e *env) Bounds() (low, high []float32) { return e.low, e.high }

func (e *env) Start(level int) ([]byte, error) {
	switch {
	case level < 0:
		return nil, fmt.Errorf("level %d is negative", level)
	case e.closed:
		return nil, os.ErrClosed
	}
	if e.playing { // the caller has ended the last episode, as at a time limit
		e.losses = 0
	}
	e.episode.begin(level)
	e.host.mutex.Lock()
	worker, err := e.host.running()
	e.host.mutex.Unlock()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.pool.config.name(), err)
	}
	e.worker = worker
	step, err := e.ask(startRequest, level)
	if recoverable(err) {
		step, err = e.recoverAndStart(err)
	}
	step, err = e.record(step, err)
	return step.Frame, err
}

func (e *env) Step(action int) (envwrap.Step, error) {
	if err := e.checkIndex(action); err != nil {
		return envwrap.Step{}, err
	}
	return e.step(envwrap.Action{Index: action})
}

// StepVector clips the action to the bounds.
func (e *env) StepVector(action []float32) (envwrap.Step, error) {
	if err := e.checkVector(action); err != nil {
		return envwrap.Step{}, err
	}
	return e.step(envwrap.Action{Vector: slices.Clone(action)})
}

func (e *env) checkIndex(action int) error {
	switch {
	case !e.playing:
		return envwrap.ErrNoEpisode
	case e.spec.ActionDims > 0:
		return errors.New("the environment's actions are vectors, not discrete")
	case action < 0 || action >= e.spec.Actions:
		return fmt.Errorf("action %d is outside 0 to %d", action, e.spec.Actions-1)
	}
	return nil
}

func (e *env) checkVector(action []float32) error {
	switch {
	case !e.playing:
		return envwrap.ErrNoEpisode
	case e.spec.ActionDims == 0:
		return errors.New("the environment's actions are discrete, not vectors")
	case len(action) != e.spec.ActionDims:
		return fmt.Errorf("an action has %d numbers, not %d", len(action), e.spec.ActionDims)
	case slices.ContainsFunc(action, func(x float32) bool { return math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) }):
		return fmt.Errorf("the action %v is not finite", action)
	}
	return nil
}

// Announce queues the next step. It leaves an action that cannot be taken for that step to refuse.
func (e *env) Announce(action envwrap.Action) {
	if len(action.Vector) > 0 {
		e.announced = e.checkVector(action.Vector) == nil
	} else {
		e.announced = e.checkIndex(action.Index) == nil
	}
	if e.announced {
		e.queueStep(action)
	}
}

// Send starts the worker on all that its environments have announced.
func (e *env) Send() {
	if e.announced {
		e.worker.send()
	}
}

// step takes an action. If the worker fails, the episode is brought back on another.
func (e *env) step(action envwrap.Action) (envwrap.Step, error) {
	if !e.announced {
		e.queueStep(action)
	}
	e.announced = false
	step, err := e.await()
	if recoverable(err) {
		step, err = e.recoverAndTake(action, err)
	}
	e.episode.actions = append(e.episode.actions, action)
	return e.record(step, err)
}

// take has the worker take an action.
func (e *env) take(action envwrap.Action) (envwrap.Step, error) {
	e.queueStep(action)
	return e.await()
}

func (e *env) ask(operation uint32, argument int) (envwrap.Step, error) {
	e.queue(operation, argument)
	return e.await()
}

func (e *env) queueStep(action envwrap.Action) {
	if len(action.Vector) == 0 {
		e.queue(stepRequest, action.Index)
		return
	}
	e.call.vector = action.Vector
	e.queue(vectorRequest, len(action.Vector))
}

func (e *env) queue(operation uint32, argument int) {
	e.call.operation, e.call.argument = operation, argument
	e.worker.queue(&e.call)
}

func (e *env) await() (envwrap.Step, error) {
	if err := e.worker.await(&e.call); err != nil {
		return envwrap.Step{}, err
	}
	return e.call.reply.step(e.pool.infoKeys), nil
}

// record checks the result of a start or a step, and adds it to the episode. Any error ends the episode.
func (e *env) record(step envwrap.Step, err error) (envwrap.Step, error) {
	if err == nil && len(step.Frame) != e.spec.FrameBytes() {
		err = fmt.Errorf("an observation has %d bytes, where its space has %d", len(step.Frame), e.spec.FrameBytes())
	}
	e.playing = err == nil && !step.Ended()
	if err != nil {
		return envwrap.Step{}, fmt.Errorf("%s: %w", e.pool.config.name(), err)
	}
	e.episode.checksum = withStep(e.episode.checksum, step)
	if step.Ended() {
		e.losses = 0
	}
	return step, nil
}

func (e *env) Close() error {
	if e.closed {
		return nil
	}
	e.playing, e.closed = false, true
	if e.worker != nil {
		_, _ = e.ask(closeRequest, 0) // a worker's failure has been reported by the step that met it
	}
	e.pool.mutex.Lock()
	defer e.pool.mutex.Unlock()
	e.host.users--
	if e.host.users == 0 {
		e.host.stop()
	}
	return nil
}
