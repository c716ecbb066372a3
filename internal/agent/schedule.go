package agent

import "math"

// Schedule is a value that moves with the environment steps since warm-up ended.
type Schedule struct {
	Start, End float64
	Steps      int
	// Exponential makes Steps a time constant: End + (Start − End)·exp(−steps/Steps).
	// Otherwise the value moves linearly, and reaches End after Steps.
	Exponential bool
}

// At returns the value, which is Start during warm-up.
func (s Schedule) At(steps int) float64 {
	progress := float64(max(steps, 0)) / float64(s.Steps)
	left := max(1-progress, 0)
	if s.Exponential {
		left = math.Exp(-progress)
	}
	return s.End + (s.Start-s.End)*left
}
