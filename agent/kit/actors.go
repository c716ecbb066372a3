package kit

import (
	"math/rand/v2"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
)

// Observations returns each actor's observation.
func Observations(actors []agent.Actor) [][]byte {
	observations := make([][]byte, len(actors))
	for i, actor := range actors {
		observations[i] = actor.Observation
	}
	return observations
}

// LegalActions returns the actions that an observation's mask allows, or nil if there is no mask.
func LegalActions(spec envwrap.Spec, observation []byte) (actions []int) {
	for action, legal := range spec.Legal(observation) {
		if legal {
			actions = append(actions, action)
		}
	}
	return actions
}

// Draw returns an index with the given probabilities. If rounding leaves their sum short, the likeliest gets the rest.
func Draw(probabilities []float64, rng *rand.Rand) int {
	u := rng.Float64()
	for i, p := range probabilities {
		u -= p
		if u < 0 {
			return i
		}
	}
	return slices.Index(probabilities, slices.Max(probabilities))
}
