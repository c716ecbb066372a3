package pg

import (
	"fmt"
	"math"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/learner"
)

// policyAgent is an [agent.Agent].
type policyAgent struct {
	*settings
	run      agent.Run
	scale    kit.ActionScale
	schedule schedule
	learner  *policyLearner
	state    state
}

// schedule is what sets the agents apart: when they learn, and from what.
type schedule interface {
	// due reports whether it is time to learn from what has been collected.
	due(collected *collection) bool
	// learn learns from the collection, whose first action was at the given step.
	learn(a *policyAgent, began int, buffer agent.Replay) error
}

// state is what a checkpoint holds of the agent, beside its network.
type state struct {
	Updates   int           `json:"updates"`
	Rollouts  int           `json:"rollouts"`
	Collected collection    `json:"collected"`
	Augmenter kit.Augmenter `json:"bandit"`
	Meter     kit.Meter     `json:"meter"`
}

const stateFile, stateVersion = "policy-gradient", 1

// collection is the on-policy memory: all that has been played since the agent last learnt. Each field is by actor.
type collection struct {
	Transitions kit.Rollout `json:"transitions"` // nil before the first action
	Memories    [][]float32 `json:"memories"`    // of a recurrent network, before the first action
	// Midway says that the actor was then in the middle of an episode, which an older policy began.
	Midway []bool `json:"midway"`
}

func (a *policyAgent) Model() learner.Model { return a.learner }

func (a *policyAgent) Updates() int { return a.state.Updates }

func (a *policyAgent) Act(_ int, actors []agent.Actor) ([]agent.Decision, error) {
	c := &a.state.Collected
	if c.Transitions == nil {
		for _, actor := range actors {
			c.Memories = append(c.Memories, slices.Clone(actor.Memory))
		}
	}
	estimates, err := a.advance(actors)
	if err != nil {
		return nil, err
	}
	decisions, transitions := make([]agent.Decision, len(actors)), make([]kit.Transition, len(actors))
	for i, e := range estimates {
		action := e.draw(actors[i].Rand, false)
		decisions[i] = a.decision(e, action)
		transitions[i] = kit.Transition{LogProbability: e.logProbability(action), Value: e.value}
		if decisions[i].Vector != nil { // the loop's buffer has it only as the game got it
			transitions[i].Vector = action
		}
		for _, logDeviation := range e.logDeviations {
			a.state.Meter.Add("action_deviation", math.Exp(float64(logDeviation)))
		}
	}
	c.Transitions.Begin(transitions)
	return decisions, nil
}

func (a *policyAgent) Evaluate(actors []agent.Actor) ([]agent.Decision, error) {
	estimates, err := a.advance(actors)
	decisions := make([]agent.Decision, len(estimates))
	for i, e := range estimates {
		decisions[i] = a.decision(e, e.draw(actors[i].Rand, a.evalGreedy))
	}
	return decisions, err
}

// decision returns an action that was drawn from an estimate, as the game takes it.
func (a *policyAgent) decision(e estimate, action []float32) agent.Decision {
	if a.learner.config.Actions.discrete {
		return agent.Decision{Action: int(action[0]), Value: float64(e.value), Policy: e.probabilities(0)}
	}
	return agent.Decision{Vector: a.scale.ToGame(action), Value: float64(e.value)}
}

// advance runs the network on each actor's observation, and moves its memory on.
func (a *policyAgent) advance(actors []agent.Actor) ([]estimate, error) {
	memories := make([][]float32, len(actors))
	for i, actor := range actors {
		memories[i] = actor.Memory
	}
	estimates, err := a.learner.estimate(kit.Observations(actors), memories)
	for i, e := range estimates {
		copy(actors[i].Memory, e.memory)
	}
	return estimates, err
}

// Learn does nothing, since an on-policy agent learns only once its collection is complete.
func (*policyAgent) Learn(int, agent.Replay) error { return nil }

