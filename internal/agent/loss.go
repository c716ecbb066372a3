//go:build libtorch

package agent

import (
	"github.com/dqn/dqn/internal/network"
	"github.com/dqn/dqn/internal/torch"
)

// head gives a meaning to the network's outputs. Its tensors have a row for each sample, and the
// atoms in their last dimension.
type head interface {
	// value returns the expected return, with the last dimension left at size 1.
	value(s *torch.Scope, outputs torch.Tensor) torch.Tensor
	// returns gives the outputs as amounts of return, over which an ensemble's variance is taken.
	returns(s *torch.Scope, outputs torch.Tensor) torch.Tensor
	// target returns what an action is fitted to, from the outputs for the next one.
	target(s *torch.Scope, next, returns, discounts torch.Tensor) torch.Tensor
	// loss returns a column of losses, and error the one that priorities come from.
	loss(s *torch.Scope, outputs, target torch.Tensor) torch.Tensor
	error(s *torch.Scope, outputs, target torch.Tensor) torch.Tensor
}

// heads makes each of [Heads]. What it allocates lasts as long as the learner.
var heads = map[string]func(*torch.Scope, Config) head{
	"scalar": newScalarHead,
	"c51":    newCategoricalHead,
	"qr":     newQuantileHead,
}

// transitions is a shard of one member's batch: images, and columns with one row for each sample.
type transitions struct {
	member                               int
	trainsTrunk                          bool
	observations, next                   []torch.Tensor // by view
	actions, returns, discounts, weights torch.Tensor
}

// loss returns each sample's weighted loss, summed over its views, and of its first view Q(s, a)
// and the unweighted error. Every view is fitted to the mean of the views' targets, as in DrQ
// (Kostrikov, Yarats and Fergus 2021).
func (l *learner) loss(s *torch.Scope, t transitions) (losses, values, errors torch.Tensor) {
	target := l.targetFor(s, t, t.next[0])
	for _, next := range t.next[1:] {
		target = s.Add(target, l.targetFor(s, t, next))
	}
	target = s.DivScalar(target, float64(len(t.next)))

	trunk := l.frozen
	if t.trainsTrunk {
		trunk = l.trained
	}
	for view, pixels := range t.observations {
		taken := pick(s, l.trained.Head(s, t.member, trunk.Features(s, pixels)), t.actions)
		loss := s.Only(func() torch.Tensor { return l.head.loss(s, taken, target) })
		if view > 0 {
			losses = s.Add(losses, loss)
			continue
		}
		losses, values, errors = loss, l.head.value(s, s.Detach(taken)), loss
		if l.Prioritized {
			errors = l.head.error(s, s.Detach(taken), target)
		}
	}
	return s.Mul(t.weights, losses), values, errors
}

// targetFor bootstraps from the target network's outputs for a*. That is its own best action, or
// under double DQN (van Hasselt et al. 2016) the online network's.
func (l *learner) targetFor(s *torch.Scope, t transitions, next torch.Tensor) torch.Tensor {
	outputs := func(m network.Model) torch.Tensor { return m.Head(s, t.member, m.Features(s, next)) }
	return s.Only(func() torch.Tensor {
		judged := outputs(l.targetModel)
		chosen := judged
		if l.Double {
			chosen = outputs(l.frozen)
		}
		best := s.Argmax(l.head.value(s, chosen), 1)
		return l.head.target(s, pick(s, judged, best), t.returns, t.discounts)
	})
}

// pick takes one action's atoms from each sample's actions × atoms.
func pick(s *torch.Scope, outputs, actions torch.Tensor) torch.Tensor {
	shape := outputs.Shape()
	n, atoms := shape[0], shape[2]
	return s.Reshape(s.Gather(outputs, 1, s.Expand(s.Reshape(actions, n, 1, 1), n, 1, atoms)), n, atoms)
}
