package train

import (
	"fmt"
	"math"

	"github.com/dqn/dqn/internal/agent"
	"github.com/dqn/dqn/internal/network"
	"github.com/dqn/dqn/replay"
)

// leastError keeps every transition within the reach of prioritized replay.
const leastError = 0.01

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
	ids, weights := r.sample()
	update, err := r.learner.Update(agent.Batch{
		Weights: weights, Augment: r.augmentation,
		Noise:       network.Noise(r.seed.Stream("update noise", r.Updates)),
		TrunkMember: r.seed.Stream("trunk", r.Updates).IntN(r.net.Members),
		Read: func(i int, observation, next []byte) replay.Transition {
			defer r.perf.sample.time()()
			return r.replay.Read(ids[i], observation, next)
		},
	})
	if err != nil {
		return err
	}
	if !finite([]float64{update.Loss, update.GradientNorm}) || !finite(update.Errors) {
		return fmt.Errorf("the loss is %g and its gradient's norm %g: %w", update.Loss, update.GradientNorm, errDiverged)
	}
	for i, e := range update.Errors {
		r.replay.SetPriority(ids[i], float32(math.Pow(max(float64(e), leastError), r.config.PERExponent)))
	}
	r.Updates++
	r.Meter.addUpdate(update, weights)
	return nil
}

// sample draws a batch for each member of the ensemble, with its importance weights.
func (r *run) sample() (ids []replay.ID, weights []float32) {
	defer r.perf.sample.time()()
	size := r.config.BatchSize
	ids, weights = make([]replay.ID, r.net.Members*size), make([]float32, r.net.Members*size)
	r.replay.Sample(r.seed.Stream("replay", r.Updates), ids)
	for from := 0; from < len(ids); from += size {
		r.replay.Weights(ids[from:from+size], r.config.Beta().At(r.sinceWarmup()), weights[from:])
	}
	if !r.config.Unlimited() {
		for _, id := range ids {
			r.Samples[r.replay.Level(id)]++
		}
	}
	return ids, weights
}
