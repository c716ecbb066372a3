package sac

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/replay"
)

// actorCritic is an [agent.Agent].
type actorCritic struct {
	*settings
	run     agent.Run
	learner *twinLearner
	state   state
}

// state is what a checkpoint holds of the agent, beside its networks.
type state struct {
	Updates      int       `json:"updates"` // of the critics
	TargetCopies int       `json:"target_copies"`
	LearnFrom    int       `json:"learn_from"` // the step at which updates begin
	Meter        kit.Meter `json:"meter"`
}

const stateFile, stateVersion = "actor-critic", 1

func (a *actorCritic) Model() learner.Model { return a.learner }

func (a *actorCritic) Updates() int { return a.state.Updates }

// manner is how actions are chosen.
type manner int

const (
	byPolicy manner = iota
	greedily
	atRandom
)

// Act runs the networks during warm-up too, since the loop needs the values.
func (a *actorCritic) Act(step int, actors []agent.Actor) ([]agent.Decision, error) {
	if step < a.Warmup {
		return a.decide(actors, atRandom)
	}
	return a.decide(actors, byPolicy)
}

func (a *actorCritic) Evaluate(actors []agent.Actor) ([]agent.Decision, error) {
	if a.evalGreedy {
		return a.decide(actors, greedily)
	}
	return a.decide(actors, byPolicy)
}

func (a *actorCritic) decide(actors []agent.Actor, how manner) ([]agent.Decision, error) {
	rows, err := a.learner.Infer(kit.Observations(actors), nil, func(i int, draws []float32) { a.draw(actors[i], how, draws) })
	decisions := make([]agent.Decision, len(rows))
	for i, row := range rows {
		if !learner.Finite(row...) {
			return nil, fmt.Errorf("the policy or its value is not finite: %w", learner.ErrDiverged)
		}
		chosen, d := row[:len(row)-2], &decisions[i]
		d.Value, d.Bonus = float64(row[len(row)-2]), float64(row[len(row)-1])
		if a.run.Spec.ActionDims > 0 {
			d.Vector = a.learner.scale.ToGame(chosen)
			continue
		}
		for _, probability := range chosen {
			d.Policy = append(d.Policy, float64(probability))
		}
		if how == greedily {
			d.Action = slices.Index(d.Policy, slices.Max(d.Policy))
		} else {
			d.Action = kit.Draw(d.Policy, actors[i].Rand)
		}
	}
	return decisions, err
}

// draw fills what [twinLearner.forward] needs of an actor beside its observation.
func (a *actorCritic) draw(actor agent.Actor, how manner, draws []float32) {
	clear(draws)
	spec := a.run.Spec
	noise, imposed := draws[drawSwitches:][:spec.ActionDims], draws[drawSwitches+spec.ActionDims:]
	drawNormal(actor.Rand, noise)
	if how != greedily {
		draws[drawNoisy] = 1
	}
	switch legal := kit.LegalActions(spec, actor.Observation); {
	case how != atRandom:
		draws[drawOwn] = 1
	case spec.ActionDims > 0:
		copy(imposed, a.learner.scale.FromGame(a.run.RandomDecision(actor).Vector))
	case legal != nil:
		for _, action := range legal {
			imposed[action] = 1 / float32(len(legal))
		}
	default:
		for action := range imposed {
			imposed[action] = 1 / float32(len(imposed))
		}
	}
}

func drawNormal(rng *rand.Rand, values []float32) {
	for i := range values {
		values[i] = float32(rng.NormFloat64())
	}
}

func (a *actorCritic) Learn(step int, buffer agent.Replay) (err error) {
	if step < a.state.LearnFrom || buffer.Ready() < a.BatchSize {
		return nil
	}
	for _, task := range a.Tasks(a.run, step) {
		switch task {
		case kit.Update:
			err = a.update(step, buffer)
		case kit.MoveTarget:
			err = a.moveTarget()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *actorCritic) actorIsDue() bool { return a.state.Updates%a.actorEvery == 0 }

func (a *actorCritic) moveTarget() error {
	if a.TargetEvery == 0 && !a.actorIsDue() {
		return nil
	}
	a.state.TargetCopies++
	return a.learner.MoveTarget(a.TargetTau)
}

func (a *actorCritic) update(step int, buffer agent.Replay) error {
	ids, weights := a.Sample(a.run, buffer, 1, a.state.Updates, step)
	noise := make([]float32, 2*a.run.Spec.ActionDims*len(ids))
	drawNormal(a.run.Rand("update noise", a.state.Updates), noise)
	return a.learnFrom(step, buffer, ids, weights, noise)
}

// learnFrom fits the critics to a batch. If the actor is due, it then improves that on the same batch, by the new critics.
func (a *actorCritic) learnFrom(step int, buffer agent.Replay, ids []replay.ID, weights, noise []float32) error {
	each := len(noise) / len(ids)
	a.learner.Fill(func(i int) { a.learner.fill(i, buffer, ids[i], weights[i], noise[i*each:][:each]) })
	update, err := a.learner.update(learner.Samples{Variant: ofCritics, Step: step})
	if err != nil {
		return err
	}
	a.SetPriorities(buffer, ids, update.Reports["errors"])
	a.measureCritics(update, weights)
	a.state.Updates++
	if !a.actorIsDue() {
		return nil
	}
	if update, err = a.learner.update(learner.Samples{Variant: ofActor, Step: step}); err != nil {
		return err
	}
	a.measureActor(update)
	return nil
}

func (*actorCritic) Observe(int, []agent.Outcome, agent.Replay) error { return nil }

// Restart lets the replay fill again before it is learnt from.
func (a *actorCritic) Restart(step int) { a.state.LearnFrom = step + a.Warmup }

func (a *actorCritic) Save(files agent.Files) error {
	return files.PutJSON(stateFile, stateVersion, a.state)
}

func (a *actorCritic) Load(files agent.Files) error {
	return files.GetJSON(stateFile, stateVersion, &a.state)
}
