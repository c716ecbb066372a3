package kit

import (
	"fmt"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/logging"
)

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

// Act chooses every actor's action at an environment step. A decision's value is that of the policy that acted: the
// expected Q of an ε-greedy draw at the actor's own ε, or the action's Q where it was no such draw.
func (e *Explorer) Act(step int, actors []agent.Actor, estimates []QValues) ([]agent.Decision, error) {
	if err := checkFinite(estimates); err != nil {
		return nil, err
	}
	x, rule, sinceWarmup := e.settings, rules[e.settings.rule], step-e.warmup
	decisions := make([]agent.Decision, len(actors))
	for i, estimate := range estimates {
		actor := actorState{
			QValues: estimate.legalOnly(),
			epsilon: x.epsilon(i, len(actors), sinceWarmup),
			factor:  x.factor(i, len(actors)),
			repeat:  &e.state.Repeats[i],
			rng:     actors[i].Rand,
		}
		actor.preferred = x.preferred(actors[i], actor.QValues)
		if actor.number(actor.repeat.Action) < 0 {
			actor.repeat.StepsLeft = 0
		}
		repeating, expected := actor.repeat.StepsLeft > 0, stateValue(actor.Q, actor.preferred, actor.epsilon)
		value := expected
		var action int
		if sinceWarmup < 0 {
			action = actor.rng.IntN(len(actor.Q))
		} else {
			action = rule.act(x, actor)
			if repeating || rule.uncertain {
				value = float64(actor.Q[action])
			}
		}
		e.measure(actor, action, expected, repeating)
		decisions[i] = agent.Decision{Action: actor.action(action), Value: value}
	}
	return decisions, nil
}

// Evaluate chooses ε-greedily with the ε of evaluations, at which it also values. It changes nothing.
func (e *Explorer) Evaluate(actors []agent.Actor, estimates []QValues) ([]agent.Decision, error) {
	if err := checkFinite(estimates); err != nil {
		return nil, err
	}
	epsilon, decisions := e.settings.evalEpsilon, make([]agent.Decision, len(actors))
	for i, estimate := range estimates {
		legal := estimate.legalOnly()
		preferred := e.settings.preferred(actors[i], legal)
		action := preferred
		if actors[i].Rand.Float64() < epsilon {
			action = actors[i].Rand.IntN(len(legal.Q))
		}
		decisions[i] = agent.Decision{Action: legal.action(action), Value: stateValue(legal.Q, preferred, epsilon)}
	}
	return decisions, nil
}

func checkFinite(estimates []QValues) error {
	for _, estimate := range estimates {
		if !learner.Finite(estimate.Q...) || !learner.Finite(estimate.Sigma...) {
			return fmt.Errorf("a Q-value is not finite: %w", learner.ErrDiverged)
		}
	}
	return nil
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

// measure adds an actor's action to the meter. The expected Q is that of an ε-greedy draw.
func (e *Explorer) measure(actor actorState, action int, expected float64, repeated bool) {
	m := e.state.Meter
	m.Add("advantage", float64(actor.Q[action])-expected)
	m.Add("greedy", indicator(actor.Q[action] == slices.Max(actor.Q)))
	m.Add("repeated", indicator(repeated))
	m.Add("unstuck", indicator(actor.isStuck()))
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
	if x.rule == epsilonZ || x.hold > 1 {
		row.RepeatShare = m.Mean("repeated")
	}
	if x.unstick {
		row.UnstickShare = m.Mean("unstuck")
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
