package dqn

import (
	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

// transitions is a shard of one member's batch, with the networks and the head that judge it.
type transitions struct {
	learner.Nets
	head   agent.Head
	member int

	observations, next                   []tensor.Tensor // by view
	actions, returns, discounts, weights tensor.Tensor   // columns
	// The fractions are nil unless the head is implicit.
	onlineFractions, targetFractions, actingFractions tensor.Tensor
}

func (l *qLearner) transitions(s tensor.Scope, nets learner.Nets, shard learner.Shard) transitions {
	t := transitions{
		Nets: nets, head: l.config.Head, member: shard.Batch,
		actions: l.actions.Of(shard), returns: l.returns.Of(shard), discounts: l.discounts.Of(shard), weights: l.weights.Of(shard),
	}
	for view := range l.config.Views {
		t.observations, t.next = append(t.observations, l.observations[view].Of(shard)), append(t.next, l.next[view].Of(shard))
	}
	if h := l.implicit; h != nil {
		all := l.fractions.Of(shard)
		t.onlineFractions = s.Narrow(all, 1, 0, h.Fractions)
		t.targetFractions = s.Narrow(all, 1, h.Fractions, h.TargetFractions)
		t.actingFractions = s.Narrow(all, 1, h.Fractions+h.TargetFractions, h.ActingFractions)
		t.head = h.at(t.onlineFractions)
	}
	return t
}

// run returns the member's outputs for some observations, by one of the networks.
func (t transitions) run(s tensor.Scope, m nn.Model, observations, fractions tensor.Tensor) tensor.Tensor {
	return outputs(s, m, t.member, m.Features(s, observations), fractions)
}

// loss returns each sample's weighted loss, summed over its views. It reports Q(s, a) and the unweighted
// error of the first view. Every view is fitted to the mean of the views' targets, as in DrQ
// (Kostrikov, Yarats and Fergus 2021).
func (l *qLearner) loss(s tensor.Scope, nets learner.Nets, shard learner.Shard) (losses tensor.Tensor, reports []tensor.Tensor) {
	t := l.transitions(s, nets, shard)
	trunk := t.Online
	if t.member == shard.Variant {
		trunk = t.Trained
	}
	features, predictions := make([]tensor.Tensor, len(t.observations)), make([]tensor.Tensor, len(t.observations))
	predict := func(view int) tensor.Tensor {
		if predictions[view] == nil {
			features[view] = trunk.Features(s, t.observations[view])
			predictions[view] = outputs(s, t.Trained, t.member, features[view], t.onlineFractions)
		}
		return predictions[view]
	}
	if m := l.config.Munchausen; m.On {
		t.returns = s.Add(t.returns, m.bonus(s, t, func() tensor.Tensor { return s.Detach(predict(0)) }))
	}

	target := l.target(s, t, t.next[0])
	for _, next := range t.next[1:] {
		target = s.Add(target, l.target(s, t, next))
	}
	target = s.DivScalar(target, float64(len(t.next)))

	for view := range t.observations {
		taken := pick(s, predict(view), t.actions)
		loss := s.KeepOnly(func() tensor.Tensor { return t.head.Loss(s, taken, target) })
		samples := taken.Shape()[0]
		tensor.RequireColumn(loss, samples, "the head's Loss")
		if view > 0 {
			losses = s.Add(losses, loss)
			continue
		}
		q, tdErrors := t.head.Value(s, s.Detach(taken)), loss
		if l.config.Prioritized {
			tdErrors = t.head.Error(s, s.Detach(taken), target)
			tensor.RequireColumn(tdErrors, samples, "the head's Error")
		}
		losses, reports = loss, []tensor.Tensor{q, tdErrors}
	}
	if t.member != shard.Variant {
		features[0] = nil
	}
	losses, reports = l.config.Auxiliaries.Loss(s, nets, shard, t.observations[0], features[0], losses, reports)
	return s.Mul(t.weights, losses), reports
}

// target bootstraps from the target network's outputs for a*. That is its own best legal action, or under
// double DQN (van Hasselt et al. 2016) the online network's.
func (l *qLearner) target(s tensor.Scope, t transitions, next tensor.Tensor) tensor.Tensor {
	return s.KeepOnly(func() tensor.Tensor {
		features, penalties := t.Target.Features(s, next), t.Target.Penalties(s, next)
		judged := outputs(s, t.Target, t.member, features, t.targetFractions)
		chosen := judged
		switch {
		case l.config.Munchausen.On:
			return l.config.Munchausen.target(s, t, judged, penalties)
		case l.config.Double && !t.Alike:
			chosen = t.run(s, t.Online, next, t.actingFractions)
		case l.implicit != nil:
			chosen = outputs(s, t.Target, t.member, features, t.actingFractions)
		}
		best := s.Argmax(nn.Penalize(s, t.head.Value(s, chosen), penalties), 1)
		return t.head.Target(s, t.head.Bootstrap(s, pick(s, judged, best)), t.returns, t.discounts)
	})
}

// pick takes one action's atoms from each sample's actions × atoms.
func pick(s tensor.Scope, outputs, actions tensor.Tensor) tensor.Tensor {
	shape := outputs.Shape()
	n, atoms := shape[0], shape[2]
	return s.Reshape(s.Gather(outputs, 1, s.Expand(s.Reshape(actions, n, 1, 1), n, 1, atoms)), n, atoms)
}
