//go:build libtorch

package gym_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/envwrap/gym"
)

// Some of the actions cannot be taken, and some of the games are over or have not begun.
func TestAVectorStepEqualsItsGamesSteppingInTurn(t *testing.T) {
	t.Parallel()
	for _, id := range []string{"CartPole-v1", "Pendulum-v1"} {
		pool, rng := gym.NewPool(gym.Config{ID: id, Workers: 2}), rand.New(rand.NewPCG(1, 2))
		for _, options := range []envwrap.Options{{TimeLimit: 30}, {ActionRepeat: 2}} {
			together, inTurn := must(envwrap.NewVector(pool.Open, options, 5, nil)), must(envwrap.NewVector(pool.Open, options, 5, nil))
			t.Cleanup(func() { together.Close(); inTurn.Close() })
			for level := range 300 {
				if i := rng.IntN(25); i < together.Len() {
					must(together.At(i).Start(level))
					must(inTurn.At(i).Start(level))
				}
				envs, actions := rng.Perm(together.Len())[:rng.IntN(together.Len()+1)], make([]envwrap.Action, together.Len())
				for k := range actions {
					actions[k].Index = rng.IntN(21) / 10
					if id == "Pendulum-v1" && actions[k].Index < 2 {
						actions[k].Vector = []float32{rng.Float32()}
					}
				}
				steps, errs := together.Step(envs, actions)
				for k, i := range envs {
					if got, want := fmt.Sprint(steps[k], errs[k]), fmt.Sprint(inTurn.At(i).Step(actions[k])); got != want {
						t.Fatalf("%s with %+v: game %d gave %s, not %s", id, options, i, got, want)
					}
				}
			}
		}
	}
}

func BenchmarkSixteenPendulums(b *testing.B) {
	games := must(envwrap.NewVector(gym.NewPool(gym.Config{ID: "Pendulum-v1", Workers: 2}).Open, envwrap.Options{}, 16, nil))
	defer games.Close()
	envs, actions := make([]int, games.Len()), make([]envwrap.Action, games.Len())
	for i := range envs {
		envs[i], actions[i].Vector = i, []float32{0}
	}
	for step := 0; b.Loop(); step++ {
		if step%200 == 0 {
			games.Start(envs, envs)
		}
		if _, errs := games.Step(envs, actions); errs[0] != nil {
			b.Fatal(errs[0])
		}
	}
}
