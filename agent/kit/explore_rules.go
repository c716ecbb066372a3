package kit

import (
	"math/rand/v2"
	"slices"
)

// QValues are what a network makes of an observation, by action.
type QValues struct {
	Q []float32 // of an ensemble, the members' mean
	// Sigma is an ensemble's uncertainty, and otherwise nil: the root of the unbiased variance across
	// its members, averaged over the quantiles (Jiang, Kolter and Raileanu 2023).
	Sigma []float32
	// Legal lists the actions that may be taken, or is nil for all.
	Legal []int
}

// legalOnly returns the estimate of a world that has only the legal actions, numbered in their order.
func (e QValues) legalOnly() QValues {
	if e.Legal == nil {
		return e
	}
	only := QValues{Legal: e.Legal}
	for _, action := range e.Legal {
		only.Q = append(only.Q, e.Q[action])
		if e.Sigma != nil {
			only.Sigma = append(only.Sigma, e.Sigma[action])
		}
	}
	return only
}

// action turns such a number back into the action.
func (e QValues) action(number int) int {
	if e.Legal == nil {
		return number
	}
	return e.Legal[number]
}

// number is the inverse of action, and −1 for an illegal one.
func (e QValues) number(action int) int {
	if e.Legal == nil {
		return action
	}
	return slices.Index(e.Legal, action)
}

// Max returns the greatest Q of a legal action.
func (e QValues) Max() float32 { return slices.Max(e.legalOnly().Q) }

// actorState is all that a rule knows of the actor that it chooses for. A rule sees only the legal actions.
type actorState struct {
	QValues
	preferred int // the action that it takes unless it explores: the best, or another if it is stuck
	epsilon   float64
	factor    float64 // g, which sets it apart from the other actors
	repeat    *actionRepeat
	rng       *rand.Rand
}

func (a actorState) isStuck() bool { return a.preferred != argmax(a.Q) }

// actionRepeat is a random action that an actor goes on taking. It ends with the episode, or once it is illegal.
type actionRepeat struct {
	Action    int `json:"action"`
	StepsLeft int `json:"steps_left"`
}

// rule is a way to explore.
type rule struct {
	act       func(x *Exploration, actor actorState) int
	random    bool // it acts at random with probability ε
	uncertain bool // it needs an ensemble
}

const epsilonZ = "epsilon-z"

// rules holds the ways to explore, by name.
var rules = map[string]rule{
	"epsilon":   {act: actEpsilonGreedy, random: true},
	"per-actor": {act: actEpsilonGreedy, random: true},
	"greedy":    {act: actEpsilonGreedy},
	epsilonZ:    {act: actEpsilonZGreedy, random: true},
	"ucb":       {act: actOptimistically, uncertain: true},
	"thompson":  {act: actBySample, uncertain: true},
}

// actEpsilonGreedy holds each random action for a fixed number of steps, which is usually one.
func actEpsilonGreedy(x *Exploration, actor actorState) int {
	return actor.greedyOrRepeat(func() int { return x.hold })
}

// actEpsilonZGreedy is εz-greedy (Dabney, Ostrovski and Barreto 2021): a random action is held for k
// steps, with P(k) ∝ k^−repeatExponent.
func actEpsilonZGreedy(x *Exploration, actor actorState) int {
	return actor.greedyOrRepeat(func() int {
		return 1 + int(rand.NewZipf(actor.rng, x.repeatExponent, 1, uint64(x.longestRepeat-1)).Uint64())
	})
}

// greedyOrRepeat continues a repeat, if one is under way. Otherwise it starts one of the given length
// with probability ε, or takes the preferred action.
func (a actorState) greedyOrRepeat(length func() int) int {
	if a.repeat.StepsLeft == 0 {
		if a.rng.Float64() >= a.epsilon {
			return a.preferred
		}
		a.repeat.StepsLeft = length()
		a.repeat.Action = a.action(a.rng.IntN(len(a.Q)))
	}
	a.repeat.StepsLeft--
	return a.number(a.repeat.Action)
}

// actOptimistically maximises Q + c·σ (Chen et al. 2017).
func actOptimistically(x *Exploration, actor actorState) int {
	return actor.bestWithBonus(x.bonus, func() float64 { return 1 })
}

// actBySample maximises Q + c·σ·z, with a fresh standard normal z for each action.
func actBySample(x *Exploration, actor actorState) int {
	return actor.bestWithBonus(x.bonus, actor.rng.NormFloat64)
}

func (a actorState) bestWithBonus(c float64, z func() float64) int {
	if a.isStuck() {
		return a.preferred
	}
	c *= a.factor
	scores := make([]float64, len(a.Q))
	for action, q := range a.Q {
		scores[action] = float64(q) + c*float64(a.Sigma[action])*z()
	}
	return argmax(scores)
}

func argmax[T float32 | float64](values []T) int { return slices.Index(values, slices.Max(values)) }

// stateValue returns the value of acting ε-greedily once: (1 − ε)·Q of the preferred action + ε·mean Q.
func stateValue(q []float32, preferred int, epsilon float64) float64 {
	mean := 0.0
	for _, value := range q {
		mean += float64(value) / float64(len(q))
	}
	return (1-epsilon)*float64(q[preferred]) + epsilon*mean
}
