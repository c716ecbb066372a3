// Package published holds results that others have published, to show beside ours.
package published

import (
	"math"

	"github.com/dqn/dqn/internal/stats"
)

// PPO returns the mean return of OpenAI's PPO on a game's train or test levels after some steps, in easy
// mode on 200 levels. It is interpolated between the points that we hold, and NaN outside them.
func PPO(game, split string, step int) float64 {
	var returns []float64
	for _, curve := range allCurves()["ppo"] {
		if curve.Game != game || curve.Split != split {
			continue
		}
		points := curve.Until(step)
		last := points[len(points)-1]
		if last.Step != step {
			return math.NaN()
		}
		returns = append(returns, last.Return)
	}
	return stats.Mean(returns)
}
