//go:build libtorch

package train_test

import (
	"context"
	"testing"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/setting"
	"github.com/dqn/dqn/tensor"
)

// weighted is a user's head, auxiliary loss and layer, each of which multiplies by a weight.
type weighted struct {
	agent.ScalarHead
	weigh func(s tensor.Scope, x tensor.Tensor) tensor.Tensor
}

func (w weighted) Loss(s tensor.Scope, q, target tensor.Tensor) tensor.Tensor {
	return w.weigh(s, s.Huber(q, target))
}

// weightedLoss measures the weight.
type weightedLoss weighted

func (weightedLoss) Build(*nn.Builder) int { return 1 }

func (weightedLoss) Fields() []agent.Field { return []agent.Field{{Name: "weight"}} }

func (w weightedLoss) Loss(s tensor.Scope, _ learner.Nets, batch agent.Sequences) (tensor.Tensor, []agent.Measurement) {
	loss := s.Mean(batch.Features, 1)
	return w.weigh(s, loss), []agent.Measurement{{Values: w.weigh(s, s.AddScalar(s.MulScalar(loss, 0), 1))}}
}

// weightedLab offers the three under the name "mine".
func weightedLab(t *testing.T, weigh func(tensor.Scope, tensor.Tensor) tensor.Tensor) *lab {
	l := realLab(t, varied)
	trunk := nn.Trunk{HeadWidth: 8, Build: func(b *nn.Builder) { b.Dense("linear", 8, nn.Xavier).Activate().Apply(weigh) }}
	l.extensions = agent.Extensions{
		Heads:  []agent.Component[agent.Head]{agent.Plain[agent.Head]("mine", weighted{weigh: weigh})},
		Losses: []agent.Component[agent.AuxiliaryLoss]{agent.Plain[agent.AuxiliaryLoss]("mine", weightedLoss{weigh: weigh})},
		Trunks: []agent.Component[nn.Trunk]{agent.Plain("mine", trunk)},
	}
	return l
}

// halving is a hook that anneals a weight in Go.
type halving struct{ weight float64 }

func (*halving) Every() int { return 80 }

func (h *halving) Run(_ context.Context, step int, _ agent.Agent) (map[string]float64, error) {
	if step > 0 {
		h.weight /= 2
	}
	return nil, nil
}

func hookedLab(t *testing.T) *lab {
	hook := &halving{weight: 1}
	l := weightedLab(t, func(s tensor.Scope, x tensor.Tensor) tensor.Tensor { return s.MulScalar(x, hook.weight) })
	l.extensions.Hooks = []agent.Component[agent.Hook]{{Name: "halve", Declare: func(*setting.Set) func(agent.Run) (agent.Hook, error) {
		return func(agent.Run) (agent.Hook, error) { return hook, nil }
	}}}
	return l
}

func TestAWeightThatAGraphWouldFreezeIsRefusedOnAnyDevice(t *testing.T) {
	for _, settings := range []string{
		briefDQN + briefMLP + "head=mine", briefDQN + "net=mine", "agent=ppo auxiliary=mine" + briefMLP + briefRollout,
		"agent=sac auxiliary=mine" + briefMLP + briefReplay,
	} {
		t.Run(settings, func(t *testing.T) {
			t.Parallel()
			settings := brief + settings + " hooks=halve"
			for _, l := range []*lab{hookedLab(t), hookedLab(t).traced(true)} {
				err := l.start(settings)
				l.expect(err, "changing_loss_test.go:")
				l.expect(err, "gives MulScalar 0.5, where it gave 1 before")
				l.expect(err, "Scope.Progress, or give --cuda-graphs=false")
			}
			hookedLab(t).train(settings + " cuda-graphs=false")
		})
	}
}

func fadingLab(t *testing.T) *lab {
	return weightedLab(t, func(s tensor.Scope, x tensor.Tensor) tensor.Tensor { return s.Mul(x, s.Progress(100)) })
}
