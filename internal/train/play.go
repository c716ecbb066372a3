package train

import (
	"context"
	"math/rand/v2"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
)

// trial is one episode that an evaluation plays.
type trial struct {
	episode
	split string
	rng   *rand.Rand
	// The actions and raw rewards, from which the episode can be played again.
	actions []int
	vectors [][]float32
	rewards []float64
	// predictedEnds says for each step whether a world model took it to be terminal.
	predictedEnds []bool
}

// trials lists an episode on each level. Each has a stream of its own, so its result does not
// depend on the others. Evaluations at one step, as around a reset, share their random numbers.
func (p *policy) trials(split string, levels []int, step, repeat int) []*trial {
	list := make([]*trial, len(levels))
	for i, level := range levels {
		list[i] = &trial{episode: p.newEpisode(level), split: split, rng: p.seed.Stream("evaluation", step, level, repeat)}
	}
	return list
}

// play plays every trial to its end, a batch at a time, and changes nothing else. It never keeps
// only the first to finish, which would favour short episodes.
func (p *policy) play(ctx context.Context, trials []*trial, decide decider) error {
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
		if err := p.playStep(seats, decide); err != nil {
			return orStop(ctx, err)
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
func (p *policy) playStep(seats []*trial, decide decider) error {
	err := p.players.Each(func(i int, env *envwrap.Wrapped) (err error) {
		if t := seats[i]; t != nil && t.decisions() == 0 {
			_, err = env.Start(t.Level)
		}
		return err
	})
	if err != nil {
		return err
	}
	var actors []agent.Actor
	row, episodes := make([]int, len(seats)), make([]*episode, len(seats))
	for i, t := range seats {
		if t != nil {
			row[i], episodes[i] = len(actors), &t.episode
			actors = append(actors, agent.Actor{Observation: p.players.At(i).Observation(), Rand: t.rng, Memory: t.Memory})
		}
	}
	decisions, err := decide(actors)
	if err != nil {
		return err
	}
	p.clip(decisions)
	if auxiliaries := p.needs.Auxiliaries; auxiliaries.PredictsEnds() {
		ends, err := auxiliaries.PredictEnds(p.agent.Model(), actors, decisions)
		if err != nil {
			return err
		}
		for i, t := range seats {
			if t != nil {
				t.predictedEnds = append(t.predictedEnds, ends[row[i]])
			}
		}
	}
	err = p.players.Each(func(i int, env *envwrap.Wrapped) error {
		t := seats[i]
		if t == nil {
			return nil
		}
		decision := decisions[row[i]]
		step, err := env.Step(actionOf(decision))
		t.add(decision, p.learnerReward(step.Reward), step)
		t.rewards = append(t.rewards, step.Reward)
		if decision.Vector != nil {
			t.vectors = append(t.vectors, decision.Vector)
		} else {
			t.actions = append(t.actions, decision.Action)
		}
		return err
	})
	if err != nil {
		return err
	}
	return p.bootstrapTimeouts(p.players, episodes, decide)
}

// actRandomly is the uniformly random policy.
func (p *policy) actRandomly(actors []agent.Actor) ([]agent.Decision, error) {
	decisions := make([]agent.Decision, len(actors))
	for i, actor := range actors {
		actor.Rand.Float64() // an ε-greedy agent draws this coin first, so at ε = 1 it plays these very episodes
		decisions[i] = p.described.RandomDecision(actor)
	}
	return decisions, nil
}
