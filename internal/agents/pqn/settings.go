// Package pqn is the parallelised Q-network of Gallici et al. (2025): Q(λ) on fresh rollouts from many
// actors. LayerNorm keeps it stable, so it needs no replay and no target network.
package pqn

import (
	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/setting"
)

// Definition returns --agent pqn.
func Definition() agent.Definition {
	return agent.Definition{
		Name: "pqn", Summary: "Q(λ) on rollouts, with no replay and no target network",
		Declare: declare, Defaults: defaults, Presets: presets,
		Fields: []agent.Field{
			{Name: "rollouts", Meaning: "rollouts learnt from so far"},
			{Name: "lambda_return_mean", Meaning: "the mean of the λ-returns that Q was fitted to"},
		},
	}
}

// defaults are the authors' settings for Atari, but for the length of the run, and for a net that sees all of
// Procgen's frames.
var defaults = map[string]string{
	"num-envs": "128", "net": "pooled", "layer-norm": "true", "dueling": "false", "trunk-init": "he", "head-init": "he",
	"optimizer": "radam", "learning-rate": "2.5e-4", "adam-epsilon": "1e-8", "epsilon-end": "0.001", "eval-epsilon": "0",
}

var presets = map[string]agent.Preset{
	agent.AtariPreset: {Values: map[string]string{"steps": "50M", "net": "nature", "eval-episodes": "10", "eval-every": "1M", "final-episodes": "30"}},
	// vector is the authors' for CartPole and Acrobot.
	agent.VectorPreset: {Values: map[string]string{
		"steps": "500k", "num-envs": "32", "rollout": "64", "epochs": "4", "minibatches": "16", "lambda": "0.95",
		"net": "mlp", "mlp-width": "256", "trunk-init": "auto", "head-init": "uniform", "reward": "raw", "reward-factor": "0.1",
		"learning-rate": "1e-4", "learning-rate-schedule": "linear", "epsilon-end": "0.2", "epsilon-steps": "20%",
		"eval-episodes": "10", "final-episodes": "100",
	}},
	// pqn is the authors' protocol, in which Atari's actions are not sticky.
	"pqn": {Base: agent.OfFamily, Values: map[string]string{"sticky-actions": "0"}},
}

type settings struct {
	kit.RolloutSettings
	lambda      float64
	optimizer   learner.Optimizer
	network     kit.NetworkSettings
	auxiliary   kit.AuxiliarySettings
	exploration kit.Exploration
}

func declare(set *setting.Set, parts agent.Extensions) func(agent.Run) (agent.Plan, error) {
	s, learning := &settings{}, set.Topic("Learning")
	s.Declare(learning, "32", "2", "32")
	learning.Float(&s.lambda, "lambda", "0.65", setting.Between(0, 1), "λ: 0 gives one-step returns, and 1 the rollout's whole return")
	s.optimizer.Declare(learning)
	s.network.Declare(set.Topic("Network and loss"), parts)
	s.network.DeclareDueling(set.Topic("Network and loss"))
	s.auxiliary.Declare(set.Topic("Auxiliary losses"), parts)
	s.exploration.Declare(set.Topic("Exploration"), kit.ExplorationOptions{})
	return s.plan
}

func (s *settings) plan(run agent.Run) (agent.Plan, error) {
	plan, err := s.Plan(run)
	if err != nil {
		return plan, err
	}
	layout, err := s.network.Config(run)
	if err != nil {
		return plan, err
	}
	auxiliaries, err := s.auxiliary.Plan(run, layout, &plan)
	plan.Estimates.Values, plan.Warnings = true, append(plan.Warnings, s.optimizer.Rate.Plan(0, run.End)...)
	plan.Open = func() (agent.Agent, error) {
		l, err := openLearner(run, plan.Network, s.optimizer, auxiliaries, s.BatchSize(run))
		explorer := kit.NewExplorer(&s.exploration, run.Actors, 0)
		return &pqnAgent{settings: s, run: run, learner: l, explorer: explorer, state: state{Meter: kit.Meter{}}}, err
	}
	return plan, err
}
