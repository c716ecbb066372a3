package source

import (
	"math"
	"slices"
	"testing"
)

func TestSmoothingKeepsEndsAndBreaks(t *testing.T) {
	got := Series{{1, 0}, {2, 3}, {3, 9}, {4, 6}, {5, 0}, {6, 6}, {7, 3}}.Smoothed(3, []int{4})
	if want := (Series{{1, 0}, {2, 4}, {3, 6}, {4, 6}, {5, 0}, {6, 3}, {7, 3}}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestUpdatesBetweenTrainRows(t *testing.T) {
	// An update every 32 steps, from the first vector step after the warm-up.
	run := &Run{Settings: map[string]any{"warmup-steps": 5000.0, "num-envs": 32.0}, Updates: Series{{2016, 0}, {10016, 156}, {20000, 468}}}
	for step := 0; step <= 20000; step += 32 {
		if got, want := run.UpdatesAt(step), float64(max(step-5024, 0)/32); got != want {
			t.Fatalf("%v updates at step %d, want %v", got, step, want)
		}
	}
	if got := run.UpdatesAt(20032); !math.IsNaN(got) {
		t.Errorf("%v updates after the last train row", got)
	}
}
