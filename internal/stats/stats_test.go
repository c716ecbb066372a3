package stats_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/dqn/dqn/internal/stats"
)

func TestValuesEqualNumpys(t *testing.T) {
	xs := []float64{4, 1, 3, 2}
	got := []float64{
		stats.Quantile(xs, 0.025), stats.Quantile(xs, 0.5), stats.Quantile(xs, 0.975), stats.Quantile(xs, 1),
		stats.Mean(xs), stats.Std(xs), stats.StdErr(xs), stats.Correlation(xs, []float64{1, 2, 3, 4}),
	}
	for i, want := range []float64{1.075, 2.5, 3.925, 4, 2.5, math.Sqrt(5.0 / 3), math.Sqrt(5.0/3) / 2, -0.4} {
		if math.Abs(got[i]-want) > 1e-12 {
			t.Errorf("value %d is %v, want %v", i, got[i], want)
		}
	}
}

func TestWhatIsUndefinedIsNaN(t *testing.T) {
	var empty stats.Running
	for i, x := range []float64{
		stats.Mean(nil), stats.Std(nil), stats.Std([]float64{1}), stats.Quantile(nil, 0.5), stats.Ratio(1, 0),
		stats.Correlation([]float64{0.1, 0.1, 0.1}, []float64{1, 2, 3}),
		empty.Mean(), empty.Min(), empty.Max(), empty.Variance(),
	} {
		if !math.IsNaN(x) {
			t.Errorf("value %d is %v", i, x)
		}
	}
}

func TestRunningEqualsTheWholeSlices(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var running stats.Running
	var xs []float64
	for range 200 {
		xs = append(xs, 1000+rng.NormFloat64())
		running.Add(xs[len(xs)-1])
	}
	mean, variance := stat.PopMeanVariance(xs, nil)
	if math.Abs(running.Mean()-mean) > 1e-9 || math.Abs(running.Variance()-variance) > 1e-9 ||
		running.Min() != slices.Min(xs) || running.Max() != slices.Max(xs) {
		t.Errorf("got %+v, want mean %v and variance %v", running, mean, variance)
	}
}
