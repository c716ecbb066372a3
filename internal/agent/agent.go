// Package agent is the learner and what acts on it: the loss and the optimiser, exploration, resets
// and the measures of plasticity. Only the [Learner] itself needs libtorch; the rest is arithmetic
// on slices.
package agent

import (
	"errors"
	"slices"

	"github.com/dqn/dqn/internal/network"
	"github.com/dqn/dqn/internal/seed"
	"github.com/dqn/dqn/replay"
)

// ErrNoLibtorch is the error of [Open] in a binary built without the tag libtorch.
var ErrNoLibtorch = errors.New("this dqn was built without libtorch, so it cannot run a network; `make build` builds the full one as bin/dqn")

// Config describes a [Learner].
type Config struct {
	Network *network.Network
	Device  string // auto, cpu, cuda or cuda:N
	Threads int
	Actors  int // how many observations Values usually gets

	BatchSize, ShardSize int
	Double               bool
	LearningRate         float64
	AdamEpsilon          float64
	MaxGradientNorm      float64 // 0: no clipping
}

// Learner is an online network, its target and its optimiser. It is not safe for concurrent use.
// On the CPU no result depends on Config.Threads.
type Learner interface {
	// Values writes the online network's Q-values for the observations, one after another.
	Values(observations [][]byte, q []float32) error
	// Activations shows visit every hidden layer's activations for the observations, a few at a
	// time and in order, with the units varying fastest.
	Activations(observations [][]byte, visit func(layer int, activations []float32)) error
	// Update takes one step on a batch.
	Update(batch Batch) (Update, error)
	// MoveTarget moves the target a fraction tau of the way to the online network; 1 copies it.
	MoveTarget(tau float64) error

	State() (State, error)
	Restore(State) error

	// Device names where it runs, as "cpu" or "cuda:0".
	Device() string
	Close()
}

// Batch decodes the i-th transition of a batch into the slices that it is given. It is called from
// several goroutines at once.
type Batch func(i int, observation, next []byte) replay.Transition

// Update is what one update measured, before it changed the weights.
type Update struct {
	Loss         float64
	QMean        float64   // of the actions taken
	GradientNorm float64   // before clipping
	TensorNorms  []float32 // the same for each of the network's tensors; valid until the next update
}

// State is all that a learner has learnt. The vectors are flat, as its network lays them out.
type State struct {
	Online, Target []float32
	Means, Squares []float32 // Adam's moments
	Steps          []int     // Adam's count for each tensor, which a reset clears
}

// NewState returns the state at the start of a run.
func NewState(net *network.Network, root seed.Seed) State {
	online := make([]float32, net.Size)
	for layer := range net.Layers {
		net.Draw(layer, root.Stream("initialisation", layer), online)
	}
	return StateOf(net, online)
}

// StateOf returns the state of a learner that starts from the given weights.
func StateOf(net *network.Network, weights []float32) State {
	return State{weights, slices.Clone(weights), make([]float32, net.Size), make([]float32, net.Size), make([]int, len(net.Tensors))}
}
