package pqn

import (
	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

// qLearner fits Q(s, a) to given returns G, with the loss ½(Q − G)².
type qLearner struct {
	*learner.Learner
	auxiliaries  *kit.Auxiliaries
	observations *learner.Table[byte]
	actions      *learner.Table[int64]
	returns      *learner.Table[float32]
}

func openLearner(run agent.Run, net *nn.Network, optimizer learner.Optimizer, auxiliaries *kit.Auxiliaries, batchSize int) (_ *qLearner, err error) {
	var inputs learner.Inputs
	l := &qLearner{auxiliaries: auxiliaries, observations: inputs.Observations(), actions: inputs.Indices(), returns: inputs.Floats(1)}
	config := learner.Config{
		Options: run.Learner, Network: net, Optimizer: optimizer,
		Forward:   learner.Forward{Actors: run.Actors, Players: run.Players, Compute: qValues, Results: net.Input.Actions},
		Objective: learner.Objective{Batches: 1, BatchSize: batchSize, Inputs: inputs, Loss: l.loss, Reports: []string{"q"}},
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
func (l *qLearner) loss(s tensor.Scope, nets learner.Nets, shard learner.Shard) (tensor.Tensor, learner.Reports) {
	observations := l.observations.Of(shard)
	features := nets.Trained.Features(s, observations)
	q := s.Gather(s.Reshape(nets.Trained.Head(s, 0, features), -1, nets.Trained.Input.Actions), 1, l.actions.Of(shard))
	tdError := s.Sub(q, l.returns.Of(shard))
	losses, reports := s.MulScalar(s.Mul(tdError, tdError), 0.5), learner.Reports{"q": q}
	return l.auxiliaries.Loss(s, nets, shard, observations, features, losses, reports), reports
}

func (l *qLearner) estimate(observations [][]byte) ([]kit.QValues, error) {
	rows, err := l.Infer(observations, nil, nil)
	estimates := make([]kit.QValues, len(rows))
	for i, q := range rows {
		estimates[i] = kit.QValues{Q: q, Legal: kit.LegalActions(l.Network().Input, observations[i])}
	}
	return estimates, err
}
