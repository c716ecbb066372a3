package stats

import (
	"math"
	"slices"
)

// splitAt moves the k lowest of xs to its front. It is quickselect, which takes linear time where sorting each
// resample would take most of a report's. A NaN is lowest, as it is to [slices.Sort].
func splitAt(xs []float64, k int) {
	if slices.ContainsFunc(xs, math.IsNaN) {
		slices.Sort(xs)
		return
	}
	for k > 0 && k < len(xs) {
		pivot := xs[len(xs)/2]
		below := moveBelow(xs, pivot)
		if below == 0 { // the pivot is the lowest, so its ties go first
			if math.IsInf(pivot, 1) {
				return
			}
			below = moveBelow(xs, math.Nextafter(pivot, math.Inf(1)))
			if k <= below {
				return
			}
		}
		if k <= below {
			xs = xs[:below]
		} else {
			xs, k = xs[below:], k-below
		}
	}
}

// moveBelow moves the values that are below a bound to the front, and returns their number.
func moveBelow(xs []float64, bound float64) (below int) {
	for i, x := range xs {
		xs[i], xs[below] = xs[below], x
		if x < bound {
			below++
		}
	}
	return below
}
