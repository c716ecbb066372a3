//go:build libtorch

package torch

// #include "extra.h"
import "C"

import (
	"cmp"
	"errors"
	"runtime"
	"sync"
)

var tuneMalloc = sync.OnceFunc(func() { C.dqn_tune_malloc() })

type pool struct {
	placement
	jobs    chan func(*worker)
	stopped sync.WaitGroup
	lasting *worker // owns what Allocate makes
}

// placement is [Options] with the device, the precision and the graphs decided.
type placement struct {
	Options
	device device
}

// Open starts a pool's workers.
func Open(options Options) (Pool, error) {
	found, err := findDevice(options.Device)
	if err != nil {
		return nil, err
	}
	if found == cpu && (options.Precision == "tf32" || options.Graphs == "true") {
		return nil, errors.New("--precision tf32 and --cuda-graphs need a GPU, and this run is on the CPU")
	}
	if found != cpu && options.Precision != "float32" && options.Precision != "bf16" {
		options.Precision = "tf32"
	}
	if found != cpu && options.Graphs != "false" {
		options.Graphs = "true"
	}
	p, err := newPool(placement{options, found})
	if err != nil {
		return nil, err
	}
	return p, nil
}

func newPool(where placement) (*pool, error) {
	tuneMalloc()
	workers := where.Threads
	if where.device != cpu {
		workers = 1
	}
	p := &pool{placement: where, jobs: make(chan func(*worker)), lasting: newWorker(where)}
	for range workers {
		p.stopped.Go(func() {
			runtime.LockOSThread() // never unlocked, so the thread and its settings end with the worker
			C.dqn_prepare_thread()
			w := newWorker(where)
			for job := range p.jobs {
				job(w)
			}
			w.close()
		})
	}
	if where.device == cpu {
		return p, nil
	}
	if err := p.Do(func(Worker) { raise(C.dqn_prepare_gpu(C.int(where.device))) }); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *pool) Each(n int, job func(w Worker, i int)) error {
	if p.device != cpu || p.Precision == "tf32" {
		defer holdTF32(p.Precision == "tf32")()
	}
	errs := make([]error, n)
	var running sync.WaitGroup
	running.Add(n)
	for i := range n {
		p.jobs <- func(w *worker) {
			defer running.Done()
			defer w.free(0)
			defer catch(&errs[i])
			job(w, i)
		}
	}
	running.Wait()
	return cmp.Or(errs...)
}

func (p *pool) Do(job func(w Worker)) error {
	return p.Each(1, func(w Worker, _ int) { job(w) })
}

func (p *pool) Allocate(job func(w Worker)) error {
	return p.Do(func(Worker) { job(p.lasting) })
}

func (p *pool) Device() string {
	if p.Precision == "tf32" || p.Precision == "bf16" {
		return p.device.String() + " (" + p.Precision + ")"
	}
	return p.device.String()
}

func (p *pool) OnGPU() bool { return p.device != cpu }

func (p *pool) Close() {
	p.jobs <- func(*worker) { p.lasting.close() }
	close(p.jobs)
	p.stopped.Wait()
}

// tf32Mutex guards libtorch's switch for TF32, of which the whole process has only one.
var tf32Mutex sync.Mutex

// holdTF32 sets the switch, and keeps other pools from changing it until release is called.
func holdTF32(on bool) (release func()) {
	tf32Mutex.Lock()
	C.dqn_allow_tf32(C.bool(on))
	return tf32Mutex.Unlock
}

// tf32Allowed reads the switch.
func tf32Allowed() bool { return bool(C.dqn_tf32_allowed()) }
