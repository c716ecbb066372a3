package kit

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/setting"
)

// Exploration is the settings of how Q-values become actions.
type Exploration struct {
	rule     string
	schedule learner.Schedule
	until    int // the step after warm-up from which ε is 0; 0 for never
	hold     int // the steps for which a random action is held

	// Actor i of N has the factor g = base^(1 + exponent·i/(N − 1)), as in Ape-X (Horgan et al. 2018).
	// Under the rule per-actor, or with byActor, g is its ε; under a rule with a bonus it scales that.
	byActor        bool
	base, exponent float64

	bonus          float64 // c, the weight of the uncertainty
	longestRepeat  int     // of epsilon-z
	repeatExponent float64

	evalEpsilon float64
	unstick     bool
}

// ExplorationOptions say what an agent offers the rules of exploration.
type ExplorationOptions struct {
	Uncertainty bool        // its estimates can have a Sigma
	Noisy       func() bool // its network explores by itself; nil if it never does
}

// Declare declares the settings.
func (x *Exploration) Declare(set *setting.Set, able ExplorationOptions) {
	unit := setting.Between(0, 1)
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(rules)), func(name string) bool { return rules[name].uncertain && !able.Uncertainty })
	setting.Choice(set, &x.rule, "explore", "epsilon", names, "how the actors choose their actions").
		ImpliedWhen(func() bool { return able.Noisy != nil && able.Noisy() }, "greedy")

	switchedOff := func() int { return warmupOf(set) + cmp.Or(x.until, setting.MaxCount) }
	fallen := func() int {
		if x.schedule.Shape == learner.Exponential {
			return switchedOff()
		}
		return min(warmupOf(set)+x.schedule.Steps, switchedOff())
	}
	scheduled := set.When(func() bool { return rules[x.rule].random && !x.perActor() }, "with this --explore, which has no schedule of ε")
	setting.Choice(scheduled, &x.schedule.Shape, "epsilon-schedule", "linear", []learner.Shape{learner.Linear, learner.Exponential}, "how ε falls once warm-up ends").Until(fallen)
	scheduled.Float(&x.schedule.Start, "epsilon-start", "1", unit, "ε when warm-up ends").Until(fallen)
	scheduled.Float(&x.schedule.End, "epsilon-end", "0.05", unit, "the ε that it falls to").Until(switchedOff)
	scheduled.Steps(&x.schedule.Steps, "epsilon-steps", "10%", 1, "the fall's length, or its time constant if exponential").Until(fallen)
	scheduled.Steps(&x.until, "epsilon-until", "0", 0, "ε is 0 from this many steps after warm-up; 0 for never").Until(switchedOff)
	set.Int(&x.hold, "epsilon-hold", "1", 1, 10_000, "an actor takes each random action this many times in a row").
		When(func() bool { return rules[x.rule].random && x.rule != epsilonZ }, "without --explore epsilon or per-actor")

	repeating := set.When(func() bool { return x.rule == epsilonZ }, "without --explore epsilon-z")
	repeating.Int(&x.longestRepeat, "epsilon-z-longest", "10k", 1, setting.MaxCount, "the longest repeat of a random action")
	repeating.Float(&x.repeatExponent, "epsilon-z-exponent", "2", setting.Above(1), "a repeat of k steps has a chance of k to minus this power")
	if able.Uncertainty {
		set.Float(&x.bonus, "ucb-c", "30", setting.NonNegative, "the weight of the ensemble's uncertainty").
			When(x.NeedsUncertainty, "without --explore ucb or thompson")
	}

	set.Bool(&x.byActor, "explore-per-actor", "false", "each actor's factor scales --ucb-c, or is the ε of epsilon-z").
		When(x.takesPerActor, "without --explore ucb, thompson or epsilon-z")
	perActor := set.When(x.perActor, "without --explore per-actor or --explore-per-actor")
	perActor.Float(&x.base, "actor-base", "0.6", setting.AboveZeroToOne, "λ: actor i of N has the factor λ^(1 + α·i/(N − 1))")
	perActor.Float(&x.exponent, "actor-exponent", "7", setting.NonNegative, "α in the factor of --actor-base")
	set.Float(&x.evalEpsilon, "eval-epsilon", "0.01", unit, "ε in evaluations").For(setting.Evaluate)
	set.Bool(&x.unstick, "unstick", "false", "on seeing an observation again within an episode, take the next best action; in evaluations too").For(setting.Evaluate)
}

// preferred returns the action that an actor takes unless it explores, by its number among the legal ones.
func (x *Exploration) preferred(actor agent.Actor, legal QValues) int {
	if x.unstick {
		return unstick(actor, legal)
	}
	return argmax(legal.Q)
}

// warmupOf returns the agent's --warmup-steps, or 0 if it has no such setting.
func warmupOf(set *setting.Set) int {
	warmup := set.Lookup("warmup-steps")
	if warmup == nil {
		return 0
	}
	steps, _ := warmup.Value().(int)
	return steps
}

// Rule returns the value of --explore.
func (x *Exploration) Rule() string { return x.rule }

// NeedsUncertainty reports whether the rule reads [QValues.Sigma].
func (x *Exploration) NeedsUncertainty() bool { return rules[x.rule].uncertain }

func (x *Exploration) takesPerActor() bool { return x.NeedsUncertainty() || x.rule == epsilonZ }

func (x *Exploration) perActor() bool {
	return x.rule == "per-actor" || x.byActor && x.takesPerActor()
}

// factor returns g for one of some actors, or 1 if all actors explore alike.
func (x *Exploration) factor(actor, actors int) float64 {
	if !x.perActor() {
		return 1
	}
	return math.Pow(x.base, 1+x.exponent*float64(actor)/float64(max(actors-1, 1)))
}

// epsilon returns an actor's ε at some steps after warm-up. During warm-up those are negative, and ε is 1.
func (x *Exploration) epsilon(actor, actors, steps int) float64 {
	switch {
	case steps < 0:
		return 1
	case !rules[x.rule].random:
		return 0
	case x.perActor():
		return x.factor(actor, actors)
	case x.until > 0 && steps >= x.until:
		return 0
	}
	return x.schedule.At(steps)
}
