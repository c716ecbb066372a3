package kit

import (
	"fmt"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/logging"
)

// valueEpsilon is the ε of the state values that the loop gets. It is fixed, so that values compare
// across a run and between runs.
const valueEpsilon = 0.1

// Explorer chooses the actions of a run's actors from their Q-values.
type Explorer struct {
	settings *Exploration
	warmup   int
	state    explorerState
}

// explorerState is what a checkpoint holds of an explorer.
type explorerState struct {
	Repeats []actionRepeat `json:"repeats"` // by actor
	Meter   Meter          `json:"meter"`
}

const explorerFile, explorerVersion = "exploration", 2

// NewExplorer returns an explorer for some actors. For the given steps of warm-up, their actions are uniformly
// random whatever the rule.
func NewExplorer(settings *Exploration, actors, warmup int) *Explorer {
	return &Explorer{settings: settings, warmup: warmup, state: explorerState{Repeats: make([]actionRepeat, actors), Meter: Meter{}}}
}

// Act chooses every actor's action at an environment step.
func (e *Explorer) Act(step int, actors []agent.Actor, estimates []QValues) ([]agent.Decision, error) {
	x, steps := e.settings, step-e.warmup
	return decide(estimates, func(i int, estimate QValues) int {
		actor := actorState{estimate, x.epsilon(i, len(actors), steps), x.factor(i, len(actors)), &e.state.Repeats[i], actors[i].Rand}
		if estimate.number(actor.repeat.Action) < 0 {
			actor.repeat.StepsLeft = 0
		}
		repeating := actor.repeat.StepsLeft > 0
		var action int
		if steps < 0 {
			action = actor.rng.IntN(len(actor.Q))
		} else {
			action = rules[x.Rule].act(x, actor)
		}
		e.measure(actor, action, repeating)
		return action
	})
}

// Evaluate chooses ε-greedily with the ε of evaluations, and changes nothing.
func (e *Explorer) Evaluate(actors []agent.Actor, estimates []QValues) ([]agent.Decision, error) {
	return decide(estimates, func(i int, estimate QValues) int {
		if actors[i].Rand.Float64() < e.settings.EvalEpsilon {
			return actors[i].Rand.IntN(len(estimate.Q))
		}
		return argmax(estimate.Q)
	})
}

// decide pairs the action that choose returns for each estimate with the state's value.
func decide(estimates []QValues, choose func(i int, legalOnly QValues) int) ([]agent.Decision, error) {
	decisions := make([]agent.Decision, len(estimates))
	for i, estimate := range estimates {
		if !learner.Finite(estimate.Q...) || !learner.Finite(estimate.Sigma...) {
			return nil, fmt.Errorf("a Q-value is not finite: %w", learner.ErrDiverged)
		}
		estimate = estimate.legalOnly()
		decisions[i] = agent.Decision{Action: estimate.action(choose(i, estimate)), Value: stateValue(estimate.Q, valueEpsilon)}
	}
	return decisions, nil
}

// Observe ends the repeats of the actors whose episodes have ended.
func (e *Explorer) Observe(outcomes []agent.Outcome) {
	for i, outcome := range outcomes {
		if outcome.Ended != nil {
			e.state.Repeats[i] = actionRepeat{}
		}
	}
}

// Restart ends every actor's repeat.
func (e *Explorer) Restart() { clear(e.state.Repeats) }

func (e *Explorer) measure(actor actorState, action int, repeated bool) {
	m := e.state.Meter
	m.Add("advantage", float64(actor.Q[action])-stateValue(actor.Q, actor.epsilon))
	m.Add("greedy", indicator(actor.Q[action] == slices.Max(actor.Q)))
	m.Add("repeated", indicator(repeated))
	if actor.Sigma != nil {
		m.Add("uncertainty", float64(actor.Sigma[action]))
	}
}

func indicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// Report fills the fields of a train row that describe exploration, and clears the meter.
func (e *Explorer) Report(step int, row *logging.Train) {
	x, m, actors := e.settings, e.state.Meter, len(e.state.Repeats)
	var epsilon Summary
	for actor := range actors {
		epsilon.Add(x.epsilon(actor, actors, step-e.warmup))
	}
	row.Epsilon, row.GreedyShare, row.Uncertainty = logging.Num(epsilon.Mean()), m.Mean("greedy"), m.Mean("uncertainty")
	row.AdvantageMax, row.AdvantageMin = logging.Num(m["advantage"].Max()), logging.Num(m["advantage"].Min())
	if x.Rule == epsilonZ || x.Hold > 1 {
		row.RepeatShare = m.Mean("repeated")
	}
	clear(m)
}

// Save implements [agent.Stateful].
func (e *Explorer) Save(files agent.Files) error {
	return files.PutJSON(explorerFile, explorerVersion, e.state)
}

// Load implements [agent.Stateful].
func (e *Explorer) Load(files agent.Files) error {
	return files.GetJSON(explorerFile, explorerVersion, &e.state)
}
