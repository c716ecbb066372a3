package auxiliary

import (
	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/setting"
	"github.com/dqn/dqn/tensor"
)

// worldModel predicts, from a state's features and an action, the next state, the reward, and whether the step is
// terminal. A state is its features, or the observation itself where that is a vector. The loss is the weighted
// sum of the first two's mean squared errors and the third's binary cross-entropy.
type worldModel struct {
	stateWeight, rewardWeight, endWeight float64

	model     nn.Module // gives the state, the reward, and the logit of the end
	stateSize int
}

func declareWorldModel(set *setting.Set) func(agent.Run) (agent.AuxiliaryLoss, error) {
	var settings worldModel
	set.Float(&settings.stateWeight, "world-model-observation-weight", "1", setting.NonNegative, "the weight of the loss on the next features, or on the next vector")
	set.Float(&settings.rewardWeight, "world-model-reward-weight", "1", setting.NonNegative, "the weight of the loss on the reward")
	set.Float(&settings.endWeight, "world-model-done-weight", "1", setting.NonNegative, "the weight of the loss on whether the step is terminal")
	return func(agent.Run) (agent.AuxiliaryLoss, error) { return new(settings), nil }
}

func (l *worldModel) Fields() []agent.Field {
	return []agent.Field{
		{Name: "world_model_loss", Meaning: "the weighted sum of the next three"},
		{Name: "world_model_observation_loss", Meaning: "the mean squared error of the next state"},
		{Name: "world_model_reward_loss", Meaning: "the squared error of the learner's reward"},
		{Name: "world_model_done_loss", Meaning: "the binary cross-entropy of a terminal step"},
		{Name: "world_model_true_distance", Meaning: "Euclidean, from a state to the next"},
		{Name: "world_model_predicted_distance", Meaning: "the same, to the predicted next"},
	}
}

func (l *worldModel) Build(b *nn.Builder) int {
	net := b.Network()
	features := net.FeatureShape().Size()
	l.stateSize = features
	if net.TakesVectors() {
		l.stateSize = net.Input.Stack * net.Input.Channels
	}
	l.model = perceptron(b, "world-model", features+agent.ActionSize(net.Input), l.stateSize+2)
	return 1
}

func (l *worldModel) Loss(s tensor.Scope, nets learner.Nets, batch agent.Sequences) (tensor.Tensor, []agent.Measurement) {
	step, online := batch.Steps[0], nets.Online
	var now, next tensor.Tensor
	if online.TakesVectors() {
		now, next = online.Normalized(s, batch.Observations), online.Normalized(s, step.Next)
	} else {
		now, next = s.Detach(batch.Features), online.Features(s, step.Next)
	}
	outputs := nets.Trained.Run(s, l.model, join(s, batch.Features, step.Actions))
	predicted, reward, logit := s.Narrow(outputs, 1, 0, l.stateSize), s.Narrow(outputs, 1, l.stateSize, 1), s.Narrow(outputs, 1, l.stateSize+1, 1)

	stateLoss := s.Mul(step.Continues, s.Mean(square(s, s.Sub(predicted, next)), 1))
	rewardLoss := square(s, s.Sub(reward, step.Rewards))
	// The logits (0, x) give the probabilities of going on and of ending.
	logs := s.LogSoftmax(join(s, s.MulScalar(logit, 0), logit))
	endLoss := s.Neg(s.SumOver(s.Mul(logs, join(s, step.Continues, s.Sub(step.Played, step.Continues))), 1))
	loss := s.Add(s.Add(s.MulScalar(stateLoss, l.stateWeight), s.MulScalar(rewardLoss, l.rewardWeight)), s.MulScalar(endLoss, l.endWeight))

	distance := func(to tensor.Tensor) tensor.Tensor { return s.Sqrt(s.SumOver(square(s, s.Sub(s.Detach(to), now)), 1)) }
	return loss, []agent.Measurement{
		{Values: loss, Counts: step.Played}, {Values: stateLoss, Counts: step.Continues},
		{Values: rewardLoss, Counts: step.Played}, {Values: endLoss, Counts: step.Played},
		{Values: distance(next), Counts: step.Continues}, {Values: distance(predicted), Counts: step.Continues},
	}
}

// PredictEnd implements [agent.EndPredictor].
func (l *worldModel) PredictEnd(s tensor.Scope, online nn.Model, observations, actions tensor.Tensor) tensor.Tensor {
	return s.Narrow(online.Run(s, l.model, join(s, online.Features(s, observations), actions)), 1, l.stateSize+1, 1)
}
