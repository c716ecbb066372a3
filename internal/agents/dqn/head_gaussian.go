package dqn

import (
	"fmt"
	"math"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/setting"
	"github.com/dqn/dqn/tensor"
)

// gaussianHead is HL-Gauss (Farebrother et al. 2024). It learns only the mean return, but as a
// classification: the outputs are the logits of equal bins, and the target y is spread over those as
// a normal distribution. Q is the mean of the bins' centres.
type gaussianHead struct {
	classifier
	low, high, sigma float64
	edges            *tensor.Constant
}

func declareGaussian(set *setting.Set) headConstructor {
	var bins int
	var low, high, sigma float64
	set.Int(&bins, "hl-gauss-bins", "51", 2, 1024, "the equal bins that returns fall into")
	set.Float(&low, "hl-gauss-min", "-10", anyReturn, "where the first bin begins, in the learner's rewards").With(setting.ChangesMeaning)
	set.Float(&high, "hl-gauss-max", "10", anyReturn, "where the last bin ends").With(setting.ChangesMeaning)
	set.Float(&sigma, "hl-gauss-sigma", "0.75", setting.Between(0.01, 100), "a target's standard deviation, in bins")
	return func(agent.Run) (agent.Head, error) {
		if low >= high {
			return nil, fmt.Errorf("--hl-gauss-min %g must be below --hl-gauss-max %g", low, high)
		}
		width := (high - low) / float64(bins)
		centres := tensor.Tabulate(bins, func(i float64) float64 { return low + (i+0.5)*width })
		edges := tensor.Tabulate(bins+1, func(i float64) float64 { return low + i*width })
		return gaussianHead{classifier{bins, centres}, low, high, sigma * width, edges}, nil
	}
}

// Bootstrap gives Q.
func (h gaussianHead) Bootstrap(s tensor.Scope, logits tensor.Tensor) tensor.Tensor {
	return h.Value(s, logits)
}

// Target gives each bin its share of a normal distribution about y = R + d·Q′. Far outside the bins
// every share would round to zero, so y is first clipped to them.
func (h gaussianHead) Target(s tensor.Scope, next, returns, discounts tensor.Tensor) tensor.Tensor {
	y := s.Clamp(s.Add(returns, s.Mul(discounts, next)), h.low, h.high)
	below := s.Erf(s.DivScalar(s.Sub(s.Constant(h.edges), y), h.sigma*math.Sqrt2)) // 2Φ − 1 at each edge
	masses := s.Sub(s.Narrow(below, 1, 1, h.atoms), s.Narrow(below, 1, 0, h.atoms))
	return s.Div(masses, s.SumOver(masses, 1))
}
