package agent

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
)

// Exploration describes how the actors choose their actions in training.
type Exploration struct {
	Rule     string // one of Rules
	Schedule Schedule

	// Actor i of N has the factor g = Base^(1 + Exponent·i/(N − 1)), as in Ape-X (Horgan et al. 2018).
	// With PerActor, g is its ε, or under a rule with a bonus it scales that.
	PerActor       bool
	Actors         int
	Base, Exponent float64

	Bonus          float64 // c, the weight of the uncertainty
	LongestRepeat  int     // of epsilon-z
	RepeatExponent float64
}

// Moment is one actor's situation.
type Moment struct {
	Estimate
	Actor int
	Steps int // environment steps since warm-up ended; negative during it
	Habit *Habit
	Rand  *rand.Rand
}

// Habit is an action that an actor is committed to. It lasts no longer than the episode.
type Habit struct{ Action, Left int }

// Rule is a way to explore.
type Rule struct {
	act func(x Exploration, m Moment, epsilon float64) int
	// Random says that it acts at random with probability ε, and Uncertain that it needs an ensemble.
	Random, Uncertain bool
}

// Rules holds the ways to explore, by name.
var Rules = map[string]Rule{
	"epsilon":   {act: actEpsilonGreedy, Random: true},
	"per-actor": {act: actEpsilonGreedy, Random: true},
	"greedy":    {act: actEpsilonGreedy},
	"epsilon-z": {act: actRepeating, Random: true},
	"ucb":       {act: actOptimistically, Uncertain: true},
	"thompson":  {act: actBySample, Uncertain: true},
}

// RuleNames lists the keys of Rules.
func RuleNames() []string { return slices.Sorted(maps.Keys(Rules)) }

// Act chooses an action. During warm-up it is uniformly random, whatever the rule.
func (x Exploration) Act(m Moment) int {
	if m.Steps < 0 {
		return m.Rand.IntN(len(m.Q))
	}
	return Rules[x.Rule].act(x, m, x.Epsilon(m.Actor, m.Steps))
}

// Epsilon returns an actor's ε.
func (x Exploration) Epsilon(actor, steps int) float64 {
	switch {
	case steps < 0:
		return 1
	case !Rules[x.Rule].Random:
		return 0
	case x.PerActor:
		return x.factor(actor)
	}
	return x.Schedule.At(steps)
}

func (x Exploration) factor(actor int) float64 {
	if !x.PerActor {
		return 1
	}
	return math.Pow(x.Base, 1+x.Exponent*float64(actor)/float64(max(x.Actors-1, 1)))
}

func actEpsilonGreedy(_ Exploration, m Moment, epsilon float64) int {
	return EpsilonGreedy(m.Q, epsilon, m.Rand)
}

// actRepeating is εz-greedy (Dabney, Ostrovski and Barreto 2021): with probability ε, an idle actor
// takes one random action k times, with P(k) ∝ k^−RepeatExponent.
func actRepeating(x Exploration, m Moment, epsilon float64) int {
	if m.Habit.Left == 0 {
		if m.Rand.Float64() >= epsilon {
			return argmax(m.Q)
		}
		repeats := 1 + rand.NewZipf(m.Rand, x.RepeatExponent, 1, uint64(x.LongestRepeat-1)).Uint64()
		*m.Habit = Habit{m.Rand.IntN(len(m.Q)), int(repeats)}
	}
	m.Habit.Left--
	return m.Habit.Action
}

// actOptimistically maximises Q + c·σ (Chen et al. 2017).
func actOptimistically(x Exploration, m Moment, _ float64) int {
	return x.bestWithBonus(m, func() float64 { return 1 })
}

// actBySample maximises Q + c·σ·z, with a fresh standard normal z for each action.
func actBySample(x Exploration, m Moment, _ float64) int {
	return x.bestWithBonus(m, m.Rand.NormFloat64)
}

func (x Exploration) bestWithBonus(m Moment, z func() float64) int {
	c, scores := x.Bonus*x.factor(m.Actor), make([]float64, len(m.Q))
	for a, q := range m.Q {
		scores[a] = float64(q) + c*float64(m.Sigma[a])*z()
	}
	return argmax(scores)
}

// EpsilonGreedy returns a uniformly random action with probability epsilon, and otherwise the best.
func EpsilonGreedy(q []float32, epsilon float64, rng *rand.Rand) int {
	if rng.Float64() < epsilon {
		return rng.IntN(len(q))
	}
	return argmax(q)
}

func argmax[T float32 | float64](values []T) int { return slices.Index(values, slices.Max(values)) }

// StateValue returns the value of acting ε-greedily once: (1 − ε)·max Q + ε·mean Q.
func StateValue(q []float32, epsilon float64) float64 {
	mean := 0.0
	for _, value := range q {
		mean += float64(value) / float64(len(q))
	}
	return (1-epsilon)*float64(slices.Max(q)) + epsilon*mean
}
