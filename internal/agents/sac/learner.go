package sac

import (
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/replay"
	"github.com/dqn/dqn/tensor"
)

// twinLearner is an actor and two critics, with their losses.
type twinLearner struct {
	*learner.Learner
	policy      policy
	scale       kit.ActionScale // the replay's actions are in the game's units
	temperature temperature
	fixedAlpha  *tensor.Constant
	auxiliaries *kit.Auxiliaries

	observations, next          *learner.Table[byte]
	returns, discounts, weights *learner.Table[float32]
	// Discrete actions have only the first of these, and continuous ones only the others.
	actions                          *learner.Table[int64]
	vectors, targetNoise, actorNoise *learner.Table[float32]
}

func openLearner(s *settings, run agent.Run, net *nn.Network, auxiliaries *kit.Auxiliaries, p policy, scale kit.ActionScale) (_ *twinLearner, err error) {
	var inputs learner.Inputs
	l := &twinLearner{
		policy: p, scale: scale, temperature: s.temperature, fixedAlpha: &tensor.Constant{Values: []float32{float32(s.temperature.start)}}, auxiliaries: auxiliaries,
		observations: inputs.Observations(), next: inputs.Observations(), returns: inputs.Floats(1), discounts: inputs.Floats(1), weights: inputs.Floats(1),
	}
	dims, size := run.Spec.ActionDims, agent.ActionSize(run.Spec)
	if dims > 0 {
		l.vectors, l.targetNoise, l.actorNoise = inputs.Floats(dims), inputs.Floats(dims), inputs.Floats(dims)
	} else {
		l.actions = inputs.Indices()
	}
	config := learner.Config{
		Options: run.Learner, Network: net, Target: true, Optimizer: s.optimizer,
		Forward: learner.Forward{Actors: run.Actors, Players: run.Players, Compute: l.forward, Results: size + 2, Draws: drawSwitches + dims + size},
		Objective: learner.Objective{
			Batches: 1, BatchSize: s.BatchSize, Inputs: inputs, Loss: l.loss, Reports: slices.Clone(reportNames),
			Trains: func(_ learner.Shard, layer nn.Layer) bool { return layer.Role != nn.Temperature || s.temperature.tuned },
		},
		Groups: []learner.Group{
			{Holds: func(layer nn.Layer) bool { return layer.Role == nn.ActorOnly }, Variant: ofActor, RateFactor: s.actorRate},
			{Holds: func(layer nn.Layer) bool { return layer.Role == nn.Temperature }, Variant: ofActor, RateFactor: 1},
			{Holds: func(nn.Layer) bool { return true }, Variant: ofCritics, RateFactor: 1},
		},
	}
	l.auxiliaries.Attach(&config)
	l.Learner, err = learner.Open(config)
	return l, err
}

// A row of draws begins with these two switches, each 0 or 1. The policy's noise follows, and then a choice that
// warm-up imposes in place of the policy's, or else zeros.
const (
	drawOwn   = iota // the policy chooses
	drawNoisy        // with its noise
	drawSwitches
)

// forward returns a row for each observation: the action or every action's probability, the lesser of the critics'
// values for that choice, and α times an estimate of the policy's entropy.
func (l *twinLearner) forward(s tensor.Scope, online nn.Model, observations, draws tensor.Tensor) tensor.Tensor {
	dims, outputs := online.Input.ActionDims, actorOutputs(s, online, observations)
	own, noisy := s.Narrow(draws, 1, drawOwn, 1), s.Narrow(draws, 1, drawNoisy, 1)
	noise, imposed := s.Narrow(draws, 1, drawSwitches, dims), s.Narrow(draws, 1, drawSwitches+dims, agent.ActionSize(online.Input))

	drawn, bonus := l.policy.act(s, outputs, noise), s.MulScalar(own, 0)
	if drawn.logs != nil {
		bonus = s.Neg(s.Mul(l.alpha(s, online), drawn.expect(s, drawn.logs)))
	}
	if dims > 0 {
		actions := s.Add(s.Mul(own, l.policy.act(s, outputs, s.Mul(noisy, noise)).actions), imposed)
		return s.Concat([]tensor.Tensor{actions, softValue(s, online, nil, observations, choice{actions: actions}, 2), bonus}, 1)
	}
	probabilities := s.Add(s.Mul(own, drawn.probabilities), imposed)
	return s.Concat([]tensor.Tensor{probabilities, softValue(s, online, nil, observations, choice{probabilities: probabilities}, 2), bonus}, 1)
}

// fill writes the i-th row of every table, from a transition. Noise holds the target's draws, and then the actor's.
func (l *twinLearner) fill(i int, buffer agent.Replay, id replay.ID, weight float32, noise []float32) {
	t := buffer.Read(id, l.observations.Row(i), l.next.Row(i))
	l.returns.Row(i)[0], l.discounts.Row(i)[0], l.weights.Row(i)[0] = t.Return, t.Discount, weight
	if l.vectors == nil {
		l.actions.Row(i)[0] = int64(t.Action)
	} else {
		l.scale.CopyFromGame(l.vectors.Row(i), t.Vector)
		copy(l.actorNoise.Row(i), noise[copy(l.targetNoise.Row(i), noise):])
	}
	l.auxiliaries.Fill(i, buffer, id, kit.Transforms{})
}

func (l *twinLearner) update(samples learner.Samples) (learner.Update, error) {
	update, err := l.Update(samples)
	if err != nil {
		return update, err
	}
	return update, update.Err()
}
