package pg

import (
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

// lossSettings describe the loss of a sample, which is
//
//	policy loss + ValueWeight·value loss − EntropyWeight·entropy + AugmentWeight·augmentation loss
type lossSettings struct {
	// Clip is PPO's c at the start; the loss reads the present one from its inputs. If it is 0, the policy loss is the plain policy gradient's.
	Clip                                      float64
	ClipValues                                bool
	ValueWeight, EntropyWeight, AugmentWeight float64
}

// The columns of the table of numbers.
const (
	columnLogProbability = iota
	columnValue
	columnAdvantage
	columnReturn
	columnWeight
	columnContinues
	columnClip
	columnCount
)

// loss reports its terms and ln ρ, where ρ is the action's probability now over that when it was chosen.
func (l *policyLearner) loss(s tensor.Scope, nets learner.Nets, shard learner.Shard) (tensor.Tensor, learner.Reports) {
	c, numbers := l.config.Loss, l.numbers.Of(shard)
	column := func(i int) tensor.Tensor { return s.Narrow(numbers, 1, i, 1) }
	sequences := nn.Sequences{Length: l.config.Sequence, Continues: column(columnContinues)}
	if l.memories != nil { // only the first row of each sequence is filled
		sequences.Memory = s.Narrow(s.Reshape(l.memories.Of(shard), -1, sequences.Length*nets.Trained.MemorySize), 1, 0, nets.Trained.MemorySize)
	}
	observations, actions := l.observations.Of(shard), l.actions.Of(shard)
	out := nets.Trained.Policy(s, observations, sequences)
	policy := l.config.Actions.distributionOf(s, out)
	taken := policy.logProbability(s, actions)

	logRatios, entropy := s.Sub(taken, column(columnLogProbability)), policy.entropy(s)
	policyLoss := c.policyLoss(s, taken, logRatios, column(columnAdvantage), column(columnClip))
	total := s.Sub(policyLoss, s.MulScalar(entropy, c.EntropyWeight))
	reports := learner.Reports{"log_ratio": logRatios, "entropy": entropy, "policy_loss": policyLoss}
	if out.Values != nil {
		reports["value_loss"] = c.valueLoss(s, out.Values, column(columnValue), column(columnReturn), column(columnClip))
		total = s.Add(total, s.MulScalar(reports["value_loss"], c.ValueWeight))
	}
	if l.augmented != nil {
		reports["augmentation_loss"] = l.augmentationLoss(s, policy, out.Values, nets.Trained.Policy(s, l.augmented.Of(shard), sequences))
		total = s.Add(total, s.MulScalar(reports["augmentation_loss"], c.AugmentWeight))
	}
	total = l.config.Auxiliaries.Loss(s, nets, shard, observations, out.Features, total, reports)
	return s.Mul(total, column(columnWeight)), reports
}

// policyLoss is −Â·ln π, or PPO's −min(ρ·Â, clip(ρ, 1 − c, 1 + c)·Â) (Schulman et al. 2017).
func (c lossSettings) policyLoss(s tensor.Scope, logProbabilities, logRatios, advantages, clip tensor.Tensor) tensor.Tensor {
	if c.Clip == 0 {
		return s.Neg(s.Mul(advantages, logProbabilities))
	}
	ratios := s.Exp(logRatios)
	return s.Neg(s.Minimum(s.Mul(ratios, advantages), s.Mul(clamp(s, ratios, s.AddScalar(s.Neg(clip), 1), s.AddScalar(clip, 1)), advantages)))
}

// valueLoss is ½(V − G)². With ClipValues it is no less than it would be had V stayed within c of its old value.
func (c lossSettings) valueLoss(s tensor.Scope, values, oldValues, returns, clip tensor.Tensor) tensor.Tensor {
	loss := halfSquare(s, s.Sub(values, returns))
	if !c.ClipValues {
		return loss
	}
	clipped := halfSquare(s, s.Sub(s.Add(oldValues, clamp(s, s.Sub(values, oldValues), s.Neg(clip), clip)), returns))
	return s.Where(s.Less(loss, clipped), clipped, loss)
}

// augmentationLoss is DrAC's (Raileanu et al. 2021): the KL divergence from the policy on the true image to that
// on the transformed one, plus half the squared difference of their values. Only the second's outputs move.
func (l *policyLearner) augmentationLoss(s tensor.Scope, policy distribution, values tensor.Tensor, transformed nn.PolicyOutputs) tensor.Tensor {
	loss := l.config.Actions.distributionOf(s, transformed).divergenceFrom(s, policy)
	if values == nil {
		return loss
	}
	return s.Add(loss, halfSquare(s, s.Sub(transformed.Values, s.Detach(values))))
}

// clamp is [tensor.Scope]'s Clamp, for bounds that are inputs.
func clamp(s tensor.Scope, x, low, high tensor.Tensor) tensor.Tensor {
	return s.Where(s.Less(x, low), low, s.Where(s.Less(high, x), high, x))
}

func halfSquare(s tensor.Scope, x tensor.Tensor) tensor.Tensor { return s.MulScalar(s.Mul(x, x), 0.5) }
