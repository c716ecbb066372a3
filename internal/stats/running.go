package stats

import "math"

// Running summarises a stream of values by Welford's method. Its zero value is empty.
type Running struct {
	Count   float64 `json:"Count"`
	Center  float64 `json:"Center"`  // the mean so far
	Squares float64 `json:"Squares"` // the sum of squared distances from it
	Low     float64 `json:"Low"`     // the smallest value
	High    float64 `json:"High"`    // the largest value
}

// Add takes in one value.
func (r *Running) Add(x float64) {
	if r.Count == 0 {
		r.Low, r.High = x, x
	}
	r.Low, r.High = min(r.Low, x), max(r.High, x)
	r.Count++
	delta := x - r.Center
	r.Center += delta / r.Count
	r.Squares += delta * (x - r.Center)
}

// Mean returns the mean, or NaN if r is empty.
func (r Running) Mean() float64 { return r.unlessEmpty(r.Center) }

// Min returns the smallest value, or NaN if r is empty.
func (r Running) Min() float64 { return r.unlessEmpty(r.Low) }

// Max returns the largest value, or NaN if r is empty.
func (r Running) Max() float64 { return r.unlessEmpty(r.High) }

// Variance returns the population variance, or NaN if r is empty.
func (r Running) Variance() float64 { return Ratio(r.Squares, r.Count) }

func (r Running) unlessEmpty(x float64) float64 {
	if r.Count == 0 {
		return math.NaN()
	}
	return x
}
