package pqn

import (
	"slices"

	"github.com/dqn/dqn/agent/kit"
)

// lambdaReturns returns the target of each of one actor's transitions, the last of which is terminal or
// cut. With m the largest Q, which is a transition's Value, it is Peng's Q(λ), whose trace an exploratory
// action does not cut:
//
//	Gₜ = rₜ + γ·(λ·Gₜ₊₁ + (1 − λ)·mₜ₊₁)
func lambdaReturns(rollout []kit.Transition, gamma, lambda float64) []float32 {
	returns := make([]float32, len(rollout))
	var g float64
	for t, now := range slices.Backward(rollout) {
		var next float64
		switch {
		case now.Terminal:
		case now.Cut:
			next = float64(now.NextValue)
		default:
			next = lambda*g + (1-lambda)*float64(rollout[t+1].Value)
		}
		g = float64(now.Reward) + gamma*next
		returns[t] = float32(g)
	}
	return returns
}
