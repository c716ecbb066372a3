// Package stats holds the statistics that the log reports. An undefined result is NaN, which the
// log writes as null.
package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Mean returns the mean of xs, or NaN if there are none.
func Mean(xs []float64) float64 {
	return Ratio(sum(xs), float64(len(xs)))
}

// Std returns the unbiased standard deviation of xs, or NaN if there are fewer than two.
func Std(xs []float64) float64 {
	return stat.StdDev(xs, nil)
}

// StdErr returns the standard error of the mean of xs, or NaN if there are fewer than two.
func StdErr(xs []float64) float64 {
	return Std(xs) / math.Sqrt(float64(len(xs)))
}

// Quantile returns the p-quantile of xs as numpy does by default: it interpolates linearly at
// position p·(n − 1) of the sorted values. None of gonum's definitions does that.
func Quantile(xs []float64, p float64) float64 {
	if len(xs) == 0 {
		return math.NaN()
	}
	whole, fraction := math.Modf(p * float64(len(xs)-1))
	index, xs := int(whole), slices.Clone(xs)
	splitAt(xs, index)
	upper := xs[index:]
	splitAt(upper, 1)
	low, high := upper[0], upper[0]
	if len(upper) > 1 {
		high = slices.Min(upper[1:])
	}
	return low + fraction*(high-low)
}

// Correlation returns Pearson's r, or NaN if either side is constant.
func Correlation(xs, ys []float64) float64 {
	if len(xs) < 2 || slices.Min(xs) == slices.Max(xs) || slices.Min(ys) == slices.Max(ys) {
		return math.NaN()
	}
	return stat.Correlation(xs, ys, nil)
}

// Ratio returns a/b, or NaN unless b is positive.
func Ratio(a, b float64) float64 {
	if b <= 0 {
		return math.NaN()
	}
	return a / b
}

func sum(xs []float64) float64 {
	total := 0.0
	for _, x := range xs {
		total += x
	}
	return total
}
