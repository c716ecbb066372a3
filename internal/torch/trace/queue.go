package trace

import (
	"slices"

	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/tensor"
)

// queue is what a GPU may still have to read, since nobody has waited for it.
type queue struct {
	uploads []func() (unchanged bool)
	stages  map[tensor.Tensor]bool // every stage, and whether queued work uses it
}

// upload adds a copy from the host, with a function that says whether its source is still as it was.
func (q *queue) upload(unchanged func() bool) { q.uploads = append(q.uploads, unchanged) }

// use notes the stages among an operation's operands.
func (q *queue) use(operands []any) {
	for _, operand := range operands {
		t, _ := operand.(tensor.Tensor)
		if _, isStage := q.stages[t]; isStage {
			q.stages[t] = true
		}
	}
}

// drain empties the queue, as the slowest GPU would: only now does it read what was uploaded.
func (q *queue) drain() {
	uploads := q.uploads
	q.uploads = nil
	for _, unchanged := range uploads {
		if !unchanged() {
			panic(tensor.Failure("an input changed between its upload and the next wait, at " + caller()))
		}
	}
	for stage := range q.stages {
		q.stages[stage] = false
	}
}

// pinned is an input of the stand-in.
type pinned[T byte | int64 | float32] struct {
	torch.Input[T]
	queue *queue
}

func (in pinned[T]) Upload(w torch.Worker, from, n int) tensor.Tensor {
	data := in.Data()[from:][:n]
	sent := slices.Clone(data)
	in.queue.upload(func() bool { return slices.Compare(data, sent) == 0 }) // for which NaN equals NaN
	return in.Input.Upload(w, from, n)
}

// NewStage returns a stage that is in use, since clearing it is queued work.
func (in pinned[T]) NewStage(w torch.Worker) tensor.Tensor {
	stage := in.Input.NewStage(w.(*gpuWorker).inner)
	in.queue.stages[stage] = true
	return stage
}

func (in pinned[T]) Stage(w torch.Worker, stage tensor.Tensor) {
	if in.queue.stages[stage] {
		panic(tensor.Failure(caller() + " writes a stage while queued work uses it"))
	}
	in.Input.Stage(w.(*gpuWorker).inner, stage)
}
