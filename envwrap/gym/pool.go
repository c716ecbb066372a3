package gym

import (
	"fmt"
	"slices"
	"sync"

	"github.com/dqn/dqn/envwrap"
)

// Pool shares workers among environments. A worker runs from the opening of its first environment to
// the closing of its last. Steps that wait for one worker at the same time reach it as one batch.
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
	// Isolated environments after the first start their workers when they are first played, side by side.
	e.host = &workerHost{config: p.config}
	if !p.config.Isolated || p.opened == 0 {
		turn := p.opened % len(p.hosts)
		if h := p.hosts[turn]; h == nil || h.users == 0 { // never started, or stopped with its last environment
			started, err := startWorker(p.config, "", &p.found)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", p.config.name(), err)
			}
			e.host.worker, p.hosts[turn], p.found.Spec.Stack = started, e.host, p.config.Stack
		}
		e.host = p.hosts[turn]
	}
	e.host.users++
	p.opened++
	e.spec, e.low, e.high = p.found.Spec, slices.Clone(p.found.Low), slices.Clone(p.found.High)
	return e, nil
}

// workerHost runs the worker that some environments share, and another in its place if it fails.
type workerHost struct {
	config Config
	users  int // open environments; the pool guards it

	// The mutex is also held while an environment recovers, so that no other's recovery can make it fail again.
	mutex  sync.Mutex
	worker *worker // nil until an isolated environment is played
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
