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

	// Loss returns each sample's loss, and some of the Reports. It is called for several shards at once, and its operations are
	// then replayed. So it must depend on nothing but the shard, the nets and the scope's Progress.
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
	run := l.updateInLanes
	if l.sharding.lanes == 1 {
		run = l.updateInOneJob
	}
	err := run(samples)
	l.nets.Alike = l.nets.Alike && samples.Partial
	if err != nil {
		return Update{}, err
	}
	update := l.results.summarize()
	if samples.Partial || update.Err() != nil {
		return update, nil
	}
	l.recordGradientNorms(samples.Variant, update.TensorNorms)
	return update, l.replaceUnits(samples.Variant)
}

// learns reports whether a layer moves in the updates of a variant.
func (l *Learner) learns(layer nn.Layer, variant int) bool {
	return !layer.Frozen(l.nets.Online.Injected) && l.steps(l.groupOf(layer), variant)
}

// trains reports whether a shard has a gradient for a layer.
func (l *Learner) trains(shard Shard, layer nn.Layer) bool {
	return l.learns(layer, shard.Variant) && (l.config.Objective.Trains == nil || l.config.Objective.Trains(shard, layer))
}

// workKey names a piece of an update, with all that decides its operations.
type workKey struct {
	piece                               string
	number, variant, stage              int
	continues, partial, alike, injected bool
}

func (l *Learner) key(piece string, number int, samples Samples) workKey {
	return workKey{
		piece: piece, number: number, variant: samples.Variant,
		continues: samples.Continues, partial: samples.Partial, alike: l.nets.Alike, injected: l.nets.Online.Injected,
	}
}

// inParallel runs the n parts of a piece of an update side by side, each as a graph.
func (l *Learner) inParallel(piece string, n int, samples Samples, part func(w torch.Worker, i int)) error {
	return l.pool.Each(n, l.threadsFor(l.config.Objective.samples()), func(w torch.Worker, i int) {
		l.guard.Run(w, l.key(piece, i, samples), func(w torch.Worker) { part(w, i) })
	})
}

// updateInLanes computes the lanes side by side, adds their gradients in order, and then takes the step.
func (l *Learner) updateInLanes(samples Samples) error {
	if l.Network().SpectralNorm && !samples.Continues {
		if err := l.inParallel("buffers", 1, samples, func(w torch.Worker, _ int) { l.refineBuffers(w) }); err != nil {
			return err
		}
	}
	err := l.inParallel("lane", len(l.lanes), samples, func(w torch.Worker, lane int) { l.differentiateLane(w, lane, samples, 0) })
	if err != nil {
		return err
	}
	err = l.inParallel("sum", 1, samples, func(w torch.Worker, _ int) { l.finishGradient(w, samples) })
	if err != nil {
		return err
	}
	if !samples.Partial {
		jobs := l.jobs(samples.Variant)
		if err := l.inParallel("step", len(jobs), samples, func(w torch.Worker, i int) { jobs[i].step(w) }); err != nil {
			return err
		}
	}
	return l.pool.Do(l.results.read)
}

// updateInOneJob waits for the device only once, at the end.
func (l *Learner) updateInOneJob(samples Samples) error {
	return l.pool.Each(1, l.threadsFor(l.config.Objective.samples()), func(w torch.Worker, _ int) {
		l.updateWithoutWaiting(w, samples, 0)
		l.results.read(w)
	})
}

// updateWithoutWaiting reads nothing back from the device, so all of it can be a graph.
func (l *Learner) updateWithoutWaiting(w torch.Worker, samples Samples, stage int) {
	key := l.key("all", 0, samples)
	key.stage = stage
	l.guard.Run(w, key, func(w torch.Worker) {
		if !samples.Continues {
			l.refineBuffers(w)
		}
		l.differentiateLane(w, 0, samples, stage)
		l.finishGradient(w, samples)
		if !samples.Partial {
			for _, job := range l.jobs(samples.Variant) {
				job.step(w)
			}
		}
	})
}

func (l *Learner) refineBuffers(w torch.Worker) { l.nets.Online.RefineBuffers(w, w.Copy) }

// differentiateLane sums the gradients of a lane's shards. The first lane's sum goes on from the batch's earlier parts.
func (l *Learner) differentiateLane(w torch.Worker, lane int, samples Samples, stage int) {
	net, gradient := l.Network(), l.lanes[lane]
	empty := make([]bool, len(net.Tensors)) // what still holds the last update's gradient
	for i, t := range net.Tensors {
		empty[i] = !t.Buffer && (lane > 0 || !samples.Continues)
	}
	for _, shard := range l.shards(samples.Variant, stage) {
		if shard.number%len(l.lanes) != lane {
			continue
		}
		var leaves, sums []tensor.Tensor
		var replaces []bool
		for i, t := range net.Tensors {
			if !t.Buffer && l.trains(shard, net.Layers[t.Layer]) {
				leaves, sums, replaces = append(leaves, l.nets.Trained.Parameters[i]), append(sums, gradient.views[i]), append(replaces, empty[i])
				empty[i] = false
			}
		}
		w.KeepOnly(func() tensor.Tensor { // nothing, so that the next shard has this one's memory
			w.AddGradients(l.shareOfLoss(w, shard), leaves, sums, replaces)
			return gradient.flat
		})
	}
	for i, view := range gradient.views {
		if empty[i] {
			w.Zero(view)
		}
	}
}

// shareOfLoss records a shard's results, and returns its share of its batch's mean loss.
func (l *Learner) shareOfLoss(w torch.Worker, shard Shard) tensor.Tensor {
	shard.worker = w
	nets := l.nets
	if nets.Alike { // the target's own weights may be out of date
		nets.Target = nets.Online
	}
	nets.Trained.Probe = l.watchUnits(w, shard)
	losses, reports := l.config.Objective.Loss(w, nets, shard)
	l.results.record(w, shard, losses, reports)
	return w.DivScalar(w.Sum(losses), float64(l.config.Objective.BatchSize))
}

func (l *Learner) finishGradient(w torch.Worker, samples Samples) {
	for _, lane := range l.lanes[1:] {
		w.AddInPlace(l.gradient, lane.flat)
	}
	l.optimizer.scalars.Upload(w, 0, len(l.optimizer.scalars.Data()))
	if !samples.Partial {
		l.regularize(w, samples.Variant)
	}
	l.prepareStep(w)
}
