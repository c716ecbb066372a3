package published

import (
	"math"
	"slices"
	"testing"

	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/normalize"
)

func TestPPOsScoresAreThePublishedOnes(t *testing.T) {
	for game, want := range map[string][2]float64{"starpilot": {6.6, 9.9}, "fruitbot": {4.6, 15.7}, "bigfish": {1.6, 2}, "bossfight": {0.5, 1.9}} {
		for i, step := range []int{1_000_000, 2_000_000} {
			if got := PPO(game, "test", step); !(math.Abs(got-want[i]) <= 0.05) {
				t.Errorf("%s has %v at step %d, want %v", game, got, step, want[i])
			}
		}
	}
}

func TestEveryGameHasACurveAndNothingIsExtrapolated(t *testing.T) {
	for _, game := range procgen.Games() {
		at := func(step int) float64 { return PPO(game, "train", step) }
		if halfway := (at(2e6) + at(3e6)) / 2; !(math.Abs(at(2.5e6)-halfway) < 1e-9) || !math.IsNaN(at(99_999)) || !math.IsNaN(at(25e6+1)) {
			t.Errorf("%s has %v, %v and %v", game, at(99_999), at(2.5e6), at(25e6+1))
		}
	}
	if got := PPO("atari:pong", "test", 1e6); !math.IsNaN(got) {
		t.Errorf("Pong has %v", got)
	}
}

func TestEveryResultHasItsGamesAndPublishedValues(t *testing.T) {
	for _, name := range Names() {
		result, _ := Find(name)
		games := map[string]bool{}
		for _, curve := range result.Curves {
			games[curve.Game] = true
			if !slices.IsSortedFunc(curve.Points, func(a, b Point) int { return a.Step - b.Step }) || curve.Runs < 1 || curve.Points[0].Step < 1 {
				t.Errorf("%s on %s has %+v", name, curve.Game, curve)
			}
		}
		if !slices.Contains([]int{16, 26, 6}, len(games)) {
			t.Errorf("%s has %d games", name, len(games))
		}
	}
	if len(allCurves()) != len(Names()) {
		t.Errorf("the files hold %d results, and %d are listed", len(allCurves()), len(Names()))
	}
	// The constants of --normalize ppo came from the same runs, by another route.
	ppo, _ := Find("ppo-rliable")
	for _, curve := range ppo.Curves {
		if ratio := normalize.PPO(curve.Game, "easy", "test", curve.Points[0].Return); math.Abs(ratio-1) > 0.003 {
			t.Errorf("%s is %v of its constant", curve.Game, ratio)
		}
	}
}
