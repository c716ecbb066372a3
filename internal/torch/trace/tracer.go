package trace

import (
	"errors"
	"fmt"
	"path"
	"runtime"
	"strings"

	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/tensor"
)

// Tracer opens pools that claim to be a GPU, so that a learner takes a GPU's order of work on the CPU, with libtorch's
// own layers. A job fails if
//
//   - work under a graph's key differs from the run that a GPU would have recorded;
//   - such work reads, writes, or needs a new constant;
//   - an input changes between its upload and the next wait;
//   - a stage is written while queued work uses it;
//   - it uses an operation whose result on a GPU varies from run to run.
//
// [Tracer.Unrecorded] then reports work that is never recorded. The zero value is ready, for one pool at a time.
type Tracer struct {
	sources map[stack]*tally
}

// stack is the calls that led to a job.
type stack [24]uintptr

// tally counts the runs of work that should be a graph, and those that a GPU would have replayed.
type tally struct{ runs, replays int }

// often is how many runs should be enough for some to be replays.
const often = 20

// Open is [torch.Open] for the stand-in, whatever device the options name.
func (t *Tracer) Open(options torch.Options) (torch.Pool, error) {
	pool, err := torch.Open(torch.Options{Device: "cpu", LikeGPU: true})
	if err != nil {
		return nil, err
	}
	if t.sources == nil {
		t.sources = map[stack]*tally{}
	}
	return &gpu{
		Pool: pool, tracer: t, allowsGraphs: options.AllowsGraphs(),
		graphs: map[any]*graph{}, constants: map[*tensor.Constant]bool{}, queue: queue{stages: map[tensor.Tensor]bool{}},
	}, nil
}

// Unrecorded returns an error that names each place which often asked for work, and never had it replayed.
func (t *Tracer) Unrecorded() error {
	var errs []error
	for source, count := range t.sources {
		if count.runs >= often && count.replays == 0 {
			errs = append(errs, fmt.Errorf("none of %d runs was recorded: %s", count.runs, source))
		}
	}
	return errors.Join(errs...)
}

// String lists the functions, innermost first.
func (s stack) String() string {
	var names []string
	frames := runtime.CallersFrames(s[:])
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		names = append(names, path.Base(frame.Function))
	}
	return strings.Join(names, " < ")
}

// gpu is the stand-in. It does each operation at once, and remembers what a GPU might not have done yet.
type gpu struct {
	torch.Pool
	tracer       *Tracer
	allowsGraphs bool
	step         int
	queue        queue
	constants    map[*tensor.Constant]bool // that are on the device
	graphs       map[any]*graph
	recordings   int
}

// graph is a piece of work under one key.
type graph struct {
	runs      int
	recording recording
}

func (g *gpu) OnGPU() bool { return true }

func (g *gpu) Recordings() int { return g.recordings }

func (g *gpu) SetStep(step int) {
	g.step = step
	g.Pool.SetStep(step)
}

func (g *gpu) Each(n, threads int, job func(w torch.Worker, i int)) error {
	var source stack
	runtime.Callers(2, source[:])
	return g.Pool.Each(n, threads, func(w torch.Worker, i int) { job(g.newWorker(w, source), i) })
}

func (g *gpu) Do(job func(w torch.Worker)) error {
	return g.Each(1, 1, func(w torch.Worker, _ int) { job(w) })
}

func (g *gpu) Allocate(job func(w torch.Worker)) error {
	return g.Pool.Allocate(func(w torch.Worker) { job(g.newWorker(w, stack{})) })
}

// gpuWorker does one job of the stand-in.
type gpuWorker struct {
	worker
	gpu    *gpu
	source stack
	inWork bool        // within RunAsGraph
	follow interceptor // nil unless a GPU would be recording or replaying
}

func (g *gpu) newWorker(inner torch.Worker, source stack) *gpuWorker {
	w := &gpuWorker{gpu: g, source: source}
	w.worker = worker{inner: inner, intercept: w.enqueue}
	return w
}

// enqueue is the worker's interceptor.
func (w *gpuWorker) enqueue(name string, operands []any, compute func() []tensor.Tensor) []tensor.Tensor {
	w.gpu.queue.use(operands)
	if w.follow == nil {
		return compute()
	}
	return w.follow(name, operands, compute)
}

// RunAsGraph always does the work. Where a GPU would replay it, it is compared with the recording.
func (w *gpuWorker) RunAsGraph(key any, work func()) {
	w.inWork = true
	defer func() { w.inWork, w.follow = false, nil }()
	if key == nil || !w.gpu.allowsGraphs {
		w.count(false)
		work()
		return
	}
	if w.gpu.graphs[key] == nil {
		w.gpu.graphs[key] = &graph{}
	}
	g := w.gpu.graphs[key]
	p := newPass(g.recording)
	w.count(g.runs >= torch.EagerRuns)
	switch {
	case g.runs < torch.EagerRuns:
		work()
	case g.runs == torch.EagerRuns:
		w.follow = p.record
		work()
		g.recording = p.recording
		w.gpu.recordings++
	default:
		w.follow = p.compare
		work()
		p.end()
	}
	g.runs++
}

// count adds a run to the tally of the job's source.
func (w *gpuWorker) count(replayed bool) {
	if !w.gpu.allowsGraphs {
		return
	}
	sources := w.gpu.tracer.sources
	if sources[w.source] == nil {
		sources[w.source] = &tally{}
	}
	sources[w.source].runs++
	if replayed {
		sources[w.source].replays++
	}
}

// AddGradients marks an update, so one outside RunAsGraph is counted as work that was not recorded.
func (w *gpuWorker) AddGradients(loss tensor.Tensor, leaves, sums []tensor.Tensor, replaces []bool) {
	if !w.inWork {
		w.count(false)
	}
	w.worker.AddGradients(loss, leaves, sums, replaces)
}

// wait is for what a GPU does only once its queue is empty, which it cannot do in a recording.
func (w *gpuWorker) wait(what string) {
	if w.follow != nil {
		panic(tensor.Failure(fmt.Sprintf("%s has %s inside a recording", caller(), what)))
	}
	w.gpu.queue.drain()
}

func (w *gpuWorker) Read(t tensor.Tensor, values []float32) {
	w.wait("a read")
	w.inner.Read(t, values)
}

func (w *gpuWorker) Write(t tensor.Tensor, values []float32) {
	w.wait("a write")
	w.inner.Write(t, values)
}

func (w *gpuWorker) Constant(c *tensor.Constant) tensor.Tensor {
	if !w.gpu.constants[c] {
		w.wait("a new constant")
		w.gpu.constants[c] = true
	}
	return w.worker.Constant(c)
}

func (w *gpuWorker) Progress(steps int) tensor.Tensor {
	step := w.gpu.step
	w.gpu.queue.upload(func() bool { return w.gpu.step == step })
	return w.worker.Progress(steps)
}

func (w *gpuWorker) Bytes(n int) torch.Input[byte] {
	return pinned[byte]{w.inner.Bytes(n), &w.gpu.queue}
}

func (w *gpuWorker) Ints(n int) torch.Input[int64] {
	return pinned[int64]{w.inner.Ints(n), &w.gpu.queue}
}

func (w *gpuWorker) Floats(n int) torch.Input[float32] {
	return pinned[float32]{w.inner.Floats(n), &w.gpu.queue}
}
