package trace

import (
	"sync"

	"github.com/dqn/dqn/internal/torch"
)

// The CPU compares a piece of work's first runs, so that a short trial finds a change at once, and then one run in every
// so many. That period is prime, so that it is unlikely to keep in step with a change.
const firstCompared, comparedEvery = 64, 61

// Guard runs work as a graph, and abandons it with a [tensor.Failure] if its operations are not those of its first run.
// Checking changes no result.
//
// On a GPU, where a change would be lost, it checks every run: after the launch it goes through the work again with
// stand-ins for tensors, which calls nothing in libtorch. On the CPU it follows only some runs, as they are computed.
type Guard struct {
	OnGPU bool
	Off   bool // no graphs are wanted, so work may change as it likes

	known sync.Map // of *history, by key
}

// history is what a guard knows of one piece of work.
type history struct {
	runs  int
	first recording
}

// Run is [torch.Worker.RunAsGraph] for work that uses only the worker that it is given. Work under different keys may run at once.
func (g *Guard) Run(w torch.Worker, key any, work func(torch.Worker)) {
	plainly := func() { work(w) }
	if g.Off {
		w.RunAsGraph(nil, plainly)
		return
	}
	found, known := g.known.Load(key)
	if !known {
		p := newPass(nil)
		w.RunAsGraph(key, func() { work(&worker{inner: w, intercept: p.record}) })
		g.known.Store(key, &history{runs: 1, first: p.recording})
		return
	}
	h := found.(*history)
	h.runs++
	switch {
	case g.OnGPU:
		w.RunAsGraph(key, plainly)
		p := newPass(h.first)
		work(&worker{intercept: p.rehearse})
		p.end()
	case h.runs <= firstCompared || h.runs%comparedEvery == 0:
		p := newPass(h.first)
		work(&worker{inner: w, intercept: p.compare})
		p.end()
	default:
		work(w)
	}
}
