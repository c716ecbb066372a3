// Package dqn is the default agent: deep Q-learning from a replay, with a target network (Mnih et al.
// 2015), and the options that the literature has added to it.
//
// Start reading at agent.go, which acts, and learn.go, which decides when to learn and from what.
// loss.go is the loss, and each head_*.go gives the network's outputs one meaning.
package dqn

import (
	"errors"
	"fmt"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/setting"
)

// Definition returns --agent dqn. It learns with what open returns, which outside tests is [OpenLearner].
func Definition(open func(Config) (Learner, error)) agent.Definition {
	return agent.Definition{
		Name: "dqn", Summary: "deep Q-learning from a replay", Presets: presets, OnProcgen: "laptop", Fields: annealingFields,
		Declare: func(set *setting.Set, parts agent.Extensions) func(agent.Run) (agent.Plan, error) {
			s := &settings{}
			s.declareLearning(set.Topic("Learning"))
			s.declareNetwork(set.Topic("Network and loss"), parts)
			s.auxiliary.Declare(set.Topic("Auxiliary losses"), parts)
			s.DeclarePriorities(set.Topic("Prioritized replay"))
			s.exploration.Declare(set.Topic("Exploration"), kit.ExplorationOptions{Uncertainty: true, Noisy: func() bool { return s.noisy }})
			set.Topic("Exploration").Bool(&s.actByTarget, "act-by-target", "false", "the target network chooses the actions, in evaluations too")
			return func(run agent.Run) (agent.Plan, error) { return s.plan(run, open) }
		},
	}
}

// settings are DQN's own.
type settings struct {
	kit.ReplaySettings
	optimizer learner.Optimizer
	annealing annealing

	network          kit.NetworkSettings
	head             agent.Choice[agent.Head]
	double, noisy    bool
	noisySigma       float64
	munchausen       Munchausen
	ensemble, window int
	augmentation     kit.Augmentation
	auxiliary        kit.AuxiliarySettings

	exploration kit.Exploration
	actByTarget bool
}

func (s *settings) declareLearning(set *setting.Set) {
	s.Declare(set)
	s.annealing.declare(set)
	for _, name := range []string{"anneal-updates", "anneal-multi-step", "anneal-gamma"} {
		set.Lookup(name).Until(func() int { return s.StepAfter(s.annealing.updates) })
	}
	s.optimizer.Declare(set)
}

func (s *settings) declareNetwork(set *setting.Set, parts agent.Extensions) {
	s.network.Declare(set, parts)
	s.network.DeclareDueling(set)
	s.network.DeclareRecurrent(set, "a recurrent layer after the trunk, which reads a window of the latest frames").
		Int(&s.window, "recurrent-window", "4", 2, 64, "the frames that the recurrent layer reads, in place of --frame-stack").With(setting.KeptByBranches)
	s.head.Declare(set, "head", "scalar", parts.Heads, "what is learnt of a return: its mean, its distribution or its quantiles").With(setting.ChangesMeaning)
	s.munchausen.declare(set)
	set.Bool(&s.double, "double", "true", "the online network chooses the target's action").
		When(func() bool { return !s.munchausen.On }, "with --munchausen, which averages over the next actions")
	set.Bool(&s.noisy, "noisy", "false", "noisy layers in the head; makes greedy the default exploration")
	set.Float(&s.noisySigma, "noisy-sigma", "0.5", setting.Positive, "a noisy layer's scales of noise start at this over √fan-in").
		When(func() bool { return s.noisy }, "without --noisy").With(setting.ActsAtResets)
	set.Int(&s.ensemble, "ensemble", "1", 1, 64, "heads on the one trunk, each with its own batch")
	s.augmentation.Declare(set)
}

// plan checks the settings against each other and against the run, and lays out the network.
func (s *settings) plan(run agent.Run, open func(Config) (Learner, error)) (agent.Plan, error) {
	plan, err := s.Plan(run, s.annealing.window(s.MultiStep))
	if err != nil {
		return plan, err
	}
	if err := s.check(run); err != nil {
		return plan, err
	}
	plan.Warnings = append(plan.Warnings, s.optimizer.Rate.Plan(s.Warmup, run.End)...)
	config, err := s.learnerConfig(run, &plan)
	if err != nil {
		return plan, err
	}
	if s.network.Recurrent() {
		plan.Stack = s.window
	}
	run.Spec = config.Network.Input
	plan.ActsByTarget, plan.Estimates.Values = s.actByTarget, true
	plan.Open = func() (agent.Agent, error) {
		l, err := open(config)
		if err != nil {
			return nil, err
		}
		return newAgent(s, run, l, config.Auxiliaries), nil
	}
	return plan, nil
}

func (s *settings) check(run agent.Run) error {
	switch {
	case s.exploration.NeedsUncertainty() && s.ensemble == 1:
		return fmt.Errorf("--explore %s acts on the disagreement of an ensemble; give --ensemble 2 or more", s.exploration.Rule())
	case s.ensemble*s.BatchSize > learner.MaxBatch:
		return fmt.Errorf("--ensemble × --batch-size is %d, above the limit of %d", s.ensemble*s.BatchSize, learner.MaxBatch)
	case s.annealing.updates > 0 && run.Gamma == 1:
		return errors.New("--anneal-updates shrinks 1 − γ by a constant factor, so it cannot reach --gamma 1")
	}
	return s.augmentation.Check(run)
}

// learnerConfig also puts the network into the plan.
func (s *settings) learnerConfig(run agent.Run, plan *agent.Plan) (Config, error) {
	head, err := s.head.New(run)
	if err != nil {
		return Config{}, err
	}
	layout, err := s.network.Config(run)
	if err != nil {
		return Config{}, err
	}
	layout.Atoms, layout.Members, layout.Noisy, layout.NoisySigma = head.Atoms(), s.ensemble, s.noisy, s.noisySigma
	if layout.Cell != "" {
		layout.Input.Stack = s.window
	}
	if implicit, ok := head.(ImplicitHead); ok {
		layout.Implicit, layout.FirstCosine = true, implicit.FirstCosine
	}
	auxiliaries, err := s.auxiliary.Plan(run, layout, plan)
	return Config{
		Options: run.Learner, Network: plan.Network, Optimizer: s.optimizer, Actors: run.Actors, Players: run.Players,
		Head: head, Double: s.double, Munchausen: s.munchausen, ActByTarget: s.actByTarget, Auxiliaries: auxiliaries,
		BatchSize: s.BatchSize, Views: s.augmentation.Views(), Prioritized: s.Prioritized,
		TargetFollows: s.TargetTau == 1 && (s.TargetEvery == 0 || s.UpdatesEach == 1 && s.TrainEvery%s.TargetEvery == 0),
	}, err
}
