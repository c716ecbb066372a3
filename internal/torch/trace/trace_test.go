//go:build libtorch

package trace_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/internal/torch/trace"
	"github.com/dqn/dqn/tensor"
)

// bench is a pool with some lasting tensors, each of two numbers.
type bench struct {
	torch.Pool
	sum, other, stage tensor.Tensor
	input             torch.Input[float32]
}

func newBench(t *testing.T, open func(torch.Options) (torch.Pool, error), graphs string) *bench {
	pool, err := open(torch.Options{Device: "cpu", Graphs: graphs})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	b := &bench{Pool: pool}
	err = pool.Allocate(func(w torch.Worker) {
		b.sum, b.other, b.input = w.Zeros(2), w.Zeros(2), w.Floats(2)
		b.stage = b.input.NewStage(w)
		b.wait(w)
	})
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// wait returns the first number of the sum.
func (b *bench) wait(w torch.Worker) float32 {
	values := make([]float32, 2)
	w.Read(b.sum, values)
	return values[0]
}

// repeat does a job up to n times. It returns the number of the run that failed, from 0, or else n.
func (b *bench) repeat(n int, job func(w torch.Worker, run int)) (failed int, err error) {
	for run := range n {
		if err := b.Do(func(w torch.Worker) { job(w, run) }); err != nil {
			return run, err
		}
	}
	return n, nil
}

func expect(t *testing.T, err error, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

// either returns the first value until something has changed.
func either[T any](changed bool, before, after T) T {
	if changed {
		return after
	}
	return before
}

// changes are pieces of work that change from Go's side, by a part of the message that each should draw.
var changes = map[string]func(b *bench, w torch.Worker, changed bool){
	"gives MulScalar 0.5, where it gave 1 before": func(b *bench, w torch.Worker, changed bool) {
		w.KeepOnly(func() tensor.Tensor { return w.MulScalar(b.sum, either(changed, 1, 0.5)) })
	},
	"gives Narrow 2, where it gave 1 before": func(b *bench, w torch.Worker, changed bool) {
		w.Narrow(b.sum, 0, 0, either(changed, 1, 2))
	},
	"gives Reshape 3 values, where it gave 2 before": func(b *bench, w torch.Worker, changed bool) {
		w.Reshape(b.sum, either(changed, []int{2}, []int{1, 2})...)
	},
	"gives Convolve 2, where it gave 1 before": func(b *bench, w torch.Worker, changed bool) {
		pixel := w.Reshape(w.Sum(b.sum), 1, 1, 1, 1)
		w.Convolve(pixel, tensor.ConvBlock{Scale: either(changed, 1.0, 2), Weight: pixel, Bias: w.Reshape(pixel, 1), Stride: 1})
	},
	"gives Neg another tensor": func(b *bench, w torch.Worker, changed bool) {
		w.Neg(either(changed, b.sum, b.other))
	},
	"gives Exp another tensor": func(b *bench, w torch.Worker, changed bool) {
		w.Exp(either(changed, w.Neg(b.sum), w.Abs(b.sum)))
	},
	"calls Abs, where trace_test.go": func(b *bench, w torch.Worker, changed bool) {
		either(changed, w.Neg, w.Abs)(b.sum)
	},
	"calls Abs, after what was the last": func(b *bench, w torch.Worker, changed bool) {
		if changed {
			w.Abs(b.sum)
		}
	},
	"no longer calls Abs": func(b *bench, w torch.Worker, changed bool) {
		if !changed {
			w.Abs(b.sum)
		}
	},
}

func TestTheTracerFindsWorkThatDiffersFromItsRecording(t *testing.T) {
	for want, work := range changes {
		b := newBench(t, new(trace.Tracer).Open, "auto")
		failed, err := b.repeat(10, func(w torch.Worker, run int) { w.RunAsGraph("key", func() { work(b, w, run >= 6) }) })
		if expect(t, err, want); failed != 6 {
			t.Errorf("%s: found in run %d", want, failed)
		}
	}
}

func TestTheTracerFindsWhatARecordingCannotHold(t *testing.T) {
	for want, work := range map[string]func(*bench, torch.Worker){
		"a read inside a recording":         func(b *bench, w torch.Worker) { b.wait(w) },
		"a write inside a recording":        func(b *bench, w torch.Worker) { w.Write(b.sum, []float32{1, 2}) },
		"a new constant inside a recording": func(_ *bench, w torch.Worker) { w.Constant(tensor.Tabulate(2, math.Sqrt)) },
	} {
		b := newBench(t, new(trace.Tracer).Open, "auto")
		failed, err := b.repeat(10, func(w torch.Worker, _ int) { w.RunAsGraph("key", func() { work(b, w) }) })
		if expect(t, err, want); failed != torch.EagerRuns {
			t.Errorf("%s: found in run %d", want, failed)
		}
	}
}

func TestTheTracerFindsWhatChangesUnderQueuedWork(t *testing.T) {
	type hazard struct {
		use, change func(*bench, torch.Worker)
		want        string
	}
	for _, h := range []hazard{{
		use:    func(b *bench, w torch.Worker) { b.input.Upload(w, 1, 1) },
		change: func(b *bench, _ torch.Worker) { b.input.Data()[1]++ },
		want:   "an input changed between its upload and the next wait",
	}, {
		use:    func(_ *bench, w torch.Worker) { w.Progress(10) },
		change: func(b *bench, _ torch.Worker) { b.SetStep(7) },
		want:   "an input changed between its upload and the next wait",
	}, {
		use:    func(b *bench, w torch.Worker) { w.Narrow(b.stage, 0, 0, 1) },
		change: func(b *bench, w torch.Worker) { b.input.Stage(w, b.stage) },
		want:   "writes a stage while queued work uses it",
	}} {
		for waits, want := range map[bool]string{false: h.want, true: "<nil>"} {
			b := newBench(t, new(trace.Tracer).Open, "auto")
			expect(t, b.Do(func(w torch.Worker) {
				h.use(b, w)
				if waits {
					b.wait(w)
				}
				h.change(b, w)
				b.wait(w)
			}), want)
		}
	}
}

func TestTheTracerFindsWorkThatIsNeverRecorded(t *testing.T) {
	for _, c := range []struct {
		graphs, want string
		recordings   int
		job          func(b *bench, w torch.Worker, run int)
	}{
		{"auto", "none of 30 runs was recorded", 0, func(_ *bench, w torch.Worker, _ int) { w.RunAsGraph(nil, func() {}) }},
		{"auto", "none of 30 runs was recorded", 0, func(_ *bench, w torch.Worker, run int) { w.RunAsGraph(run, func() {}) }},
		{"auto", "trace_test.(*bench).repeat", 0, func(b *bench, w torch.Worker, _ int) {
			leaf := w.Leaf(b.sum)
			w.AddGradients(w.Sum(leaf), []tensor.Tensor{leaf}, []tensor.Tensor{w.Zeros(2)}, []bool{true})
		}},
		{"auto", "<nil>", 2, func(_ *bench, w torch.Worker, run int) { w.RunAsGraph(run%2, func() {}) }},
		{"false", "<nil>", 0, func(_ *bench, w torch.Worker, run int) { w.RunAsGraph(run%2, func() {}) }},
	} {
		var tracer trace.Tracer
		b := newBench(t, tracer.Open, c.graphs)
		if _, err := b.repeat(30, func(w torch.Worker, run int) { c.job(b, w, run) }); err != nil || b.Recordings() != c.recordings {
			t.Errorf("%d recordings, want %d, and the error %v", b.Recordings(), c.recordings, err)
		}
		expect(t, tracer.Unrecorded(), c.want)
	}
}

// The pool is the CPU's own, which would let any change through.
func TestAGuardRefusesWorkThatChanges(t *testing.T) {
	for want, work := range changes {
		for _, c := range []struct {
			guard            *trace.Guard
			from, to, latest int // the runs that differ, and the last in which that may be found
		}{
			{guard: &trace.Guard{Samples: true}, from: 1, to: 2, latest: 1},
			{guard: &trace.Guard{Samples: true}, from: 130, to: 200, latest: 130 + 61},
			{guard: &trace.Guard{}, from: 130, to: 131, latest: 130},
		} {
			b := newBench(t, torch.Open, "auto")
			failed, err := b.repeat(200, func(w torch.Worker, run int) {
				c.guard.Run(w, "key", func(w torch.Worker) { work(b, w, c.from <= run && run < c.to) })
			})
			expect(t, err, want)
			expect(t, err, "trace_test.go:")
			expect(t, err, "Scope.Progress, or give --cuda-graphs=false")
			if failed < c.from || failed > c.latest {
				t.Errorf("%s: a change in run %d was found in run %d", want, c.from, failed)
			}
		}
	}
}

func TestAGuardDoesSteadyWorkExactlyOnce(t *testing.T) {
	ones := &tensor.Constant{Values: []float32{1, 1}}
	for _, guard := range []*trace.Guard{{}, {Samples: true}, {Off: true}} {
		b := newBench(t, torch.Open, "auto")
		var sum float32
		_, err := b.repeat(200, func(w torch.Worker, _ int) {
			guard.Run(w, "key", func(w torch.Worker) {
				one := w.KeepOnly(func() tensor.Tensor { return w.Abs(w.Constant(ones)) })
				shape := one.Shape()
				shape[0]-- // which must not reach the recording
				w.AddInPlace(b.sum, w.Narrow(one, 0, 0, shape[0]))
				w.MulScalar(one, math.NaN())
			})
			sum = b.wait(w)
		})
		if err != nil || sum != 200 {
			t.Errorf("the sum is %v, with the error %v", sum, err)
		}
	}
}
