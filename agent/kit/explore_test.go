package kit

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/levelsampler"
)

func steady(epsilon float64) learner.Schedule { return learner.Schedule{Start: epsilon} }

// player returns a function that has two actors act on one estimate, and gives the chosen actor's action.
func player(t *testing.T, e *Explorer, estimate QValues, actor, steps int) func() int {
	rng := rand.New(rand.NewPCG(1, 2))
	return func() int {
		decisions, err := e.Act(steps, []agent.Actor{{Rand: rng}, {Rand: rng}}, []QValues{estimate, estimate})
		if err != nil {
			t.Fatal(err)
		}
		return decisions[actor].Action
	}
}

func TestEpsilonsByHand(t *testing.T) {
	linear := Exploration{rule: "epsilon", schedule: learner.Schedule{Shape: learner.Linear, Start: 1, End: 0.05, Steps: 100}, until: 600}
	paper := Exploration{rule: "epsilon", schedule: learner.Schedule{Shape: learner.Exponential, Start: 1, End: 0.1, Steps: 512_000}}
	apex, ucb := Exploration{rule: "per-actor", base: 0.6, exponent: 7}, Exploration{rule: "ucb"}
	got := []float64{
		linear.epsilon(0, 1, 0), linear.epsilon(0, 1, 50), linear.epsilon(0, 1, 599), linear.epsilon(0, 1, 600),
		paper.epsilon(0, 1, -9), paper.epsilon(0, 1, 512_000),
		apex.epsilon(0, 8, 0), apex.epsilon(1, 8, 0), apex.epsilon(7, 8, 0), apex.epsilon(7, 8, -1), apex.epsilon(0, 1, 0),
		ucb.epsilon(0, 1, 0), stateValue([]float32{1, 4, 1}, 1, 0.1),
	}
	want := []float64{1, 0.525, 0.05, 0, 1, 0.1 + 0.9/math.E, 0.6, 0.36, 0.01679616, 1, 0.6, 0, 3.8}
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-12, 0)); diff != "" {
		t.Error(diff)
	}
}

