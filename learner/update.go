package learner

import (
	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

// Objective is what an update minimises: the sum, over its batches, of each batch's mean loss. Most
// agents have one batch; an ensemble has one for each member.
type Objective struct {
	Batches, BatchSize int
	Inputs             Inputs
	// Sequence is how many neighbouring samples depend on each other, so that no shard may part them.
	Sequence int

	// Loss returns each sample's loss, and some of the Reports. It is called for several shards at once, and must
	// depend on nothing but the shard, the nets and the scope's Progress.
	Loss func(s tensor.Scope, nets Nets, shard Shard) (losses tensor.Tensor, reports Reports)
	// Reports names all that Loss may report. What a shard leaves out is zeros.
	Reports []string
	// Trains says which layers a shard's loss depends on. If it is nil, that is all of them.
	Trains func(shard Shard, layer nn.Layer) bool
}

func (o Objective) samples() int { return o.Batches * o.BatchSize }

// Reports are, by name, columns of further numbers for each sample, which are only read back.
type Reports map[string]tensor.Tensor

// Samples describe those of one update, whose rows are in the tables: BatchSize for each batch, one batch after another.
type Samples struct {
	// Noise is called for the online network, and then for the target. Without noisy layers it is unused.
	Noise nn.Noise
	// Variant chooses among a few forms of the loss, such as which member of an ensemble trains the trunk.
	Variant int
	// Step is the count of environment steps, on which the learning rate depends.
	Step int

	// A batch too large for the inputs is given in parts, whose gradients add up. Every part but the first
	// Continues, and every part but the last is Partial, so that it does not move the weights.
	Continues, Partial bool
}

// Shard is some neighbouring samples of one batch.
type Shard struct {
	Batch, Variant int

	from, n int // among all the update's samples
	stage   int // where a queued update's inputs are; 0 if they have yet to be uploaded
	worker  torch.Worker
}

// task is the work on one shard.
type task struct {
	Shard
	number  int           // among the update's tasks
	tensors []int         // that it has a gradient for
	starts  []bool        // for each of those, whether no earlier shard has one
	added   chan struct{} // closed once its gradient is in the sum
}

// Update takes one step of the optimiser, on the rows that the tables hold.
func (l *Learner) Update(samples Samples) (Update, error) {
	if err := l.begin(); err != nil {
		return Update{}, err
	}
	if l.checker != nil && !samples.Partial {
		return l.checkedUpdate(samples)
	}
	return l.update(samples)
}

func (l *Learner) update(samples Samples) (Update, error) {
	if err := l.drawNoise(samples.Noise, l.onlineNoise, l.targetNoise); err != nil {
		return Update{}, err
	}
	if !samples.Partial {
		l.advanceOptimizer(samples)
	}
	run := l.updateInParallel
	if l.config.Unsharded {
		run = l.updateInOneJob
	}
	tasks, idle := l.plan(samples)
	err := run(samples, tasks, idle)
	l.nets.Alike = false
	if err != nil {
		return Update{}, err
	}
	update := l.results.summarize()
	if samples.Partial || update.Err() != nil {
		return update, nil
	}
	l.recordGradientNorms(samples.Variant, update.TensorNorms)
	return update, l.replaceUnits(tasks)
}

// learns reports whether a layer moves in the updates of a variant.
func (l *Learner) learns(layer nn.Layer, variant int) bool {
	return !layer.Frozen(l.nets.Online.Injected) && l.steps(l.groupOf(layer), variant)
}

// trains reports whether a shard has a gradient for a layer.
func (l *Learner) trains(shard Shard, layer nn.Layer) bool {
	return l.learns(layer, shard.Variant) && (l.config.Objective.Trains == nil || l.config.Objective.Trains(shard, layer))
}

// shardSize returns the most samples in a shard.
func (l *Learner) shardSize() int {
	objective := l.config.Objective
	if l.config.Unsharded {
		return objective.BatchSize
	}
	sequence := max(objective.Sequence, 1)
	return min(objective.BatchSize, max(l.config.ShardSize/sequence, 1)*sequence)
}

// plan cuts the batches into shards. It also returns the parameters that none of them trains.
func (l *Learner) plan(samples Samples) (tasks []task, idle []int) {
	objective, net, size := l.config.Objective, l.Network(), l.shardSize()
	trained := make([]bool, len(net.Tensors))
	for batch := range objective.Batches {
		for from := 0; from < objective.BatchSize; from += size {
			shard := Shard{Batch: batch, Variant: samples.Variant, from: batch*objective.BatchSize + from, n: min(size, objective.BatchSize-from)}
			t := task{Shard: shard, number: len(tasks), added: make(chan struct{})}
			for i, part := range net.Tensors {
				if !part.Buffer && l.trains(shard, net.Layers[part.Layer]) {
					t.tensors, t.starts = append(t.tensors, i), append(t.starts, !trained[i] && !samples.Continues)
					trained[i] = true
				}
			}
			tasks = append(tasks, t)
		}
	}
	for i, part := range net.Tensors {
		if !part.Buffer && !trained[i] && !samples.Continues {
			idle = append(idle, i)
		}
	}
	return tasks, idle
}

// updateInParallel gives each shard to one thread, which waits for its turn to add its gradient to the
// sum. So each thread holds at most one shard's gradient.
func (l *Learner) updateInParallel(samples Samples, tasks []task, idle []int) error {
	type shardWork struct {
		task, variant   int
		alike, injected bool
	}
	if l.Network().SpectralNorm && !samples.Continues {
		if err := l.pool.Do(l.refineBuffers); err != nil {
			return err
		}
	}
	err := l.pool.Each(len(tasks), func(w torch.Worker, i int) {
		defer close(tasks[i].added)
		var gradients []tensor.Tensor
		key := shardWork{task: i, variant: samples.Variant, alike: l.nets.Alike, injected: l.nets.Online.Injected}
		l.guard.Run(w, key, func(w torch.Worker) { gradients = l.differentiate(w, tasks[i]) })
		if i > 0 {
			<-tasks[i-1].added
		}
		l.accumulate(w, tasks[i], gradients)
	})
	if err != nil {
		return err
	}
	err = l.pool.Do(func(w torch.Worker) {
		l.finishGradient(w, samples, idle)
		l.results.read(w)
	})
	if err != nil || samples.Partial {
		return err
	}
	jobs := l.jobs(samples.Variant)
	return l.pool.Each(len(jobs), func(w torch.Worker, i int) { jobs[i].step(w) })
}

// updateInOneJob waits for the device only once, at the end.
func (l *Learner) updateInOneJob(samples Samples, tasks []task, idle []int) error {
	return l.pool.Do(func(w torch.Worker) {
		l.updateWithoutWaiting(w, samples, tasks, idle)
		l.results.read(w)
	})
}

// updateWithoutWaiting reads nothing back from the device, so all of it can be a graph.
func (l *Learner) updateWithoutWaiting(w torch.Worker, samples Samples, tasks []task, idle []int) {
	type updateGraph struct {
		variant, stage               int
		continues, partial, injected bool
	}
	key := updateGraph{
		variant: samples.Variant, stage: tasks[0].stage,
		continues: samples.Continues, partial: samples.Partial, injected: l.nets.Online.Injected,
	}
	l.guard.Run(w, key, func(w torch.Worker) {
		if !samples.Continues {
			l.refineBuffers(w)
		}
		for _, t := range tasks {
			l.accumulate(w, t, l.differentiate(w, t))
		}
		l.finishGradient(w, samples, idle)
		if !samples.Partial {
			for _, job := range l.jobs(samples.Variant) {
				job.step(w)
			}
		}
	})
}

func (l *Learner) refineBuffers(w torch.Worker) { l.nets.Online.RefineBuffers(w, w.Copy) }

// differentiate records a shard's results, and returns the gradient of its share of its batch's mean loss.
func (l *Learner) differentiate(w torch.Worker, t task) []tensor.Tensor {
	t.worker = w
	nets := l.nets
	nets.Trained.Probe = l.watchUnits(w, t)
	losses, reports := l.config.Objective.Loss(w, nets, t.Shard)
	l.results.record(w, t.Shard, losses, reports)
	leaves := make([]tensor.Tensor, len(t.tensors))
	for k, i := range t.tensors {
		leaves[k] = l.nets.Trained.Parameters[i]
	}
	return w.Gradients(w.DivScalar(w.Sum(losses), float64(l.config.Objective.BatchSize)), leaves)
}

// accumulate adds a shard's gradients to the sum. The first for each tensor replaces the last update's.
func (l *Learner) accumulate(w torch.Worker, t task, gradients []tensor.Tensor) {
	sums := make([]tensor.Tensor, len(t.tensors))
	for k, i := range t.tensors {
		sums[k] = l.gradients[i]
	}
	w.Accumulate(sums, gradients, t.starts)
}

func (l *Learner) finishGradient(w torch.Worker, samples Samples, idle []int) {
	for _, i := range idle {
		w.Zero(l.gradients[i])
	}
	l.optimizer.scalars.Upload(w, 0, len(l.optimizer.scalars.Data()))
	if !samples.Partial {
		l.regularize(w, samples.Variant)
	}
	l.prepareStep(w)
}
