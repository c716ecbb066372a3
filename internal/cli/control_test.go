//go:build libtorch && slow

package cli

import (
	"fmt"
	"slices"
	"testing"
)

// Each agent, on its defaults, must reach a published level on a small task. docs/scores.md has the figures.
func TestControl(t *testing.T) {
	for _, c := range []struct {
		flags string
		least float64
		seeds int
	}{
		{"--agent pqn --env gym:CartPole-v1", 450, 3},
		{"--agent ppo --env gym:CartPole-v1", 475, 3},
		{"--agent ppo --env gym:Acrobot-v1", -100, 3},
		{"--agent a2c --env gym:CartPole-v1", 400, 3},
		{"--agent reinforce --env gym:CartPole-v1", 400, 3},
		{"--agent sac --env gym:CartPole-v1 --steps 20k", 400, 1},
		{"--agent sac --env gym:Pendulum-v1 --steps 20k", -200, 3},
		{"--agent td3 --env gym:Pendulum-v1 --steps 20k", -200, 3},
	} {
		for seed := 1; seed <= c.seeds; seed++ {
			flags := fmt.Sprintf("%s --seed %d --threads 1", c.flags, seed)
			t.Run(flags, func(t *testing.T) {
				t.Parallel()
				rows := readLog(t, trainRun(t, flags), "eval")
				final := rows[slices.IndexFunc(rows, func(r logRow) bool { return r["trigger"] == "final" && r["split"] == "test" })]
				if t.Logf("the final test return is %.1f", final.number("return_mean")); final.number("return_mean") < c.least {
					t.Errorf("that is below %g", c.least)
				}
			})
		}
	}
}
