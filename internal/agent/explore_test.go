package agent_test

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/dqn/dqn/internal/agent"
)

func TestEpsilonsByHand(t *testing.T) {
	linear := agent.Exploration{Rule: "epsilon", Schedule: agent.Schedule{Start: 1, End: 0.05, Steps: 100}}
	paper := agent.Exploration{Rule: "epsilon", Schedule: agent.Schedule{Start: 1, End: 0.1, Steps: 512_000, Exponential: true}}
	apex := agent.Exploration{Rule: "per-actor", PerActor: true, Actors: 8, Base: 0.6, Exponent: 7}
	alone := apex
	alone.Actors = 1
	got := []float64{
		linear.Epsilon(0, 0), linear.Epsilon(0, 50), linear.Epsilon(0, 500), paper.Epsilon(0, -9), paper.Epsilon(0, 512_000),
		apex.Epsilon(0, 0), apex.Epsilon(1, 0), apex.Epsilon(7, 0), apex.Epsilon(7, -1), alone.Epsilon(0, 0),
		agent.Exploration{Rule: "ucb"}.Epsilon(0, 0), agent.StateValue([]float32{1, 4, 1}, 0.1),
	}
	want := []float64{1, 0.525, 0.05, 1, 0.1 + 0.9/math.E, 0.6, 0.36, 0.01679616, 1, 0.6, 0, 3.8}
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-12, 0)); diff != "" {
		t.Error(diff)
	}
}

func TestActionFrequencies(t *testing.T) {
	steady := agent.Schedule{Start: 0.3, End: 0.3, Steps: 1}
	scaled := agent.Exploration{Rule: "ucb", Bonus: 4, PerActor: true, Actors: 2, Base: 0.5, Exponent: 2}
	beatsOne := math.Erfc(1/math.Sqrt2) / 2 // the chance that a standard normal exceeds 1
	for name, c := range map[string]struct {
		agent.Exploration
		actor, steps int
		want         []float64
	}{
		"epsilon":            {agent.Exploration{Rule: "epsilon", Schedule: steady}, 0, 0, []float64{0.8, 0.1, 0.1}},
		"greedy":             {agent.Exploration{Rule: "greedy", Schedule: steady}, 0, 0, []float64{1, 0, 0}},
		"greedy in warm-up":  {agent.Exploration{Rule: "greedy"}, 0, -1, []float64{1.0 / 3, 1.0 / 3, 1.0 / 3}},
		"ucb, a bold actor":  {scaled, 0, 0, []float64{0, 1, 0}}, // c = 2
		"ucb, a timid actor": {scaled, 1, 0, []float64{1, 0, 0}}, // c = 0.5
		"thompson":           {agent.Exploration{Rule: "thompson", Bonus: 1}, 0, 0, []float64{1 - beatsOne, beatsOne, 0}},
	} {
		const draws = 40_000
		m := agent.Moment{Estimate: agent.Estimate{Q: []float32{1, 0, 0.5}, Sigma: []float32{0, 1, 0}}, Actor: c.actor, Steps: c.steps, Rand: stream()}
		got := make([]float64, 3)
		for range draws {
			got[c.Act(m)] += 1.0 / draws
		}
		if diff := cmp.Diff(c.want, got, cmpopts.EquateApprox(0, 0.008)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestRepeatsFollowAPowerLaw(t *testing.T) {
	const draws = 40_000
	x := agent.Exploration{Rule: "epsilon-z", Schedule: agent.Schedule{Start: 0.5, End: 0.5, Steps: 1}, LongestRepeat: 3, RepeatExponent: 2}
	m := agent.Moment{Estimate: agent.Estimate{Q: make([]float32, 1000)}, Habit: &agent.Habit{}, Rand: stream()}
	got := make([]float64, 4) // by length, where 0 is the greedy action
	for range draws {
		action, length := x.Act(m), 1
		for ; m.Habit.Left > 0; length++ {
			if x.Act(m) != action {
				t.Fatal("a repeat changed its action")
			}
		}
		if action == 0 {
			length = 0
		}
		got[length] += 1.0 / draws
	}
	if diff := cmp.Diff([]float64{0.5, 18.0 / 49, 4.5 / 49, 2.0 / 49}, got, cmpopts.EquateApprox(0, 0.008)); diff != "" {
		t.Error(diff)
	}
}
