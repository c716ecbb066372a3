package dqn

import (
	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/replay"
)

// Learn makes the updates and the moves of the target that fall within the coming vector step.
func (a *dqnAgent) Learn(step int, buffer agent.Replay) error {
	if !a.learns(step, buffer) {
		return nil
	}
	return a.LearnWithin(a.run, step, func() error { return a.update(a.sinceWarmup(step), buffer) }, func() error {
		a.state.TargetCopies++
		return a.learner.MoveTarget(a.TargetTau)
	})
}

// learns reports whether warm-up is over, and the replay holds a batch.
func (a *dqnAgent) learns(step int, buffer agent.Replay) bool {
	return step >= a.state.LearnFrom && buffer.Ready() >= a.BatchSize
}

// update learns from a batch, and sets its new priorities.
func (a *dqnAgent) update(sinceWarmup int, buffer agent.Replay) error {
	if l := a.overlapping(); l != nil {
		return a.queueUpdate(l, sinceWarmup, buffer)
	}
	ids, batch := a.drawBatch(sinceWarmup, buffer)
	update, err := a.learner.Update(batch)
	if err != nil {
		return err
	}
	if err := a.measure(update, batch.Weights); err != nil {
		return err
	}
	a.SetPriorities(buffer, ids, update.Errors)
	a.state.Updates++
	return nil
}

// drawBatch samples the next update's transitions, for each member of the ensemble.
func (a *dqnAgent) drawBatch(sinceWarmup int, buffer agent.Replay) ([]replay.ID, Batch) {
	number, stream := a.state.Updates, a.run.Rand
	ids, weights := a.Sample(a.run, buffer, a.ensemble, number, sinceWarmup)
	n, gamma := a.horizon()
	return ids, Batch{
		Read: func(i int, observation, next []byte) replay.Transition {
			return buffer.ReadWindow(ids[i], n, gamma, observation, next)
		},
		Sequel:      func(i int, augment func([]byte)) { a.auxiliaries.Fill(i, buffer, ids[i], augment) },
		Weights:     weights,
		Augment:     a.augmentation.For(a.state.Bandit, a.run, number),
		Fractions:   func(i int, fractions []float32) { drawFractions(stream("fractions", number, i), fractions) },
		Noise:       nn.FactorizedNoise(stream("update noise", number)),
		TrunkMember: stream("trunk", number).IntN(a.ensemble),
		Step:        a.Warmup + sinceWarmup,
	}
}

// measure adds an update to the meters, unless it has diverged.
func (a *dqnAgent) measure(update Update, weights []float32) error {
	if err := update.Err(); err != nil {
		return err
	}
	a.state.Meter.add(update, weights)
	a.auxiliaries.Measure(a.learner.Network(), update.Update, len(weights))
	return nil
}

// horizon returns the n and the γ of the coming update.
func (a *dqnAgent) horizon() (n int, gamma float64) {
	return a.annealing.at(a.state.Updates-a.state.ResetAt, a.MultiStep, a.run.Gamma)
}

// AfterReset implements [agent.ResetListener].
func (a *dqnAgent) AfterReset() { a.state.ResetAt = a.state.Updates }

func (m *meter) add(update Update, weights []float32) {
	for _, weight := range weights {
		m.Weight.Add(float64(weight))
	}
	m.Loss.Add(update.Loss)
	m.GradientNorm.Add(update.GradientNorm)
	m.Q.Add(update.QMean)
}
