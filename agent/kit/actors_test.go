package kit

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestDrawFollowsTheProbabilities(t *testing.T) {
	const n = 50_000
	for _, c := range []struct{ given, want []float64 }{
		{[]float64{0, 0.1, 0.6, 0, 0.3, 0}, []float64{0, 0.1, 0.6, 0, 0.3, 0}},
		{[]float64{0.2, 0.5, 0.1}, []float64{0.2, 0.7, 0.1}}, // the likeliest gets what is missing
	} {
		rng, counts := rand.New(rand.NewPCG(3, 4)), make([]float64, len(c.given))
		for range n {
			counts[Draw(c.given, rng)]++
		}
		for i, p := range c.want {
			if math.Abs(counts[i]/n-p) > 4*math.Sqrt(p*(1-p)/n) {
				t.Errorf("of %v, index %d has a share of %v", c.given, i, counts[i]/n)
			}
		}
	}
}
