package pg

import (
	"slices"

	"github.com/dqn/dqn/agent/kit"
)

// advantages returns the generalised advantage estimate (Schulman et al. 2016) of each of one actor's
// transitions, the last of which is terminal or cut:
//
//	Âₜ = rₜ + γ·Vₜ₊₁ − Vₜ + γλ·Âₜ₊₁
//
// Â + V is the return that the critic is fitted to. With λ = 1 that is the discounted sum of the rewards.
func advantages(transitions []kit.Transition, gamma, lambda float64) []float64 {
	estimates := make([]float64, len(transitions))
	for t, now := range slices.Backward(transitions) {
		var next float64
		switch {
		case now.Terminal:
		case now.Cut:
			next = float64(now.NextValue)
		default:
			next = float64(transitions[t+1].Value) + lambda*estimates[t+1]
		}
		estimates[t] = float64(now.Reward) + gamma*next - float64(now.Value)
	}
	return estimates
}
