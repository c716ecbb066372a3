package learner

import (
	"slices"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

// Inputs lists what an update is told about each of its samples. An agent adds its tables before
// [Open], which allocates them. Before each update it writes their rows, and the loss reads them as tensors.
type Inputs struct {
	allocations []func(w torch.Worker, spec envwrap.Spec, rows int)
	tables      []stagedTable
}

// stagedTable is a table of any type, as [Learner.Stage] needs it.
type stagedTable interface {
	allocateStages(w torch.Worker)
	stage(w torch.Worker, number int)
}

func (in Inputs) allocate(w torch.Worker, spec envwrap.Spec, rows int) {
	for _, allocate := range in.allocations {
		allocate(w, spec, rows)
	}
}

// Table has a row of numbers for each sample.
type Table[T byte | int64 | float32] struct {
	width int
	input torch.Input[T]
	shape func(w torch.Worker, flat tensor.Tensor) tensor.Tensor

	stages [stages]tensor.Tensor // nil until an update is queued
}

// Row returns the i-th sample's row, to fill.
func (t *Table[T]) Row(i int) []T { return t.input.Data()[i*t.width:][:t.width] }

// All returns every row, one after another. The memory stays the same until the learner is closed.
func (t *Table[T]) All() []T { return t.input.Data() }

// Rows returns the same memory, cut into rows.
func (t *Table[T]) Rows() [][]T { return slices.Collect(slices.Chunk(t.All(), t.width)) }

// Of returns a shard's rows as a tensor.
func (t *Table[T]) Of(shard Shard) tensor.Tensor {
	w := shard.worker
	if shard.stage == 0 {
		return t.upload(w, shard.from, shard.n)
	}
	return t.shape(w, w.Narrow(t.stages[shard.stage-1], 0, shard.from*t.width, shard.n*t.width))
}

func (t *Table[T]) allocateStages(w torch.Worker) {
	for i := range t.stages {
		t.stages[i] = t.input.NewStage(w)
	}
}

func (t *Table[T]) stage(w torch.Worker, number int) { t.input.Stage(w, t.stages[number-1]) }

func (t *Table[T]) upload(w torch.Worker, from, n int) tensor.Tensor {
	return t.shape(w, t.input.Upload(w, from*t.width, n*t.width))
}

// Floats adds a table whose tensor is samples × width.
func (in *Inputs) Floats(width int) *Table[float32] {
	return addNumbers(in, width, torch.Worker.Floats)
}

// Indices adds a table whose tensor is samples × 1, for Gather.
func (in *Inputs) Indices() *Table[int64] { return addNumbers(in, 1, torch.Worker.Ints) }

func addNumbers[T int64 | float32](in *Inputs, width int, newInput func(torch.Worker, int) torch.Input[T]) *Table[T] {
	t := &Table[T]{width: width, shape: func(w torch.Worker, flat tensor.Tensor) tensor.Tensor { return w.Reshape(flat, -1, width) }}
	in.allocations = append(in.allocations, func(w torch.Worker, _ envwrap.Spec, rows int) { t.input = newInput(w, rows*width) })
	in.tables = append(in.tables, t)
	return t
}

// Observations adds a table of observations, whose tensor is what [nn.Model.Features] takes: images
// from 0 to 1, or vectors as they are.
func (in *Inputs) Observations() *Table[byte] {
	t := &Table[byte]{}
	in.allocations = append(in.allocations, func(w torch.Worker, spec envwrap.Spec, rows int) {
		t.width, t.input = spec.ObservationBytes(), w.Bytes(rows*spec.ObservationBytes())
		t.shape = func(w torch.Worker, bytes tensor.Tensor) tensor.Tensor {
			if spec.Float {
				return w.Reshape(w.ViewFloats(bytes), -1, t.width/4)
			}
			return w.Images(w.Reshape(bytes, -1, spec.Stack, spec.Height, spec.Width, spec.Channels))
		}
	})
	in.tables = append(in.tables, t)
	return t
}

// Fill calls a function for each of an update's samples, for it to write that row of the tables. The CPU's threads
// share the calls, so several run at once.
func (l *Learner) Fill(row func(i int)) {
	const bytesEach = 32 << 10 // of observations, which is worth another thread's while
	samples := l.config.Objective.samples()
	rows := max(bytesEach/l.Network().Input.ObservationBytes(), 1)
	l.config.Crew.Each((samples+rows-1)/rows, func(part int) {
		for i := part * rows; i < min((part+1)*rows, samples); i++ {
			row(i)
		}
	})
}

// drawNoise draws new noise for the noisy layers, if the network has any. An input may be nil.
func (l *Learner) drawNoise(noise nn.Noise, inputs ...torch.Input[float32]) error {
	if l.Network().NoiseSize == 0 {
		return nil
	}
	return l.pool.Do(func(w torch.Worker) {
		for _, input := range inputs {
			if input != nil {
				noise(input.Data())
				input.Upload(w, 0, len(input.Data()))
			}
		}
	})
}
