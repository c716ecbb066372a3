package seed_test

import (
	"testing"

	"github.com/dqn/dqn/internal/seed"
)

func TestStreamsDifferByEveryArgumentAndNothingElse(t *testing.T) {
	draw := func() []uint64 {
		one, two := seed.Seed(1), seed.Seed(2)
		return []uint64{
			one.Stream("actor", 0, 1).Uint64(), two.Stream("actor", 0, 1).Uint64(), one.Stream("actor", 1, 0).Uint64(),
			one.Stream("levels", 0, 1).Uint64(), one.Stream("actor", 0).Uint64(), one.Stream("actor").Uint64(),
		}
	}
	first, seen := draw(), map[uint64]bool{}
	for i, x := range draw() {
		if x != first[i] || seen[x] {
			t.Errorf("stream %d gave %d and then %d", i, first[i], x)
		}
		seen[x] = true
	}
}
