package sac

import (
	"cmp"
	"math"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

// policy gives a meaning to the actor's outputs. Its noise is standard normal, with a column for each dimension
// of an action, and unused where actions are discrete.
type policy interface {
	// outputs returns how many the actor has.
	outputs() int
	// act is the choice in training; with noise of zero, it is the deterministic one.
	act(s tensor.Scope, outputs, noise tensor.Tensor) choice
	// next is the choice that a critic's target assumes for the next observations.
	next(s tensor.Scope, nets learner.Nets, observations, noise tensor.Tensor) choice
	// improve is the choice whose value the actor maximises. The value is the least of the first so many critics'.
	improve(s tensor.Scope, outputs, noise tensor.Tensor) (_ choice, critics int)
}

// choice is what a policy does in each state: one continuous action, or every discrete one with its probability.
type choice struct {
	actions       tensor.Tensor // nil if they are discrete
	probabilities tensor.Tensor // nil if they are continuous
	logs          tensor.Tensor // ln π of those actions; nil for a deterministic policy
}

// expect returns a column of the expected values of x, which has one for each of the choice's actions.
func (c choice) expect(s tensor.Scope, x tensor.Tensor) tensor.Tensor {
	if c.probabilities == nil {
		return x
	}
	return s.SumOver(s.Mul(c.probabilities, x), 1)
}

func actorOutputs(s tensor.Scope, m nn.Model, observations tensor.Tensor) tensor.Tensor {
	return m.Policy(s, observations, nn.Sequences{}).Logits
}

// box is the bounds of continuous actions, in the networks' units. Under --scale-actions they are −1 and 1.
type box struct {
	centre, halfRange *tensor.Constant
	// stretch is the half-range by which a density is divided. Where the bounds are equal it is 1, as no density exists.
	stretch *tensor.Constant
}

func newBox(run agent.Run, scale kit.ActionScale) box {
	b := box{centre: &tensor.Constant{}, halfRange: &tensor.Constant{}, stretch: &tensor.Constant{}}
	lows, highs := scale.FromGame(run.Low), scale.FromGame(run.High)
	for i := range lows {
		low, high := float64(lows[i]), float64(highs[i])
		halfRange := float32((high - low) / 2)
		b.centre.Values = append(b.centre.Values, float32((high+low)/2))
		b.halfRange.Values = append(b.halfRange.Values, halfRange)
		b.stretch.Values = append(b.stretch.Values, cmp.Or(halfRange, 1))
	}
	return b
}

// mostEntropy returns the entropy of the uniform distribution on the box.
func (b box) mostEntropy() (sum float64) {
	for _, halfRange := range b.stretch.Values {
		sum += math.Log(2 * float64(halfRange))
	}
	return sum
}

func (b box) dims() int { return len(b.centre.Values) }

// scale maps numbers from −1 to 1 onto the bounds.
func (b box) scale(s tensor.Scope, unit tensor.Tensor) tensor.Tensor {
	return s.Add(s.Mul(unit, s.Constant(b.halfRange)), s.Constant(b.centre))
}

// squashedGaussian is SAC's policy. The actor gives means m, and numbers that tanh maps onto log-deviations from −5
// to 2. With u = m + σ·z and h the half-range, the action is the centre + h·tanh u, and
//
//	ln π = Σ ln N(u; m, σ) − ln(h·(1 − tanh² u) + 1e-6)
type squashedGaussian struct{ box }

func (p squashedGaussian) outputs() int { return 2 * p.dims() }

func (p squashedGaussian) act(s tensor.Scope, outputs, noise tensor.Tensor) choice {
	const lowest, highest = -5, 2
	means := s.Narrow(outputs, 1, 0, p.dims())
	logDeviations := s.AddScalar(s.MulScalar(s.Tanh(s.Narrow(outputs, 1, p.dims(), p.dims())), (highest-lowest)/2.0), (highest+lowest)/2.0)
	unit := s.Tanh(s.Add(means, s.Mul(s.Exp(logDeviations), noise)))
	normal := s.Sub(s.AddScalar(s.MulScalar(s.Mul(noise, noise), -0.5), -math.Log(2*math.Pi)/2), logDeviations)
	slope := s.Mul(s.AddScalar(s.Neg(s.Mul(unit, unit)), 1), s.Constant(p.stretch))
	return choice{actions: p.scale(s, unit), logs: s.SumOver(s.Sub(normal, s.Log(s.AddScalar(slope, 1e-6))), 1)}
}

func (p squashedGaussian) next(s tensor.Scope, nets learner.Nets, observations, noise tensor.Tensor) choice {
	return p.act(s, actorOutputs(s, nets.Online, observations), noise)
}

func (p squashedGaussian) improve(s tensor.Scope, outputs, noise tensor.Tensor) (choice, int) {
	return p.act(s, outputs, noise), 2
}

// categorical is discrete SAC's policy. Exact expectations take the place of draws.
type categorical struct{}

func (categorical) outputs() int { return 0 } // which is one for each action

func (categorical) act(s tensor.Scope, logits, _ tensor.Tensor) choice {
	logs := s.LogSoftmax(logits)
	return choice{probabilities: s.Exp(logs), logs: logs}
}

func (p categorical) next(s tensor.Scope, nets learner.Nets, observations, _ tensor.Tensor) choice {
	return p.act(s, actorOutputs(s, nets.Online, observations), nil)
}

func (p categorical) improve(s tensor.Scope, logits, _ tensor.Tensor) (choice, int) {
	return p.act(s, logits, nil), 2
}

// deterministic is TD3's policy: tanh of the outputs, scaled to the bounds. Its noises are in half-ranges.
type deterministic struct {
	box
	actingNoise, targetNoise, targetNoiseClip float64
}

func (p deterministic) outputs() int { return p.dims() }

func (p deterministic) disturbed(s tensor.Scope, outputs, noise tensor.Tensor) choice {
	return choice{actions: p.scale(s, s.Clamp(s.Add(s.Tanh(outputs), noise), -1, 1))}
}

func (p deterministic) act(s tensor.Scope, outputs, noise tensor.Tensor) choice {
	return p.disturbed(s, outputs, s.MulScalar(noise, p.actingNoise))
}

// next smooths the target actor's action, so that the critics' narrow peaks are not exploited.
func (p deterministic) next(s tensor.Scope, nets learner.Nets, observations, noise tensor.Tensor) choice {
	return p.disturbed(s, actorOutputs(s, nets.Target, observations), s.Clamp(s.MulScalar(noise, p.targetNoise), -p.targetNoiseClip, p.targetNoiseClip))
}

func (p deterministic) improve(s tensor.Scope, outputs, _ tensor.Tensor) (choice, int) {
	return choice{actions: p.scale(s, s.Tanh(outputs))}, 1
}
