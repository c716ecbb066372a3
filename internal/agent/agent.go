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

// Heads lists what a network's outputs can stand for.
func Heads() []string { return []string{"scalar", "c51", "qr"} }

// Config describes a [Learner].
type Config struct {
	Network *network.Network
	Device  string // auto, cpu, cuda or cuda:N
	Threads int
	// Precision is float32, tf32 or bf16; anything else means tf32 on a GPU and float32 on the CPU.
	Precision string
	Graphs    bool // replay the work as CUDA graphs
	Whole     bool // learn from a whole batch in one job, as a GPU always does
	Warn      func(string)
	Actors    int // how many observations Values usually gets

	Head                   string  // one of Heads
	SupportMin, SupportMax float64 // of c51
	Prioritized            bool    // an update reports its errors
	Views                  int     // of each image; more than one under augmentation

	BatchSize, ShardSize int // the batch is each ensemble member's
	Double               bool
	LearningRate         float64
	AdamEpsilon          float64
	MaxGradientNorm      float64 // 0: no clipping
}

// Learner is an online network, its target and its optimiser. It is not safe for concurrent use.
// On the CPU no result depends on Config.Threads.
type Learner interface {
	// Values returns the online network's estimate for each observation. Noisy layers draw noise
	// once for all of them, or use their means if noise is nil.
	Values(observations [][]byte, noise Noise) ([]Estimate, error)
	// Activations shows visit every hidden layer's activations for the observations, a few at a
	// time and in order, with the units varying fastest.
	Activations(observations [][]byte, visit func(layer int, activations []float32)) error
	// Update takes one step on a batch.
	Update(batch Batch) (Update, error)
	// MoveTarget moves the target a fraction tau of the way to the online network; 1 copies it.
	MoveTarget(tau float64) error

	State() (State, error)
	Restore(State) error

	// Device names where it runs, as "cpu" or "cuda:0 (tf32)".
	Device() string
	Close()
}

// Estimate is what the network makes of an observation, by action.
type Estimate struct {
	Q []float32 // of an ensemble, the members' mean
	// Sigma is an ensemble's uncertainty, and otherwise nil: the root of the unbiased variance across
	// its members, averaged over the quantiles (Jiang, Kolter and Raileanu 2023).
	Sigma []float32
}

// Batch is the transitions of one update: BatchSize for each member, one member after another.
// Its functions are called from several goroutines at once.
type Batch struct {
	// Read decodes the i-th transition into the slices that it is given.
	Read    func(i int, observation, next []byte) replay.Transition
	Weights []float32 // of importance
	// Augment returns what changes the views of the i-th transition's images. With one view it is unused.
	Augment func(i int) func(view int, observation []byte)
	// Noise is called for the online network, and then for the target.
	Noise Noise
	// TrunkMember is the one member that sends gradient into the trunk.
	TrunkMember int
}

// Noise fills the noisy layers' vector of noise.
type Noise func([]float32)

// Update is what one update measured, before it changed the weights. Its slices are valid until the next.
type Update struct {
	Loss         float64
	QMean        float64   // of the actions taken
	GradientNorm float64   // before clipping
	TensorNorms  []float32 // the same for each of the network's tensors
	Errors       []float32 // each transition's, unweighted; only if Config.Prioritized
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
