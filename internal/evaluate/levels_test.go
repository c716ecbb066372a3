package evaluate_test

import (
	"math"
	"testing"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/evaluate"
	"github.com/dqn/dqn/internal/seed"
	"github.com/dqn/dqn/nn"
)

// puller plays two episodes side by side. It pulls the paying lever at every step but the second episode's first.
type puller struct {
	agent.Agent
	slip int // the action that it takes there
}

func (p *puller) Evaluate(actors []agent.Actor) ([]agent.Decision, error) {
	decisions := make([]agent.Decision, len(actors))
	for i := range decisions {
		decisions[i].Action = 3
	}
	decisions[1].Action, p.slip = p.slip, 3
	return decisions, nil
}

func TestRepeatsThatAreOneEpisodeHaveNoStandardError(t *testing.T) {
	measure := func(slip int) evaluate.Measured {
		vector, err := envwrap.NewVector(func() (envwrap.Env, error) { return &lever{}, nil }, envwrap.Options{}, 2, nil)
		if err != nil {
			t.Fatal(err)
		}
		e := evaluate.Evaluator{
			Agent: &puller{slip: slip}, Run: agent.Run{Spec: vector.At(0).Spec(), Gamma: 0.5, Rand: seed.Seed(1).Stream},
			Env: &environment.Settings{Name: "maze", NumLevels: 1}, Games: vector,
			LearnerReward: func(reward float64) float32 { return float32(reward) }, Progress: func(int, int) {},
		}
		e.Plan.Network, e.Plan.Estimates.Values = &nn.Network{}, true
		measured, err := e.MeasureLevels(t.Context(), evaluate.Request{Splits: []string{"train"}}, 2)
		if err != nil {
			t.Fatal(err)
		}
		return measured[0]
	}
	if got := measure(3); got.Distinct != 1 || got.Return != 1500 || !math.IsNaN(got.ReturnError) || !math.IsNaN(got.GapError) {
		t.Errorf("one episode, twice: %+v", got)
	}
	// The returns are 1500 and 1499, and the discounted ones 2 and 1.
	if got := measure(0); got.Distinct != 2 || math.Abs(got.ReturnError-0.5) > 1e-9 || math.Abs(got.GapError-0.5) > 1e-9 {
		t.Errorf("two episodes: %+v", got)
	}
}
