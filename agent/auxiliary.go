package agent

import (
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

// AuxiliaryLoss is a choice of --auxiliary: a further loss that shapes the trunk's features, for any agent.
type AuxiliaryLoss interface {
	// Build lays out its own layers, and returns how many steps of play it needs from each sampled state on.
	Build(*nn.Builder) (steps int)
	// Fields are the fields of a train row that its measurements fill.
	Fields() []Field
	// Loss returns a column of each sample's loss, and a measurement for each of the fields. A GPU replays its
	// operations, so their Go numbers must never change. A schedule comes from [tensor.Scope.Progress].
	Loss(s tensor.Scope, nets learner.Nets, batch Sequences) (losses tensor.Tensor, measured []Measurement)
}

// EndPredictor is an auxiliary loss whose layers predict whether a step is terminal. Evaluations then log how
// often it is right.
type EndPredictor interface {
	// PredictEnd returns a column of logits.
	PredictEnd(s tensor.Scope, online nn.Model, observations, actions tensor.Tensor) tensor.Tensor
}

// Sequences are sampled states with the steps that followed them. Every tensor has a row for each state.
type Sequences struct {
	Observations tensor.Tensor
	Features     tensor.Tensor // of those, by the trained trunk
	Member       int           // whose head is being trained, in an ensemble
	Steps        []SequenceStep
}

// SequenceStep is one of those steps. All of it is zeros if it lies past the episode's end, or has not been played
// yet, as at the end of a rollout; so a step that is missing does not mean that the episode is over.
type SequenceStep struct {
	Actions tensor.Tensor // one-hot if they are discrete
	Next    tensor.Tensor // the observations that followed
	// Rewards is a column, in the learner's units: after --reward has scaled or clipped them.
	Rewards tensor.Tensor
	// Played and Continues are columns. Played is 1 where the step exists, and Continues where it is not terminal either.
	Played, Continues tensor.Tensor
}

// Measurement is a column of values, whose mean is logged. Where the column Counts is 0 a value is left
// out. If Counts is nil, every value counts.
type Measurement struct{ Values, Counts tensor.Tensor }

// ActionSize returns the length of an action as a network reads it: one-hot, or the vector itself.
func ActionSize(spec envwrap.Spec) int { return spec.Actions + spec.ActionDims }

// Auxiliaries are an agent's auxiliary losses, as the loop needs them. Package kit implements them.
type Auxiliaries interface {
	// Report adds their fields to a train row, and clears the meter behind those.
	Report(row *logging.Train)
	// PredictEnds returns whether each actor's action is more likely than not to be terminal. It is called only
	// if the plan's PredictsEnds is set.
	PredictEnds(model learner.Model, actors []Actor, decisions []Decision) ([]bool, error)
	Stateful
}
