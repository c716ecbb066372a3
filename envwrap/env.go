// Package envwrap defines the environments that dqn plays.
//
// An episode is a level and a list of actions. The caller chooses the level, and an [Env] must start
// it from a state that depends on the level alone, whatever it played before. So any episode can be
// played again, which is what level replay and exact resume rest on. [Conform] checks an
// implementation against this contract.
//
// A game implements Env, or [Continuous] if its actions are vectors. [Wrap] plays either kind by [Action].
package envwrap

import (
	"errors"
	"fmt"
)

// ErrNoEpisode is the error of a Step before Start or after the episode's end.
var ErrNoEpisode = errors.New("no episode is in progress")

// Env plays one episode at a time. A frame that it returns is valid until its next call.
// One Env is not safe for concurrent use, but different ones are.
type Env interface {
	Spec() Spec
	// Start abandons any episode in progress, begins a level and returns its first frame.
	Start(level int) (frame []byte, err error)
	// Step takes an action. It is an error before Start, and after the episode's end.
	Step(action int) (Step, error)
	Close() error
}

// Spec describes an environment's frames and actions.
type Spec struct {
	// A frame has Height × Width × Channels values, in that order, each of one byte unless Float is set.
	Height, Width, Channels int
	// Stack is the number of consecutive frames that make an observation.
	Stack int
	// Actions are the numbers 0 … Actions − 1. It is 0 where actions are continuous.
	Actions int
	// Float says that each value of a frame is a little-endian float32, not a byte. A vector is such a
	// frame of height and width 1.
	Float bool
	// ActionDims is the length of an action of a [Continuous] environment, and 0 for any other.
	ActionDims int
	// ChoiceDims is how many of the ActionDims, the first ones, are choices: whole numbers from 0 to their upper
	// bound, which stand for options that have no order. That is how an environment offers discrete actions with too
	// many combinations to number, or discrete and continuous ones together.
	ChoiceDims int
	// MaskChannels is how many of the Channels, the last ones, say which actions are legal. See [Spec.Legal].
	MaskChannels int
}

// ActionKind describes the actions, to complete "the actions are …".
func (s Spec) ActionKind() string {
	switch s.ChoiceDims {
	case 0:
		if s.ActionDims > 0 {
			return "continuous"
		}
		return "discrete"
	case s.ActionDims:
		return fmt.Sprintf("%d choices with too many combinations to number", s.ChoiceDims)
	}
	return "partly discrete and partly continuous"
}

// FrameBytes returns the size of a frame.
func (s Spec) FrameBytes() int {
	if s.Float {
		return 4 * s.Height * s.Width * s.Channels
	}
	return s.Height * s.Width * s.Channels
}

// ObservationBytes returns the size of a stack of frames.
func (s Spec) ObservationBytes() int { return s.Stack * s.FrameBytes() }

// checkFrame checks the size of a step's frame. A game may withhold an episode's last frame.
func (s Spec) checkFrame(step Step) error {
	withheld := step.Ended() && step.Frame == nil
	if !withheld && len(step.Frame) != s.FrameBytes() {
		return fmt.Errorf("a frame has %d bytes, not %d as the environment's Spec says", len(step.Frame), s.FrameBytes())
	}
	return nil
}

// End says why an episode ended. It is empty while the episode goes on.
type End string

// The ways in which an episode ends. Gymnasium calls them terminated and truncated.
const (
	Terminal End = "terminal"
	Timeout  End = "timeout"
)

// Step is the result of an action.
type Step struct {
	// Frame is the next frame. At an episode's end it is nil if the game gives no last frame.
	Frame  []byte
	Reward float64
	End    End
	// LifeLost makes the step terminal for learning, though the episode goes on.
	LifeLost bool
	// Repeats counts the further steps of the game that Options.ActionRepeat made part of this one.
	Repeats int
	// Info holds the finite numbers that the game reports with this step, such as whether the episode is a
	// success. It is nil if there are none.
	Info map[string]float64
}

// Ended reports whether this was the episode's last step.
func (s Step) Ended() bool { return s.End != "" }

// Bootstraps reports whether a learner should add the value of the next frame. It should after a
// time-out too, but cannot where the game withholds that frame.
func (s Step) Bootstraps() bool { return s.End != Terminal && !s.LifeLost && s.Frame != nil }
