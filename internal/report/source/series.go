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

// Series is defined measurements, one a step, in order.
type Series []Point

// At returns the value at exactly that step, or NaN.
func (s Series) At(step int) float64 {
	if i := s.search(step); i < len(s) && s[i].Step == step {
		return s[i].Value
	}
	return math.NaN()
}

// Until returns the points up to and including a step.
func (s Series) Until(step int) Series { return s[:s.search(step+1)] }

func (s Series) search(step int) int {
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

// tidy makes a Series of points as they were read. Of two at one step, the later holds.
func tidy(points Series) Series {
	slices.Reverse(points)
	slices.SortStableFunc(points, func(a, b Point) int { return cmp.Compare(a.Step, b.Step) })
	points = slices.CompactFunc(points, func(a, b Point) bool { return a.Step == b.Step })
	return slices.DeleteFunc(points, func(p Point) bool { return math.IsNaN(p.Value) })
}
