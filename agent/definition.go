package agent

import (
	"math/rand/v2"
	"slices"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/setting"
)

// Definition is a choice of --agent.
type Definition struct {
	Name, Summary string
	// Declare binds the agent's settings to fresh variables, and returns the function that checks them
	// once they are filled. That must be cheap, since a sweep calls it for each of its runs.
	// Only the selected agent's settings exist in a run, so two agents may use one name.
	Declare func(set *setting.Set, parts Extensions) func(Run) (Plan, error)
	// Defaults replace those of the settings that it shares with other agents, such as --num-envs.
	Defaults map[string]string
	// Presets are its named sets of defaults. It also has the three family presets, empty unless listed here.
	Presets map[string]Preset
	// OnProcgen names the preset that it has by default on Procgen, if that is not quick.
	OnProcgen string
	// Fields are those that its Report may put in a train row's Extra.
	Fields []Field
	// Actions are those that it can take.
	Actions ActionKinds
}

// ActionKinds says which environments an agent can play.
type ActionKinds int

// The kinds.
const (
	Discrete ActionKinds = iota
	Continuous
	AnyActions // discrete or continuous
	// AnyOrMixedActions also covers vectors in which some or all numbers are choices; see [envwrap.Spec].
	AnyOrMixedActions
)

// Takes reports whether the agent can play an environment.
func (d Definition) Takes(spec envwrap.Spec) bool {
	switch {
	case d.Actions == AnyOrMixedActions:
		return true
	case spec.ChoiceDims > 0:
		return false
	}
	return d.Actions == AnyActions || (d.Actions == Continuous) == (spec.ActionDims > 0)
}

// Preset replaces defaults. It never depends on the hardware.
type Preset struct {
	Base   string            `json:"base,omitempty"` // another preset, or OfFamily; empty for the settings' own defaults
	Values map[string]string `json:"values,omitempty"`
}

// The family presets, one of which a run has by default.
const (
	QuickPreset  = "quick"  // for images
	AtariPreset  = "atari"  // for Atari
	VectorPreset = "vector" // for observations that are vectors
	// OfFamily is the Base of a preset that builds on the one that the environment has by default.
	OfFamily = "family"
)

// Field is a number in the log, with its meaning for the manual.
type Field struct{ Name, Meaning string }

// SpreadFields are filled by the loop, for an agent that lists them among its own.
func SpreadFields() []Field {
	return []Field{
		{"return_min", "of the last 100 training episodes"}, {"return_median", "the same"}, {"return_max", "the same"},
		{"action_min", "of the numbers of the actions taken, or of all the components of continuous ones"}, {"action_median", "the same"}, {"action_mean", "the same"}, {"action_max", "the same"},
	}
}

// Run is what the loop tells each component about the run that it is part of.
type Run struct {
	Spec      envwrap.Spec
	Low, High []float32 // the bounds of action vectors
	Actors    int
	// Players is the most episodes that an evaluation plays side by side. It is never below Actors.
	Players int
	Clock
	Gamma float64
	// LongestEpisode is the most actions in an episode.
	LongestEpisode int
	// Estimates are those of the agent's plan, which is made before any other component.
	Estimates Estimates
	// ResetGap is the fewest steps that follow a reset of whole layers, until the next or the end.
	// It is 0 if there is no such reset.
	ResetGap int
	// Normalize and Injectable say what the loop needs of the network. Package kit passes them on.
	Normalize, Injectable bool
	Learner               learner.Options
	// Rand returns the random stream of a name at a place, such as ("replay", updates). Equal arguments
	// give equal streams, so there is no generator to save, and no consumer can disturb another.
	Rand func(name string, at ...int) *rand.Rand
}

// RandomDecision returns an action that is uniform among the legal ones, or within the bounds.
func (r Run) RandomDecision(actor Actor) Decision {
	action := envwrap.RandomAction(r.Spec, r.Low, r.High, actor.Observation, actor.Rand)
	return Decision{Action: action.Index, Vector: action.Vector}
}

// Clock counts environment steps. A boundary is a count that a whole number of vector steps reaches.
type Clock struct {
	Stride int // the environment steps in a vector step: actors × action repeat
	End    int // the boundary at which the run ends
}

// Boundary returns the first boundary at or past a step.
func (c Clock) Boundary(step int) int { return (step + c.Stride - 1) / c.Stride * c.Stride }

// Due reports whether the vector step that ended at a boundary reached a multiple of a period. A
// period of 0 is never due.
func (c Clock) Due(boundary, period int) bool {
	return period > 0 && c.Multiple(boundary, period) <= boundary
}

// Reaches reports whether the vector step that ended at a boundary reached any of some steps above 0.
func (c Clock) Reaches(boundary int, steps ...int) bool {
	return slices.ContainsFunc(steps, func(step int) bool { return step > 0 && c.Boundary(step) == boundary })
}

// Multiple returns a period's first multiple after the start of the vector step that ended at a boundary.
func (c Clock) Multiple(boundary, period int) int { return ((boundary-c.Stride)/period + 1) * period }

// Estimates says what an agent's decisions hold beside the action.
type Estimates struct{ Values, Policy bool }

// Plan is an agent whose settings have been checked, and which is ready to open.
type Plan struct {
	Network *nn.Network
	// The replay buffer that it needs; replay.Config describes these.
	Capacity, Window int
	Prioritized      bool
	// Rollout is how many actions of each actor an on-policy agent learns from at a time, if that is fixed.
	Rollout int
	// Stack replaces the number of frames in the environment's observations, unless it is 0.
	Stack     int
	Estimates Estimates
	HasTarget bool // it keeps a target network
	// ActsByTarget says that the target network chooses the actions, so that saved weights must include it.
	ActsByTarget bool
	Auxiliaries  Auxiliaries // nil if there are none
	PredictsEnds bool        // one of those is an [EndPredictor]

	Warnings []string // about settings that are allowed, but unlikely to be meant
	Open     func() (Agent, error)
}