// Observe completes each actor's latest transition, and learns if that completes the collection.
func (a *policyAgent) Observe(step int, outcomes []agent.Outcome, buffer agent.Replay) error {
	a.state.Augmenter.Observe(step, a.state.Updates, outcomes)
	c := &a.state.Collected
	c.Transitions.Observe(outcomes)
	due := a.schedule.due(c)
	if err := a.bootstrap(outcomes, due); err != nil || !due {
		return err
	}
	if held := buffer.Ready() / a.run.Actors; held < c.Transitions.Len() {
		return fmt.Errorf("each actor has played %d actions since the last update, and the buffer holds only %d", c.Transitions.Len(), held)
	}
	if err := a.schedule.learn(a, step-c.Transitions.Len()*a.run.Stride, buffer); err != nil {
		return err
	}
	a.state.Rollouts++
	*c = collection{}
	for _, outcome := range outcomes {
		c.Midway = append(c.Midway, outcome.Ended == nil)
	}
	return nil
}

// bootstrap values the observations that follow the latest transitions, where no transition will: after a
// time-out, and for every actor at the collection's end.
func (a *policyAgent) bootstrap(outcomes []agent.Outcome, atEnd bool) error {
	rollout := a.state.Collected.Transitions
	cut := rollout.Cut(atEnd)
	var observations [][]byte
	var memories [][]float32
	for _, actor := range cut {
		observations, memories = append(observations, outcomes[actor].Next), append(memories, outcomes[actor].Memory)
	}
	estimates, err := a.learner.estimate(observations, memories)
	for i, e := range estimates {
		rollout.Latest(cut[i]).NextValue = e.value
	}
	return err
}

// samples returns every collected transition as a sample of weight 1, by actor.
func (a *policyAgent) samples(buffer agent.Replay) [][]sample {
	c := &a.state.Collected
	held := buffer.Ready() / a.run.Actors // the collection is the latest of each actor's
	all := make([][]sample, a.run.Actors)
	for actor, transitions := range c.Transitions {
		for t, advantage := range advantages(transitions, a.run.Gamma, a.lambda) {
			now := transitions[t]
			all[actor] = append(all[actor], sample{
				index: (actor+1)*held - len(transitions) + t, logProbability: now.LogProbability, value: now.Value, vector: now.Vector,
				advantage: advantage, valueTarget: advantage + float64(now.Value), weight: 1, startEpisode: t > 0 && transitions[t-1].Ended,
			})
		}
		all[actor][0].memory = c.Memories[actor]
	}
	return all
}

// update learns from a batch, or from a part of one, and adds what that measured to the meter. The parts
// before it hold the given number of samples.
func (a *policyAgent) update(part learner.Samples, samples []sample, before int, buffer agent.Replay) (learner.Update, error) {
	l := a.learner
	l.Fill(func(i int) {
		id := buffer.At(samples[i].index)
		t := buffer.Read(id, l.observations.Row(i), nil)
		l.put(i, t.Action, samples[i])
		if l.augmented != nil {
			copy(l.augmented.Row(i), l.observations.Row(i))
			a.state.Augmenter.Transforms(a.state.Updates, before+i).Apply(1, l.augmented.Row(i))
		}
		l.config.Auxiliaries.Fill(i, buffer, id, kit.Transforms{})
	})
	update, err := l.Update(part)
	if err != nil {
		return update, err
	}
	if err := update.Err(); err != nil {
		return update, err
	}
	unpadded := len(samples)
	for samples[unpadded-1].weight == 0 {
		unpadded--
	}
	a.measureSamples(update, unpadded)
	l.config.Auxiliaries.Measure(l.Network(), update, unpadded)
	if !part.Partial {
		a.state.Updates++
		a.measureGradient(update)
	}
	return update, nil
}

// Restart gives up what has been collected.
func (a *policyAgent) Restart(int) { a.state.Collected = collection{} }

func (a *policyAgent) Save(files agent.Files) error {
	return files.PutJSON(stateFile, stateVersion, a.state)
}

func (a *policyAgent) Load(files agent.Files) error {
	return files.GetJSON(stateFile, stateVersion, &a.state)
}
