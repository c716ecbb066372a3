package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSelectionAgreesWithSortingAmongTiesInfinitiesAndNaNs(t *testing.T) {
	for seed := range uint64(2000) {
		rng := rand.New(rand.NewPCG(seed, 0))
		choices := []float64{1, math.Nextafter(1, 2), 0, -3, rng.Float64(), rng.Float64(), math.Inf(1), math.Inf(-1), math.NaN()}[:1+rng.IntN(9)]
		xs := make([]float64, 1+rng.IntN(30))
		for i := range xs {
			xs[i] = choices[rng.IntN(len(choices))]
		}
		sorted, p := slices.Sorted(slices.Values(xs)), float64(rng.IntN(11))/10
		index, fraction := math.Modf(p * float64(len(xs)-1))
		low, high := sorted[int(index)], sorted[min(int(index)+1, len(xs)-1)]
		if got, want := Quantile(xs, p), low+fraction*(high-low); slices.Compare([]float64{got}, []float64{want}) != 0 {
			t.Fatalf("the %v-quantile of %v is %v, want %v", p, xs, got, want)
		}
		k := rng.IntN(len(xs) + 1)
		splitAt(xs, k)
		slices.Sort(xs[:k])
		slices.Sort(xs[k:])
		if slices.Compare(xs, sorted) != 0 {
			t.Fatalf("split at %d, and each part sorted: %v", k, xs)
		}
	}
}
