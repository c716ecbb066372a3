package dqn

import (
	"math/rand/v2"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/setting"
	"github.com/dqn/dqn/tensor"
)

// ImplicitHead is IQN (Dabney, Ostrovski, Silver and Munos 2018). The network takes a fraction τ as an
// input and gives the return's quantile there. Fractions are drawn afresh for every state, and they
// take the place of the atoms. The loss is QR-DQN's.
type ImplicitHead struct {
	agent.ScalarHead
	// How many fractions are drawn: for the loss, for its target, and for a Q-value that chooses an action.
	Fractions, TargetFractions, ActingFractions int
	FirstCosine                                 int // see nn.Config

	drawn tensor.Tensor // the fractions of the outputs that Loss gets
}

func declareImplicit(set *setting.Set) headConstructor {
	var h ImplicitHead
	set.Int(&h.Fractions, "iqn-fractions", "64", 1, 1024, "the quantiles of each sample that are learnt")
	set.Int(&h.TargetFractions, "iqn-target-fractions", "64", 1, 1024, "the target's quantiles, to which each learnt one is fitted")
	set.Int(&h.ActingFractions, "iqn-acting-fractions", "32", 1, 1024, "the quantiles whose mean is Q when an action is chosen")
	set.Int(&h.FirstCosine, "iqn-first-cosine", "1", 0, 1, "τ enters as cos(π·i·τ), for 64 values of i from this one").With(setting.ChangesMeaning)
	return func(agent.Run) (agent.Head, error) { return h, nil }
}

// at returns the head for outputs at the given fractions.
func (h ImplicitHead) at(fractions tensor.Tensor) agent.Head {
	h.drawn = fractions
	return h
}

// Value is the mean of the quantiles.
func (ImplicitHead) Value(s tensor.Scope, quantiles tensor.Tensor) tensor.Tensor {
	return s.Mean(quantiles, -1)
}

// Loss is the quantile Huber loss.
func (h ImplicitHead) Loss(s tensor.Scope, quantiles, target tensor.Tensor) tensor.Tensor {
	return quantileLoss(s, quantiles, h.drawn, target)
}

// Error sums |u| over the learnt quantiles and averages it over the target's, as the loss does.
func (h ImplicitHead) Error(s tensor.Scope, quantiles, target tensor.Tensor) tensor.Tensor {
	return s.DivScalar(s.SumOver(pairErrors(s, quantiles, target), 1), float64(h.TargetFractions))
}

func drawFractions(rng *rand.Rand, fractions []float32) {
	for i := range fractions {
		fractions[i] = rng.Float32()
	}
}
