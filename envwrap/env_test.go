package envwrap_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/crew"
)

// counter's frame is its level plus the steps taken. It ends after five.
type counter struct {
	level, t int
	playing  bool
	leaky    bool // keeps its count from one episode to the next
}

func (c *counter) Spec() envwrap.Spec {
	return envwrap.Spec{Height: 1, Width: 1, Channels: 1, Stack: 3, Actions: 2}
}

func (c *counter) Start(level int) ([]byte, error) {
	if c.level, c.playing = level, true; !c.leaky {
		c.t = 0
	}
	return []byte{byte(level + c.t)}, nil
}

func (c *counter) Step(action int) (envwrap.Step, error) {
	if !c.playing || action > 1 {
		return envwrap.Step{}, errors.New("misuse")
	}
	c.t++
	if c.playing = c.t%5 != 0; !c.playing {
		return envwrap.Step{End: envwrap.Terminal}, nil
	}
	return envwrap.Step{Frame: []byte{byte(c.level + c.t)}}, nil
}

func (c *counter) Close() error { return nil }

func ExampleWrap_timeLimit() {
	env := envwrap.Wrap(&counter{}, envwrap.Options{TimeLimit: 3})
	_, _ = env.Start(10)
	for step := (envwrap.Step{}); !step.Ended(); {
		step, _ = env.Step(envwrap.Action{})
		fmt.Printf("%v %q %v\n", env.Observation(), step.End, step.Bootstraps())
	}
	// Output:
	// [10 10 11] "" true
	// [10 11 12] "" true
	// [11 12 13] "timeout" true
}

func TestADeathAtTheTimeLimitIsADeath(t *testing.T) {
	env := envwrap.Wrap(&counter{}, envwrap.Options{TimeLimit: 5})
	_, _ = env.Start(0)
	var step envwrap.Step
	for range 5 {
		step, _ = env.Step(envwrap.Action{})
	}
	if step.End != envwrap.Terminal || step.Bootstraps() {
		t.Errorf("got %+v", step)
	}
}

func TestConformTellsAnEnvThatRemembers(t *testing.T) {
	conform := func(leaky bool) error {
		return envwrap.Conform(func() (envwrap.Env, error) { return &counter{leaky: leaky}, nil }, []int{1, 2}, 16)
	}
	if err := conform(false); err != nil {
		t.Error(err)
	}
	if err := conform(true); err == nil || !strings.Contains(err.Error(), "depends on what else was played") {
		t.Errorf("got %v", err)
	}
}

func TestVectorVisitsEachOnceAndReportsTheLowestError(t *testing.T) {
	vector, err := envwrap.NewVector(func() (envwrap.Env, error) { return &counter{}, nil }, envwrap.Options{}, 9, crew.New(4))
	if err != nil {
		t.Fatal(err)
	}
	defer vector.Close()
	visits := make([]int, vector.Len())
	err = vector.Each(func(i int, env *envwrap.Wrapped) error {
		if visits[i]++; env != vector.At(i) || i >= 3 {
			return fmt.Errorf("%d", i)
		}
		return nil
	})
	if fmt.Sprint(visits, err) != "[1 1 1 1 1 1 1 1 1] 3" {
		t.Errorf("got %v, %v", visits, err)
	}
}

// scripted gives the frames that it is told to. Its Spec asks for frames of two bytes.
type scripted struct {
	first []byte
	next  envwrap.Step
}

func (s *scripted) Spec() envwrap.Spec {
	return envwrap.Spec{Height: 1, Width: 2, Channels: 1, Stack: 2, Actions: 1}
}
func (s *scripted) Start(int) ([]byte, error)      { return s.first, nil }
func (s *scripted) Step(int) (envwrap.Step, error) { return s.next, nil }
func (s *scripted) Close() error                   { return nil }

func TestStackRefusesAFirstFrameOfTheWrongSize(t *testing.T) {
	for _, frame := range [][]byte{nil, {}, {1}, {1, 2, 3}, {1, 2, 3, 4, 5}} {
		started := make(chan error, 1)
		go func() {
			_, err := envwrap.Wrap(&scripted{first: frame}, envwrap.Options{}).Start(0)
			started <- err
		}()
		select {
		case err := <-started:
			if want := fmt.Sprintf("a frame has %d bytes, not 2", len(frame)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("frame %v: got %v, want %q", frame, err, want)
			}
		case <-time.After(5 * time.Second):
			t.Fatalf("frame %v: Start does not return", frame)
		}
	}
}

func TestStackRefusesALaterFrameOfTheWrongSize(t *testing.T) {
	for _, c := range []struct {
		step        envwrap.Step
		refused     bool
		observation string
	}{
		{envwrap.Step{Frame: []byte{3, 4}}, false, "[1 2 3 4]"},
		{envwrap.Step{End: envwrap.Terminal}, false, "[1 2 1 2]"}, // a game may withhold its last frame
		{envwrap.Step{}, true, "[1 2 1 2]"},
		{envwrap.Step{Frame: []byte{}, End: envwrap.Timeout}, true, "[1 2 1 2]"},
		{envwrap.Step{Frame: []byte{3}}, true, "[1 2 1 2]"},
		{envwrap.Step{Frame: []byte{3, 4, 5}, End: envwrap.Terminal}, true, "[1 2 1 2]"},
		{envwrap.Step{Frame: []byte{3, 4, 5, 6, 7}}, true, "[1 2 1 2]"},
	} {
		env := envwrap.Wrap(&scripted{first: []byte{1, 2}, next: c.step}, envwrap.Options{})
		if _, err := env.Start(0); err != nil {
			t.Fatal(err)
		}
		_, err := env.Step(envwrap.Action{})
		if refused := err != nil; refused != c.refused || fmt.Sprintf("%d", env.Observation()) != c.observation {
			t.Errorf("%+v: got the error %v and the observation %v", c.step, err, env.Observation())
		}
	}
}

// The counter ends after five steps, within the third action.
func ExampleWrap_actionRepeat() {
	env := envwrap.Wrap(&counter{}, envwrap.Options{ActionRepeat: 2})
	_, _ = env.Start(10)
	for step := (envwrap.Step{}); !step.Ended(); {
		step, _ = env.Step(envwrap.Action{})
		fmt.Printf("%v %d %q\n", step.Frame, step.Repeats, step.End)
	}
	// Output:
	// [12] 1 ""
	// [14] 1 ""
	// [] 0 "terminal"
}

func TestRepeatAddsRewardsAndStopsAtALostLife(t *testing.T) {
	for lifeLost, want := range map[bool]float64{false: 6, true: 1.5} {
		game := &scripted{next: envwrap.Step{Frame: []byte{1, 2}, Reward: 1.5, LifeLost: lifeLost}}
		step, err := envwrap.Wrap(game, envwrap.Options{ActionRepeat: 4}).Step(envwrap.Action{})
		if err != nil || step.Reward != want || step.LifeLost != lifeLost {
			t.Errorf("got %+v and %v", step, err)
		}
	}
}

// A stored episode's checksum covers the bits of each reward.
func TestARewardKeepsTheSignOfItsZeroUnlessItIsASum(t *testing.T) {
	game := &scripted{next: envwrap.Step{Frame: []byte{1, 2}, Reward: math.Copysign(0, -1)}}
	for repeat, negative := range map[int]bool{1: true, 2: false} {
		step, err := envwrap.Wrap(game, envwrap.Options{ActionRepeat: repeat}).Step(envwrap.Action{})
		if err != nil || math.Signbit(step.Reward) != negative {
			t.Errorf("a repeat of %d gave %v and %v", repeat, step.Reward, err)
		}
	}
}
