package dqn

import (
	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

// tdLoss returns each sample's L(Q(s, a), y), from the network's outputs for s. The head defines L and what a
// Q is; with the scalar head, L is the Huber loss of Q(s, a) − y.
func (t transitions) tdLoss(s tensor.Scope, outputs, y tensor.Tensor) tensor.Tensor {
	q := pick(s, outputs, t.actions)
	losses := s.KeepOnly(func() tensor.Tensor { return t.head.Loss(s, q, y) })
	tensor.RequireColumn(losses, q.Shape()[0], "the head's Loss")
	return losses
}

// tdTarget returns y = R + d·Q_target(s′, a*), where R is the n-step return and d is γⁿ, or 0 at the episode's end.
// a* is the target network's best legal action in s′, or under double DQN (van Hasselt et al. 2016) the online one's.
func (t transitions) tdTarget(s tensor.Scope, next tensor.Tensor) tensor.Tensor {
	features := t.Target.Features(s, next)
	qTarget := outputs(s, t.Target, t.member, features, t.targetFractions)
	qChooser := qTarget
	if t.double {
		qChooser = t.run(s, t.Online, next, t.actingFractions)
	} else if t.actingFractions != nil { // an implicit head chooses by other fractions than it learns from
		qChooser = outputs(s, t.Target, t.member, features, t.actingFractions)
	}
	best := s.Argmax(nn.Penalize(s, t.head.Value(s, qChooser), t.Target.Penalties(s, next)), 1)
	return t.head.Target(s, t.head.Bootstrap(s, pick(s, qTarget, best)), t.returns, t.discounts)
}

// loss is tdLoss with the options around it. It returns each sample's weighted loss, summed over its views, and
// reports on the first view.
func (l *qLearner) loss(s tensor.Scope, nets learner.Nets, shard learner.Shard) (tensor.Tensor, learner.Reports) {
	t := l.transitions(s, nets, shard)
	features, predictions := t.predict(s)
	if m := l.config.Munchausen; m.On {
		t.returns = s.Add(t.returns, m.bonus(s, t, predictions[0]))
	}
	y := l.meanTarget(s, t)
	losses := t.tdLoss(s, predictions[0], y)
	for _, view := range predictions[1:] {
		losses = s.Add(losses, t.tdLoss(s, view, y))
	}

	q := pick(s, s.Detach(predictions[0]), t.actions)
	reports := learner.Reports{ReportQ: t.head.Value(s, q)}
	if l.config.Prioritized {
		reports[ReportErrors] = t.head.Error(s, q, y)
		tensor.RequireColumn(reports[ReportErrors], q.Shape()[0], "the head's Error")
	}
	if t.trainsTrunk {
		losses = l.config.Auxiliaries.Loss(s, nets, shard, t.observations[0], features[0], losses, reports)
	}
	return s.Mul(t.weights, losses), reports
}

// meanTarget returns the mean of the views' targets, to which DrQ fits every view (Kostrikov, Yarats and Fergus 2021).
func (l *qLearner) meanTarget(s tensor.Scope, t transitions) tensor.Tensor {
	target := func(next tensor.Tensor) tensor.Tensor {
		return s.KeepOnly(func() tensor.Tensor {
			if m := l.config.Munchausen; m.On {
				return m.target(s, t, next)
			}
			return t.tdTarget(s, next)
		})
	}
	sum := target(t.next[0])
	for _, next := range t.next[1:] {
		sum = s.Add(sum, target(next))
	}
	return s.DivScalar(sum, float64(len(t.next)))
}

// transitions is a shard of one member's batch, with the networks and the head that judge it.
type transitions struct {
	learner.Nets
	head        agent.Head
	member      int
	trainsTrunk bool // in an ensemble, one member does in each update
	double      bool // the online network chooses a*, and may differ from the target

	observations, next                   []tensor.Tensor // by view
	actions, returns, discounts, weights tensor.Tensor   // columns
	// The fractions are nil unless the head is implicit.
	onlineFractions, targetFractions, actingFractions tensor.Tensor
}

func (l *qLearner) transitions(s tensor.Scope, nets learner.Nets, shard learner.Shard) transitions {
	t := transitions{
		Nets: nets, head: l.config.Head, member: shard.Batch, trainsTrunk: shard.Batch == shard.Variant, double: l.config.Double && !nets.Alike,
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

// predict returns, by view, the features of the observations and the member's outputs, which are trained.
func (t transitions) predict(s tensor.Scope) (features, predictions []tensor.Tensor) {
	trunk := t.Online
	if t.trainsTrunk {
		trunk = t.Trained
	}
	for view, observations := range t.observations {
		features = append(features, trunk.Features(s, observations))
		predictions = append(predictions, outputs(s, t.Trained, t.member, features[view], t.onlineFractions))
	}
	return features, predictions
}

// run returns the member's outputs for some observations, by one of the networks.
func (t transitions) run(s tensor.Scope, m nn.Model, observations, fractions tensor.Tensor) tensor.Tensor {
	return outputs(s, m, t.member, m.Features(s, observations), fractions)
}

// pick takes one action's atoms from each sample's actions × atoms.
func pick(s tensor.Scope, outputs, actions tensor.Tensor) tensor.Tensor {
	shape := outputs.Shape()
	n, atoms := shape[0], shape[2]
	return s.Reshape(s.Gather(outputs, 1, s.Expand(s.Reshape(actions, n, 1, 1), n, 1, atoms)), n, atoms)
}
