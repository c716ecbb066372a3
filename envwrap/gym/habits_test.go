//go:build libtorch

package gym_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/envwrap/gym"
)

func TestMain(m *testing.M) {
	os.Setenv("PYTHONDONTWRITEBYTECODE", "1")
	os.Exit(m.Run())
}

func TestGymsOlderAPIIsUnderstood(t *testing.T) {
	for _, id := range []string{"FourValues-v0", "BareReset-v0", "NoSeed-v0", "foreign"} {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			env := open(t, habit(id))
			for action, want := range []envwrap.End{envwrap.Terminal, envwrap.Timeout} {
				if frame := must(env.Start(42)); !slices.Equal(frame, floats(42, 0)) {
					t.Errorf("the level arrived as %v", frame)
				}
				if first, last := must(env.Step(action)), must(env.Step(action)); first.Ended() || last.End != want || first.Reward+last.Reward != 2 {
					t.Errorf("got %+v and %+v", first, last)
				}
			}
		})
	}
}

func TestAnIDThatAFunctionRegistersIsFound(t *testing.T) {
	for id, want := range map[string]string{
		"testdata.habits:late/walk-v0":   "testdata.habits:Late/Walk-v0 7",
		"testdata.habits.setup:Later-v0": "testdata.habits.setup:Later-v0 9",
	} {
		if info := must(gym.Check(gym.Config{ID: id}, gym.Quick)).Info; fmt.Sprint(info.ID, " ", info.TimeLimit) != want {
			t.Errorf("got %+v", info)
		}
	}
}

func TestWrappersApplyInOrderAndInfoIsPassedOn(t *testing.T) {
	t.Parallel()
	config := habit("FourValues-v0")
	config.Wrappers = "RecordEpisodeStatistics, ClipReward(max_reward=0.25), testdata.habits.Succeeds('is_success')"
	config.InfoKeys = []string{"words"}
	env := open(t, config)
	must(env.Start(0))
	first, last := must(env.Step(0)), must(env.Step(1))
	if got := fmt.Sprint(first.Info, last.Info, last.Reward); got != "map[success:0] map[return:2 success:1] 0.25" {
		t.Error(got)
	}
}

func TestCheckFindsEachHabitAndItsRemedyWorks(t *testing.T) {
	fresh := func(c *gym.Config) { c.FreshEpisodes = true }
	isolated := func(c *gym.Config) { c.Isolated = true }
	for name, c := range map[string]struct {
		want   string
		remedy func(*gym.Config) // after which it conforms; nil is not tried
	}{
		"globals":       {`false false [] ""`, func(*gym.Config) {}},
		"old-generator": {`false false [] ""`, nil},
		"leak":          {`false true [Walk.last] ""`, fresh},
		"rare-leak":     {`false false [Walk.last] ""`, nil},
		"clock":         {`true false [] ""`, nil},
		"shared":        {`false false [] "two instances change each other's episodes"`, isolated},
		"singleton":     {`false false [] "a second instance raises AssertionError: the simulator is running"`, isolated},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := habit("Walk-v0", "habit", name)
			r := must(gym.Check(config, gym.Quick))
			if got := fmt.Sprintf("%v %v %v %q", r.Unseeded, r.Remembers, r.Kept, r.Interference); got != c.want || r.Steps > 76+400 {
				t.Errorf("got %s in %d steps", got, r.Steps)
			}
			if c.remedy != nil {
				if err := envwrap.Conform(gym.NewPool(changed(config, c.remedy)).Open, []int{3}, 8); err != nil {
					t.Error(err)
				}
			}
		})
	}
}

func TestLevelsThatAreAllOneEpisodeAreFound(t *testing.T) {
	for draw, want := range map[string]bool{"pinned": true, "never": true, "at-reset": false, "at-the-end": false} {
		t.Run(draw, func(t *testing.T) {
			t.Parallel()
			if r := must(gym.Check(habit("Doors", "draw", draw), gym.Quick)); r.OneEpisode != want || draw == "at-reset" && r.Steps > 76 {
				t.Errorf("got %v in %d steps", r.OneEpisode, r.Steps)
			}
		})
	}
}

