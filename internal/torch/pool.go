//go:build libtorch

package torch

// #include "extra.h"
import "C"

import (
	"cmp"
	"runtime"
	"sync"
)

var tuneMalloc = sync.OnceFunc(func() { C.dqn_tune_malloc() })

// Options say where and how a [Pool] computes.
type Options struct {
	Device Device
	// Precision is that of the layers' products: "tf32" for a GPU's convolutions, "bf16" for all.
	// Anything else is float32, as weights, losses and the optimiser always are.
	Precision string
	Graphs    bool         // see [Scope.Replay]
	Warn      func(string) // is told when a graph cannot be recorded
}

// Pool is a set of single-threaded libtorch workers on one device. Since no operation is itself
// parallel, a result never depends on how many workers there are.
type Pool struct {
	jobs chan func(*Scope)
	done sync.WaitGroup
	kept Scope
}

// NewPool starts the workers. A GPU gets one, so that its work is queued in one order.
func NewPool(options Options, workers int) (*Pool, error) {
	tuneMalloc()
	if options.Device != CPU {
		workers = 1
	}
	p := &Pool{jobs: make(chan func(*Scope)), kept: newScope(options)}
	for range workers {
		p.done.Go(func() {
			runtime.LockOSThread() // never unlocked, so the thread and its settings end with the worker
			C.dqn_prepare_thread()
			scope := newScope(options)
			for job := range p.jobs {
				job(&scope)
			}
			scope.freeGraphs()
		})
	}
	if options.Device == CPU {
		return p, nil
	}
	tf32 := map[string]C.int{"tf32": 1}[options.Precision]
	if err := p.Do(func(*Scope) { raise(C.dqn_prepare_gpu(C.int(options.Device), tf32)) }); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Each runs job for 0 … n − 1 and waits. Jobs start in that order, so one may wait for an earlier one.
func (p *Pool) Each(n int, job func(s *Scope, i int)) error {
	errs := make([]error, n)
	var running sync.WaitGroup
	running.Add(n)
	for i := range n {
		p.jobs <- func(s *Scope) {
			defer running.Done()
			defer s.free(0)
			defer catch(&errs[i])
			job(s, i)
		}
	}
	running.Wait()
	return cmp.Or(errs...)
}

// Do runs one job and waits.
func (p *Pool) Do(job func(s *Scope)) error {
	return p.Each(1, func(s *Scope, _ int) { job(s) })
}

// Allocate is like Do, but the tensors that the job makes last until Close.
func (p *Pool) Allocate(job func(s *Scope)) error {
	return p.Do(func(*Scope) { job(&p.kept) })
}

// Close frees what was allocated and stops the workers.
func (p *Pool) Close() {
	p.jobs <- func(*Scope) { p.kept.free(0) }
	close(p.jobs)
	p.done.Wait()
}
