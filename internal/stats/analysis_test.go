package stats_test

import (
	"math"
	oldrand "math/rand"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/quick"

	"github.com/dqn/dqn/internal/stats"
)

type workedValue struct{ got, want float64 }

func checkWorked(t *testing.T, values map[string]workedValue) {
	t.Helper()
	for name, v := range values {
		if math.IsNaN(v.got) != math.IsNaN(v.want) || math.Abs(v.got-v.want) > 2e-6*math.Abs(v.want) {
			t.Errorf("%s = %v, want %v", name, v.got, v.want)
		}
	}
}

func bootstrapped(games [][]float64, statistic stats.Statistic) stats.Interval {
	return stats.Bootstrap(games, 50_000, rand.New(rand.NewPCG(1, 2)), statistic)[0]
}

func TestAggregatesByHand(t *testing.T) {
	games := [][]float64{{0.1, 0.4, 0.7}, {0.5, 1.0, 1.6}}
	iqm := bootstrapped(games, stats.IQM)
	checkWorked(t, map[string]workedValue{
		"IQM": {iqm.Value, 0.65}, "low": {iqm.Low, 0.375}, "high": {iqm.High, 1},
		"mean":           {stats.MeanOfGames(games), 0.716667},
		"gap":            {stats.OptimalityGap(games), 0.383333},
		"improvement":    {stats.Improvement(games, [][]float64{{0.1, 0.2, 0.8}, {0.3, 0.5, 0.9}}), 0.666667},
		"strictly above": {stats.ShareAbove(games, 0.5), 0.5},
		"mean of means":  {stats.MeanOfGames([][]float64{{0, 0, 0}, {4}}), 2},
		"their median":   {stats.MedianOfGames([][]float64{{0, 0, 9}, {1}, {8}}), 3},
		"IQM of nothing": {stats.IQM(nil), math.NaN()},
		"gap of nothing": {stats.OptimalityGap(nil), math.NaN()},
	})
}

func TestBootstrapRedrawsRunsAndNotGames(t *testing.T) {
	steady := bootstrapped([][]float64{{1, 1}, {5, 5}, {9, 9}}, stats.MeanOfGames)
	lone := bootstrapped([][]float64{{1, 2, 3}, {5}}, stats.MeanOfGames)
	// The mean of 100 fair coins has its 2.5% and 97.5% points at 40 and 60 heads.
	coins := bootstrapped([][]float64{slices.Repeat([]float64{0, 1}, 50)}, stats.MeanOfGames)
	checkWorked(t, map[string]workedValue{
		"steady low": {steady.Low, 5}, "steady high": {steady.High, 5},
		"lone": {lone.Value, 3.5}, "lone low": {lone.Low, math.NaN()}, "lone high": {lone.High, math.NaN()},
		"coins low": {coins.Low, 0.4}, "coins high": {coins.High, 0.6},
	})
}

func TestImprovementEqualsACountOfPairs(t *testing.T) {
	scores := func(raw []uint8) []float64 {
		xs := []float64{3}
		for _, x := range raw {
			xs = append(xs, float64(x%6))
		}
		return xs
	}
	property := func(a, b []uint8) bool {
		xs, ys, won := scores(a), scores(b), 0.0
		for _, x := range xs {
			for _, y := range ys {
				if x > y {
					won++
				} else if x == y {
					won += 0.5
				}
			}
		}
		return math.Abs(stats.Improvement([][]float64{xs}, [][]float64{ys})-won/float64(len(xs)*len(ys))) < 1e-12
	}
	if err := quick.Check(property, &quick.Config{Rand: oldrand.New(oldrand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestBootstrapIgnoresTheOrderOfRuns(t *testing.T) {
	property := func(a, b, c int16) bool {
		interval := func(runs ...float64) stats.Interval {
			return stats.Bootstrap([][]float64{runs, {0, 7}}, 100, rand.New(rand.NewPCG(1, 2)), stats.IQM)[0]
		}
		return interval(float64(a), float64(b), float64(c)) == interval(float64(c), float64(a), float64(b))
	}
	if err := quick.Check(property, &quick.Config{Rand: oldrand.New(oldrand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestIQMIsTheMeanOfTheSortedMiddle(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		scores, values := make([]float64, 1+rng.IntN(200)), 1+rng.IntN(300) // few values make many ties
		for i := range scores {
			scores[i] = float64(rng.IntN(values))
		}
		sorted, cut, split := slices.Sorted(slices.Values(scores)), len(scores)/4, rng.IntN(len(scores))
		if got, want := stats.IQM([][]float64{scores[:split], scores[split:]}), stats.Mean(sorted[cut:len(sorted)-cut]); got != want {
			t.Fatalf("the IQM of %v is %v, want %v", scores, got, want)
		}
	}
}
