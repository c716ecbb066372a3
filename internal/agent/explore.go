package agent

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Schedule is ε as a function of the environment steps since warm-up ended.
type Schedule struct {
	Start, End float64
	Steps      int
	// Exponential makes Steps a time constant: ε = End + (Start − End)·exp(−steps/Steps).
	// Otherwise ε falls linearly and reaches End after Steps.
	Exponential bool
}

// At returns ε. During warm-up, when steps is negative, it is 1.
func (s Schedule) At(steps int) float64 {
	if steps < 0 {
		return 1
	}
	progress := float64(steps) / float64(s.Steps)
	left := max(1-progress, 0)
	if s.Exponential {
		left = math.Exp(-progress)
	}
	return s.End + (s.Start-s.End)*left
}

// EpsilonGreedy returns a uniformly random action with probability epsilon, and otherwise the best.
func EpsilonGreedy(q []float32, epsilon float64, rng *rand.Rand) int {
	if rng.Float64() < epsilon {
		return rng.IntN(len(q))
	}
	return slices.Index(q, slices.Max(q))
}

// StateValue returns the value of acting ε-greedily once: (1 − ε)·max Q + ε·mean Q.
func StateValue(q []float32, epsilon float64) float64 {
	mean := 0.0
	for _, value := range q {
		mean += float64(value) / float64(len(q))
	}
	return (1-epsilon)*float64(slices.Max(q)) + epsilon*mean
}
