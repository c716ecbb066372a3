package train

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/agent"
)

// trial is one episode that an evaluation plays.
type trial struct {
	episode
	split string
	rng   *rand.Rand
	// The actions and raw rewards, from which the episode can be played again.
	actions []int
	rewards []float64
}

// trials lists an episode on each level. Each has a stream of its own, so its result does not
// depend on the others. Evaluations at one step, as around a reset, share their random numbers.
func (p *policy) trials(split string, levels []int, step, repeat int) []*trial {
	list := make([]*trial, len(levels))
	for i, level := range levels {
		list[i] = &trial{episode: episode{Level: level}, split: split, rng: p.seed.Stream("evaluation", step, level, repeat)}
	}
	return list
}

// estimator returns what a batch of observations is played by.
type estimator func(observations [][]byte) ([]agent.Estimate, error)

// play plays every trial to its end, a batch at a time, and changes nothing else. It never keeps
// only the first to finish, which would favour short episodes.
func (p *policy) play(ctx context.Context, trials []*trial, estimate estimator, epsilon float64) error {
	seats := make([]*trial, p.players.Len())
	for waiting, done := trials, 0; done < len(trials); {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		for i := range seats {
			if seats[i] == nil && len(waiting) > 0 {
				seats[i], waiting = waiting[0], waiting[1:]
			}
		}
		if err := p.playStep(seats, estimate, epsilon); err != nil {
			return err
		}
		for i, t := range seats {
			if t != nil && t.End != "" {
				seats[i] = nil
				done++
				p.host.Watcher.Progress(Evaluating, done, len(trials))
			}
		}
	}
	return nil
}

// playStep moves each seated trial one step, having started those that are new.
func (p *policy) playStep(seats []*trial, estimate estimator, epsilon float64) error {
	err := p.players.Each(func(i int, env *envwrap.Stacked) (err error) {
		if t := seats[i]; t != nil && t.length() == 0 {
			_, err = env.Start(t.Level)
		}
		return err
	})
	if err != nil {
		return err
	}
	var observations [][]byte
	row, episodes := make([]int, len(seats)), make([]*episode, len(seats))
	for i, t := range seats {
		if t != nil {
			row[i], episodes[i] = len(observations), &t.episode
			observations = append(observations, p.players.At(i).Observation())
		}
	}
	estimates, err := estimate(observations)
	if err != nil {
		return err
	}
	err = p.players.Each(func(i int, env *envwrap.Stacked) error {
		t := seats[i]
		if t == nil {
			return nil
		}
		q := estimates[row[i]].Q
		action := agent.EpsilonGreedy(q, epsilon, t.rng)
		step, err := env.Step(action)
		t.add(agent.StateValue(q, valueEpsilon), p.learnerReward(step.Reward), step)
		t.actions, t.rewards = append(t.actions, action), append(t.rewards, step.Reward)
		return err
	})
	if err != nil {
		return err
	}
	return p.bootstrapTimeouts(p.players, episodes)
}

// playByNetwork plays the trials with the online network, without noise or a bonus.
func (p *policy) playByNetwork(ctx context.Context, trials []*trial) error {
	estimate := func(observations [][]byte) ([]agent.Estimate, error) { return p.estimate(observations, nil) }
	return p.play(ctx, trials, estimate, p.config.EvalEpsilon)
}

// playRandomly plays the trials with uniformly random actions.
func (p *policy) playRandomly(ctx context.Context, trials []*trial) error {
	zeros := make([]float32, p.net.Input.Actions)
	indifferent := func(observations [][]byte) ([]agent.Estimate, error) {
		return slices.Repeat([]agent.Estimate{{Q: zeros}}, len(observations)), nil
	}
	return p.play(ctx, trials, indifferent, 1)
}
