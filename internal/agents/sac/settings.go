// Package sac holds the off-policy actor-critics: SAC (Haarnoja et al. 2018), also for discrete actions
// (Christodoulou 2019), and TD3 (Fujimoto, van Hoof and Meger 2018). Each has an actor and two critics, and learns
// from a replay. They differ only in their policy.
//
// Start reading at agent.go, which acts and decides when to learn. loss.go is the two losses, and policies.go the
// three policies.
package sac

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/setting"
)

// settings are those of both agents.
type settings struct {
	kit.ReplaySettings
	optimizer  learner.Optimizer
	actorRate  float64 // as a share of the critics'
	actorEvery int
	network    kit.NetworkSettings
	auxiliary  kit.AuxiliarySettings
	scaling    kit.ScaleSettings
	evalGreedy bool

	temperature temperature // SAC's; TD3's starts at 0
}

// temperature describes α, the weight of the policy's entropy.
type temperature struct {
	start         float64
	tuned         bool
	targetEntropy float64
}

// SAC returns --agent sac.
func SAC() agent.Definition {
	return agent.Definition{
		Name: "sac", Summary: "an actor that maximises two critics' values and its own entropy, from a replay", Actions: agent.AnyActions,
		Defaults: defaults, Presets: sacPresets, Fields: append(criticFields(), temperatureFields...),
		Declare: func(set *setting.Set, parts agent.Extensions) func(agent.Run) (agent.Plan, error) {
			s, entropy := &settings{}, set.Topic("Entropy")
			s.declare(set, parts, "1")
			var target string
			entropy.Float(&s.temperature.start, "sac-alpha", "1", setting.Positive, "α at the start, the weight of the policy's entropy")
			entropy.Bool(&s.temperature.tuned, "sac-tune-alpha", "true", "learn α, so that the entropy comes near its target")
			setting.Var(entropy, &target, "target-entropy", "auto", "auto|X", "in nats; auto is −1 for each dimension of an action, or 0.89·ln(actions)", parseEntropy).
				When(func() bool { return s.temperature.tuned }, "without --sac-tune-alpha")
			return func(run agent.Run) (agent.Plan, error) {
				return s.planSAC(run, target)
			}
		},
	}
}

// planSAC chooses the policy and the target entropy, which is given as --target-entropy has it.
func (s *settings) planSAC(run agent.Run, target string) (agent.Plan, error) {
	var p policy = categorical{}
	scale, most := s.scaling.Plan(run), math.Log(float64(run.Spec.Actions))
	s.temperature.targetEntropy = 0.89 * most
	if run.Spec.ActionDims > 0 {
		bounds := newBox(run, scale)
		p, most, s.temperature.targetEntropy = squashedGaussian{bounds}, bounds.mostEntropy(), -float64(run.Spec.ActionDims)
	}
	if given, err := strconv.ParseFloat(target, 64); err == nil {
		s.temperature.targetEntropy = given
	}
	plan, err := s.plan(run, p, scale)
	if err != nil || !s.temperature.tuned || s.temperature.targetEntropy <= most {
		return plan, err
	}
	unreachable := fmt.Sprintf("--target-entropy is above %.3g, which no policy for these actions can reach, so α would grow without limit", most)
	if run.Spec.ActionDims > 0 && !s.scaling.On { // as in the runs of earlier releases, which must still open
		plan.Warnings = append(plan.Warnings, unreachable)
		return plan, nil
	}
	return plan, errors.New(unreachable)
}

func parseEntropy(text string) (string, error) {
	if setting.Fold(text) == "auto" {
		return "auto", nil
	}
	x, err := strconv.ParseFloat(setting.Fold(text), 64)
	if err != nil || !learner.Finite(x) {
		return "", errors.New("must be auto or a number")
	}
	return setting.Text(x), nil
}

// TD3 returns --agent td3.
func TD3() agent.Definition {
	return agent.Definition{
		Name: "td3", Summary: "a deterministic actor that maximises a critic's values, from a replay", Actions: agent.Continuous,
		Defaults: defaults, Presets: td3Presets, Fields: criticFields(),
		Declare: func(set *setting.Set, parts agent.Extensions) func(agent.Run) (agent.Plan, error) {
			s, p, noise := &settings{}, &deterministic{}, set.Topic("Exploration")
			s.declare(set, parts, "2")
			noise.Float(&p.actingNoise, "action-noise", "0.1", setting.NonNegative, "the deviation of the noise on an action, as a share of half its range")
			noise.Float(&p.targetNoise, "target-noise", "0.2", setting.NonNegative, "the same for the next action in a critic's target")
			noise.Float(&p.targetNoiseClip, "target-noise-clip", "0.5", setting.Positive, "the bound on --target-noise").
				When(func() bool { return p.targetNoise > 0 }, "with --target-noise 0")
			return func(run agent.Run) (agent.Plan, error) {
				scale := s.scaling.Plan(run)
				p.box = newBox(run, scale)
				return s.plan(run, *p, scale)
			}
		},
	}
}

func (s *settings) declare(set *setting.Set, parts agent.Extensions, actorEvery string) {
	learning := set.Topic("Learning")
	s.Declare(learning)
	s.optimizer.Declare(learning)
	learning.Float(&s.actorRate, "actor-rate-factor", "1", setting.Positive, "multiplies --learning-rate for the actor")
	learning.Int(&s.actorEvery, "actor-every", actorEvery, 1, 1000, "updates of the critics for each of the actor; --target-every 0 follows these")
	learning.Bool(&s.evalGreedy, "eval-greedy", "true", "evaluations act deterministically, instead of as in training").For(setting.Evaluate)
	s.network.Declare(set.Topic("Network and loss"), parts)
	s.scaling.Declare(set.Topic("Network and loss"))
	s.auxiliary.Declare(set.Topic("Auxiliary losses"), parts)
	s.DeclarePriorities(set.Topic("Prioritized replay"))
}

func (s *settings) plan(run agent.Run, p policy, scale kit.ActionScale) (agent.Plan, error) {
	plan, err := s.Plan(run, s.MultiStep)
	if err != nil {
		return plan, err
	}
	layout, err := s.network.Config(run)
	if err != nil {
		return plan, err
	}
	layout.Critic, layout.PolicyOutputs, layout.Temperature = nn.TwinCritics, p.outputs(), s.temperature.start
	auxiliaries, err := s.auxiliary.Plan(run, layout, &plan)
	if err != nil {
		return plan, err
	}
	auxiliaries.Scale = scale
	plan.Estimates = agent.Estimates{Values: true, Policy: run.Spec.Actions > 0}
	plan.Warnings = append(plan.Warnings, s.optimizer.Rate.Plan(s.Warmup, run.End)...)
	plan.Open = func() (agent.Agent, error) {
		l, err := openLearner(s, run, plan.Network, auxiliaries, p, scale)
		return &actorCritic{settings: s, run: run, learner: l, state: state{LearnFrom: s.Warmup, Meter: kit.Meter{}}}, err
	}
	return plan, nil
}
