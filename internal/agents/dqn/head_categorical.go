package dqn

import (
	"fmt"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/setting"
	"github.com/dqn/dqn/tensor"
)

// anyReturn is the range of a support's ends.
var anyReturn = setting.Between(-1e9, 1e9)

// classifier is what the heads share whose outputs are the logits of evenly spaced returns z. Their
// loss is the cross-entropy with a target distribution.
type classifier struct {
	atoms   int
	support *tensor.Constant // z
}

func (c classifier) Atoms() int { return c.atoms }

func (c classifier) Value(s tensor.Scope, logits tensor.Tensor) tensor.Tensor {
	return s.SumOver(s.Mul(s.Softmax(logits), s.Constant(c.support)), -1)
}

func (c classifier) Returns(s tensor.Scope, logits tensor.Tensor) tensor.Tensor {
	return c.Value(s, logits)
}

func (classifier) Loss(s tensor.Scope, logits, target tensor.Tensor) tensor.Tensor {
	return s.Neg(s.SumOver(s.Mul(target, s.LogSoftmax(logits)), -1))
}

func (c classifier) Error(s tensor.Scope, logits, target tensor.Tensor) tensor.Tensor {
	return c.Loss(s, logits, target)
}

// categoricalHead is C51 (Bellemare, Dabney and Munos 2017), which learns the return's distribution.
type categoricalHead struct {
	classifier
	low, spacing float64
	indices      *tensor.Constant // 0, 1, …
}

func declareCategorical(set *setting.Set) headConstructor {
	var atoms int
	var low, high float64
	set.Int(&atoms, "c51-atoms", "51", 2, 1024, "the returns that the distribution is over")
	set.Float(&low, "c51-min", "-2", anyReturn, "the distribution's lowest return, in the learner's rewards").With(setting.ChangesMeaning)
	set.Float(&high, "c51-max", "10", anyReturn, "the distribution's highest return").With(setting.ChangesMeaning)
	return func(agent.Run) (agent.Head, error) {
		if low >= high {
			return nil, fmt.Errorf("--c51-min %g must be below --c51-max %g", low, high)
		}
		spacing := (high - low) / float64(atoms-1)
		support := tensor.Tabulate(atoms, func(i float64) float64 { return low + i*spacing })
		return categoricalHead{classifier{atoms, support}, low, spacing, tensor.Tabulate(atoms, func(i float64) float64 { return i })}, nil
	}
}

// Bootstrap gives the atoms' probabilities.
func (categoricalHead) Bootstrap(s tensor.Scope, logits tensor.Tensor) tensor.Tensor {
	return s.Softmax(logits)
}

// Target moves each atom to R + d·z, within the support. Atom j then gets the share 1 − |position − j|
// of its mass, where that is positive: so two neighbours split it, and an exact hit keeps it all.
func (h categoricalHead) Target(s tensor.Scope, masses, returns, discounts tensor.Tensor) tensor.Tensor {
	moved := s.Add(returns, s.Mul(discounts, s.Constant(h.support)))
	positions := s.Clamp(s.DivScalar(s.AddScalar(moved, -h.low), h.spacing), 0, float64(h.atoms-1))
	distances := s.Abs(s.Sub(s.Reshape(positions, -1, 1, h.atoms), s.Reshape(s.Constant(h.indices), h.atoms, 1))) // sample × to × from
	shares := s.Relu(s.AddScalar(s.Neg(distances), 1))
	return s.Reshape(s.SumOver(s.Mul(shares, s.Reshape(masses, -1, 1, h.atoms)), -1), -1, h.atoms)
}
