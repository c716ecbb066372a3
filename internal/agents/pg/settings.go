// Package pg holds the policy-gradient agents: PPO, A2C and REINFORCE. Each plays by its policy, learns from
// what it has just played, and throws that away. They share one network and one loss, and differ in their
// batches: ppo.go learns from rollouts of a fixed length, and reinforce.go from whole episodes.
//
// Start reading at agent.go, which acts and collects. advantages.go and loss.go are the formulas.
package pg

import (
	"errors"
	"fmt"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/setting"
)

// settings are those that the three agents share.
type settings struct {
	loss         lossSettings
	lambda       float64
	optimizer    learner.Optimizer
	network      kit.NetworkSettings
	scaling      kit.ScaleSettings
	logDeviation float64 // a Gaussian's, at the start
	critic       nn.Critic
	augmentation kit.Augmentation
	auxiliary    kit.AuxiliarySettings
	evalGreedy   bool
}

// declare declares all but the critic and λ.
func (s *settings) declare(learning, network *setting.Set, parts agent.Extensions) {
	learning.Float(&s.loss.EntropyWeight, "entropy-weight", "0.01", setting.NonNegative, "the weight of the policy's entropy, which the loss rewards")
	learning.Float(&s.loss.ValueWeight, "value-weight", "0.5", setting.Positive, "the weight of the value loss, ½(V − G)²")
	s.optimizer.Declare(learning)
	learning.Bool(&s.evalGreedy, "eval-greedy", "false", "evaluations take the likeliest action, or the mean, instead of drawing one").For(setting.Evaluate)

	s.network.Declare(network, parts)
	s.scaling.Declare(network)
	network.Float(&s.logDeviation, "initial-log-deviation", "0", setting.Between(-20, 20), "ln σ of a Gaussian policy, at the start and after a reset").With(setting.ActsAtResets)
	s.augmentation.Declare(network)
	network.Float(&s.loss.AugmentWeight, "augment-weight", "0.1", setting.Positive, "the weight of the loss that asks for the same outputs on a transformed image").
		When(func() bool { return s.augmentation.On() }, "without --augment")
	s.auxiliary.Declare(network.Topic("Auxiliary losses"), parts)
}

// plan completes a plan that has its buffer. The learner takes batches of the given size, whose samples
// come in sequences of the given length. The schedule decides when to learn.
func (s *settings) plan(run agent.Run, plan agent.Plan, batchSize, sequence int, when schedule) (agent.Plan, error) {
	if err := s.augmentation.Check(run); err != nil {
		return plan, err
	}
	layout, err := s.network.Config(run)
	if err != nil {
		return plan, err
	}
	space, scale := spaceOf(run), s.scaling.Plan(run)
	if space.dims == 0 && s.logDeviation != 0 {
		return plan, errors.New("--initial-log-deviation needs continuous actions")
	}
	layout.Critic, layout.PolicyOutputs = s.critic, space.outputs()
	layout.FreeDeviations, layout.FirstLogDeviation = space.dims > 0, s.logDeviation
	auxiliaries, err := s.auxiliary.Plan(run, layout, &plan)
	if err != nil {
		return plan, err
	}
	auxiliaries.Scale = scale
	if plan.Auxiliaries != nil && run.Spec.ChoiceDims > 0 {
		return plan, fmt.Errorf("--auxiliary needs actions that are one choice or all continuous, and these are %s", run.Spec.ActionKind())
	}
	plan.Estimates = agent.Estimates{Values: s.critic != nn.NoCritic, Policy: run.Spec.Actions > 0}
	plan.Warnings = append(plan.Warnings, s.optimizer.Rate.Plan(0, run.End)...)
	plan.Open = func() (agent.Agent, error) {
		l, err := openLearner(learnerConfig{
			Options: run.Learner, Network: plan.Network, Actions: space, Optimizer: s.optimizer, Loss: s.loss, Auxiliaries: auxiliaries,
			Actors: run.Actors, Players: run.Players, BatchSize: batchSize, Sequence: sequence, Augmented: s.augmentation.On(),
		})
		start := state{Augmenter: kit.NewAugmenter(s.augmentation, run), Meter: kit.Meter{}}
		return &policyAgent{settings: s, run: run, scale: scale, schedule: when, learner: l, state: start}, err
	}
	return plan, nil
}
