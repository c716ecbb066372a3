package stats

import "slices"

// The aggregates of Agarwal et al. (2021), as rliable computes them. Each takes scores by game and
// then by run, the transpose of rliable's matrix, so that games may have unequal numbers of runs.

// IQM returns the interquartile mean: it pools all n scores and drops ⌊n/4⌋ at each end.
func IQM(games [][]float64) float64 {
	pooled := slices.Concat(games...)
	cut := len(pooled) / 4
	splitAt(pooled, cut)
	upper := pooled[cut:]
	splitAt(upper, len(upper)-cut)
	return Mean(upper[:len(upper)-cut])
}

// MeanOfGames returns the mean of the games' means.
func MeanOfGames(games [][]float64) float64 { return Mean(gameMeans(games)) }

// MedianOfGames returns the median of the games' means.
func MedianOfGames(games [][]float64) float64 { return Quantile(gameMeans(games), 0.5) }

func gameMeans(games [][]float64) []float64 {
	means := make([]float64, len(games))
	for i, runs := range games {
		means[i] = Mean(runs)
	}
	return means
}

// OptimalityGap returns 1 − mean(min(x, 1)) over all scores.
func OptimalityGap(games [][]float64) float64 {
	return 1 - pooledMean(games, func(x float64) float64 { return min(x, 1) })
}

// ShareAbove returns a point of the performance profile: the share of all scores strictly above tau.
func ShareAbove(games [][]float64, tau float64) float64 {
	return pooledMean(games, func(x float64) float64 {
		if x > tau {
			return 1
		}
		return 0
	})
}

// pooledMean returns the mean of f over every run of every game.
func pooledMean(games [][]float64, f func(float64) float64) float64 {
	total, n := 0.0, 0
	for _, runs := range games {
		for _, x := range runs {
			total += f(x)
		}
		n += len(runs)
	}
	return Ratio(total, float64(n))
}

// Improvement returns the probability that a run of x beats a run of y: the mean over games of the
// share of pairs won, a tie counting ½. Both must list the same games in the same order.
func Improvement(x, y [][]float64) float64 {
	total := 0.0
	for game, rivals := range y {
		ours, rivals := inOrder(x[game]), inOrder(rivals)
		halfWins := 0 // two for a win, and one for a tie
		beaten, beatenOrTied := 0, 0
		for _, score := range ours {
			for beaten < len(rivals) && rivals[beaten] < score {
				beaten++
			}
			for beatenOrTied < len(rivals) && rivals[beatenOrTied] <= score {
				beatenOrTied++
			}
			halfWins += beaten + beatenOrTied
		}
		pairs := len(x[game]) * len(rivals)
		total += Ratio(float64(halfWins), float64(2*pairs))
	}
	return Ratio(total, float64(len(y)))
}

// inOrder returns xs if it is sorted, and otherwise a sorted copy.
func inOrder(xs []float64) []float64 {
	if slices.IsSorted(xs) {
		return xs
	}
	xs = slices.Clone(xs)
	slices.Sort(xs)
	return xs
}