func TestActionFrequencies(t *testing.T) {
	scaled := Exploration{rule: "ucb", bonus: 4, byActor: true, base: 0.5, exponent: 2}
	beatsOne := math.Erfc(1/math.Sqrt2) / 2 // the chance that a standard normal exceeds 1
	for name, c := range map[string]struct {
		Exploration
		actor, steps int
		want         []float64
	}{
		"epsilon": {Exploration{rule: "epsilon", schedule: steady(0.3), hold: 1}, 0, 0, []float64{0.8, 0.1, 0.1}},
		// A share 0.25·3/(0.25·3 + 0.75) = ½ of the steps are random.
		"epsilon, held":      {Exploration{rule: "epsilon", schedule: steady(0.25), hold: 3}, 0, 0, []float64{2.0 / 3, 1.0 / 6, 1.0 / 6}},
		"greedy":             {Exploration{rule: "greedy", schedule: steady(0.3), hold: 1}, 0, 0, []float64{1, 0, 0}},
		"greedy in warm-up":  {Exploration{rule: "greedy"}, 0, -1, []float64{1.0 / 3, 1.0 / 3, 1.0 / 3}},
		"ucb, a bold actor":  {scaled, 0, 0, []float64{0, 1, 0}}, // c = 2
		"ucb, a timid actor": {scaled, 1, 0, []float64{1, 0, 0}}, // c = 0.5
		"thompson":           {Exploration{rule: "thompson", bonus: 1}, 0, 0, []float64{1 - beatsOne, beatsOne, 0}},
	} {
		const draws = 80_000
		act := player(t, NewExplorer(&c.Exploration, 2, 0), QValues{Q: []float32{1, 0, 0.5}, Sigma: []float32{0, 1, 0}}, c.actor, c.steps)
		got := make([]float64, 3)
		for range draws {
			got[act()] += 1.0 / draws
		}
		if diff := cmp.Diff(c.want, got, cmpopts.EquateApprox(0, 0.008)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestRepeatsFollowAPowerLaw(t *testing.T) {
	const draws = 40_000
	e := NewExplorer(&Exploration{rule: epsilonZ, schedule: steady(0.5), longestRepeat: 3, repeatExponent: 2}, 2, 0)
	act := player(t, e, QValues{Q: make([]float32, 300)}, 0, 0)
	got := make([]float64, 4) // by length, where 0 is the greedy action
	for range draws {
		action, length := act(), 1
		for ; e.state.Repeats[0].StepsLeft > 0; length++ {
			if act() != action {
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

func TestAHeldActionEndsWithItsEpisode(t *testing.T) {
	e := NewExplorer(&Exploration{rule: "epsilon", schedule: steady(1), hold: 5}, 2, 0)
	player(t, e, QValues{Q: make([]float32, 3)}, 0, 0)()
	e.Observe([]agent.Outcome{{Ended: &levelsampler.Trace{}}, {Terminal: true}})
	if ended, lostALife := e.state.Repeats[0].StepsLeft, e.state.Repeats[1].StepsLeft; ended != 0 || lostALife != 4 {
		t.Errorf("%d and %d steps are left", ended, lostALife)
	}
}

// Q is (1, 4, 1), so its maximum is 4 and its mean 2. Warm-up lasts for 100 steps.
func TestADecisionHasTheValueOfThePolicyThatActed(t *testing.T) {
	estimate := QValues{Q: []float32{1, 4, 1}, Sigma: []float32{5, 0, 0}}
	falling := learner.Schedule{Shape: learner.Linear, Start: 1, Steps: 100}
	for name, c := range map[string]struct {
		Exploration
		step   int
		legal  []int
		repeat actionRepeat // the first actor's
		want   []float64    // by actor
	}{
		"warm-up":            {Exploration: Exploration{rule: "ucb"}, step: 99, want: []float64{2, 2}},
		"greedy":             {Exploration: Exploration{rule: "greedy"}, step: 100, want: []float64{4, 4}},
		"ε fallen to ¼":      {Exploration: Exploration{rule: "epsilon", schedule: falling, hold: 1}, step: 175, want: []float64{3.5, 3.5}},
		"two legal actions":  {Exploration: Exploration{rule: "epsilon", schedule: steady(0.5), hold: 1}, step: 100, legal: []int{1, 2}, want: []float64{3.25, 3.25}},
		"ε of ½ and of ¼":    {Exploration: Exploration{rule: "per-actor", base: 0.5, exponent: 1, hold: 1}, step: 100, want: []float64{3, 3.5}},
		"a repeat under way": {Exploration: Exploration{rule: "epsilon", schedule: steady(0.5), hold: 3}, step: 100, repeat: actionRepeat{2, 1}, want: []float64{1, 3}},
		// The bonuses on the first action are 5 and 2.5, so only the first actor prefers it.
		"ucb": {Exploration: Exploration{rule: "ucb", bonus: 2, byActor: true, base: 0.5, exponent: 1}, step: 100, want: []float64{1, 4}},
	} {
		e, rng := NewExplorer(&c.Exploration, 2, 100), rand.New(rand.NewPCG(1, 2))
		e.state.Repeats[0], estimate.Legal = c.repeat, c.legal
		d, err := e.Act(c.step, []agent.Actor{{Rand: rng}, {Rand: rng}}, []QValues{estimate, estimate})
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(c.want, []float64{d[0].Value, d[1].Value}, cmpopts.EquateApprox(1e-12, 0)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAnEvaluationValuesAtItsOwnEpsilon(t *testing.T) {
	e := NewExplorer(&Exploration{rule: "ucb", evalEpsilon: 0.25}, 1, 100)
	d, err := e.Evaluate([]agent.Actor{{Rand: rand.New(rand.NewPCG(1, 2))}}, []QValues{{Q: []float32{1, 4, 1}}})
	if err != nil || math.Abs(d[0].Value-3.5) > 1e-12 {
		t.Errorf("got %v, %v", d, err)
	}
}
