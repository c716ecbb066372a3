package evaluate

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"github.com/dqn/dqn/envwrap"
)

// blindPolicy chooses the actions of one episode without a network. It reads an observation only for its mask.
type blindPolicy func(observation []byte) envwrap.Action

// blindEpisode is an episode that such a policy plays.
type blindEpisode struct {
	level     int
	newPolicy func() blindPolicy // called again if the episode is lost, and must start over

	total float64 // the return
	steps int
}

// playBlind plays each episode for at most some steps. No network is needed, so every game plays its share without
// waiting for the others. The shares are fixed, so that timing decides nothing, even in a game that remembers.
func (e *Evaluator) playBlind(ctx context.Context, episodes []blindEpisode, mostSteps int) error {
	var done atomic.Int64
	var failed atomic.Bool
	err := e.Games.Each(func(first int, game *envwrap.Wrapped) error {
		for i := first; i < len(episodes) && !failed.Load(); i += e.Games.Len() {
			if err := episodes[i].play(ctx, game, mostSteps); err != nil {
				failed.Store(true)
				return err
			}
			e.Progress(int(done.Add(1)), len(episodes))
		}
		return nil
	})
	if ctx.Err() != nil { // a stop also makes the games fail
		return context.Cause(ctx)
	}
	return err
}

func (b *blindEpisode) play(ctx context.Context, game *envwrap.Wrapped, mostSteps int) error {
	if _, err := game.Start(b.level); err != nil {
		return err
	}
	b.total, b.steps = 0, 0
	policy := b.newPolicy()
	for b.steps < mostSteps {
		step, err := game.Step(policy(game.Observation()))
		if errors.Is(err, envwrap.ErrEpisodeLost) { // a part of an episode is no score, so it starts again
			return b.play(ctx, game, mostSteps)
		}
		b.total += step.Reward
		b.steps++
		if err != nil || step.Ended() || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
	return nil
}
