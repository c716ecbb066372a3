package learner

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/dqn/dqn/nn"
)

// State is all that a learner has learnt. The vectors are flat, as its network lays them out.
type State struct {
	Online         []float32
	Target         []float32 // nil if the learner has no target network
	Means, Squares []float32 // the optimiser's first and second moments
	Steps          []int     // the optimiser's count for each tensor, which a reset clears
	Records        Records

	// Start is the weights that the run began with. A learner keeps them only for L2-init, and never returns them.
	Start []float32
}

// Records are what a learner keeps beside its vectors. The maps are by the names of layers.
type Records struct {
	// ResetAt is the step of the latest reset from which the learning rate starts again, or 0.
	ResetAt int `json:"reset_at,omitempty"`
	// GradientNorms are running means, in which the latest update has the weight 0.01.
	GradientNorms map[string]float64 `json:"gradient_norms,omitempty"`
	// The rest is continual backprop's. Rounds counts the updates that it has followed.
	Units    map[string]Units `json:"units,omitempty"`
	Rounds   int              `json:"rounds,omitempty"`
	Replaced int              `json:"replaced,omitempty"` // units, so far
}

func (r Records) clone() Records {
	norms, units := map[string]float64{}, map[string]Units{}
	maps.Copy(norms, r.GradientNorms)
	for name, u := range r.Units {
		units[name] = Units{slices.Clone(u.Utility), slices.Clone(u.Activation), slices.Clone(u.Age), u.Owed}
	}
	r.GradientNorms, r.Units = norms, units
	return r
}

// NewState returns the state at the start of a run.
func NewState(net *nn.Network, stream func(name string, at ...int) *rand.Rand) State {
	return StateOf(net, net.Start(func(layer int) *rand.Rand { return stream("initialisation", layer) }))
}

// StateOf returns the state of a learner that starts from the given weights.
func StateOf(net *nn.Network, weights []float32) State {
	return State{
		Online: weights, Target: slices.Clone(weights),
		Means: make([]float32, net.Size), Squares: make([]float32, net.Size), Steps: make([]int, len(net.Tensors)),
	}
}

// ErrDiverged is wrapped by every error about a loss, a value or a weight that is not finite.
var ErrDiverged = errors.New("training has diverged; try a lower --learning-rate")

// Finite reports whether no value is NaN or infinite.
func Finite[T float32 | float64](values ...T) bool {
	for _, x := range values {
		if x*0 != 0 { // which is NaN for both
			return false
		}
	}
	return true
}
