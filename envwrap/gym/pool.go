package gym

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"

	"github.com/dqn/dqn/envwrap"
)

// Pool shares workers among environments. A worker runs from the opening of its first environment to
// the closing of its last. Steps that wait for one worker at the same time reach it as one batch.
type Pool struct {
	config   Config
	infoKeys []string

	mutex   sync.Mutex
	workers []*worker
	opened  int
	found   Info
}

// NewPool returns a pool that has started nothing yet.
func NewPool(config Config) *Pool {
	config = config.withDefaults()
	return &Pool{config: config, infoKeys: append([]string{"success", "return"}, config.InfoKeys...), workers: make([]*worker, config.Workers)}
}

// Info is valid once an environment has been opened.
func (p *Pool) Info() Info {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.found
}

// Open returns a new environment, on the next worker in turn. It is an [envwrap.Continuous].
func (p *Pool) Open() (envwrap.Env, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	e := &env{pool: p, call: call{slot: uint32(p.opened + 1), done: make(chan error, 1)}}
	// Isolated environments after the first start their workers when they are first played, side by side.
	if !p.config.Isolated || p.opened == 0 {
		turn := p.opened % len(p.workers)
		if w := p.workers[turn]; w == nil || w.users == 0 { // never started, or stopped with its last environment
			started, err := startWorker(p.config, "", &p.found)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", p.config.name(), err)
			}
			p.workers[turn], p.found.Spec.Stack = started, p.config.Stack
		}
		e.worker = p.workers[turn]
		e.worker.users++
	}
	p.opened++
	e.spec, e.low, e.high = p.found.Spec, slices.Clone(p.found.Low), slices.Clone(p.found.High)
	return e, nil
}

// env is one environment in a worker. It has at most one request in flight, so it reuses one call.
type env struct {
	pool            *Pool
	worker          *worker // nil until an isolated one is played
	spec            envwrap.Spec
	low, high       []float32
	call            call
	playing, closed bool
}

func (e *env) Spec() envwrap.Spec            { return e.spec }
func (e *env) Bounds() (low, high []float32) { return e.low, e.high }

func (e *env) Start(level int) ([]byte, error) {
	switch {
	case level < 0:
		return nil, fmt.Errorf("level %d is negative", level)
	case e.closed:
		return nil, os.ErrClosed
	case e.worker == nil:
		started, err := startWorker(e.pool.config, "", new(Info))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e.pool.config.name(), err)
		}
		e.worker, started.users = started, 1
	}
	step, err := e.ask(startRequest, level)
	return step.Frame, err
}

func (e *env) Step(action int) (envwrap.Step, error) {
	switch {
	case !e.playing:
		return envwrap.Step{}, envwrap.ErrNoEpisode
	case e.spec.ActionDims > 0:
		return envwrap.Step{}, errors.New("the environment's actions are vectors, not discrete")
	case action < 0 || action >= e.spec.Actions:
		return envwrap.Step{}, fmt.Errorf("action %d is outside 0 to %d", action, e.spec.Actions-1)
	}
	return e.ask(stepRequest, action)
}

// StepVector clips the action to the bounds.
func (e *env) StepVector(action []float32) (envwrap.Step, error) {
	switch {
	case !e.playing:
		return envwrap.Step{}, envwrap.ErrNoEpisode
	case e.spec.ActionDims == 0:
		return envwrap.Step{}, errors.New("the environment's actions are discrete, not vectors")
	case len(action) != e.spec.ActionDims:
		return envwrap.Step{}, fmt.Errorf("an action has %d numbers, not %d", len(action), e.spec.ActionDims)
	case slices.ContainsFunc(action, func(x float32) bool { return math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) }):
		return envwrap.Step{}, fmt.Errorf("the action %v is not finite", action)
	}
	e.call.vector = action
	return e.ask(vectorRequest, len(action))
}

// ask sends a start or a step to the worker. Any error ends the episode.
func (e *env) ask(operation uint32, argument int) (envwrap.Step, error) {
	e.playing = false
	err := e.worker.ask(&e.call, operation, argument)
	step := e.call.reply.step(e.pool.infoKeys)
	if err == nil && len(step.Frame) != e.spec.FrameBytes() {
		err = fmt.Errorf("an observation has %d bytes, where its space has %d", len(step.Frame), e.spec.FrameBytes())
	}
	if err != nil {
		return envwrap.Step{}, fmt.Errorf("%s: %w", e.pool.config.name(), err)
	}
	e.playing = !step.Ended()
	return step, nil
}

func (e *env) Close() error {
	w := e.worker
	e.worker, e.playing, e.closed = nil, false, true
	if w == nil {
		return nil
	}
	_ = w.ask(&e.call, closeRequest, 0) // a worker's failure has been reported by the step that met it
	e.pool.mutex.Lock()
	defer e.pool.mutex.Unlock()
	w.users--
	if w.users == 0 {
		w.stop()
	}
	return nil
}
