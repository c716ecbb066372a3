package pqn

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dqn/dqn/agent/kit"
)

func TestLambdaReturnsOfThreeSteps(t *testing.T) {
	// The rewards are 1, 0 and 2, and the largest Q-values after them 4, 2 and 6.
	for name, c := range map[string]struct {
		middle kit.Transition
		want   []float32
	}{
		"one episode": {kit.Transition{Value: 4}, []float32{2.4375, 1.75, 5}},
		"a terminal":  {kit.Transition{Value: 4, Terminal: true}, []float32{2, 0, 5}},
		// After a time-out the value is that of the episode's last observation, and not of the next one's first.
		"a time-out": {kit.Transition{Value: 4, Cut: true, NextValue: 8}, []float32{3, 4, 5}},
	} {
		rollout := []kit.Transition{{Value: 100, Reward: 1}, c.middle, {Value: 2, Reward: 2, Cut: true, NextValue: 6}}
		if got := lambdaReturns(rollout, 0.5, 0.5); !slices.Equal(got, c.want) {
			t.Errorf("with %s the returns are %v, want %v", name, got, c.want)
		}
	}
}

// naiveLambdaReturn is the first transition's λ-return by its definition: the n-step returns have the
// weights (1 − λ)·λⁿ⁻¹, and the longest has all the weight that is left.
func naiveLambdaReturn(rollout []kit.Transition, gamma, lambda float64) float64 {
	var rewards, mean float64
	for i, now := range rollout {
		rewards += math.Pow(gamma, float64(i)) * float64(now.Reward)
		weight, discount := math.Pow(lambda, float64(i)), math.Pow(gamma, float64(i+1))
		if now.Terminal {
			return mean + weight*rewards
		}
		if now.Cut {
			return mean + weight*(rewards+discount*float64(now.NextValue))
		}
		mean += (1 - lambda) * weight * (rewards + discount*float64(rollout[i+1].Value))
	}
	panic("the rollout has no end")
}

func TestLambdaReturnsAreTheWeightedMeanOfMultiStepReturns(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, lambda := range []float64{0, 0.65, 1} {
		rollout := make([]kit.Transition, 200)
		for i := range rollout {
			now := kit.Transition{Value: rng.Float32(), Reward: rng.Float32(), Terminal: rng.IntN(10) == 0}
			if !now.Terminal && (rng.IntN(10) == 0 || i == len(rollout)-1) {
				now.Cut, now.NextValue = true, rng.Float32()
			}
			rollout[i] = now
		}
		for i, got := range lambdaReturns(rollout, 0.9, lambda) {
			if want := naiveLambdaReturn(rollout[i:], 0.9, lambda); math.Abs(float64(got)-want) > 1e-6 {
				t.Errorf("with λ = %v, return %d is %v, want %v", lambda, i, got, want)
			}
		}
	}
}
