package normalize_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/normalize"
)

func Example() {
	fmt.Printf("%.3f\n", normalize.MinMax("bigfish", "easy", 10.75))
	fmt.Printf("%.3f\n", normalize.MinMax("bigfish", "hard", 10))
	fmt.Printf("%.3f\n", normalize.MinMax("coinrun", "easy", 0))
	fmt.Printf("%.3f\n", normalize.PPO("bigfish", "easy", "train", 8.9))
	fmt.Printf("%.3f\n", normalize.PPO("bigfish", "easy", "validation", 7.32))
	fmt.Printf("%.3f\n", normalize.Human("alien", 7127.7))
	// Output:
	// 0.250
	// 0.250
	// -1.000
	// 1.000
	// 2.000
	// 1.000
}

func TestEveryGameHasItsConstants(t *testing.T) {
	for _, game := range procgen.Games() {
		sum := normalize.MinMax(game, "easy", 1) + normalize.MinMax(game, "hard", 1) +
			normalize.PPO(game, "easy", "train", 1) + normalize.PPO(game, "easy", "test", 1)
		if math.IsNaN(sum) || math.IsInf(sum, 0) {
			t.Errorf("%s lacks a constant", game)
		}
	}
}

func TestWithoutAConstantThereIsNoScore(t *testing.T) {
	for i, x := range []float64{
		normalize.MinMax("pong", "easy", 1), normalize.MinMax("starpilot", "extreme", 1), normalize.Human("bigfish", 1),
		normalize.PPO("bigfish", "hard", "test", 1), normalize.PPO("bigfish", "easy", "other", 1),
	} {
		if !math.IsNaN(x) {
			t.Errorf("case %d scored %v", i, x)
		}
	}
}
