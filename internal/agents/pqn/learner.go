package pqn

import (
	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/agents/explore"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

// qLearner fits Q(s, a) to given returns G, with the loss ½(Q − G)².
type qLearner struct {
	*learner.Learner
	auxiliaries  *agent.Auxiliaries
	observations *learner.Table[byte]
	actions      *learner.Table[int64]
	returns      *learner.Table[float32]
}

func openLearner(options learner.Options, net *nn.Network, optimizer learner.Optimizer, auxiliaries *agent.Auxiliaries, actors, batchSize int) (_ *qLearner, err error) {
	var inputs learner.Inputs
	l := &qLearner{auxiliaries: auxiliaries, observations: inputs.Observations(), actions: inputs.Indices(), returns: inputs.Floats(1)}
	config := learner.Config{
		Options: options, Network: net, Optimizer: optimizer,
		Forward:   learner.Forward{Actors: actors, Compute: qValues, Results: net.Input.Actions},
		Objective: learner.Objective{Batches: 1, BatchSize: batchSize, Inputs: inputs, Loss: l.loss, Reports: 1},
	}
	auxiliaries.Attach(&config)
	l.Learner, err = learner.Open(config)
	return l, err
}

// qValues returns Q as observations × actions.
func qValues(s tensor.Scope, m nn.Model, observations, _ tensor.Tensor) tensor.Tensor {
	return s.Reshape(m.Head(s, 0, m.Features(s, observations)), -1, m.Input.Actions)
}

// loss also reports Q(s, a).
func (l *qLearner) loss(s tensor.Scope, nets learner.Nets, shard learner.Shard) (tensor.Tensor, []tensor.Tensor) {
	observations := l.observations.Of(shard)
	features := nets.Trained.Features(s, observations)
	q := s.Gather(s.Reshape(nets.Trained.Head(s, 0, features), -1, nets.Trained.Input.Actions), 1, l.actions.Of(shard))
	tdError := s.Sub(q, l.returns.Of(shard))
	return l.auxiliaries.Loss(s, nets, shard, observations, features, s.MulScalar(s.Mul(tdError, tdError), 0.5), []tensor.Tensor{q})
}

func (l *qLearner) estimate(observations [][]byte) ([]explore.Estimate, error) {
	rows, err := l.Infer(observations, nil, nil)
	estimates := make([]explore.Estimate, len(rows))
	for i, q := range rows {
		estimates[i] = explore.Estimate{Q: q, Legal: agent.LegalActions(l.Network().Input, observations[i])}
	}
	return estimates, err
}

// samples returns those of an update. Its read decodes the i-th sample's observation, and returns its action and its
// return. The steps are the clock of the learning rate's schedule.
func (l *qLearner) samples(steps int, read func(i int, observation []byte) (action int, target float32)) learner.Samples {
	return learner.Samples{Step: steps, Fill: func(i int) {
		action, target := read(i, l.observations.Row(i))
		l.actions.Row(i)[0], l.returns.Row(i)[0] = int64(action), target
	}}
}
