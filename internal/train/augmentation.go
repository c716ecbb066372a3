package train

import (
	"github.com/dqn/dqn/internal/augment"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/levelsampler"
)

// augmentation returns what is done to the images of the next batch's i-th transition.
func (r *run) augmentation(i int) func(view int, observation []byte) {
	arm := 0
	if r.Bandit != nil {
		arm = r.Bandit.Arm
	}
	return augment.For(r.config.Augment, arm, r.net.Input, r.seed.Stream("augmentation", r.Updates, i))
}

// creditAugmentation tells the bandit an episode's mean V + Â. Until learning has begun, no arm has
// had a part in that.
func (r *run) creditAugmentation(trace *levelsampler.Trace) {
	if r.Bandit != nil && r.Updates > 0 {
		r.Bandit.Observe(stats.Mean(trace.Values) + trace.Score(levelsampler.GAE, r.config.Gamma))
	}
}

func (r *run) chooseAugmentation() {
	if r.Bandit != nil && r.fires(r.config.AugmentEvery) {
		r.Bandit.EndPeriod()
	}
}
