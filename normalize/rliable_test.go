package normalize_test

import (
	"math"
	"testing"

	"github.com/dqn/dqn/normalize"
)

func TestMinMaxRliableDiffersInTwoMinima(t *testing.T) {
	for _, c := range []struct {
		game, mode  string
		score, want float64
	}{
		{"jumper", "easy", 5.5, 0.5}, {"leaper", "easy", 5.75, 0.5}, {"bigfish", "easy", 20.5, 0.5}, {"jumper", "hard", 1, 0},
	} {
		if got := normalize.MinMaxRliable(c.game, c.mode, c.score); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
	if got := normalize.MinMaxRliable("jumper", "memory", 5); !math.IsNaN(got) {
		t.Errorf("a mode without constants scored %v", got)
	}
}
