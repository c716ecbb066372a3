package source

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// Point is a measurement at an environment step.
type Point struct {
	Step  int
	Value float64
}

// Series is measurements in order of step. No step comes twice, and no value is NaN.
type Series []Point

// At returns the value at exactly that step, or NaN.
func (s Series) At(step int) float64 {
	if i := s.Search(step); i < len(s) && s[i].Step == step {
		return s[i].Value
	}
	return math.NaN()
}

// Until returns the points up to and including a step.
func (s Series) Until(step int) Series { return s[:s.Search(step+1)] }

// Between returns the points after one step, up to and including another.
func (s Series) Between(after, until int) Series {
	s = s.Until(until)
	return s[s.Search(after+1):]
}

// First returns the first value, or NaN.
func (s Series) First() float64 {
	if len(s) == 0 {
		return math.NaN()
	}
	return s[0].Value
}

// Last returns the last value, or NaN.
func (s Series) Last() float64 { return s[max(len(s)-1, 0):].First() }

// StepOfReaching returns the step of the first point at or above a value, or NaN.
func (s Series) StepOfReaching(value float64) float64 {
	if i := slices.IndexFunc(s, func(p Point) bool { return p.Value >= value }); i >= 0 {
		return float64(s[i].Step)
	}
	return math.NaN()
}

// Smoothed replaces each value by the mean of a window of points that is centred on it. The window holds
// at most width points. It narrows towards an end and towards a break, so that no mean reaches across a
// break and the last value stays as it is. A point at a break's step comes before the break.
func (s Series) Smoothed(width int, breaks []int) Series {
	if width <= 1 {
		return s
	}
	smooth, after := make(Series, 0, len(s)), -1
	for _, until := range append(slices.Clone(breaks), math.MaxInt-1) {
		part := s.Between(after, until)
		for i, p := range part {
			reach := min((width-1)/2, i, len(part)-1-i)
			smooth = append(smooth, Point{p.Step, part[i-reach : i+reach+1].Mean()})
		}
		after = max(after, until)
	}
	return smooth
}

// Mean returns the mean of the values.
func (s Series) Mean() float64 {
	total := 0.0
	for _, p := range s {
		total += p.Value
	}
	return total / float64(len(s))
}

// AveragedSeries turns points into a valid Series, with the mean of those that share a step.
func AveragedSeries(points Series) Series {
	points = slices.DeleteFunc(points, func(p Point) bool { return math.IsNaN(p.Value) || math.IsInf(p.Value, 0) })
	slices.SortStableFunc(points, func(a, b Point) int { return cmp.Compare(a.Step, b.Step) })
	averaged := points[:0] // each mean takes the place of points that have been read
	for len(points) > 0 {
		together := points.Until(points[0].Step)
		averaged, points = append(averaged, Point{together[0].Step, together.Mean()}), points[len(together):]
	}
	return averaged
}

// Search returns the index of the first point at or after a step.
func (s Series) Search(step int) int {
	return sort.Search(len(s), func(i int) bool { return s[i].Step >= step })
}

// SharedSteps returns the steps at which every series has a point.
func SharedSteps(all []Series) []int {
	if len(all) == 0 {
		return nil
	}
	var steps []int
	for _, p := range all[0] {
		if !slices.ContainsFunc(all, func(s Series) bool { return math.IsNaN(s.At(p.Step)) }) {
			steps = append(steps, p.Step)
		}
	}
	return steps
}

// SortedSeries turns points in the order of the log into a valid Series. Of two at one step, it keeps
// the one that was logged later.
func SortedSeries(points Series) Series {
	slices.Reverse(points) // CompactFunc keeps the first of equals
	slices.SortStableFunc(points, func(a, b Point) int { return cmp.Compare(a.Step, b.Step) })
	points = slices.CompactFunc(points, func(a, b Point) bool { return a.Step == b.Step })
	return slices.DeleteFunc(points, func(p Point) bool { return math.IsNaN(p.Value) })
}
