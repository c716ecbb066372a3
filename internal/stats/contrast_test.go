package stats_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/dqn/dqn/internal/stats"
)

// pairs makes up scores of two algorithms, which share each seed's luck. On every game x is y's distribution
// moved up by shift, so that every aggregate differs by shift.
func pairs(rng *rand.Rand, games, seeds int, shift float64) (x, y [][]float64) {
	x, y = make([][]float64, games), make([][]float64, games)
	for game := range games {
		noise := 0.05 + 0.05*float64(game%3)
		for range seeds {
			luck := 0.1*float64(game) + 0.2*rng.NormFloat64()
			x[game], y[game] = append(x[game], luck+shift+noise*rng.NormFloat64()), append(y[game], luck+noise*rng.NormFloat64())
		}
	}
	return x, y
}

func TestPairedIntervalsCoverTheTruth(t *testing.T) {
	const trials, shift = 1000, 0.1
	rng := rand.New(rand.NewPCG(1, 2))
	for _, size := range []struct{ games, seeds int }{{1, 3}, {1, 10}, {4, 5}, {16, 3}} {
		var mean, iqm float64
		for range trials {
			x, y := pairs(rng, size.games, size.seeds, shift)
			covers := func(e stats.Interval) float64 {
				if e.Low <= shift && shift <= e.High {
					return 1.0 / trials
				}
				return 0
			}
			mean += covers(stats.Contrast(stats.Ties(nil).PairedTerms(x, y)...))
			iqm += covers(stats.Ties(nil).PairedBootstrap(x, y, 200, rng, func(both [][]float64) float64 {
				return stats.IQM(both[:size.games]) - stats.IQM(both[size.games:])
			})[0])
		}
		// A share of 1,000 trials has a standard error of 0.007.
		if math.Abs(mean-0.95) > 0.025 || math.Abs(iqm-0.95) > 0.03 {
			t.Errorf("%+v: the mean's interval covers %.3f, and the IQM's %.3f", size, mean, iqm)
		}
	}
}

func TestPairedBootstrapOfAMeanIsThePairedTInterval(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	x, y := pairs(rng, 3, 4, 0.1)
	want := stats.Contrast(stats.Ties(nil).PairedTerms(x, y)...)
	got := stats.Ties(nil).PairedBootstrap(x, y, 20_000, rng, func(both [][]float64) float64 { return stats.MeanOfGames(both[:3]) - stats.MeanOfGames(both[3:]) })[0]
	if width := want.High - want.Low; math.Abs(got.Low-want.Low) > 0.01*width || math.Abs(got.High-want.High) > 0.01*width {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMoreRunsSettleFourComparisonsInFive(t *testing.T) {
	const trials = 2000
	// A difference of half a deviation takes 64 runs a side, by Cohen's table.
	more := stats.MoreRuns([]stats.Term{{Weight: 1, Mean: 0.5, Std: 1, Size: 5}, {Weight: -1, Std: 1, Size: 5}}, nil)
	rng, settled := rand.New(rand.NewPCG(1, 2)), 0.0
	for range trials {
		var x, y []float64
		for range 5 + int(more) {
			x, y = append(x, 0.5+rng.NormFloat64()), append(y, rng.NormFloat64())
		}
		if stats.Contrast(stats.Weighted(1, x), stats.Weighted(-1, y)).Low > 0 {
			settled += 1.0 / trials
		}
	}
	if more != 59 || math.Abs(settled-0.8) > 0.03 {
		t.Errorf("%v more runs settle %.3f of the comparisons", more, settled)
	}
	// No number of our runs makes up for a rival's few.
	never := stats.MoreRuns([]stats.Term{{Weight: 1, Mean: 0.5, Std: 1, Size: 5}}, []stats.Term{{Weight: -1, Std: 1, Size: 5}})
	checkWorked(t, map[string]workedValue{"against a fixed rival": {never, math.NaN()}})
}

func BenchmarkBootstrapOfAHundredRunsOnSixteenGames(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	games, _ := pairs(rng, 16, 100, 0)
	for b.Loop() {
		stats.Bootstrap(games, 1000, rng, stats.IQM, stats.MeanOfGames)
	}
}
