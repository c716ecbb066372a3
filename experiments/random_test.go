package experiments

import (
	"fmt"
	"math"
	"math/rand"
	"slices"
	"strconv"
	"testing"
	"testing/quick"

	"github.com/dqn/dqn/internal/stats"
)

func draws(t *testing.T, distribution string, trials int) []float64 {
	t.Helper()
	var xs []float64
	for run := range parse(t, fmt.Sprintf("random: {trials: %d, x: {%s}}", trials, distribution)).Runs() {
		x, err := strconv.ParseFloat(run.Drawn[0].Values[0], 64)
		if err != nil {
			t.Fatal(err)
		}
		xs = append(xs, x)
	}
	return xs
}

func TestDistributions(t *testing.T) {
	// Each row has the quantiles at 10%, 45% and 90%.
	for distribution, want := range map[string][3]float64{
		"uniform: [2, 4]":           {2.2, 2.9, 3.8},
		"log-uniform: [1e-4, 1e-2]": {1.585e-4, 7.943e-4, 6.310e-3},
		"normal: [10, 2]":           {7.437, 9.749, 12.563},
		"int: [1, 3]":               {1, 2, 3},
		"log-int: [1k, 100k]":       {1585, 7943, 63096},
		"choice: [5, 7, 30]":        {5, 7, 30},
	} {
		xs := draws(t, distribution, 20_000)
		for i, p := range []float64{0.1, 0.45, 0.9} {
			if got := stats.Quantile(xs, p); math.Abs(got/want[i]-1) > 0.04 {
				t.Errorf("%s: the %g quantile is %g, want %g", distribution, p, got, want[i])
			}
		}
	}
}

func TestRoundingKeepsDrawsInRangeAndApart(t *testing.T) {
	property := func(start uint32, narrowness uint8) bool {
		low := float64(start+1) / (1 << 32)
		high := low + math.Pow(10, -float64(narrowness%10))
		for _, kind := range []string{"uniform", "log-uniform"} {
			xs := draws(t, fmt.Sprintf("%s: [%v, %v]", kind, low, high), 50)
			slices.Sort(xs)
			if xs[0] < low || xs[49] > high || len(slices.Compact(xs)) < 49 {
				return false
			}
		}
		return true
	}
	if err := quick.Check(property, &quick.Config{Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestDrawsDependOnlyOnSeedTrialAndKey(t *testing.T) {
	first := func(text string) []Setting { return slices.Collect(parse(t, text).Runs())[0].Drawn }
	alone := first("random: {trials: 1, x: {uniform: [0, 1]}}")[0].Values[0]
	pair := first("random: {w: {uniform: [0, 1]}, x: {uniform: [0, 1]}, trials: 9}")
	reseeded := first("random: {trials: 1, seed: 1, x: {uniform: [0, 1]}}")[0].Values[0]
	if pair[1].Values[0] != alone || pair[0].Values[0] == alone || reseeded == alone {
		t.Errorf("alone %s, after another key %v, with another seed %s", alone, pair, reseeded)
	}
}

// A change of these would make every user's finished search run again.
func TestDrawsAreStable(t *testing.T) {
	got := lines(parse(t, "random: {trials: 2, a: {log-uniform: [1e-4, 1e-3]}, b: {int: [1, 99]}, c: {normal: [0, 1]}, d: {choice: [x, y, z]}}"))
	if want := []string{"a=0.000666049 b=52 c=0.127141 d=z", "a=0.000480884 b=5 c=1.401711 d=x"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
