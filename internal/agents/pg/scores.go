package pg

import (
	"fmt"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/levelsampler"
	"github.com/dqn/dqn/setting"
)

// LevelScores returns the choices of --plr-score that favour the levels on which the policy is unsure.
func LevelScores() []agent.Component[agent.LevelScore] {
	return []agent.Component[agent.LevelScore]{
		doubtScore("policy-entropy", func(d levelsampler.Doubt) float64 { return d.Entropy }),
		doubtScore("least-confidence", func(d levelsampler.Doubt) float64 { return d.LeastConfidence }),
		doubtScore("min-margin", func(d levelsampler.Doubt) float64 { return d.MinMargin }),
	}
}

// doubtScore returns the score that is the mean of one measure over an episode's steps.
func doubtScore(name string, sum func(levelsampler.Doubt) float64) agent.Component[agent.LevelScore] {
	construct := func(run agent.Run) (agent.LevelScore, error) {
		if !run.Estimates.Policy {
			return nil, fmt.Errorf("--plr-score %s comes from a policy's probability of each action, which only ppo, a2c, reinforce and sac have, "+
				"and only where an action is one choice", name)
		}
		return func(episode *levelsampler.Trace) float64 { return sum(episode.Doubt) / float64(len(episode.Rewards)) }, nil
	}
	return agent.Component[agent.LevelScore]{Name: name, Declare: func(*setting.Set) func(agent.Run) (agent.LevelScore, error) { return construct }}
}
