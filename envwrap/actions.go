package envwrap

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
)

// Action is a discrete action or a continuous one.
type Action struct {
	Index  int       // from 0 to Spec.Actions − 1, where actions are discrete
	Vector []float32 // of Spec.ActionDims numbers, where they are continuous
}

// Continuous is an [Env] whose actions are vectors of Spec.ActionDims numbers. Its Step is an error.
//
// A type may have these methods for its discrete games too, so it is Spec.ActionDims, and not a type
// assertion, that tells whether actions are continuous.
type Continuous interface {
	Env
	// Bounds returns the least and the greatest value of each dimension, which are finite. The caller
	// must not change them.
	Bounds() (low, high []float32)
	// StepVector is Step for an action within the bounds, whose first Spec.ChoiceDims numbers are whole.
	StepVector(action []float32) (Step, error)
}

func boundsOf(env Env) (low, high []float32) {
	if continuous, ok := env.(Continuous); ok {
		return continuous.Bounds()
	}
	return nil, nil
}

// take steps a game by the method for the action's kind.
func take(env Env, action Action) (Step, error) {
	if len(action.Vector) == 0 {
		return env.Step(action.Index)
	}
	continuous, ok := env.(Continuous)
	if !ok {
		return Step{}, errors.New("the environment's actions are discrete, not vectors")
	}
	return continuous.StepVector(action.Vector)
}

// Legal returns whether each action may be taken after the newest frame of an observation, or nil if the
// Spec has no mask. Where the mask allows nothing, as it may on an episode's last frame, all are legal.
//
// The mask is part of the frame, so whatever stores frames stores it too. Action a is at position
// a / MaskChannels of the frame, in channel a % MaskChannels of the last MaskChannels. The value there is 1
// in a float frame, or 255 in a byte frame, for a legal action. It is 0 for an illegal one and for padding.
func (s Spec) Legal(observation []byte) []bool {
	if s.MaskChannels == 0 {
		return nil
	}
	frame := observation[len(observation)-s.FrameBytes():]
	legal := make([]bool, s.Actions)
	for action := range legal {
		position, channel := action/s.MaskChannels, s.Channels-s.MaskChannels+action%s.MaskChannels
		if at := position*s.Channels + channel; s.Float {
			legal[action] = binary.LittleEndian.Uint32(frame[4*at:]) != 0
		} else {
			legal[action] = frame[at] != 0
		}
	}
	if !slices.Contains(legal, true) {
		return slices.Repeat([]bool{true}, s.Actions)
	}
	return legal
}

// allows reports whether an action may be taken after a frame.
func (s Spec) allows(action Action, frame []byte) bool {
	return s.MaskChannels == 0 || s.Legal(frame)[action.Index]
}

// RandomAction draws uniformly among the actions that are legal after an observation or a frame, or, where
// actions are vectors, among each choice's options and between the other dimensions' bounds, low and high.
func RandomAction(spec Spec, low, high []float32, observation []byte, rng *rand.Rand) Action {
	if spec.ActionDims > 0 {
		vector := make([]float32, len(low))
		for i := range vector {
			if i < spec.ChoiceDims {
				vector[i] = float32(rng.IntN(int(high[i]) + 1))
			} else {
				vector[i] = float32(float64(low[i]) + rng.Float64()*(float64(high[i])-float64(low[i])))
			}
		}
		return Action{Vector: vector}
	}
	if spec.MaskChannels == 0 {
		return Action{Index: rng.IntN(spec.Actions)}
	}
	var choices []int
	for index, legal := range spec.Legal(observation) {
		if legal {
			choices = append(choices, index)
		}
	}
	return Action{Index: choices[rng.IntN(len(choices))]}
}
