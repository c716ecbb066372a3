package stats

import (
	"math/rand/v2"
	"slices"
)

// Ties says which games were played by the same runs, as the tasks of a mixture are. A run's scores on those rise and
// fall together, so intervals that took them for independent would be too narrow.
//
// Ties[i] is the first game that has game i's runs, which may be i. A nil Ties says that every game has its own.
type Ties []int

// FindTies returns the ties among n games, given a test of whether two have the same runs.
func FindTies(n int, sameRuns func(i, j int) bool) Ties {
	ties, tied := make(Ties, n), false
	for i := range n {
		ties[i] = i
		for j := range i {
			if sameRuns(i, j) {
				ties[i], tied = ties[j], true
				break
			}
		}
	}
	if !tied {
		return nil
	}
	return ties
}

// Sums adds up each run's values over the games that are tied. The samples that result are independent.
func (t Ties) Sums(games [][]float64) [][]float64 {
	if t == nil {
		return games
	}
	sums := make([][]float64, len(games))
	for i, runs := range games {
		if t[i] == i {
			sums[i] = make([]float64, len(runs))
		}
		for run, x := range runs {
			sums[t[i]][run] += x
		}
	}
	return slices.DeleteFunc(sums, func(runs []float64) bool { return runs == nil })
}

// draw returns the indices of count of a game's runs, drawn with replacement. It keeps them in drawn, so that a later
// game with the same runs gets the same.
func (t Ties) draw(drawn [][]int, game, count, runs int, rng *rand.Rand) []int {
	if t != nil && t[game] != game {
		return drawn[t[game]]
	}
	drawn[game] = drawn[game][:0]
	for range count {
		drawn[game] = append(drawn[game], rng.IntN(runs))
	}
	return drawn[game]
}

// pick appends the values at some indices to dst.
func pick(dst, values []float64, indices []int) []float64 {
	for _, i := range indices {
		dst = append(dst, values[i])
	}
	return dst
}
