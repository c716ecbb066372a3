package stats

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Interval is a value with its 95% confidence interval.
type Interval struct{ Value, Low, High float64 }

// Statistic reduces scores, indexed by game and then by run, to one number. It must neither change
// nor keep them.
type Statistic func(games [][]float64) float64

// Bootstrap returns each statistic with its percentile interval, from a stratified bootstrap: a
// resample redraws the runs of every game with replacement, and never the games. To compare two
// algorithms, pass the games of one and then those of the other.
//
// The bounds are NaN if any game has a single run: its variance is unknown, and resampling would
// take it for zero. The order of a game's runs does not matter.
func Bootstrap(games [][]float64, resamples int, rng *rand.Rand, statistics ...Statistic) []Interval {
	return Ties(nil).Bootstrap(games, resamples, rng, statistics...)
}

// Bootstrap is [Bootstrap] where a run that is drawn brings its scores on all the games that are tied. On those, the
// runs must be in one order.
func (t Ties) Bootstrap(games [][]float64, resamples int, rng *rand.Rand, statistics ...Statistic) []Interval {
	sorted, resample := make([][]float64, len(games)), make([][]float64, len(games))
	mostRuns := 0
	for i, runs := range games {
		sorted[i] = runs
		if t == nil {
			sorted[i] = slices.Sorted(slices.Values(runs))
		}
		mostRuns = max(mostRuns, len(runs))
	}
	intervals := make([]Interval, len(statistics))
	for i, statistic := range statistics {
		intervals[i] = Interval{statistic(sorted), math.NaN(), math.NaN()}
	}
	isDefined := func(x Interval) bool { return !math.IsNaN(x.Value) }
	if len(games) == 0 || slices.ContainsFunc(games, func(runs []float64) bool { return len(runs) < 2 }) || !slices.ContainsFunc(intervals, isDefined) {
		return intervals
	}

	values := make([][]float64, len(statistics)) // by statistic, then by resample
	for i := range values {
		values[i] = make([]float64, 0, resamples)
	}
	counts := make([]int, 2*(mostRuns+1)) // scratch for redraw
	drawn := make([][]int, len(games))    // scratch for tied games
	for range resamples {
		for i, runs := range sorted {
			if t == nil {
				resample[i] = redraw(resample[i][:0], runs, counts, rng)
			} else {
				resample[i] = pick(resample[i][:0], runs, t.draw(drawn, i, len(runs), len(runs), rng))
			}
		}
		for i, statistic := range statistics {
			values[i] = append(values[i], statistic(resample))
		}
	}

	for i := range intervals {
		if isDefined(intervals[i]) {
			intervals[i].Low, intervals[i].High = Quantile(values[i], 0.025), Quantile(values[i], 0.975)
		}
	}
	return intervals
}

// redraw appends len(runs) draws with replacement to dst. It first counts how often each run is
// drawn, so that sorted runs give a sorted resample and a statistic has less to sort.
func redraw(dst, runs []float64, counts []int, rng *rand.Rand) []float64 {
	clear(counts)
	for range runs {
		counts[rng.IntN(len(runs))]++
	}
	// A loop over each run's count would be mispredicted at nearly every run. Instead, mark the place
	// in the resample at which each run ends; the marks up to a place then add up to its run's index.
	ends, place := counts[len(counts)/2:], 0
	for _, count := range counts[:len(runs)] {
		place += count
		ends[place]++
	}
	run := 0
	for _, ended := range ends[:len(runs)] {
		run += ended
		dst = append(dst, runs[run])
	}
	return dst
}
