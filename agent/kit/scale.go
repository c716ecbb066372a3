package kit

import (
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/setting"
)

// ScaleSettings are --scale-actions, for an agent that takes continuous actions.
type ScaleSettings struct {
	On       bool
	declared *setting.Setting
}

// Declare declares the setting. Like --gym-args, it exists only on Gymnasium, since no other game has such actions.
func (s *ScaleSettings) Declare(set *setting.Set) {
	s.declared = set.Bool(&s.On, "scale-actions", "true", "the networks see every continuous action's bounds as −1 and 1, not in the game's units")
	if gymOnly := set.Lookup("gym-args"); gymOnly != nil {
		s.declared.When(func() bool { return gymOnly.Ineffective() == "" }, "outside Gymnasium")
	}
}

// Plan returns the scale of a run's actions.
func (s *ScaleSettings) Plan(run agent.Run) ActionScale {
	var scale ActionScale
	for i := run.Spec.ChoiceDims; i < len(run.Low); i++ {
		if low, high := float64(run.Low[i]), float64(run.High[i]); low != -1 || high != 1 {
			scale.dims = append(scale.dims, scaledDim{index: i, centre: (high + low) / 2, halfRange: (high - low) / 2})
		}
	}
	if scale.dims != nil { // with any other bounds, weights and rollouts mean the same under both values
		s.declared.With(setting.ChangesMeaning | setting.KeptByBranches)
	}
	if !s.On {
		return ActionScale{}
	}
	return scale
}

// ActionScale converts action vectors between the game's units and the networks', in which the bounds of each
// continuous dimension are −1 and 1. Initial weights, noise, learning rates and target entropies all assume numbers
// of about that size. It leaves choices as they are, and its zero value changes nothing.
type ActionScale struct{ dims []scaledDim }

type scaledDim struct {
	index             int
	centre, halfRange float64
}

// ToGame returns an action in the game's units.
func (s ActionScale) ToGame(action []float32) []float32 {
	converted := slices.Clone(action)
	for _, d := range s.dims {
		converted[d.index] = float32(d.centre + d.halfRange*float64(action[d.index]))
	}
	return converted
}

// FromGame returns an action in the networks' units. A dimension whose bounds are equal is 0.
func (s ActionScale) FromGame(action []float32) []float32 {
	if action == nil { // it is discrete, or its step has not been played
		return nil
	}
	converted := make([]float32, len(action))
	s.CopyFromGame(converted, action)
	return converted
}

// CopyFromGame is FromGame into a slice of the action's length.
func (s ActionScale) CopyFromGame(converted, action []float32) {
	copy(converted, action)
	for _, d := range s.dims {
		converted[d.index] = 0
		if d.halfRange > 0 {
			converted[d.index] = float32((float64(action[d.index]) - d.centre) / d.halfRange)
		}
	}
}
