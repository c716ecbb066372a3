// Package agents lists what dqn has built in. Each agent is a package of its own below this one.
package agents

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/agents/auxiliary"
	"github.com/dqn/dqn/internal/agents/dqn"
	"github.com/dqn/dqn/internal/agents/pg"
	"github.com/dqn/dqn/internal/agents/pqn"
	"github.com/dqn/dqn/internal/agents/sac"
	"github.com/dqn/dqn/levelsampler"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/setting"
)

// Builtin returns the built-in agents, trunks, heads, losses and level scores. The default agent is the first that
// can take the environment's actions.
func Builtin() agent.Extensions {
	parts := agent.Extensions{
		Agents: []agent.Definition{dqn.Definition(dqn.OpenLearner), pqn.Definition(), sac.SAC(), sac.TD3(), pg.PPO(), pg.A2C(), pg.REINFORCE()},
		Heads:  dqn.Heads(), Losses: auxiliary.Losses(),
	}
	trunks := nn.Trunks()
	for _, name := range slices.Sorted(maps.Keys(trunks)) {
		trunk := agent.Plain(name, trunks[name])
		if name == "mlp" {
			trunk.Declare = declareMLP
		}
		parts.Trunks = append(parts.Trunks, trunk)
	}
	for _, score := range levelsampler.Scores() {
		parts.LevelScores = append(parts.LevelScores, levelScore(score))
	}
	parts.LevelScores = append(parts.LevelScores, pg.LevelScores()...)
	return parts
}

func declareMLP(set *setting.Set) func(agent.Run) (nn.Trunk, error) {
	var units int
	set.Int(&units, "mlp-width", "128", 1, 8192, "the units of its layer, and by default of the head's")
	return func(agent.Run) (nn.Trunk, error) { return nn.MLP(units), nil }
}

func levelScore(score levelsampler.Score) agent.Component[agent.LevelScore] {
	declare := func(set *setting.Set) func(agent.Run) (agent.LevelScore, error) {
		return func(run agent.Run) (agent.LevelScore, error) {
			if !run.Estimates.Values {
				return nil, fmt.Errorf("--plr-score %s comes from value estimates, and this agent makes none", score)
			}
			lambda, _ := set.Lookup("plr-lambda").Value().(float64) // the loop declares it, since these scores share it
			return func(episode *levelsampler.Trace) float64 { return episode.ScoreAt(score, run.Gamma, lambda) }, nil
		}
	}
	return agent.Component[agent.LevelScore]{Name: string(score), Declare: declare}
}
