package evaluate

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
)

// decider chooses actions outside training, as [agent.Agent.Evaluate] does.
type decider func([]agent.Actor) ([]agent.Decision, error)

// trial is one episode that an evaluation plays.
type trial struct {
	Episode
	rng          *rand.Rand
	step, repeat int // which, with the level, name that stream
	// The actions and raw rewards, from which the episode can be played again.
	actions []envwrap.Action
	rewards []float64
	// predictedEnds says for each step whether a world model took it to be terminal.
	predictedEnds []bool
}

func (e *Evaluator) newTrial(level, step, repeat int) trial {
	return trial{Episode: e.NewEpisode(level), rng: e.trialStream(step, level, repeat), step: step, repeat: repeat}
}

// trialStream returns an episode's own random numbers, so that its result does not depend on the others.
func (e *Evaluator) trialStream(step, level, repeat int) *rand.Rand {
	return e.Run.Rand("evaluation", step, level, repeat)
}

// play plays every trial to its end, a batch at a time, and changes nothing else. It never keeps
// only the first to finish, which would favour short episodes.
func (e *Evaluator) play(ctx context.Context, trials []*trial, decide decider) error {
	seats := make([]*trial, e.Games.Len())
	for waiting, done := trials, 0; done < len(trials); {
		for i := range seats {
			if seats[i] == nil && len(waiting) > 0 {
				seats[i], waiting = waiting[0], waiting[1:]
			}
		}
		err := e.playStep(seats, decide)
		if ctx.Err() != nil { // a stop also makes the games fail
			return context.Cause(ctx)
		}
		if err != nil {
			return err
		}
		for i, t := range seats {
			if t != nil && t.End != "" {
				seats[i] = nil
				done++
				e.Progress(done, len(trials))
			}
		}
	}
	return nil
}

// startTrials starts the game of each seated trial that has not begun.
func (e *Evaluator) startTrials(seats []*trial) error {
	var games, levels []int
	for i, t := range seats {
		if t != nil && t.decisions() == 0 {
			games, levels = append(games, i), append(levels, t.Level)
		}
	}
	_, errs := e.Games.Start(games, levels)
	return cmp.Or(errs...)
}

// playStep moves each seated trial one step, having started those that are new.
func (e *Evaluator) playStep(seats []*trial, decide decider) error {
	if err := e.startTrials(seats); err != nil {
		return err
	}
	var actors []agent.Actor
	var games []int // by actor
	episodes := make([]*Episode, len(seats))
	for i, t := range seats {
		if t != nil {
			games, episodes[i] = append(games, i), &t.Episode
			actors = append(actors, agent.Actor{Observation: e.Games.At(i).Observation(), Rand: t.rng, Memory: t.Memory, Trail: &t.Trail})
		}
	}
	decisions, err := decide(actors)
	if err != nil {
		return err
	}
	actions := e.Actions(decisions)
	for i, action := range actions { // a world model is asked about the action that is played
		decisions[i].Vector = action.Vector
	}
	var ends []bool
	if e.Plan.PredictsEnds {
		if ends, err = e.Plan.Auxiliaries.PredictEnds(e.Agent.Model(), actors, decisions); err != nil {
			return err
		}
	}
	steps, errs := e.Games.Step(games, actions)
	for k, i := range games {
		t := seats[i]
		if errors.Is(errs[k], envwrap.ErrEpisodeLost) { // a part of an episode is no score, so it starts again
			*t = e.newTrial(t.Level, t.step, t.repeat)
			continue
		}
		if errs[k] != nil {
			return errs[k]
		}
		t.Add(decisions[k], e.LearnerReward(steps[k].Reward), steps[k], e.Run.Gamma)
		t.actions, t.rewards = append(t.actions, actions[k]), append(t.rewards, steps[k].Reward)
		if ends != nil {
			t.predictedEnds = append(t.predictedEnds, ends[k])
		}
	}
	return e.valueTimeouts(e.Games, episodes, decide)
}
