package train

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/agent"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/levelsampler"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/normalize"
)

// valueEpsilon is e in a state's value, (1 − e)·max Q + e·mean Q. It is fixed, so that values
// compare across a run and between runs.
const valueEpsilon = 0.1

var errDiverged = errors.New("training has diverged; try a lower --learning-rate")

// episode is the record of one episode, in training or in an evaluation.
type episode struct {
	Level  int
	Return float64     // raw
	End    envwrap.End // empty while it goes on
	Trace  levelsampler.Trace
	Habit  agent.Habit
}

func (e *episode) add(value float64, learnerReward float32, step envwrap.Step) {
	e.Return += step.Reward
	e.End = step.End
	e.Trace.Add(value, float64(learnerReward), !step.Bootstraps())
}

func (e *episode) length() int { return len(e.Trace.Values) }

// estimate runs the online network, with its noisy layers at their means if noise is nil.
func (p *policy) estimate(observations [][]byte, noise agent.Noise) ([]agent.Estimate, error) {
	estimates, err := p.learner.Values(observations, noise)
	if slices.ContainsFunc(estimates, func(e agent.Estimate) bool { return !finite(e.Q) || !finite(e.Sigma) }) {
		return nil, fmt.Errorf("a Q-value is not finite: %w", errDiverged)
	}
	return estimates, err
}

func finite[T float32 | float64](values []T) bool {
	return !slices.ContainsFunc(values, func(x T) bool { return math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) })
}

// learnerReward returns a reward as the learner sees it.
func (p *policy) learnerReward(raw float64) float32 {
	switch p.config.Reward {
	case "scale":
		return float32(p.scaler.Scale(raw))
	case "clip":
		return float32(min(max(raw, -1), 1))
	}
	return float32(raw)
}

// bootstrapTimeouts values the last frame of each episode that has just timed out with one.
// The episodes are by environment, and nil where there is none.
func (p *policy) bootstrapTimeouts(envs *envwrap.Vector, episodes []*episode) error {
	var timedOut []*episode
	var observations [][]byte
	for i, e := range episodes {
		if e != nil && e.End != "" && !e.Trace.Terminals[e.length()-1] {
			timedOut, observations = append(timedOut, e), append(observations, envs.At(i).Observation())
		}
	}
	estimates, err := p.estimate(observations, nil)
	for i, e := range estimates {
		timedOut[i].Trace.LastValue = agent.StateValue(e.Q, valueEpsilon)
	}
	return err
}

func (p *policy) episodeRow(e *episode, phase, split string) *logging.Episode {
	start, discounted := e.Trace.Values[0], e.Trace.DiscountedReturn(p.config.Gamma)
	return &logging.Episode{
		Phase: phase, Split: split, Level: e.Level, Length: e.length(), End: string(e.End),
		Return: e.Return, Normalized: p.normalized(split, e.Return),
		StartValue: logging.Num(start), DiscountedReturn: logging.Num(discounted), ValueGap: logging.Num(discounted - start),
	}
}

func (p *policy) normalized(split string, score float64) logging.Normalized {
	c := p.config
	human := logging.Number{}
	if c.Family() == config.Atari {
		human = logging.Num(normalize.Human(c.Game(), score))
	}
	return logging.Normalized{
		PPO:    logging.Num(normalize.PPO(c.Env, c.Mode, split, score)),
		MinMax: logging.Num(normalize.MinMax(c.Env, c.Mode, score)),
		Human:  human,
	}
}
