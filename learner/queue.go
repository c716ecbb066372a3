package learner

import "github.com/dqn/dqn/internal/torch"

// stages is how many copies of the inputs the device has for queued updates: one is read while the other is written.
const stages = 2

// queue lets the CPU prepare an update while a GPU computes the one before. At most one update is unfinished, and
// whatever reads or replaces the weights waits for it, so the results are those of one update after another.
type queue struct {
	// Stages are numbered from 1, so both of these are 0 at first.
	staged int // holds the latest samples
	inUse  int // is read by the latest update

	finish func() error // hands over the unfinished update's results; nil if there is none
	// The CPU has no queue. It stands in for the slowest GPU there could be, by leaving its jobs here until Wait.
	deferred []func(torch.Worker)
}

// Overlaps reports whether [Learner.Queue] returns before its update is done. That takes a GPU, and neither
// --check nor continual backprop, which read the weights after each update.
func (l *Learner) Overlaps() bool {
	return l.config.Unsharded && !l.config.Serial && l.checker == nil && l.remedies.units == nil
}

// Stage sends the tables' rows to the device for the next [Learner.Queue], which otherwise does that itself. It does
// not wait for an unfinished update.
func (l *Learner) Stage() error {
	if !l.Overlaps() {
		return nil
	}
	if l.queue.staged == 0 {
		if err := l.pool.Allocate(l.allocateStages); err != nil {
			return err
		}
	}
	l.queue.staged = l.queue.inUse%stages + 1
	return l.pool.Do(func(w torch.Worker) {
		for _, table := range l.config.Objective.Inputs.tables {
			table.stage(w, l.queue.staged)
		}
	})
}

func (l *Learner) allocateStages(w torch.Worker) {
	for _, table := range l.config.Objective.Inputs.tables {
		table.allocateStages(w)
	}
	// A GPU clears them in its own time, which could be after the first samples have arrived. Reading waits for that.
	w.Read(w.Zeros(1), make([]float32, 1))
}

// Queue is [Learner.Update] for a caller that can go on without the results. Those go to done, in the order of the
// updates and by the next [Learner.Wait] at the latest. The call during which done runs returns its error.
func (l *Learner) Queue(samples Samples, done func(Update) error) error {
	if !l.Overlaps() {
		update, err := l.Update(samples)
		if err != nil {
			return err
		}
		return done(update)
	}
	if l.queue.staged == l.queue.inUse {
		if err := l.Stage(); err != nil {
			return err
		}
	}
	// The noise, the optimiser's numbers and the results have only one buffer each.
	if err := l.begin(); err != nil {
		return err
	}
	if err := l.drawNoise(samples.Noise, l.onlineNoise, l.targetNoise); err != nil {
		return err
	}
	if !samples.Partial {
		l.advanceOptimizer(samples)
	}
	stage := l.queue.staged
	l.queue.inUse = stage
	l.queue.finish = func() error {
		update := l.results.summarize()
		if !samples.Partial && update.Err() == nil {
			l.recordGradientNorms(samples.Variant, update.TensorNorms)
		}
		return done(update)
	}
	return l.enqueue(func(w torch.Worker) { l.updateWithoutWaiting(w, samples, stage) })
}

// enqueue has a job follow the unfinished update, if there is one. The job must not wait for the device.
func (l *Learner) enqueue(job func(torch.Worker)) error {
	if l.queue.finish == nil || l.pool.OnGPU() {
		return l.pool.Each(1, l.threadsFor(1), func(w torch.Worker, _ int) { job(w) })
	}
	l.queue.deferred = append(l.queue.deferred, job)
	return nil
}

// Wait finishes the update that [Learner.Queue] left, if it left one. Every method that reads or replaces the weights
// calls it, and so does the training loop before it logs, evaluates or saves.
func (l *Learner) Wait() error {
	finish, deferred := l.queue.finish, l.queue.deferred
	if finish == nil {
		return nil
	}
	l.queue.finish, l.queue.deferred = nil, nil
	err := l.pool.Do(func(w torch.Worker) {
		for _, job := range deferred {
			job(w)
		}
		l.results.read(w)
	})
	if err != nil {
		return err
	}
	return finish()
}
