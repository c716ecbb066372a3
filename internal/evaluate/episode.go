package evaluate

import (
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/levelsampler"
	"github.com/dqn/dqn/logging"
)

// Episode is the record of one episode, in training or in an evaluation. Checkpoints hold those in progress.
type Episode struct {
	Task    int                `json:"task,omitempty"` // in training, its index among the run's
	Level   int                `json:"level"`
	Return  float64            `json:"return"` // raw
	End     envwrap.End        `json:"end"`    // empty while it goes on
	Trace   levelsampler.Trace `json:"trace"`
	Repeats int                `json:"repeats,omitempty"` // the game's steps beyond one for each action
	Memory  []float32          `json:"memory,omitempty"`  // of a recurrent network
	Trail   agent.Trail        `json:"trail,omitzero"`

	info map[string]float64 // the game's report of the latest step, which is only read once that is the last
}

// NewEpisode returns the record of an episode that is about to begin.
func (e *Evaluator) NewEpisode(level int) Episode {
	episode := Episode{Level: level}
	if size := e.Plan.Network.MemorySize; size > 0 { // otherwise nil, as after a resume
		episode.Memory = make([]float32, size)
	}
	return episode
}

// Add records an action and what it led to.
func (e *Episode) Add(decision agent.Decision, learnerReward float32, step envwrap.Step, gamma float64) {
	if last := e.decisions() - 1; last >= 0 && !e.Trace.Terminals[last] { // the bonus comes a step after the last reward
		e.Trace.Rewards[last] += gamma * decision.Bonus
	}
	if decision.Policy != nil {
		e.Trace.AddPolicy(decision.Policy)
	}
	e.Return += step.Reward
	e.End, e.info = step.End, step.Info
	e.Repeats += step.Repeats
	e.Trace.Add(decision.Value, float64(learnerReward), !step.Bootstraps())
}

// decisions returns the number of actions that the agent chose.
func (e *Episode) decisions() int { return len(e.Trace.Values) }

// Length returns the number of the game's steps.
func (e *Episode) Length() int { return e.decisions() + e.Repeats }

// Actions returns what the games are given for some decisions: a continuous action is brought within its bounds.
func (e *Evaluator) Actions(decisions []agent.Decision) []envwrap.Action {
	actions := make([]envwrap.Action, len(decisions))
	for i, decision := range decisions {
		vector := slices.Clone(decision.Vector)
		for k := range min(len(vector), len(e.Run.Low)) {
			vector[k] = min(max(vector[k], e.Run.Low[k]), e.Run.High[k])
		}
		actions[i] = envwrap.Action{Index: decision.Action, Vector: vector}
	}
	return actions
}

// ValueTimeouts has the agent value the last frame of each episode that has just timed out with one.
// The episodes are by game, and nil where there is none.
func (e *Evaluator) ValueTimeouts(games *envwrap.Vector, episodes []*Episode) error {
	return e.valueTimeouts(games, episodes, e.Agent.Evaluate)
}

func (e *Evaluator) valueTimeouts(games *envwrap.Vector, episodes []*Episode, decide decider) error {
	var timedOut []*Episode
	var actors []agent.Actor
	for i, episode := range episodes {
		if episode != nil && episode.End != "" && !episode.Trace.Terminals[episode.decisions()-1] {
			timedOut = append(timedOut, episode)
			actors = append(actors, agent.Actor{Observation: games.At(i).Observation(), Rand: e.Run.Rand("time-out", episode.Level), Memory: slices.Clone(episode.Memory)})
		}
	}
	if actors == nil {
		return nil
	}
	decisions, err := decide(actors)
	for i, decision := range decisions {
		timedOut[i].Trace.LastValue = decision.Value + decision.Bonus
	}
	return err
}

// EpisodeRow returns the log's row of an episode that has ended.
func (e *Evaluator) EpisodeRow(episode *Episode, phase, split string) *logging.Episode {
	trace, info := &episode.Trace, logging.Fields{}
	for key, value := range episode.info {
		info[key] = logging.Num(value)
	}
	gap, gapAlong := trace.ValueGaps(e.Run.Gamma)
	return &logging.Episode{
		Phase: phase, Split: split, Level: episode.Level, Length: episode.Length(), End: string(episode.End),
		Return: episode.Return, Normalized: e.normalized(split, episode.Return), Info: info,
		StartValue: e.ifValued(trace.Values[0]), DiscountedReturn: logging.Num(trace.DiscountedReturn(e.Run.Gamma)),
		ValueGap: e.ifValued(gap), ValueGapAlong: e.ifValued(gapAlong),
	}
}

// ifValued returns a number that rests on the agent's value estimates, which is undefined if it makes none.
func (e *Evaluator) ifValued(x float64) logging.Number {
	if !e.Plan.Estimates.Values {
		return logging.Number{}
	}
	return logging.Num(x)
}
