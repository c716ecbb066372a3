package train

import (
	"errors"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/seed"
)

// EstimateReplay returns the bytes that a run's replay will likely need, as the run itself measures
// them. It plays the environment briefly, and opens no agent.
func EstimateReplay(s *Settings) (_ float64, err error) {
	r := &run{policy: &policy{settings: s, seed: seed.Seed(s.Seed)}, clock: s.Clock()}
	if r.players, err = envwrap.NewVector(s.Env.OpenGame, s.Env.Wrapping(), 1, 1); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, r.players.Close()) }()
	if err := r.planAgent(); err != nil {
		return 0, err
	}
	err = r.checkMemory() // with no limit, it only measures
	return r.plan.LikelyBytes, err
}
