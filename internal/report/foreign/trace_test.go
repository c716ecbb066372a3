package foreign

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/dqn/dqn/internal/report/source"
)

func TestEpisodesOfUnequalRunsShareSteps(t *testing.T) {
	var curves []source.Series
	for _, length := range []int{97, 101} {
		var episodes trace
		for step := length; step <= 100_000; step += length {
			episodes.add(step, float64(step))
		}
		curve, final := episodes.windowed()
		if curves = append(curves, curve); final < 98_900 || final > 99_100 || curve.At(50_000) < 48_900 || curve.At(50_000) > 49_100 {
			t.Errorf("the last fiftieth has the mean %v, and the window before step 50,000 %v", final, curve.At(50_000))
		}
	}
	if shared := source.SharedSteps(curves); len(shared) != 50 {
		t.Errorf("they share %v", shared)
	}
}

// A long trace has the windows that all its episodes would give, and nearly their final score.
func TestALongTraceAgreesWithItsEpisodes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var pooled trace
	var episodes source.Series
	for step := 0; len(episodes) < 5*maxCells; {
		step += 1 + random.IntN(50)
		episodes = append(episodes, source.Point{Step: step, Value: float64(step)/1e6 + random.Float64()})
		pooled.add(step, episodes.Last())
		if len(pooled.cells) > maxCells {
			t.Fatalf("it holds %d cells", len(pooled.cells))
		}
	}
	curve, final := pooled.windowed()
	after := 0
	for _, p := range curve {
		if want := episodes.Between(after, p.Step).Mean(); math.Abs(p.Value-want) > 1e-9 {
			t.Errorf("the window up to step %d has the mean %v, want %v", p.Step, p.Value, want)
		}
		after = p.Step
	}
	if want := episodes.Between(pooled.end-pooled.end/50, pooled.end).Mean(); math.Abs(final/want-1) > 1e-4 || len(curve) < 20 {
		t.Errorf("got %v and %d windows, want %v", final, len(curve), want)
	}
	if got := pooled.series().Last(); got != episodes.Last() {
		t.Errorf("the last value is %v, want %v", got, episodes.Last())
	}
}
