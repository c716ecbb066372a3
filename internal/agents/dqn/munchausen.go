package dqn

import (
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/setting"
	"github.com/dqn/dqn/tensor"
)

// Munchausen adds the log-probability of the action taken to the reward (Vieillard, Pietquin and Geist
// 2020), which widens the gap between the best action's value and the others'. With the policy
// π = softmax(q/T), the target is
//
//	R + α·clip(T·ln π(a|s), Floor, 0) + d·Σ π(a′|s′)·(q(s′, a′) − T·ln π(a′|s′))
//
// At T = 0, T·ln π is q − max q, and this is advantage learning (Bellemare et al. 2016).
type Munchausen struct {
	On                        bool
	Temperature, Alpha, Floor float64
	BonusNetwork              string // whose q gives π(a|s): target or online
}

func (m *Munchausen) declare(set *setting.Set) {
	set.Bool(&m.On, "munchausen", "false", "add the action's scaled log-probability to its reward")
	set = set.When(func() bool { return m.On }, "without --munchausen")
	set.Float(&m.Temperature, "munchausen-temperature", "0.03", setting.NonNegative, "T of the policy softmax(Q/T); 0 gives advantage learning")
	set.Float(&m.Alpha, "munchausen-alpha", "0.9", setting.Between(0, 1), "the weight of the bonus of --munchausen")
	set.Float(&m.Floor, "munchausen-floor", "-1", setting.Between(-1e9, 0), "T·ln π is clipped here")
	setting.Choice(set, &m.BonusNetwork, "munchausen-bonus", "target", []string{"target", "online"}, "the network behind the bonus; online saves a forward pass")
}

// bonus returns the column that is added to the returns. It applies to the window's first action alone.
func (m Munchausen) bonus(s tensor.Scope, t transitions, onlineOutputs tensor.Tensor) tensor.Tensor {
	outputs := s.Detach(onlineOutputs)
	if m.BonusNetwork != "online" {
		outputs = t.run(s, t.Target, t.observations[0], t.actingFractions)
	}
	q := actionValues(s, t, outputs, t.Target.Penalties(s, t.observations[0]))
	scaledLogs := s.Sub(q, s.Max(q, 1))
	if m.Temperature > 0 {
		scaledLogs = s.MulScalar(s.LogSoftmax(s.DivScalar(q, m.Temperature)), m.Temperature)
	}
	return s.MulScalar(s.Clamp(s.Gather(scaledLogs, 1, t.actions), m.Floor, 0), m.Alpha)
}

// target averages the target network's outputs for the next state over π, and adds π's entropy to the return.
func (m Munchausen) target(s tensor.Scope, t transitions, observations tensor.Tensor) tensor.Tensor {
	next := t.run(s, t.Target, observations, t.targetFractions)
	q := actionValues(s, t, next, t.Target.Penalties(s, observations))
	if m.Temperature == 0 {
		return t.head.Target(s, t.head.Bootstrap(s, pick(s, next, s.Argmax(q, 1))), t.returns, t.discounts)
	}
	n, logs := q.Shape()[0], s.LogSoftmax(s.DivScalar(q, m.Temperature))
	policy := s.Exp(logs)
	entropy := s.Neg(s.SumOver(s.Mul(policy, logs), 1))
	mixed := s.SumOver(s.Mul(s.Reshape(policy, n, -1, 1), t.head.Bootstrap(s, next)), 1)
	returns := s.Add(t.returns, s.Mul(t.discounts, s.MulScalar(entropy, m.Temperature)))
	return t.head.Target(s, s.Reshape(mixed, n, -1), returns, t.discounts)
}

// actionValues returns Q as samples × actions, with the penalties of illegal actions.
func actionValues(s tensor.Scope, t transitions, outputs, penalties tensor.Tensor) tensor.Tensor {
	return nn.Penalize(s, s.Reshape(t.head.Value(s, outputs), outputs.Shape()[0], -1), penalties)
}
