package evaluate_test

import (
	"testing"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/evaluate"
	"github.com/dqn/dqn/logging"
)

const firstTestLevel = 2_000_000_000

// lever has five actions, and episodes of 1,500 steps and one more for each level of its list. Action 3 earns 1 a
// step. Action 1 earns 9, but only on test levels, which must play no part in the choice.
type lever struct{ level, steps int }

func (*lever) Spec() envwrap.Spec {
	return envwrap.Spec{Height: 1, Width: 1, Channels: 1, Stack: 1, Actions: 5}
}
func (*lever) Close() error { return nil }

func (l *lever) Start(level int) ([]byte, error) {
	*l = lever{level: level}
	return []byte{0}, nil
}

func (l *lever) Step(action int) (envwrap.Step, error) {
	step := envwrap.Step{Frame: []byte{0}}
	switch {
	case action == 3:
		step.Reward = 1
	case action == 1 && l.level >= firstTestLevel:
		step.Reward = 9
	}
	l.steps++
	if l.steps == 1500+l.level%1000 {
		step.End = envwrap.Terminal
	}
	return step, nil
}

func TestTheBestConstantActionIsChosenOnValidationAndScoredOnWholeTestEpisodes(t *testing.T) {
	for _, games := range []int{1, 7, 64} {
		vector, err := envwrap.NewVector(func() (envwrap.Env, error) { return &lever{}, nil }, envwrap.Options{}, games, nil)
		if err != nil {
			t.Fatal(err)
		}
		e := evaluate.Evaluator{
			Run: agent.Run{Spec: vector.At(0).Spec()}, Env: &environment.Settings{Name: "maze", NumLevels: 1}, Games: vector, Progress: func(int, int) {},
		}
		got, err := e.BestConstant(t.Context(), 21)
		want := logging.Constant{Split: "test", Action: 3, Episodes: 21, ReturnMean: logging.Num(1510)}
		if err != nil || *got != want {
			t.Errorf("with %d games: got %+v and %v, want %+v", games, got, err, want)
		}
	}
}
