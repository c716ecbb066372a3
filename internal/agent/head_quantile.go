//go:build libtorch

package agent

import "github.com/dqn/dqn/internal/torch"

// quantileHead is QR-DQN (Dabney et al. 2018): the outputs θ are the return's quantiles at the K
// fractions τᵢ = (i + ½)/K. With the targets y and uᵢⱼ = yⱼ − θᵢ, the loss is
//
//	(1/K) Σⱼ Σᵢ |τᵢ − 1[uᵢⱼ < 0]|·H(uᵢⱼ)
type quantileHead struct {
	scalarHead   // each quantile is a return, and moves to its target as one does
	k            int
	below, above torch.Tensor // τ and 1 − τ, as columns
}

func newQuantileHead(s *torch.Scope, c Config) head {
	k := c.Network.Atoms
	tau := s.Reshape(s.Tabulate(k, func(i float64) float64 { return (i + 0.5) / float64(k) }), k, 1)
	return quantileHead{k: k, below: tau, above: s.AddScalar(s.Neg(tau), 1)}
}

func (quantileHead) value(s *torch.Scope, quantiles torch.Tensor) torch.Tensor {
	return s.Mean(quantiles, -1)
}

// pairs lays both out as sample × i × j, without a copy.
func (h quantileHead) pairs(s *torch.Scope, quantiles, target torch.Tensor) (theta, y torch.Tensor) {
	return s.Expand(s.Reshape(quantiles, -1, h.k, 1), -1, h.k, h.k), s.Expand(s.Reshape(target, -1, 1, h.k), -1, h.k, h.k)
}

func (h quantileHead) loss(s *torch.Scope, quantiles, target torch.Tensor) torch.Tensor {
	theta, y := h.pairs(s, quantiles, target)
	terms := s.Mul(s.Where(s.Less(y, theta), h.above, h.below), s.Huber(theta, y))
	return s.DivScalar(s.SumOver(s.Reshape(terms, -1, h.k*h.k), 1), float64(h.k))
}

// error is the mean |u|.
func (h quantileHead) error(s *torch.Scope, quantiles, target torch.Tensor) torch.Tensor {
	return s.Mean(s.Reshape(s.Abs(s.Sub(h.pairs(s, quantiles, target))), -1, h.k*h.k), 1)
}
