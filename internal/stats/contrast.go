package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"
)

// Term is a weight times the mean of a sample.
type Term struct {
	Weight    float64
	Mean, Std float64 // Std is the unbiased one
	Size      int
}

// Weighted returns a weight times the mean of xs.
func Weighted(weight float64, xs []float64) Term { return Term{weight, Mean(xs), Std(xs), len(xs)} }

// Contrast returns the sum of terms from independent samples, with Welch's 95% interval: Student's t, with
// Satterthwaite's degrees of freedom. The bounds are NaN if any sample has fewer than two values.
func Contrast(terms ...Term) Interval {
	value, stdErr, freedom := welch(terms)
	return around(value, stdErr, freedom)
}

func welch(terms []Term) (value, stdErr, freedom float64) {
	if len(terms) == 0 {
		return math.NaN(), math.NaN(), math.NaN()
	}
	variance, squares := 0.0, 0.0
	for _, t := range terms {
		value += t.Weight * t.Mean
		share := t.Weight * t.Weight * t.Std * t.Std / float64(t.Size)
		if t.Size < 2 {
			share = math.NaN()
		}
		variance += share
		squares += share * share / float64(t.Size-1)
	}
	if variance == 0 { // any degrees of freedom give an interval of no width
		return value, 0, 1
	}
	return value, math.Sqrt(variance), variance * variance / squares
}

func around(value, stdErr, freedom float64) Interval {
	reach := studentQuantile(0.975, freedom) * stdErr
	return Interval{value, value - reach, value + reach}
}

func studentQuantile(p, freedom float64) float64 {
	if !(freedom > 0) || math.IsInf(freedom, 0) {
		return math.NaN()
	}
	return distuv.StudentsT{Mu: 0, Sigma: 1, Nu: freedom}.Quantile(p)
}

// mostMoreRuns is the largest answer of [MoreRuns].
const mostMoreRuns = 1000

// MoreRuns returns how many values each growing sample must gain for the [Contrast] of all the terms to
// exclude 0 four times in five, if the true means and deviations are those seen so far. That is when
//
//	|value| ≥ (t(0.975) + t(0.8)) · standard error.
//
// It is NaN if a thousand would not do.
func MoreRuns(growing, fixed []Term) float64 {
	more := sort.Search(mostMoreRuns+1, func(more int) bool {
		terms := slices.Concat(growing, fixed)
		for i := range growing {
			terms[i].Size += more
		}
		value, stdErr, freedom := welch(terms)
		return value != 0 && math.Abs(value) >= (studentQuantile(0.975, freedom)+studentQuantile(0.8, freedom))*stdErr
	})
	if more > mostMoreRuns {
		return math.NaN()
	}
	return float64(more)
}

// PairedTerms returns the terms of the mean over games of x − y, where x[game][i] and y[game][i] are a pair.
func (t Ties) PairedTerms(x, y [][]float64) (terms []Term) {
	differences := make([][]float64, len(x))
	for game := range x {
		for i := range x[game] {
			differences[game] = append(differences[game], x[game][i]-y[game][i])
		}
	}
	for _, sums := range t.Sums(differences) {
		terms = append(terms, Weighted(1/float64(len(x)), sums))
	}
	return terms
}

// PairedBootstrap returns statistics of the games of x followed by those of y, with 95% intervals that keep
// each pair x[game][i], y[game][i] together.
//
// Percentile intervals run narrow with the few seeds that are usual, so an interval here is the value ± t
// standard errors, with the degrees of freedom of the mean difference. The standard error comes from
// resamples of n − 1 of a game's n pairs, which makes a mean's variance unbiased (McCarthy and Snowden 1985).
// The bounds are NaN if any game has a single pair.
func (t Ties) PairedBootstrap(x, y [][]float64, resamples int, rng *rand.Rand, statistics ...Statistic) []Interval {
	_, stdErr, freedom := welch(t.PairedTerms(x, y))
	if math.IsNaN(stdErr) {
		resamples = 0
	}
	spreads, resample := make([]Running, len(statistics)), make([][]float64, 2*len(x))
	drawn := make([][]int, len(x))
	for range resamples {
		for game := range x {
			pairs := t.draw(drawn, game, len(x[game])-1, len(x[game]), rng)
			resample[game] = pick(resample[game][:0], x[game], pairs)
			resample[len(x)+game] = pick(resample[len(x)+game][:0], y[game], pairs)
		}
		for i, statistic := range statistics {
			spreads[i].Add(statistic(resample))
		}
	}
	intervals := make([]Interval, len(statistics))
	for i, statistic := range statistics {
		intervals[i] = around(statistic(slices.Concat(x, y)), math.Sqrt(spreads[i].Variance()), freedom)
	}
	return intervals
}
