package sac

import (
	"math"

	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

// The variants of an update.
const (
	ofCritics = iota
	ofActor
)

// reportNames are what the critics' loss reports, and then the actor's. All but errors, which are the mean of the two
// |Q − y| and serve prioritized replay, are fields of the log.
var reportNames = []string{"q1_mean", "q2_mean", "q1_loss", "q2_loss", "errors", "actor_loss", "entropy", "alpha", "alpha_loss"}

func (l *twinLearner) loss(s tensor.Scope, nets learner.Nets, shard learner.Shard) (tensor.Tensor, learner.Reports) {
	observations := l.observations.Of(shard)
	if shard.Variant == ofCritics {
		return l.criticLoss(s, nets, shard, observations)
	}
	out := nets.Trained.Policy(s, observations, nn.Sequences{})
	losses, reports := l.actorLoss(s, nets, shard, observations, out.Logits)
	return l.auxiliaries.Loss(s, nets, shard, observations, out.Features, losses, reports), reports
}

// criticLoss is the sum of both critics' squared errors against y = R + d·(min Q′(s′, a′) − α·ln π(a′|s′)).
func (l *twinLearner) criticLoss(s tensor.Scope, nets learner.Nets, shard learner.Shard, observations tensor.Tensor) (tensor.Tensor, learner.Reports) {
	target := s.KeepOnly(func() tensor.Tensor {
		next := l.next.Of(shard)
		chosen := l.policy.next(s, nets, next, noiseOf(l.targetNoise, shard))
		return s.Add(l.returns.Of(shard), s.Mul(l.discounts.Of(shard), softValue(s, nets.Target, l.alpha(s, nets.Online), next, chosen, 2)))
	})
	var q, tdErrors, squares [2]tensor.Tensor
	for critic := range q {
		if l.vectors != nil {
			q[critic] = nets.Trained.Q(s, critic, observations, l.vectors.Of(shard))
		} else {
			q[critic] = s.Gather(nets.Trained.Q(s, critic, observations, nil), 1, l.actions.Of(shard))
		}
		tdErrors[critic] = s.Sub(q[critic], target)
		squares[critic] = s.Mul(tdErrors[critic], tdErrors[critic])
	}
	return s.Mul(l.weights.Of(shard), s.Add(squares[0], squares[1])), learner.Reports{
		"q1_mean": q[0], "q2_mean": q[1], "q1_loss": squares[0], "q2_loss": squares[1],
		"errors": s.MulScalar(s.Add(s.Abs(tdErrors[0]), s.Abs(tdErrors[1])), 0.5),
	}
}

// actorLoss is α·ln π − min Q, with the gradient flowing through the action. To that it adds α's own loss,
// α·(entropy − target entropy), which moves only α.
func (l *twinLearner) actorLoss(s tensor.Scope, nets learner.Nets, shard learner.Shard, observations, outputs tensor.Tensor) (tensor.Tensor, learner.Reports) {
	chosen, critics := l.policy.improve(s, outputs, noiseOf(l.actorNoise, shard))
	loss := s.Neg(softValue(s, nets.Online, l.alpha(s, nets.Online), observations, chosen, critics))
	reports := learner.Reports{"actor_loss": loss}
	if chosen.logs == nil {
		return loss, reports
	}
	zeros := s.MulScalar(s.Detach(loss), 0)
	entropy, alpha := s.Detach(s.Neg(chosen.expect(s, chosen.logs))), l.alpha(s, nets.Trained)
	reports["entropy"], reports["alpha"] = entropy, s.Add(zeros, alpha)
	if !l.temperature.tuned {
		return loss, reports
	}
	reports["alpha_loss"] = s.Mul(alpha, s.Sub(entropy, l.targetEntropy(s, nets.Online, observations, zeros)))
	return s.Add(loss, reports["alpha_loss"]), reports
}

// targetEntropy returns a column. Where only some actions are legal, the target shrinks as the greatest entropy does.
func (l *twinLearner) targetEntropy(s tensor.Scope, m nn.Model, observations, zeros tensor.Tensor) tensor.Tensor {
	penalties := m.Penalties(s, observations)
	if penalties == nil || m.Input.Actions == 1 {
		return s.AddScalar(zeros, l.temperature.targetEntropy)
	}
	return s.MulScalar(s.Log(s.SumOver(s.Exp(penalties), 1)), l.temperature.targetEntropy/math.Log(float64(m.Input.Actions)))
}

// alpha returns a model's α, or the setting's if that is not tuned.
func (l *twinLearner) alpha(s tensor.Scope, m nn.Model) tensor.Tensor {
	if !l.temperature.tuned {
		return s.Constant(l.fixedAlpha)
	}
	return s.Exp(m.LogTemperature())
}

// softValue returns the expected min Q − α·ln π of a choice, by the first so many of a model's critics.
func softValue(s tensor.Scope, judge nn.Model, alpha, observations tensor.Tensor, c choice, critics int) tensor.Tensor {
	q := judge.Q(s, 0, observations, c.actions)
	if critics == 2 {
		q = s.Minimum(q, judge.Q(s, 1, observations, c.actions))
	}
	if c.logs != nil {
		q = s.Sub(q, s.Mul(alpha, c.logs))
	}
	return c.expect(s, q)
}

func noiseOf(table *learner.Table[float32], shard learner.Shard) tensor.Tensor {
	if table == nil {
		return nil
	}
	return table.Of(shard)
}
