package dqn

import (
	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/agents/explore"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/replay"
	"github.com/dqn/dqn/tensor"
)

// Config describes a [Learner].
type Config struct {
	learner.Options
	Network   *nn.Network
	Optimizer learner.Optimizer
	Actors    int // how many observations Values usually gets

	Head        agent.Head
	Double      bool
	Munchausen  Munchausen
	Auxiliaries *agent.Auxiliaries // may be nil
	ActByTarget bool

	BatchSize   int  // of each member of the ensemble
	Views       int  // of each image
	Augmented   bool // changes the only view too; several always are changed
	Prioritized bool // an update reports its errors
}

// Learner is the part of the agent that needs libtorch: its networks, and the loss on them. It takes
// and returns plain slices, so the rest of the agent and the loop can be tested without libtorch.
type Learner interface {
	learner.Model
	// Values returns the online network's estimate for each observation. Noisy layers draw noise once for
	// all of them, or use their means if noise is nil. Only an implicit head draws fractions.
	Values(observations [][]byte, noise nn.Noise, fractions learner.Draw) ([]explore.Estimate, error)
	// Update takes one step on a batch.
	Update(batch Batch) (Update, error)
	// MoveTarget moves the target a fraction tau of the way to the online network; 1 copies it.
	MoveTarget(tau float64) error
}

// Batch is the transitions of one update: BatchSize for each member, one member after another.
// Its functions of i are called from several goroutines at once.
type Batch struct {
	// Read decodes the i-th transition into the slices that it is given.
	Read func(i int, observation, next []byte) replay.Transition
	// Sequel fills the auxiliary losses' rows of that transition. Without those it is unused.
	Sequel  func(i int, augment func(observation []byte))
	Weights []float32 // of importance
	// Augment returns what changes the views of the i-th transition's images.
	Augment func(i int) func(view int, observation []byte)
	// Fractions fills those of an implicit head: the online network's, the target's, and then those for acting.
	Fractions learner.Draw
	// Noise is called for the online network, and then for the target.
	Noise nn.Noise
	// TrunkMember is the one member that sends gradient into the trunk.
	TrunkMember int
	// Step is the count of environment steps.
	Step int
}

// Update is what one update measured, before it changed the weights.
type Update struct {
	learner.Update
	QMean  float64   // of the actions taken
	Errors []float32 // each transition's, unweighted; only if Config.Prioritized
}

// qLearner is the real [Learner].
type qLearner struct {
	*learner.Learner
	config   Config
	implicit *ImplicitHead // nil for any other head

	// The tables that hold an update's samples.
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
	forward := learner.Forward{Actors: config.Actors, Compute: l.estimate, Results: net.Input.Actions, ByTarget: config.ActByTarget}
	if net.Members > 1 {
		forward.Results *= 2
	}
	if head, ok := config.Head.(ImplicitHead); ok {
		l.implicit, forward.Draws = &head, head.ActingFractions
		l.fractions = inputs.Floats(head.Fractions + head.TargetFractions + head.ActingFractions)
	}
	whole := learner.Config{
		Options: config.Options, Network: net, Target: true, Optimizer: config.Optimizer, Forward: forward,
		Objective: learner.Objective{Batches: net.Members, BatchSize: config.BatchSize, Inputs: inputs, Loss: l.loss, Reports: 2, Trains: trains},
	}
	config.Auxiliaries.Attach(&whole)
	l.Learner, err = learner.Open(whole)
	return l, err
}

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

func (l *qLearner) Values(observations [][]byte, noise nn.Noise, fractions learner.Draw) ([]explore.Estimate, error) {
	rows, err := l.Infer(observations, noise, fractions)
	estimates, actions := make([]explore.Estimate, len(rows)), l.Network().Input.Actions
	for i, row := range rows {
		estimates[i].Q = row[:actions]
		if len(row) > actions {
			estimates[i].Sigma = row[actions:]
		}
	}
	return estimates, err
}

func (l *qLearner) Update(batch Batch) (Update, error) {
	measured, err := l.Learner.Update(l.samples(batch))
	if err != nil {
		return Update{}, err
	}
	return l.interpret(measured), nil
}

func (l *qLearner) samples(batch Batch) learner.Samples {
	return learner.Samples{Fill: func(i int) { l.fill(batch, i) }, Noise: batch.Noise, Variant: batch.TrunkMember, Step: batch.Step}
}

// interpret reads the loss's reports.
func (l *qLearner) interpret(measured learner.Update) Update {
	update := Update{Update: measured}
	qValues, tdErrors := measured.Reports[0], measured.Reports[1]
	for _, q := range qValues {
		update.QMean += float64(q) / float64(len(qValues))
	}
	if l.config.Prioritized {
		update.Errors = tdErrors
	}
	return update
}

// fill writes the i-th row of every table.
func (l *qLearner) fill(batch Batch, i int) {
	t := batch.Read(i, l.observations[0].Row(i), l.next[0].Row(i))
	l.actions.Row(i)[0], l.weights.Row(i)[0] = int64(t.Action), batch.Weights[i]
	l.returns.Row(i)[0], l.discounts.Row(i)[0] = t.Return, t.Discount
	if l.implicit != nil {
		batch.Fractions(i, l.fractions.Row(i))
	}
	var changeSequel func([]byte)
	if l.config.Views > 1 || l.config.Augmented {
		augment := batch.Augment(i)
		l.augmentViews(i, augment)
		changeSequel = func(observation []byte) { augment(0, observation) }
	}
	if l.config.Auxiliaries.Any() {
		batch.Sequel(i, changeSequel)
	}
}

func (l *qLearner) augmentViews(i int, augment func(view int, observation []byte)) {
	for _, views := range [][]*learner.Table[byte]{l.observations, l.next} {
		for view := len(views) - 1; view >= 0; view-- { // the first is the source of the others, so it changes last
			copy(views[view].Row(i), views[0].Row(i))
			augment(view, views[view].Row(i))
		}
	}
}
