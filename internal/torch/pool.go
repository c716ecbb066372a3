//go:build libtorch

package torch

// #include "extra.h"
import "C"

import (
	"cmp"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
)

var tuneMalloc = sync.OnceFunc(func() { C.dqn_tune_malloc() })

type pool struct {
	placement
	jobs    chan func(*worker)
	stopped sync.WaitGroup
	lasting *worker // owns what Allocate makes
	shared
}

// shared is what a pool's workers have in common.
type shared struct {
	step       Input[float32] // of one number
	recordings atomic.Int64
}

// placement is [Options] with the device, the precision and the graphs decided.
type placement struct {
	Options
	device device
}

// computesLikeGPU reports whether the operations are those that a GPU needs.
func (p placement) computesLikeGPU() bool { return p.device != cpu || p.LikeGPU }

// Open starts a pool's workers.
func Open(options Options) (Pool, error) {
	found, err := findDevice(options.Device)
	if err != nil {
		return nil, err
	}
	if found == cpu && (options.Precision == "tf32" || options.Graphs == "true") {
		return nil, errors.New("--precision tf32 and --cuda-graphs need a GPU, and this run is on the CPU")
	}
	if found != cpu {
		tf32, err := hasTF32(found)
		if err != nil {
			return nil, err
		}
		options = options.forGPU(tf32)
	}
	p, err := newPool(placement{options, found})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// forGPU decides the precision and the graphs, for a GPU that has TF32 or not.
func (o Options) forGPU(hasTF32 bool) Options {
	if o.AllowsGraphs() {
		o.Graphs = "true"
	}
	switch {
	case o.Precision == "float32" || o.Precision == "bf16":
	case hasTF32:
		o.Precision = "tf32"
	default:
		if o.Precision == "tf32" && o.Warn != nil {
			o.Warn("this GPU has no TF32, so it computes in float32")
		}
		o.Precision = "float32"
	}
	return o
}

func newPool(where placement) (*pool, error) {
	tuneMalloc()
	workers := where.Threads
	if where.device != cpu {
		workers = 1
	}
	p := &pool{placement: where, jobs: make(chan func(*worker))}
	p.lasting = newWorker(where, &p.shared)
	for range workers {
		p.stopped.Go(func() {
			runtime.LockOSThread() // never unlocked, so the thread and its settings end with the worker
			C.dqn_prepare_thread()
			if where.LikeGPU {
				C.dqn_watch_repeatability()
			}
			w := newWorker(where, &p.shared)
			for job := range p.jobs {
				job(w)
			}
			w.close()
		})
	}
	err := p.Allocate(func(w Worker) {
		if where.device != cpu {
			raise(C.dqn_prepare_gpu(C.int(where.device)))
		}
		p.step = w.Floats(1)
	})
	if err != nil {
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
			if p.LikeGPU {
				raise(C.dqn_check_repeatability())
			}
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

func (p *pool) SetStep(step int) { p.step.Data()[0] = float32(step) }

func (p *pool) Recordings() int { return int(p.recordings.Load()) }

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
