package evaluate_test

import (
	"reflect"
	"sync/atomic"
	"testing"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/evaluate"
	"github.com/dqn/dqn/internal/seed"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/nn"
)

// dice acts as an ε-greedy agent does at ε = 1.
type dice struct{ agent.Agent }

func (dice) Evaluate(actors []agent.Actor) ([]agent.Decision, error) {
	decisions := make([]agent.Decision, len(actors))
	for i, actor := range actors {
		actor.Rand.Float64()
		decisions[i].Action = actor.Rand.IntN(5)
	}
	return decisions, nil
}

// diceOnLevers returns an evaluator with three games, and the count of the episodes that it has played.
func diceOnLevers(t *testing.T, env *environment.Settings) (*evaluate.Evaluator, *atomic.Int64) {
	t.Helper()
	games, err := envwrap.NewVector(func() (envwrap.Env, error) { return &lever{}, nil }, envwrap.Options{}, 3, nil)
	if err != nil {
		t.Fatal(err)
	}
	played := new(atomic.Int64)
	return &evaluate.Evaluator{
		Agent: dice{}, Plan: agent.Plan{Network: &nn.Network{}}, Run: agent.Run{Spec: games.At(0).Spec(), Rand: seed.Seed(1).Stream},
		Env: env, Games: games, LearnerReward: func(float64) float32 { return 0 }, Progress: func(int, int) { played.Add(1) },
	}, played
}

func TestRandomPlayScoresAsAnAgentThatAlwaysExplores(t *testing.T) {
	e, _ := diceOnLevers(t, &environment.Settings{Name: "maze", NumLevels: 2})
	result, err := e.Evaluate(t.Context(), evaluate.Request{Splits: environment.Splits(), Episodes: 4})
	if err != nil {
		t.Fatal(err)
	}
	var want []*logging.Baseline
	for _, row := range result.Splits {
		want = append(want, &logging.Baseline{Split: row.Split, Episodes: row.Episodes, ReturnMean: row.ReturnMean})
	}
	if got, _, err := e.Random(t.Context(), environment.Splits(), 4); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}

func TestWhereLevelsRepeatTheTestEpisodesServeForTrain(t *testing.T) {
	env := &environment.Settings{Name: "atari:pong"} // which has no sticky actions
	e, played := diceOnLevers(t, env)
	result, err := e.Evaluate(t.Context(), evaluate.Request{Splits: environment.Splits(), Episodes: 4, Block: 1})
	if err != nil {
		t.Fatal(err)
	}
	train, validation, test := result.Splits[0], result.Splits[1], result.Splits[2]
	if played.Load() != 8 || train.ReturnMean != test.ReturnMean || validation.ReturnMean == test.ReturnMean {
		t.Errorf("%d episodes gave %+v, %+v and %+v", played.Load(), train, validation, test)
	}
	if first := e.Trajectories(result)[0]; first.Split != "train" || first.Level != firstTestLevel+4 {
		t.Errorf("the first episode is of %s, on level %d", first.Split, first.Level)
	}

	played.Store(0)
	random, _, err := e.Random(t.Context(), environment.Splits(), 4)
	if err != nil || played.Load() != 4 || random[0].ReturnMean != random[2].ReturnMean || random[1].ReturnMean != random[2].ReturnMean {
		t.Errorf("%d random episodes gave %+v and %v", played.Load(), random, err)
	}
	if constant, err := e.BestConstant(t.Context(), 100); err != nil || constant.Episodes != 20 {
		t.Errorf("the constant action is %+v, with %v", constant, err)
	}

	env.Atari.Sticky = 0.25
	played.Store(0)
	if _, err := e.Evaluate(t.Context(), evaluate.Request{Splits: environment.Splits(), Episodes: 4}); err != nil || played.Load() != 12 {
		t.Errorf("with sticky actions it played %d episodes, with %v", played.Load(), err)
	}
}
