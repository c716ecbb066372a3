//go:build libtorch

package agent

import "github.com/dqn/dqn/internal/torch"

// scalarHead is DQN's (Mnih et al. 2015): the one output is Q. With H the Huber loss at 1, the loss is
//
//	H(Q(s, a) − R − d·Q_target(s′, a*))
type scalarHead struct{}

func newScalarHead(*torch.Scope, Config) head { return scalarHead{} }

func (scalarHead) value(_ *torch.Scope, q torch.Tensor) torch.Tensor { return q }

func (scalarHead) returns(_ *torch.Scope, q torch.Tensor) torch.Tensor { return q }

func (scalarHead) target(s *torch.Scope, next, returns, discounts torch.Tensor) torch.Tensor {
	return s.Add(returns, s.Mul(discounts, next))
}

func (scalarHead) loss(s *torch.Scope, q, target torch.Tensor) torch.Tensor {
	return s.Huber(q, target)
}

func (scalarHead) error(s *torch.Scope, q, target torch.Tensor) torch.Tensor {
	return s.Abs(s.Sub(q, target))
}
