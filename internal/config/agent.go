package config

import (
	"fmt"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/agent"
	"github.com/dqn/dqn/internal/augment"
	"github.com/dqn/dqn/internal/network"
)

func (c *Config) agentSettings() []setting {
	head := func(name string, s setting) setting {
		return s.when(func() bool { return c.Head == name }, "without --head "+name)
	}
	return []setting{
		learning("net", choice(&c.Net, network.Nets()...), "small", "the network"),
		learning("head", choice(&c.Head, agent.Heads()...), "scalar", "what is learnt of a return: its mean, its distribution or its quantiles"),
		head("c51", learning("c51-atoms", count(&c.C51Atoms, 2, 1024), "51", "the returns that the distribution is over")),
		head("c51", learning("c51-min", number(&c.C51Min, closed(-1e9, 1e9)), "-2", "the lowest of them, in the learner's rewards")),
		head("c51", learning("c51-max", number(&c.C51Max, closed(-1e9, 1e9)), "10", "the highest")),
		head("qr", learning("qr-quantiles", count(&c.QRQuantiles, 1, 1024), "200", "the number of quantiles")),
		learning("head-init", choice(&c.HeadInit, network.Orthogonal, network.Uniform), "orthogonal", "the head's weights, at the start and after a reset"),
		learning("double", boolean(&c.Double), "true", "the online network chooses the target's action"),
		learning("dueling", boolean(&c.Dueling), "true", "separate value and advantage streams"),
		learning("noisy", boolean(&c.Noisy), "false", "noisy layers in the head; makes greedy the default exploration"),
		learning("ensemble", count(&c.Ensemble, 1, 64), "1", "heads on the one trunk, each with its own batch"),
		learning("augment", choice(&c.Augment, augment.None, augment.DrQ, augment.Auto), augment.None, "random crops, or a bandit's choice of eight transforms"),
		learning("augment-every", c.period(&c.AugmentEvery, 1), "1%", "steps between the bandit's choices").
			when(func() bool { return c.Augment == augment.Auto }, "without --augment auto"),
	}
}

func (c *Config) prioritySettings() []setting {
	per := func(s setting) setting { return s.when(func() bool { return c.PER }, "without --per") }
	return []setting{
		learning("per", boolean(&c.PER), "false", "replay transitions by their error"),
		per(learning("per-exponent", number(&c.PERExponent, aboveZeroToOne), "0.5", "a priority is max(error, 0.01) to this power")),
		per(learning("per-beta", number(&c.PERBeta, closed(0, 1)), "0.4", "the importance weights' β when warm-up ends")),
		per(learning("per-beta-steps", c.period(&c.PERBetaSteps, 1), "", "the length of β's rise to 1 (default: to the end of the run)")).
			implying(func() string { return Text(max(c.Steps-c.WarmupSteps, 1)) }),
	}
}

func (c *Config) explorationSettings() []setting {
	uncertain := func() bool { return agent.Rules[c.Explore].Uncertain }
	repeating := func() bool { return c.Explore == "epsilon-z" }
	scheduled := func(s setting) setting {
		return s.when(func() bool { return agent.Rules[c.Explore].Random && !c.perActor() }, "with this --explore, which has no schedule of ε")
	}
	const notPerActor = "without --explore per-actor or --explore-per-actor"
	return []setting{
		learning("explore", choice(&c.Explore, agent.RuleNames()...), "epsilon", "how the actors choose their actions").
			implying(provided(func() bool { return c.Noisy }, "greedy")),
		scheduled(learning("epsilon-schedule", choice(&c.EpsilonSchedule, "linear", "exponential"), "linear", "how ε falls once warm-up ends")),
		scheduled(learning("epsilon-start", number(&c.EpsilonStart, closed(0, 1)), "1", "ε when warm-up ends")),
		scheduled(learning("epsilon-end", number(&c.EpsilonEnd, closed(0, 1)), "0.05", "the ε that it falls to")),
		scheduled(learning("epsilon-steps", c.period(&c.EpsilonSteps, 1), "10%", "the fall's length, or its time constant if exponential")),
		learning("epsilon-z-longest", count(&c.LongestRepeat, 1, maxCount), "10k", "the longest repeat of a random action").
			when(repeating, "without --explore epsilon-z"),
		learning("epsilon-z-exponent", number(&c.RepeatExponent, aboveOne), "2", "a repeat of k steps has a chance of k to minus this power").
			when(repeating, "without --explore epsilon-z"),
		learning("ucb-c", number(&c.UCBC, nonNegative), "30", "the weight of the ensemble's uncertainty").
			when(uncertain, "without --explore ucb or thompson"),
		learning("explore-per-actor", boolean(&c.ExplorePerActor), "false", "each actor's factor scales --ucb-c, or is the ε of epsilon-z").
			when(func() bool { return uncertain() || repeating() }, "without --explore ucb, thompson or epsilon-z"),
		learning("actor-base", number(&c.ActorBase, aboveZeroToOne), "0.6", "λ: actor i of N has the factor λ^(1 + α·i/(N − 1))").when(c.perActor, notPerActor),
		learning("actor-exponent", number(&c.ActorExponent, nonNegative), "7", "α in that factor").when(c.perActor, notPerActor),
		learning("eval-epsilon", number(&c.EvalEpsilon, closed(0, 1)), "0.01", "ε in evaluations"),
	}
}

