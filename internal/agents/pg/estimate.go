package pg

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

// forward returns a row for each observation: the policy, the value, and the next memory. The policy is every
// action's log-probability, or a Gaussian's means and then its log-deviations.
func forward(s tensor.Scope, online nn.Model, observations, memories tensor.Tensor) tensor.Tensor {
	out := online.Policy(s, observations, nn.Sequences{Length: 1, Memory: memories})
	if out.Values == nil {
		out.Values = s.MulScalar(s.Narrow(out.Logits, 1, 0, 1), 0)
	}
	var columns []tensor.Tensor
	switch policy := distributionOf(s, out).(type) {
	case categorical:
		columns = []tensor.Tensor{policy.logs, out.Values}
	case gaussian:
		columns = []tensor.Tensor{policy.means, policy.logDeviations, out.Values}
	}
	if out.Memory != nil {
		columns = append(columns, out.Memory)
	}
	return s.Concat(columns, 1)
}

// estimate is what the network makes of an observation.
type estimate struct {
	logProbabilities     []float32 // empty where actions are continuous
	means, logDeviations []float32 // empty where they are discrete
	value                float32
	memory               []float32
}

func (l *policyLearner) estimate(observations [][]byte, memories [][]float32) ([]estimate, error) {
	rows, err := l.Infer(observations, nil, func(i int, memory []float32) { copy(memory, memories[i]) })
	estimates, spec := make([]estimate, len(rows)), l.Network().Input
	actions, dims := spec.Actions, spec.ActionDims
	for i, row := range rows {
		if !learner.Finite(row...) {
			return nil, fmt.Errorf("the policy or its value is not finite: %w", learner.ErrDiverged)
		}
		rest := row[actions+2*dims:]
		estimates[i] = estimate{logProbabilities: row[:actions], means: row[:dims], logDeviations: row[dims : 2*dims], value: rest[0], memory: rest[1:]}
	}
	return estimates, err
}

// decide draws an action, or if it is greedy takes the likeliest.
func (e estimate) decide(rng *rand.Rand, greedy bool) agent.Decision {
	d := agent.Decision{Value: float64(e.value)}
	if len(e.means) > 0 {
		d.Vector = slices.Clone(e.means)
		if greedy {
			return d
		}
		for i := range d.Vector {
			d.Vector[i] += float32(math.Exp(float64(e.logDeviations[i])) * rng.NormFloat64())
		}
		return d
	}
	for _, logProbability := range e.logProbabilities {
		d.Policy = append(d.Policy, math.Exp(float64(logProbability)))
	}
	if greedy {
		d.Action = slices.Index(d.Policy, slices.Max(d.Policy))
	} else {
		d.Action = kit.Draw(d.Policy, rng)
	}
	return d
}

func (e estimate) logProbability(d agent.Decision) float32 {
	if d.Vector == nil {
		return e.logProbabilities[d.Action]
	}
	sum := 0.0
	for i, x := range d.Vector {
		score := float64(x-e.means[i]) / math.Exp(float64(e.logDeviations[i]))
		sum -= score*score/2 + float64(e.logDeviations[i]) + logRootTwoPi
	}
	return float32(sum)
}
