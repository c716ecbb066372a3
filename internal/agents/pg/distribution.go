package pg

import (
	"math"

	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

// distribution is the policy in each of some states. Its methods return columns.
type distribution interface {
	// logProbability takes actions as [actionSpace.encode] writes them.
	logProbability(s tensor.Scope, actions tensor.Tensor) tensor.Tensor
	entropy(s tensor.Scope) tensor.Tensor
	// divergenceFrom returns the KL divergence from a policy of the same kind, which is held fixed, to this one.
	divergenceFrom(s tensor.Scope, fixed distribution) tensor.Tensor
	// parameters returns what describes it: every option's log-probability, and then any means and log-deviations.
	parameters() []tensor.Tensor
}

// distributionOf returns the policy that the actor's outputs describe.
func (a actionSpace) distributionOf(s tensor.Scope, out nn.PolicyOutputs) distribution {
	switch {
	case a.dims == 0:
		return newCategorical(s, out.Logits, a.choices)
	case a.options == 0:
		return newGaussian(s, out.Logits, out.LogDeviations)
	}
	return mixed{
		choices:    newCategorical(s, s.Narrow(out.Logits, 1, 0, a.options), a.choices),
		continuous: newGaussian(s, s.Narrow(out.Logits, 1, a.options, a.dims), out.LogDeviations),
	}
}

// categorical is the policy for one choice, or for several independent ones. Their log-probabilities lie side by side,
// so a sum over a row is also the sum over the choices.
type categorical struct{ logs tensor.Tensor }

// newCategorical takes a softmax over the options of each choice. Neighbours of one size share one operation.
func newCategorical(s tensor.Scope, logits tensor.Tensor, choices []int) categorical {
	if len(choices) == 1 {
		return categorical{s.LogSoftmax(logits)}
	}
	var logs []tensor.Tensor
	rows, column := logits.Shape()[0], 0
	for len(choices) > 0 {
		options, alike := choices[0], 1
		for alike < len(choices) && choices[alike] == options {
			alike++
		}
		own := s.Reshape(s.Narrow(logits, 1, column, alike*options), rows, alike, options)
		logs = append(logs, s.Reshape(s.LogSoftmax(own), rows, -1))
		choices, column = choices[alike:], column+alike*options
	}
	return categorical{s.Concat(logs, 1)}
}

func (d categorical) parameters() []tensor.Tensor { return []tensor.Tensor{d.logs} }

func (d categorical) logProbability(s tensor.Scope, actions tensor.Tensor) tensor.Tensor {
	return s.SumOver(s.Mul(actions, d.logs), 1)
}

func (d categorical) entropy(s tensor.Scope) tensor.Tensor {
	return s.Neg(s.SumOver(s.Mul(s.Exp(d.logs), d.logs), 1))
}

func (d categorical) divergenceFrom(s tensor.Scope, fixed distribution) tensor.Tensor {
	logs := s.Detach(fixed.(categorical).logs)
	return s.SumOver(s.Mul(s.Exp(logs), s.Sub(logs, d.logs)), 1)
}

// gaussian is the policy for continuous actions, whose dimensions are independent. Its deviations are parameters
// that do not depend on the state.
type gaussian struct{ means, logDeviations tensor.Tensor }

func newGaussian(s tensor.Scope, means, logDeviations tensor.Tensor) gaussian {
	return gaussian{means: means, logDeviations: s.Expand(logDeviations, means.Shape()...)}
}

func (d gaussian) parameters() []tensor.Tensor { return []tensor.Tensor{d.means, d.logDeviations} }

// logRootTwoPi is ln √(2π).
var logRootTwoPi = math.Log(2*math.Pi) / 2

// halfSquaredScores returns ½((x − mean)/σ)².
func (d gaussian) halfSquaredScores(s tensor.Scope, x tensor.Tensor) tensor.Tensor {
	return halfSquare(s, s.Div(s.Sub(x, d.means), s.Exp(d.logDeviations)))
}

func (d gaussian) logProbability(s tensor.Scope, actions tensor.Tensor) tensor.Tensor {
	return s.Neg(s.SumOver(s.AddScalar(s.Add(d.halfSquaredScores(s, actions), d.logDeviations), logRootTwoPi), 1))
}

func (d gaussian) entropy(s tensor.Scope) tensor.Tensor {
	return s.SumOver(s.AddScalar(d.logDeviations, 0.5+logRootTwoPi), 1)
}

// divergenceFrom compares the means alone, since both policies have the same deviations.
func (d gaussian) divergenceFrom(s tensor.Scope, fixed distribution) tensor.Tensor {
	d.logDeviations = s.Detach(d.logDeviations)
	return s.SumOver(d.halfSquaredScores(s, s.Detach(fixed.(gaussian).means)), 1)
}

// mixed is the policy for actions that have both choices and continuous dimensions. The two parts are independent, so
// their log-probabilities, entropies and divergences add.
type mixed struct {
	choices    categorical
	continuous gaussian
}

func (d mixed) parameters() []tensor.Tensor {
	return append(d.choices.parameters(), d.continuous.parameters()...)
}

func (d mixed) logProbability(s tensor.Scope, actions tensor.Tensor) tensor.Tensor {
	options, dims := d.choices.logs.Shape()[1], d.continuous.means.Shape()[1]
	return s.Add(d.choices.logProbability(s, s.Narrow(actions, 1, 0, options)), d.continuous.logProbability(s, s.Narrow(actions, 1, options, dims)))
}

func (d mixed) entropy(s tensor.Scope) tensor.Tensor {
	return s.Add(d.choices.entropy(s), d.continuous.entropy(s))
}

func (d mixed) divergenceFrom(s tensor.Scope, fixed distribution) tensor.Tensor {
	other := fixed.(mixed)
	return s.Add(d.choices.divergenceFrom(s, other.choices), d.continuous.divergenceFrom(s, other.continuous))
}
