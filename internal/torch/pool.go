//go:build libtorch

package torch

// #include "extra.h"
import "C"

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/dqn/dqn/internal/crew"
)

var tuneMalloc = sync.OnceFunc(func() { C.dqn_tune_malloc() })

// pool implements [Pool]. On the CPU its jobs run on the crew's threads. A GPU's settings belong to a thread, so it has
// one of its own.
type pool struct {
	placement
	team    *C.dqn_team
	workers []*worker
	lasting *worker     // owns what Allocate makes
	toGPU   chan func() // nil on the CPU
	shared
}

// shared is what a pool's workers have in common.
type shared struct {
	step       Input[float32] // of one number
	recordings atomic.Int64
}

// Open returns a pool on the device that the options name.
func Open(options Options) (Pool, error) {
	where, err := place(options)
	if err != nil {
		return nil, err
	}
	p, err := newPool(where)
	if err != nil {
		return nil, err
	}
	return p, nil
}

func newPool(where placement) (*pool, error) {
	tuneMalloc()
	if where.Crew == nil || where.computesLikeGPU() {
		where.Crew = crew.New(1)
	}
	p := &pool{placement: where, team: C.dqn_team_new(C.int(where.Crew.Size()))}
	p.lasting = newWorker(where, &p.shared)
	for range where.Crew.Size() {
		p.workers = append(p.workers, newWorker(where, &p.shared))
	}
	if where.computesLikeGPU() {
		p.toGPU = make(chan func())
		go p.serveGPU()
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

func (p *pool) serveGPU() {
	runtime.LockOSThread() // never unlocked, so the thread and its settings end with the pool
	if p.LikeGPU {
		C.dqn_watch_repeatability()
	}
	for work := range p.toGPU {
		work()
	}
}

// inSeat does work on a thread that is fit for libtorch, which then helps the others until none of them works on a job.
func (p *pool) inSeat(seat int, work func()) {
	seated := func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		C.dqn_team_sit(p.team, C.int(seat))
		defer C.dqn_team_help_and_leave(p.team)
		work()
	}
	if p.toGPU == nil {
		seated()
		return
	}
	done := make(chan struct{})
	p.toGPU <- func() {
		seated()
		close(done)
	}
	<-done
}

func (p *pool) Each(n, threads int, job func(w Worker, i int)) error {
	if p.device != cpu || p.Precision == "tf32" {
		defer holdTF32(p.Precision == "tf32")()
	}
	errs := make([]error, n)
	var claimed, hired atomic.Int64 // jobs and workers
	p.Crew.Each(min(threads, p.Crew.Size()), func(seat int) {
		p.inSeat(seat, func() {
			var w *worker // only a thread that gets a job takes one, since each has memory of its own
			C.dqn_team_add_workers(p.team, 1)
			defer C.dqn_team_add_workers(p.team, -1)
			for i := int(claimed.Add(1)) - 1; i < n; i = int(claimed.Add(1)) - 1 {
				if w == nil {
					w = p.workers[hired.Add(1)-1]
				}
				errs[i] = w.do(func() { job(w, i) })
			}
		})
	})
	return cmp.Or(errs...)
}

// do runs a job, and frees the tensors that it made.
func (w *worker) do(job func()) (err error) {
	defer w.free(0)
	defer catch(&err)
	job()
	if w.LikeGPU {
		raise(C.dqn_check_repeatability())
	}
	return nil
}

func (p *pool) Do(job func(w Worker)) error {
	return p.Each(1, 1, func(w Worker, _ int) { job(w) })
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
	p.inSeat(0, func() {
		p.lasting.close()
		for _, w := range p.workers {
			w.close()
		}
	})
	if p.toGPU != nil {
		close(p.toGPU)
	}
	C.dqn_team_free(p.team)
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
