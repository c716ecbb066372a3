package normalize

import (
	"math"

	"github.com/dqn/dqn/internal/stats"
)

// RewardScaler divides rewards by the running standard deviation of the discounted return, as PPO
// does on Procgen. Each actor keeps G ← γG + r, zeroed after its episode ends, and one population
// variance covers every G seen. Its JSON is its whole state.
type RewardScaler struct {
	Gamma   float64   `json:"Gamma"`
	Returns []float64 `json:"Returns"` // each actor's G

	// Welford's statistics of every G so far.
	Count   float64 `json:"Count"`
	Mean    float64 `json:"Mean"`
	Squares float64 `json:"Squares"` // the sum of squared distances from the mean
}

// NewRewardScaler returns a scaler whose variance starts at 1, with the weight of 1e-4 samples.
func NewRewardScaler(actors int, gamma float64) *RewardScaler {
	return &RewardScaler{Gamma: gamma, Returns: make([]float64, actors), Count: 1e-4, Squares: 1e-4}
}

// Observe updates an actor's G with a reward, and the variance with that G. last says that the
// reward ended its episode.
func (s *RewardScaler) Observe(actor int, reward float64, last bool) {
	s.Returns[actor] = s.Gamma*s.Returns[actor] + reward
	moments := stats.Running{Count: s.Count, Center: s.Mean, Squares: s.Squares}
	moments.Add(s.Returns[actor])
	s.Count, s.Mean, s.Squares = moments.Count, moments.Center, moments.Squares
	if last {
		s.Returns[actor] = 0
	}
}

// Factor returns 1/√(variance + 1e-8).
func (s *RewardScaler) Factor() float64 {
	return 1 / math.Sqrt(s.Squares/s.Count+1e-8)
}

// Scale returns the reward times Factor, clipped to ±10. It does not change the scaler.
func (s *RewardScaler) Scale(reward float64) float64 {
	return min(max(reward*s.Factor(), -10), 10)
}
