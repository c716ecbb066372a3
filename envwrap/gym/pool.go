package gym

import (
	"fmt"
	"slices"
	"sync"

	"github.com/dqn/dqn/envwrap"
)

// Pool shares workers among environments. A worker runs from the opening of its first environment to
// the closing of its last. Steps that are announced together, or that wait for one worker at the same time, reach it as
// one batch.
type Pool struct {
	config   Config
	infoKeys []string

	mutex  sync.Mutex
	hosts  []*workerHost
	opened int
	found  Info
}

// NewPool returns a pool that has started nothing yet.
func NewPool(config Config) *Pool {
	config = config.withDefaults()
	return &Pool{config: config, infoKeys: append([]string{"success", "return"}, config.InfoKeys...), hosts: make([]*workerHost, config.Workers)}
}

// Info is valid once an environment has been opened.
func (p *Pool) Info() Info {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.found
}

// Open returns a new environment, on the next worker in turn. It is an [envwrap.Continuous] and an [envwrap.Remote].
func (p *Pool) Open() (envwrap.Env, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	e := &env{pool: p, call: call{slot: uint32(p.opened + 1)}}
	var err error
	if e.host, err = p.nextHost(); err != nil {
		return nil, fmt.Errorf("%s: %w", p.config.name(), err)
	}
	e.host.users++
	p.opened++
	e.spec, e.low, e.high = p.found.Spec, slices.Clone(p.found.Low), slices.Clone(p.found.High)
	return e, nil
}

// nextHost returns the host of the next environment. Only the pool's first worker is waited for, since it says what the
// environment is like. The others start side by side, while the caller goes on. The caller holds the mutex.
func (p *Pool) nextHost() (*workerHost, error) {
	turn, fresh := p.opened%len(p.hosts), &workerHost{config: p.config}
	switch {
	case p.opened == 0:
		started, err := startWorker(p.config, "", &p.found)
		if err != nil {
			return nil, err
		}
		fresh.worker, p.found.Spec.Stack = started, p.config.Stack
	case p.config.Isolated: // many of these are never played, so each starts when it first is
		return fresh, nil
	case p.hosts[turn] != nil && p.hosts[turn].users > 0:
		return p.hosts[turn], nil
	default: // never started, or stopped with its last environment
		fresh.startEarly()
	}
	p.hosts[turn] = fresh
	return fresh, nil
}

// workerHost runs the worker that some environments share, and another in its place if it fails.
type workerHost struct {
	config Config
	users  int // open environments; the pool guards it

	// The mutex is also held while an environment recovers, so that no other's recovery can make it fail again.
	mutex  sync.Mutex
	worker *worker // nil until one has started
}

// startEarly starts the worker in the background. If that fails, the first episode tries again, and reports why.
func (h *workerHost) startEarly() {
	h.mutex.Lock()
	go func() {
		defer h.mutex.Unlock()
		_, _ = h.running()
	}()
}

// stop ends the worker, once any start is over.
func (h *workerHost) stop() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.worker != nil {
		h.worker.stop()
	}
}

// running returns a worker that has not failed so far, and starts one if need be. The caller holds the mutex.
func (h *workerHost) running() (*worker, error) {
	if h.worker != nil {
		cause := h.worker.failed()
		if cause == nil {
			return h.worker, nil
		}
		if !recoverable(cause) {
			return nil, cause
		}
		if h.config.Output != nil {
			fmt.Fprintf(h.config.Output, "warning: %s: %v; starting another worker\n", h.config.name(), cause)
		}
	}
	started, err := startWorker(h.config, "", new(Info))
	if err == nil {
		h.worker = started
	}
	return started, err
}
