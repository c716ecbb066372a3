package learner

import (
	"math"
	"slices"
	"testing"
)

// falling returns a rate that falls linearly from 1 to 0, after a warm-up of 100 steps.
func falling(end int, restarts ...int) Rate {
	rate := Rate{Schedule: Schedule{Shape: Linear, Start: 1}, Restarts: restarts}
	rate.Plan(100, end)
	return rate
}

func TestAFallingRateStartsAgainAtRestartsAndResets(t *testing.T) {
	for _, c := range []struct {
		rate          Rate
		step, resetAt int
		want          float64
	}{
		{falling(1100), 50, 0, 1}, {falling(1100), 350, 0, 0.75}, {falling(1100), 1100, 0, 0},
		{falling(3100, 1100), 350, 0, 0.75}, {falling(3100, 1100), 1100, 0, 1}, {falling(3100, 1100), 1600, 0, 0.75},
		{falling(600, 1100), 350, 0, 0.75}, // shortened
		{falling(1100), 1050, 1050, 1}, {falling(1100), 1075, 1050, 0.5}, {falling(3100, 1100), 1600, 1050, 0.75},
	} {
		if got := c.rate.at(c.step, c.resetAt); math.Abs(got-c.want) > 1e-12 {
			t.Errorf("%+v at step %d after a reset at %d is %v, want %v", c.rate, c.step, c.resetAt, got, c.want)
		}
	}
}

func TestMovingTheEndKeepsThePastAndLeavesNoStepWithoutARate(t *testing.T) {
	for _, length := range []int{0, 1000, 5000} {
		rate := falling(1100)
		rate.Steps = length
		for _, end := range []int{3100, 2000, 3100, 2500, 9000, 12_000} {
			moved := rate
			moved.Restarts = rate.restartsUntil(end)
			if warnings := moved.Plan(100, end); warnings != nil || !slices.IsSorted(moved.Restarts) || slices.Contains(moved.Restarts, end) {
				t.Errorf("%+v warns %q", moved, warnings)
			}
			for step := range end {
				if got := moved.at(step, 0); got == 0 || step < rate.runEnd && got != rate.at(step, 0) {
					t.Fatalf("%+v has the rate %v at step %d, where %+v had %v", moved, got, step, rate, rate.at(step, 0))
				}
			}
			rate = moved
		}
	}
}
