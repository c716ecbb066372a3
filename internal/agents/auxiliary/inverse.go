package auxiliary

import (
	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/setting"
	"github.com/dqn/dqn/tensor"
)

// inverseDynamics tells, from the features of two successive states, which action lay between them. So the features
// must keep what the agent can control. The loss is the cross-entropy, or for continuous actions the mean squared error.
type inverseDynamics struct {
	weight float64
	model  nn.Module
}

func declareInverseDynamics(set *setting.Set) func(agent.Run) (agent.AuxiliaryLoss, error) {
	var settings inverseDynamics
	set.Float(&settings.weight, "inverse-dynamics-weight", "1", setting.Positive, "the weight of the loss on the action between two states")
	return func(agent.Run) (agent.AuxiliaryLoss, error) { return new(settings), nil }
}

func (l *inverseDynamics) Fields() []agent.Field {
	return []agent.Field{
		{Name: "inverse_dynamics_loss", Meaning: "without its weight"},
		{Name: "inverse_dynamics_accuracy", Meaning: "how often the likeliest action is the one taken; null for continuous actions"},
	}
}

func (l *inverseDynamics) Build(b *nn.Builder) int {
	net := b.Network()
	l.model = perceptron(b, "inverse-dynamics", 2*net.FeatureShape().Size(), agent.ActionSize(net.Input))
	return 1
}

func (l *inverseDynamics) Loss(s tensor.Scope, nets learner.Nets, batch agent.Sequences) (tensor.Tensor, []agent.Measurement) {
	m, step := nets.Trained, batch.Steps[0]
	outputs := m.Run(s, l.model, join(s, batch.Features, m.Features(s, step.Next)))
	var loss tensor.Tensor
	accuracy := agent.Measurement{Values: step.Continues, Counts: s.MulScalar(step.Continues, 0)}
	if m.Input.ActionDims > 0 {
		loss = s.Mean(square(s, s.Sub(outputs, step.Actions)), 1)
	} else {
		loss = s.Neg(s.SumOver(s.Mul(s.LogSoftmax(outputs), step.Actions), 1))
		accuracy = agent.Measurement{Values: s.Gather(step.Actions, 1, s.Argmax(outputs, 1)), Counts: step.Continues}
	}
	return s.MulScalar(s.Mul(loss, step.Continues), l.weight), []agent.Measurement{{Values: loss, Counts: step.Continues}, accuracy}
}
