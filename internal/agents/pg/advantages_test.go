package pg

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dqn/dqn/agent/kit"
)

func TestAdvantagesOfTheWorkedExamples(t *testing.T) {
	for name, c := range map[string]struct {
		second kit.Transition
		want   []float64
	}{
		"one episode": {kit.Transition{Value: 1}, []float64{2.84432, 2.006, 2.3}},
		"terminal":    {kit.Transition{Value: 1, Terminal: true, Ended: true}, []float64{0.68, -1, 2.3}},
		"time-out":    {kit.Transition{Value: 1, Ended: true, Cut: true, NextValue: 3}, []float64{2.624, 1.7, 2.3}},
	} {
		got := advantages([]kit.Transition{{Reward: 1, Value: 0.5}, c.second, {Reward: 2, Value: 1.5, Cut: true, NextValue: 2}}, 0.9, 0.8)
		if !floats.EqualApprox(got, c.want, 1e-12) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestWithoutACriticAdvantagesAreReturns(t *testing.T) {
	if got, want := advantages(play("..T"), 0.9, 1), []float64{2.71, 1.9, 1}; !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// naiveAdvantage sums (γλ)ᵏ·δₖ forwards from the first transition, to the first that is terminal or cut.
func naiveAdvantage(transitions []kit.Transition, gamma, lambda float64) (sum float64) {
	for k, now := range transitions {
		delta := float64(now.Reward) - float64(now.Value)
		if now.Cut {
			delta += gamma * float64(now.NextValue)
		} else if !now.Terminal {
			delta += gamma * float64(transitions[k+1].Value)
		}
		sum += math.Pow(gamma*lambda, float64(k)) * delta
		if now.Terminal || now.Cut {
			break
		}
	}
	return sum
}

func TestAdvantagesAreDiscountedSumsOfErrors(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for trial := range 300 {
		var steps []byte
		for range rng.IntN(20) {
			steps = append(steps, "......TOL"[rng.IntN(9)])
		}
		transitions := play(string(append(steps, "TOLC"[rng.IntN(4)])))
		for i := range transitions {
			transitions[i].Reward, transitions[i].Value, transitions[i].NextValue = rng.Float32()-0.5, rng.Float32(), rng.Float32()
		}
		gamma, lambda := rng.Float64(), []float64{0, 1, rng.Float64()}[trial%3]
		for i, got := range advantages(transitions, gamma, lambda) {
			if want := naiveAdvantage(transitions[i:], gamma, lambda); !(math.Abs(got-want) < 1e-12) {
				t.Fatalf("trial %d, step %d: got %v, want %v", trial, i, got, want)
			}
		}
	}
}
