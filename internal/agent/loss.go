//go:build libtorch

package agent

import "github.com/dqn/dqn/internal/torch"

// transitions is a shard of a batch: images, and columns with one row for each sample.
type transitions struct {
	observations, next          torch.Tensor
	actions, returns, discounts torch.Tensor
}

// loss returns each sample's loss and Q(s, a). With H the Huber loss at 1, the loss is
//
//	H(Q(s, a) − R − d·Q_target(s′, a*))
//
// where a* is the target network's best action, or under double DQN (van Hasselt et al. 2016) the
// online network's.
func (l *learner) loss(s *torch.Scope, t transitions) (losses, values torch.Tensor) {
	nextValues := l.targetModel.Q(s, t.next)
	chooser := nextValues
	if l.Double {
		chooser = l.frozen.Q(s, t.next)
	}
	targets := s.Add(t.returns, s.Mul(t.discounts, s.Gather(nextValues, 1, s.Argmax(chooser, 1))))
	values = s.Gather(l.trained.Q(s, t.observations), 1, t.actions)
	return s.Huber(values, targets), values
}
