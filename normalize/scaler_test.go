package normalize_test

import (
	"math"
	"testing"

	"github.com/dqn/dqn/normalize"
)

func TestScalerFollowsTheVarianceOfDiscountedReturns(t *testing.T) {
	scaler := normalize.NewRewardScaler(2, 0.5)
	scaler.Observe(0, 2, false) // G = 2
	scaler.Observe(1, 4, true)  // G = 4, then 0
	scaler.Observe(0, 2, false) // G = 3
	scaler.Observe(1, 1, false) // G = 1

	// The prior is 1e-4 samples of mean 0 and mean square 1.
	count := 4 + 1e-4
	variance := (4+16+9+1+1e-4)/count - 100/(count*count)
	if got, want := scaler.Scale(3), 3/math.Sqrt(variance+1e-8); math.Abs(got-want) > 1e-12 {
		t.Errorf("3 scales to %v, want %v", got, want)
	}
	if low, high := scaler.Scale(-100), scaler.Scale(100); low != -10 || high != 10 {
		t.Errorf("large rewards scale to %v and %v", low, high)
	}
}
