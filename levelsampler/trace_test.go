package levelsampler_test

import (
	"math"
	"testing"

	"github.com/dqn/dqn/levelsampler"
)

// With γ = 0.5, values 2, 4, 1 and rewards 1, 0, 3, and 0.95γ = 0.475.
func TestScoresAndReturnsByHand(t *testing.T) {
	for name, c := range map[string]struct {
		terminals          []bool
		deltas, advantages [3]float64
		discounted, along  float64
	}{
		"death":     {[]bool{false, false, true}, [3]float64{1, -3.5, 2}, [3]float64{-0.21125, -2.55, 2}, 1.75, -0.25},
		"time-out":  {[]bool{false, false, false}, [3]float64{1, -3.5, 6}, [3]float64{0.69125, -0.65, 6}, 2.75, 6.25 / 3},
		"lost life": {[]bool{false, true, false}, [3]float64{1, -4, 6}, [3]float64{-0.9, -4, 6}, 1, 1.0 / 3},
	} {
		trace := levelsampler.Trace{Values: []float64{2, 4, 1}, Rewards: []float64{1, 0, 3}, Terminals: c.terminals, LastValue: 8}
		want := map[levelsampler.Score]float64{}
		for i, advantage := range c.advantages {
			want[levelsampler.ValueL1] += math.Abs(advantage) / 3
			want[levelsampler.GAE] += advantage / 3
			want[levelsampler.PositiveValueLoss] += max(advantage, 0) / 3
			want[levelsampler.TDError] += math.Abs(c.deltas[i]) / 3
		}
		for _, score := range levelsampler.Scores() {
			if got := trace.Score(score, 0.5); math.Abs(got-want[score]) > 1e-12 {
				t.Errorf("%s: %s is %v, want %v", name, score, got, want[score])
			}
		}
		if got := trace.DiscountedReturn(0.5); got != c.discounted {
			t.Errorf("%s: the discounted return is %v, want %v", name, got, c.discounted)
		}
		if first, along := trace.ValueGaps(0.5); first != c.discounted-2 || math.Abs(along-c.along) > 1e-12 {
			t.Errorf("%s: the gaps are %v and %v, want %v and %v", name, first, along, c.discounted-2, c.along)
		}
	}
}

func TestAPolicysDoubtByHand(t *testing.T) {
	var trace levelsampler.Trace
	trace.AddPolicy([]float64{0.25, 0.5, 0.25, 0})
	trace.AddPolicy([]float64{0, 0, 0, 1})
	// The first has 1.5 bits of the 2 that there can be, and the second no doubt at all.
	if d := trace.Doubt; math.Abs(d.Entropy-0.75) > 1e-12 || d.LeastConfidence != 0.5 || d.MinMargin != 0.75 {
		t.Errorf("got %+v", d)
	}
}
