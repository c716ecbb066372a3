package trace

import (
	"runtime/debug"
	"strings"
	"sync"

	"github.com/dqn/dqn/internal/torch"
)

// A guard that samples compares a piece of work's first runs, so that a short trial finds a change at once, and then one run in every
// so many. That period is prime, so that it is unlikely to keep in step with a change.
const firstCompared, comparedEvery = 64, 61

// Guard runs work as a graph, and abandons it with a [tensor.Failure] if its operations are not those of its first run.
// Checking changes no result.
//
// After a replay it goes through the work again with stand-ins for tensors, which calls nothing in libtorch.
type Guard struct {
	// Samples checks only some runs, since a check takes as long as a small update. It is for work that is tested not to change.
	Samples bool
	Off     bool // no graphs are wanted, so work may change as it likes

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
	w.RunAsGraph(key, plainly)
	if !g.Samples || h.runs <= firstCompared || h.runs%comparedEvery == 0 {
		p := newPass(h.first)
		work(&worker{intercept: p.rehearse})
		p.end()
	}
}

// IsOwnProgram reports whether this program is dqn's own command, or a test of its internal packages. Any other may
// have a researcher's losses or layers.
func IsOwnProgram() bool {
	module := strings.TrimSuffix(thisPackage, "internal/torch/trace.")
	build, ok := debug.ReadBuildInfo()
	return ok && (build.Path == module+"cmd/dqn" || strings.HasPrefix(build.Path, module+"internal/"))
}