func (c *Config) perActor() bool {
	return c.Explore == "per-actor" || c.ExplorePerActor && (agent.Rules[c.Explore].Uncertain || c.Explore == "epsilon-z")
}

func (r *resolver) validateAgent() error {
	switch {
	case agent.Rules[r.Explore].Uncertain && r.Ensemble == 1:
		return fmt.Errorf("--explore %s acts on the disagreement of an ensemble; give --ensemble 2 or more", r.Explore)
	case r.spec.Float && r.Augment != augment.None:
		return fmt.Errorf("--augment %s changes images, and %s gives vectors", r.Augment, r.Env)
	case r.C51Min >= r.C51Max:
		return fmt.Errorf("--c51-min %g must be below --c51-max %g", r.C51Min, r.C51Max)
	case r.Ensemble*r.BatchSize > maxBatch:
		return fmt.Errorf("--ensemble × --batch-size is %d, above the limit of %d", r.Ensemble*r.BatchSize, maxBatch)
	}
	return nil
}

// Network lays out the network for an environment.
func (c *Config) Network(spec envwrap.Spec) (*network.Network, error) {
	atoms := map[string]int{"c51": c.C51Atoms, "qr": c.QRQuantiles}[c.Head]
	return network.New(network.Config{
		Net: c.Net, Input: spec, Dueling: c.Dueling, HeadInit: c.HeadInit, Atoms: max(atoms, 1), Members: c.Ensemble, Noisy: c.Noisy,
	})
}

// Learner describes the learner.
func (c *Config) Learner(net *network.Network, warn func(string)) agent.Config {
	return agent.Config{
		Network: net, Device: c.Device, Threads: c.Workers(), Actors: c.NumEnvs, Precision: c.Precision, Graphs: c.CUDAGraphs, Warn: warn,
		Head: c.Head, SupportMin: c.C51Min, SupportMax: c.C51Max, Prioritized: c.PER, Views: augment.Views(c.Augment),
		BatchSize: c.BatchSize, ShardSize: c.ShardSize, Double: c.Double,
		LearningRate: c.LearningRate, AdamEpsilon: c.AdamEpsilon, MaxGradientNorm: c.MaxGradNorm,
	}
}

// Exploration describes how the actors act.
func (c *Config) Exploration() agent.Exploration {
	return agent.Exploration{
		Rule:     c.Explore,
		Schedule: agent.Schedule{Start: c.EpsilonStart, End: c.EpsilonEnd, Steps: c.EpsilonSteps, Exponential: c.EpsilonSchedule == "exponential"},
		PerActor: c.perActor(), Actors: c.NumEnvs, Base: c.ActorBase, Exponent: c.ActorExponent,
		Bonus: c.UCBC, LongestRepeat: c.LongestRepeat, RepeatExponent: c.RepeatExponent,
	}
}

// Beta returns the schedule of prioritized replay's β.
func (c *Config) Beta() agent.Schedule {
	return agent.Schedule{Start: c.PERBeta, End: 1, Steps: c.PERBetaSteps}
}
