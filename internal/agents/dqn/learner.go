package dqn

import (
	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

// Config describes a [Learner].
type Config struct {
	learner.Options
	Network         *nn.Network
	Optimizer       learner.Optimizer
	Actors, Players int // see [learner.Forward]

	Head          agent.Head
	Double        bool
	Munchausen    Munchausen
	Auxiliaries   *kit.Auxiliaries // may be nil
	ActByTarget   bool
	TargetFollows bool // see [learner.Config]

	BatchSize   int  // of each member of the ensemble
	Views       int  // of each image
	Prioritized bool // an update reports its errors
}

// Learner is the part of the agent that needs libtorch: its networks, and the loss on them. It takes
// and returns plain slices, so the rest of the agent and the loop can be tested without libtorch.
type Learner interface {
	learner.Model
	// Values returns the online network's estimate for each observation. Noisy layers draw noise once for
	// all of them, or use their means if noise is nil. Only an implicit head draws fractions.
	Values(observations [][]byte, noise nn.Noise, fractions learner.Draw) ([]kit.QValues, error)
	// Batch returns the memory that updates read. Fill calls a function for each of its samples, on several threads.
	Batch() *Batch
	Fill(sample func(i int))
	// Update takes one step on the batch. The variant is the one member that sends gradient into the trunk.
	Update(learner.Samples) (learner.Update, error)
	// MoveTarget moves the target a fraction tau of the way to the online network; 1 copies it.
	MoveTarget(tau float64) error
}

// Batch is the transitions of one update, by sample: BatchSize for each member, one member after another.
type Batch struct {
	Observations, Next [][][]byte // by view, and then by sample
	Actions            []int64
	Returns, Discounts []float32
	Weights            []float32 // of importance
	// Fractions are an implicit head's: the online network's, the target's, and then those for acting. For any other
	// head they are nil.
	Fractions [][]float32
}

// What an update reports of each sample.
const (
	ReportQ      = "q"      // of the action taken
	ReportErrors = "errors" // unweighted; only if Config.Prioritized
)

// qLearner is the real [Learner].
type qLearner struct {
	*learner.Learner
	config   Config
	implicit *ImplicitHead // nil for any other head

	// The tables that hold an update's samples, and their memory.
	batch                       Batch
	observations, next          []*learner.Table[byte] // by view
	actions                     *learner.Table[int64]
	returns, discounts, weights *learner.Table[float32]
	fractions                   *learner.Table[float32] // only for an implicit head
}

// OpenLearner returns a learner whose weights are zero until its first Restore.
func OpenLearner(config Config) (_ Learner, err error) {
	l := &qLearner{config: config}
	var inputs learner.Inputs
	for range config.Views {
		l.observations, l.next = append(l.observations, inputs.Observations()), append(l.next, inputs.Observations())
	}
	l.actions, l.returns, l.discounts, l.weights = inputs.Indices(), inputs.Floats(1), inputs.Floats(1), inputs.Floats(1)

	net := config.Network
	forward := learner.Forward{Actors: config.Actors, Players: config.Players, Compute: l.estimate, Results: net.Input.Actions, ByTarget: config.ActByTarget}
	if net.Members > 1 {
		forward.Results *= 2
	}
	if head, ok := config.Head.(ImplicitHead); ok {
		l.implicit, forward.Draws = &head, head.ActingFractions
		l.fractions = inputs.Floats(head.Fractions + head.TargetFractions + head.ActingFractions)
	}
	reports := []string{ReportQ}
	if config.Prioritized {
		reports = append(reports, ReportErrors)
	}
	whole := learner.Config{
		Options: config.Options, Network: net, Target: true, TargetFollows: config.TargetFollows, Optimizer: config.Optimizer, Forward: forward,
		Objective: learner.Objective{Batches: net.Members, BatchSize: config.BatchSize, Inputs: inputs, Loss: l.loss, Reports: reports, Trains: trains},
	}
	config.Auxiliaries.Attach(&whole)
	if l.Learner, err = learner.Open(whole); err != nil {
		return nil, err
	}
	l.batch = Batch{Actions: l.actions.All(), Returns: l.returns.All(), Discounts: l.discounts.All(), Weights: l.weights.All()}
	for view := range config.Views {
		l.batch.Observations, l.batch.Next = append(l.batch.Observations, l.observations[view].Rows()), append(l.batch.Next, l.next[view].Rows())
	}
	if l.fractions != nil {
		l.batch.Fractions = l.fractions.Rows()
	}
	return l, nil
}

func (l *qLearner) Batch() *Batch { return &l.batch }

// trains says that a shard trains its own member's head, and the trunk if it is that member's turn.
func trains(shard learner.Shard, layer nn.Layer) bool {
	return layer.Member == shard.Batch || layer.Member == nn.InTrunk && shard.Batch == shard.Variant
}

// outputs returns one member's outputs, as batch × actions × atoms. Only an implicit head has fractions.
func outputs(s tensor.Scope, m nn.Model, member int, features, fractions tensor.Tensor) tensor.Tensor {
	if fractions == nil {
		return m.Head(s, member, features)
	}
	return m.HeadAt(s, member, features, fractions)
}

// estimate returns a row for each observation: every action's Q, and for an ensemble then every action's σ.
func (l *qLearner) estimate(s tensor.Scope, online nn.Model, observations, fractions tensor.Tensor) tensor.Tensor {
	features, members := online.Features(s, observations), make([]tensor.Tensor, online.Members)
	for member := range members {
		members[member] = outputs(s, online, member, features, fractions)
	}
	all := s.Stack(members) // member × observation × action × atom
	q := s.Mean(l.config.Head.Value(s, all), 0)
	if len(members) == 1 {
		return q
	}
	returns := l.config.Head.Returns(s, all)
	deviations := s.Sub(returns, s.Mean(returns, 0))
	variance := s.DivScalar(s.SumOver(s.Mul(deviations, deviations), 0), float64(len(members)-1))
	return s.Concat([]tensor.Tensor{q, s.Sqrt(s.Mean(variance, -1))}, 2)
}

func (l *qLearner) Values(observations [][]byte, noise nn.Noise, fractions learner.Draw) ([]kit.QValues, error) {
	rows, err := l.Infer(observations, noise, fractions)
	estimates, actions := make([]kit.QValues, len(rows)), l.Network().Input.Actions
	for i, row := range rows {
		estimates[i].Q = row[:actions]
		if len(row) > actions {
			estimates[i].Sigma = row[actions:]
		}
	}
	return estimates, err
}
