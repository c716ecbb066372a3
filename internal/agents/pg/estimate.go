package pg

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

// forward returns a row for each observation: the policy's parameters, the value, and the next memory.
func (a actionSpace) forward(s tensor.Scope, online nn.Model, observations, memories tensor.Tensor) tensor.Tensor {
	out := online.Policy(s, observations, nn.Sequences{Length: 1, Memory: memories})
	if out.Values == nil {
		out.Values = s.MulScalar(s.Narrow(out.Logits, 1, 0, 1), 0)
	}
	columns := append(a.distributionOf(s, out).parameters(), out.Values)
	if out.Memory != nil {
		columns = append(columns, out.Memory)
	}
	return s.Concat(columns, 1)
}

// estimate is what the network makes of an observation.
type estimate struct {
	logProbabilities     [][]float32 // by choice, and then by option
	means, logDeviations []float32   // of the continuous dimensions
	value                float32
	memory               []float32
}

func (l *policyLearner) estimate(observations [][]byte, memories [][]float32) ([]estimate, error) {
	rows, err := l.Infer(observations, nil, func(i int, memory []float32) { copy(memory, memories[i]) })
	estimates, dims := make([]estimate, len(rows)), l.config.Actions.dims
	for i, row := range rows {
		if !learner.Finite(row...) {
			return nil, fmt.Errorf("the policy or its value is not finite: %w", learner.ErrDiverged)
		}
		e := &estimates[i]
		for _, options := range l.config.Actions.choices {
			e.logProbabilities, row = append(e.logProbabilities, row[:options]), row[options:]
		}
		e.means, e.logDeviations = row[:dims], row[dims:2*dims]
		e.value, e.memory = row[2*dims], row[2*dims+1:]
	}
	return estimates, err
}

// probabilities returns those of a choice's options.
func (e estimate) probabilities(choice int) []float64 {
	probabilities := make([]float64, len(e.logProbabilities[choice]))
	for option, logProbability := range e.logProbabilities[choice] {
		probabilities[option] = math.Exp(float64(logProbability))
	}
	return probabilities
}

// draw returns an action in the networks' units: the option of each choice, and then the continuous dimensions.
// If it is greedy it takes the likeliest.
func (e estimate) draw(rng *rand.Rand, greedy bool) (action []float32) {
	for choice := range e.logProbabilities {
		probabilities := e.probabilities(choice)
		option := slices.Index(probabilities, slices.Max(probabilities))
		if !greedy {
			option = kit.Draw(probabilities, rng)
		}
		action = append(action, float32(option))
	}
	for i, x := range e.means {
		if !greedy {
			x += float32(math.Exp(float64(e.logDeviations[i])) * rng.NormFloat64())
		}
		action = append(action, x)
	}
	return action
}

// logProbability returns that of an action as draw gives it.
func (e estimate) logProbability(action []float32) float32 {
	sum := 0.0
	for choice, logs := range e.logProbabilities {
		sum += float64(logs[int(action[choice])])
	}
	for i, x := range action[len(e.logProbabilities):] {
		score := float64(x-e.means[i]) / math.Exp(float64(e.logDeviations[i]))
		sum -= score*score/2 + float64(e.logDeviations[i]) + logRootTwoPi
	}
	return float32(sum)
}
