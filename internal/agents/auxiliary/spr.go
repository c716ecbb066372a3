package auxiliary

import (
	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/setting"
	"github.com/dqn/dqn/tensor"
)

// spr is self-predictive representations (Schwarzer et al. 2021). From a state's features z₀ and the actions that
// followed, a transition model predicts z₁ … z_K. The head's first layer projects each, and one more linear layer
// predicts what the target network's projection makes of the state that really came. The loss is
//
//	weight · mean over k of ‖prediction_k/‖prediction_k‖ − target_k/‖target_k‖‖²
//
// in which a term past the episode's end is zero.
type spr struct {
	steps  int
	weight float64

	transition, predictor nn.Module
}

func declareSPR(set *setting.Set) func(agent.Run) (agent.AuxiliaryLoss, error) {
	var settings spr
	set.Int(&settings.steps, "spr-steps", "5", 1, 64, "K, how many steps ahead the features are predicted")
	set.Float(&settings.weight, "spr-weight", "5", setting.Positive, "the weight of SPR's loss")
	return func(agent.Run) (agent.AuxiliaryLoss, error) { return new(settings), nil }
}

func (l *spr) Fields() []agent.Field {
	return []agent.Field{{Name: "spr_loss", Meaning: "the mean of the K terms, without its weight"}}
}

// Build gives images a transition model of two convolutions, which see the action as further channels.
func (l *spr) Build(b *nn.Builder) int {
	net := b.Network()
	shape := net.FeatureShape()
	channels := shape.Channels
	shape.Channels += agent.ActionSize(net.Input)
	l.transition = b.Module("spr.transition", shape, func() {
		for _, name := range []string{"layer1", "layer2"} {
			if shape.Height*shape.Width == 1 {
				b.Dense(name, channels, nn.Xavier).ActivatePlainly()
			} else {
				b.Conv(name, channels, nn.Window{Kernel: 3, Stride: 1, Pad: 1}, nn.Xavier).ActivatePlainly()
			}
		}
	})
	size := net.ProjectionSize()
	l.predictor = b.Module("spr", vector(size), func() { b.Dense("predictor", size, nn.Xavier) })
	return l.steps
}

func (l *spr) Loss(s tensor.Scope, nets learner.Nets, batch agent.Sequences) (tensor.Tensor, []agent.Measurement) {
	m, target := nets.Trained, nets.Target
	if target.Network == nil { // the agent keeps none
		target = nets.Online
	}
	features, terms := batch.Features, make([]tensor.Tensor, l.steps)
	for k, step := range batch.Steps[:l.steps] {
		features = l.advance(s, m, features, step.Actions)
		predicted := m.Run(s, l.predictor, m.Project(s, batch.Member, features))
		wanted := s.KeepOnly(func() tensor.Tensor {
			return unitRows(s, target.Project(s, batch.Member, target.Features(s, step.Next)))
		})
		terms[k] = s.Mul(step.Continues, s.SumOver(square(s, s.Sub(unitRows(s, predicted), wanted)), 1))
	}
	loss := s.Mean(s.Concat(terms, 1), 1)
	return s.MulScalar(loss, l.weight), []agent.Measurement{{Values: loss, Counts: batch.Steps[0].Played}}
}

// advance returns the features that the transition model expects after some actions.
func (l *spr) advance(s tensor.Scope, m nn.Model, features, actions tensor.Tensor) tensor.Tensor {
	n, shape := features.Shape()[0], m.FeatureShape()
	positions := shape.Height * shape.Width
	planes := s.Expand(s.Reshape(actions, n, 1, -1), n, positions, -1)
	joined := s.Concat([]tensor.Tensor{s.Reshape(features, n, positions, -1), planes}, 2)
	features = m.Run(s, l.transition, s.Reshape(joined, n, -1))
	if m.Rescale {
		return nn.Rescale(s, features)
	}
	return features
}

// unitRows divides each row by its length, or by 1e-3 if that is more.
func unitRows(s tensor.Scope, rows tensor.Tensor) tensor.Tensor {
	return s.Div(rows, s.Sqrt(s.ClampMin(s.SumOver(square(s, rows), 1), 1e-6)))
}
