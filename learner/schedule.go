package learner

import "math"

// Schedule is a value that moves from Start to End in some environment steps.
type Schedule struct {
	Shape      Shape
	Start, End float64
	Steps      int
}

// Shape is the path that a schedule takes.
type Shape string

// The shapes, with p = steps/Steps. All but Exponential stay at End from p = 1 on.
const (
	Constant    Shape = "constant"    // Start throughout
	Linear      Shape = "linear"      // End + (Start − End)·(1 − p)
	Cosine      Shape = "cosine"      // End + (Start − End)·(1 + cos πp)/2
	Exponential Shape = "exponential" // End + (Start − End)·exp(−p)
)

// At returns the value some steps into the move. Before the move, when they are negative, it is Start.
func (s Schedule) At(steps int) float64 {
	progress := float64(max(steps, 0)) / float64(s.Steps)
	var left float64
	switch s.Shape {
	case Linear:
		left = max(1-progress, 0)
	case Cosine:
		left = (1 + math.Cos(math.Pi*min(progress, 1))) / 2
	case Exponential:
		left = math.Exp(-progress)
	default:
		return s.Start
	}
	return s.End + (s.Start-s.End)*left
}

// varies reports whether the value ever leaves Start.
func (s Schedule) varies() bool { return s.Shape != Constant && s.Shape != "" }
