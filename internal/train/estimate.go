package train

import (
	"errors"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/seed"
)

// EstimateReplay returns the bytes that a run's replay will likely need, as the run itself measures
// them. It plays the environment briefly, and opens no learner.
func EstimateReplay(c *config.Config) (_ float64, err error) {
	r := &run{policy: &policy{config: c, seed: seed.Seed(c.Seed)}}
	if r.players, err = envwrap.NewVector(c.OpenEnv, 1, 1); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, r.players.Close()) }()
	if r.net, err = c.Network(r.players.At(0).Spec()); err != nil {
		return 0, err
	}
	err = r.checkMemory() // with no limit, it only measures
	return r.plan.LikelyBytes, err
}
