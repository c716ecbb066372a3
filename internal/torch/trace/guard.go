package trace

import (
	"regexp"
	"runtime"
	"strings"
	"sync"

	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/tensor"
)

// The CPU compares a piece of work's first runs, so that a short trial finds a change at once, and then one run in every
// so many. That period is prime, so that it is unlikely to keep in step with a change.
const firstCompared, comparedEvery = 64, 61

// Guard runs work as a graph, and abandons it with a [tensor.Failure] if its operations are not those of its first run.
// Checking changes no result.
//
// After a replay it goes through the work again with stand-ins for tensors, which calls nothing in libtorch. It does so
// after every run on a GPU, which is busy meanwhile, and for work that has any of a researcher's own code. dqn's own work
// is tested not to change, so on the CPU it gets only some checks.
type Guard struct {
	OnGPU bool
	Off   bool // no graphs are wanted, so work may change as it likes

	known sync.Map // of *history, by key
}

// history is what a guard knows of one piece of work.
type history struct {
	runs    int
	first   recording
	foreign bool // not all of its code is built in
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
		p, foreign := newPass(nil), false
		record := func(name string, operands []any, compute func() []tensor.Tensor) []tensor.Tensor {
			foreign = foreign || isForeign()
			return p.record(name, operands, compute)
		}
		w.RunAsGraph(key, func() { work(&worker{inner: w, intercept: record}) })
		g.known.Store(key, &history{runs: 1, first: p.recording, foreign: foreign})
		return
	}
	h := found.(*history)
	h.runs++
	w.RunAsGraph(key, plainly)
	if g.OnGPU || h.foreign || h.runs <= firstCompared || h.runs%comparedEvery == 0 {
		p := newPass(h.first)
		work(&worker{intercept: p.rehearse})
		p.end()
	}
}

// builtIn matches the functions of dqn's own losses and networks.
var builtIn = regexp.MustCompile(`^` + regexp.QuoteMeta(strings.TrimSuffix(thisPackage, "internal/torch/trace.")) +
	`(internal/agents/[a-z]+|internal/torch(/trace)?|agent|agent/kit|learner|nn|tensor)\.`)

// isForeign reports whether any other function stands between [Guard.Run] and the caller.
func isForeign() bool {
	var stack [64]uintptr
	frames := runtime.CallersFrames(stack[:runtime.Callers(2, stack[:])])
	for {
		frame, more := frames.Next()
		if frame.Function == thisPackage+"(*Guard).Run" {
			return false
		}
		if !more || !builtIn.MatchString(frame.Function) {
			return true
		}
	}
}
