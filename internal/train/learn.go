package train

import (
	"fmt"

	"github.com/dqn/dqn/replay"
)

// learn makes the updates and the moves of the target that fall within this vector step. It goes
// through the step's environment steps one by one, so the counts and the order are right for any
// period, also one that is shorter than a vector step.
func (r *run) learn() error {
	c := r.config
	if r.Step < r.LearnFrom || r.replay.Ready() < c.BatchSize {
		return nil
	}
	defer r.perf.learn.time()()
	for step := r.Step + 1; step <= r.Step+c.NumEnvs; step++ {
		if step%c.TrainEvery == 0 {
			if err := r.update(); err != nil {
				return err
			}
		}
		if step%c.TargetEvery == 0 {
			r.TargetCopies++
			if err := r.learner.MoveTarget(c.TargetTau); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) update() error {
	ids := r.sample()
	update, err := r.learner.Update(func(i int, observation, next []byte) replay.Transition {
		defer r.perf.sample.time()()
		return r.replay.Read(ids[i], observation, next)
	})
	if err != nil {
		return err
	}
	if !finite([]float64{update.Loss, update.GradientNorm}) {
		return fmt.Errorf("the loss is %g and its gradient's norm %g: %w", update.Loss, update.GradientNorm, errDiverged)
	}
	r.Updates++
	r.Meter.addUpdate(update)
	return nil
}

func (r *run) sample() []replay.ID {
	defer r.perf.sample.time()()
	ids := make([]replay.ID, r.config.BatchSize)
	r.replay.Sample(r.seed.Stream("replay", r.Updates), ids)
	if !r.config.Unlimited() {
		for _, id := range ids {
			r.Samples[r.replay.Level(id)]++
		}
	}
	return ids
}
