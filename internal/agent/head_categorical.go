//go:build libtorch

package agent

import "github.com/dqn/dqn/internal/torch"

// categoricalHead is C51 (Bellemare, Dabney and Munos 2017): the outputs are the logits of evenly
// spaced returns z, and the loss is the cross-entropy with the projected target.
type categoricalHead struct {
	atoms        int
	low, spacing float64
	support      torch.Tensor // z
	indices      torch.Tensor // 0, 1, …, as a column
}

func newCategoricalHead(s *torch.Scope, c Config) head {
	h := categoricalHead{atoms: c.Network.Atoms, low: c.SupportMin}
	h.spacing = (c.SupportMax - c.SupportMin) / float64(h.atoms-1)
	h.support = s.Tabulate(h.atoms, func(i float64) float64 { return h.low + i*h.spacing })
	h.indices = s.Reshape(s.Tabulate(h.atoms, func(i float64) float64 { return i }), h.atoms, 1)
	return h
}

func (h categoricalHead) value(s *torch.Scope, logits torch.Tensor) torch.Tensor {
	return s.SumOver(s.Mul(s.Softmax(logits), h.support), -1)
}

func (h categoricalHead) returns(s *torch.Scope, logits torch.Tensor) torch.Tensor {
	return h.value(s, logits)
}

// target moves each atom to R + d·z, within the support. Atom j then gets the share 1 − |position − j|
// of its mass, where that is positive: so two neighbours split it, and an exact hit keeps it all.
func (h categoricalHead) target(s *torch.Scope, next, returns, discounts torch.Tensor) torch.Tensor {
	moved := s.Add(returns, s.Mul(discounts, h.support))
	positions := s.Clamp(s.DivScalar(s.AddScalar(moved, -h.low), h.spacing), 0, float64(h.atoms-1))
	distances := s.Abs(s.Sub(s.Reshape(positions, -1, 1, h.atoms), h.indices)) // sample × to × from
	shares := s.Relu(s.AddScalar(s.Neg(distances), 1))
	masses := s.Reshape(s.Softmax(next), -1, 1, h.atoms)
	return s.Reshape(s.SumOver(s.Mul(shares, masses), -1), -1, h.atoms)
}

func (categoricalHead) loss(s *torch.Scope, logits, target torch.Tensor) torch.Tensor {
	return s.Neg(s.SumOver(s.Mul(target, s.LogSoftmax(logits)), -1))
}

func (h categoricalHead) error(s *torch.Scope, logits, target torch.Tensor) torch.Tensor {
	return h.loss(s, logits, target)
}