// Breakout serves a ball only after FIRE, so without that an idle player never loses.
func TestFireStartsServeEveryBall(t *testing.T) {
	t.Parallel()
	for fires, want := range map[bool]int{true: 5, false: 0} {
		rules := gym.StandardAtari("breakout")
		rules.Sticky, rules.FireStarts = 0, fires
		env := open(t, gym.Config{Atari: rules})
		must(env.Start(1))
		lost := 0
		for steps, over := 0, false; steps < 600 && !over; steps++ {
			step := must(env.Step(0))
			if step.LifeLost {
				lost++
			}
			over = step.Ended()
		}
		if lost != want {
			t.Errorf("with FireStarts %v, %d lives were lost", fires, lost)
		}
	}
}

func TestGlobalGeneratorsDifferByLevel(t *testing.T) {
	t.Parallel()
	env := open(t, habit("Walk-v0", "habit", "globals"))
	_, one := play(wrap(env), 1, 3)
	if _, two := play(wrap(env), 2, 3); one == two {
		t.Errorf("both gave %s", one)
	}
}

// The draws cross the end of the Mersenne Twister's block, and some steps have none.
func TestAnEnvironmentThatSeedsTheGlobalGeneratorsDrawsAsItDoesAlone(t *testing.T) {
	t.Parallel()
	pool := gym.NewPool(habit("Walk-v0", "habit", "seeds-globals"))
	env, neighbour := must(pool.Open()), must(pool.Open())
	defer env.Close()
	defer neighbour.Close()
	must(env.Start(5))
	must(neighbour.Start(6))
	var place float64
	for _, action := range []int{1, 0, 1, 310, 0, 1, 1, 500} {
		must(neighbour.Step(3))
		place = must(env.Step(action)).Reward
	}
	const alone = "from testdata.habits import *; e = Walk('seeds-globals'); e.reset(seed=5); print([e.step(a) for a in (1, 0, 1, 310, 0, 1, 1, 500)][-1][1])"
	if want := python("-c", alone); fmt.Sprintln(place) != want {
		t.Errorf("got %v, want %s", place, want)
	}
}

// failing is a terminal that is gone.
type failing struct{}

func (failing) Write([]byte) (int, error) { return 0, syscall.EIO }

func TestAWorkerOutlivesStopSignalsAndItsTerminal(t *testing.T) {
	config := faulty(t, map[string]any{"fault": "signals"})
	config.Output = failing{}
	if err := envwrap.Conform(gym.NewPool(config).Open, []int{0}, 5); err != nil {
		t.Error(err)
	}
}

func TestAbortEndsAHungStepAndAHungCheck(t *testing.T) {
	for name, call := range map[string]func(gym.Config) error{
		"step":  func(c gym.Config) error { return envwrap.Conform(gym.NewPool(c).Open, []int{0}, 5) },
		"check": func(c gym.Config) error { _, err := gym.Check(c, gym.Quick); return err },
	} {
		t.Run(name, func(t *testing.T) {
			ctx, abort := context.WithCancel(t.Context())
			config := faulty(t, map[string]any{"fault": "hang"})
			config.Context, config.Timeout = ctx, time.Hour
			go func() {
				for _, err := os.Stat("hanging"); err != nil && ctx.Err() == nil; _, err = os.Stat("hanging") {
					time.Sleep(10 * time.Millisecond)
				}
				abort()
			}()
			if first, later := call(config), call(config); !errors.Is(first, gym.ErrAborted) || !errors.Is(later, gym.ErrAborted) {
				t.Errorf("got %v and then %v", first, later)
			}
		})
	}
}

func TestAWorkerReadsItsSourceAndItsArgumentsInAnyLocale(t *testing.T) {
	for variable, value := range map[string]string{"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"} {
		t.Setenv(variable, value)
	}
	_, err := gym.NewPool(gym.Config{ID: "CartPole-v1", Args: map[string]any{"größe": 1}}).Open()
	if err == nil || !strings.Contains(err.Error(), "unexpected keyword argument 'größe'") {
		t.Errorf("got %v", err)
	}
}
