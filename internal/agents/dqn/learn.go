package dqn

import (
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
)

// Learn makes the updates and the moves of the target that fall within the coming vector step.
func (a *dqnAgent) Learn(step int, buffer agent.Replay) (err error) {
	if !a.learns(step, buffer) {
		return nil
	}
	for _, task := range a.Tasks(a.run, step) {
		switch task {
		case kit.Update:
			err = a.update(step, buffer)
		case kit.MoveTarget:
			a.state.TargetCopies++
			err = a.learner.MoveTarget(a.TargetTau)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// learns reports whether warm-up is over, and the replay holds a batch.
func (a *dqnAgent) learns(step int, buffer agent.Replay) bool {
	return step >= a.state.LearnFrom && buffer.Ready() >= a.BatchSize
}

// update learns from a batch, and sets its new priorities.
func (a *dqnAgent) update(step int, buffer agent.Replay) error {
	if a.staged == nil {
		a.sample(step, buffer)
	}
	ids := a.staged
	a.staged = nil
	samples := learner.Samples{
		Noise:   nn.FactorizedNoise(a.run.Rand("update noise", a.state.Updates)),
		Variant: a.run.Rand("trunk", a.state.Updates).IntN(a.ensemble), // the member that trains the trunk
		Step:    step,
	}
	if l := a.overlapping(); l != nil { // the update counts at once, and the meters get its results later
		a.state.Updates++
		return l.Queue(samples, a.measure)
	}
	update, err := a.learner.Update(samples)
	if err != nil {
		return err
	}
	if err := a.measure(update); err != nil {
		return err
	}
	a.SetPriorities(buffer, ids, update.Reports[ReportErrors])
	a.state.Updates++
	return nil
}

// sample draws the next update's transitions, for each member of the ensemble, and fills the learner's batch with them.
func (a *dqnAgent) sample(step int, buffer agent.Replay) {
	ids, weights := a.Sample(a.run, buffer, a.ensemble, a.state.Updates, step)
	buffer.SetHorizon(a.horizon())
	batch := a.learner.Batch()
	a.learner.Fill(func(i int) {
		t := buffer.Read(ids[i], batch.Observations[0][i], batch.Next[0][i])
		batch.Actions[i], batch.Returns[i], batch.Discounts[i], batch.Weights[i] = int64(t.Action), t.Return, t.Discount, weights[i]
		if batch.Fractions != nil {
			drawFractions(a.run.Rand("fractions", a.state.Updates, i), batch.Fractions[i])
		}
		transforms := a.state.Augmenter.Transforms(a.state.Updates, i)
		makeViews(batch.Observations, i, transforms)
		makeViews(batch.Next, i, transforms)
		a.auxiliaries.Fill(i, buffer, ids[i], transforms)
	})
	a.state.Meter.AddEach("weight", weights)
	a.staged = ids
}

// makeViews makes all views of the i-th image from the first. That is the source of the others, so it changes last.
func makeViews(views [][][]byte, i int, transforms kit.Transforms) {
	for view, images := range slices.Backward(views) {
		copy(images[i], views[0][i])
		transforms.Apply(view, images[i])
	}
}

// measure adds an update to the meters, unless it has diverged.
func (a *dqnAgent) measure(update learner.Update) error {
	if err := update.Err(); err != nil {
		return err
	}
	a.state.Meter.Add("loss", update.Loss)
	a.state.Meter.Add("gradient_norm", update.GradientNorm)
	a.state.Meter.AddMean("q", update.Reports[ReportQ])
	a.auxiliaries.Measure(a.learner.Network(), update, a.ensemble*a.BatchSize)
	return nil
}

// horizon returns the n and the γ of the coming update.
func (a *dqnAgent) horizon() (n int, gamma float64) {
	return a.annealing.at(a.state.Updates-a.state.ResetAt, a.MultiStep, a.run.Gamma)
}

// AfterReset implements [agent.ResetListener].
func (a *dqnAgent) AfterReset() { a.state.ResetAt = a.state.Updates }

// overlapping returns the agent's learner if its updates can be left to run on a GPU, and otherwise nil. Prioritized
// replay needs an update's errors before the next transition is stored or sampled.
func (a *dqnAgent) overlapping() *qLearner {
	if l, ok := a.learner.(*qLearner); ok && l.Overlaps() && !a.Prioritized {
		return l
	}
	return nil
}

// Prefetch implements [agent.Prefetcher]. It sends the batch of the vector step's first update to the device.
func (a *dqnAgent) Prefetch(step int, buffer agent.Replay) error {
	l := a.overlapping()
	if l == nil || !a.learns(step, buffer) || !a.run.Due(step+a.run.Stride, a.TrainEvery) {
		return nil
	}
	a.sample(step, buffer)
	return l.Stage()
}
