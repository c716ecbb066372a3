//go:build libtorch

// These tests need the runtime's Python, which comes with libtorch.

package gym_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/envwrap/gym"
	"github.com/dqn/dqn/internal/host"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t testing.TB, config gym.Config) envwrap.Env {
	env := must(gym.NewPool(config).Open())
	t.Cleanup(func() { env.Close() })
	return env
}

func wrap(game envwrap.Env) *envwrap.Wrapped { return envwrap.Wrap(game, envwrap.Options{}) }

func python(args ...string) string {
	command := exec.Command(must(host.Python()), append([]string{"-B"}, args...)...)
	command.Stderr = os.Stderr
	return string(must(command.Output()))
}

// play takes seeded random actions, and describes what follows as testdata/official.py does.
func play(env *envwrap.Wrapped, level, steps int) (actions []string, transcript string) {
	rng := rand.New(rand.NewPCG(1, 2))
	for step := (envwrap.Step{Frame: must(env.Start(level))}); ; {
		end := map[envwrap.End]string{"": "-"}[step.End] + string(step.End)
		transcript += fmt.Sprintf("%d %.10g %s %t\n", crc32.ChecksumIEEE(step.Frame), step.Reward, end, step.LifeLost)
		if step.Ended() || len(actions) == steps {
			return actions, transcript
		}
		if dims := env.Spec().ActionDims; dims > 0 {
			vector, words := make([]float32, dims), make([]string, dims)
			for i := range vector {
				vector[i] = 2*rng.Float32() - 1
				words[i] = fmt.Sprint(vector[i])
			}
			actions, step = append(actions, strings.Join(words, ",")), must(env.Step(envwrap.Action{Vector: vector}))
			continue
		}
		action := rng.IntN(env.Spec().Actions)
		actions, step = append(actions, fmt.Sprint(action)), must(env.Step(envwrap.Action{Index: action}))
	}
}

func plain(game string) *gym.Atari {
	rules := gym.StandardAtari(game)
	rules.Sticky, rules.NoOps = 0, 0
	return rules
}

func TestFramesAndRewardsEqualGymnasiumsOwn(t *testing.T) {
	variant := plain("freeway")
	variant.Mode, variant.Difficulty = new(3), new(1)
	for id, c := range map[string]struct {
		config gym.Config
		shows  string
	}{
		"ALE/Breakout-v5":      {gym.Config{Atari: plain("breakout")}, "terminal true"},
		"ALE/Pong-v5":          {gym.Config{Atari: plain("pong")}, " -1 "},
		"ALE/SpaceInvaders-v5": {gym.Config{Atari: plain("space_invaders")}, "- true"},
		"ALE/Freeway-v5,3,1":   {gym.Config{Atari: variant}, "- false"},
		"Pendulum-v1":          {gym.Config{ID: "Pendulum"}, "timeout"},
		"CartPole-v1":          {gym.Config{ID: "cartpole-V1"}, "terminal"},
		"MountainCar-v0":       {gym.Config{ID: "MountainCar-v0"}, "timeout"},
	} {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			env := open(t, c.config)
			play(wrap(env), 1, 50)
			actions, got := play(wrap(env), 2_000_000_007, 600)
			if diff := cmp.Diff(python(append([]string{"testdata/official.py", id, "2000000007"}, actions...)...), got); diff != "" || !strings.Contains(got, c.shows) {
				t.Errorf("no %q, or a difference: %.1000s", c.shows, diff)
			}
		})
	}
}

func TestAnEpisodeDependsOnItsLevelAlone(t *testing.T) {
	for _, game := range []string{"berzerk", "seaquest", "qbert"} {
		t.Run(game, func(t *testing.T) {
			t.Parallel()
			pool := gym.NewPool(gym.Config{Atari: gym.StandardAtari(game)})
			if err := envwrap.Conform(pool.Open, []int{3, 1_000_000_000}, 500); err != nil {
				t.Error(err)
			}
			env, seen := open(t, gym.Config{Atari: gym.StandardAtari(game)}), map[string]bool{}
			for level := range 5 {
				_, transcript := play(wrap(env), level, 100)
				seen[transcript] = true
			}
			if len(seen) != 5 {
				t.Errorf("the same actions on 5 levels gave %d episodes", len(seen))
			}
		})
	}
}

func TestStickyActionsAndNoOpStartsComeAtTheirRates(t *testing.T) {
	t.Parallel()
	var rate float64
	var least, most int
	must(fmt.Sscan(python("testdata/protocol_rates.py", string(must(json.Marshal(gym.Config{Atari: gym.StandardAtari("pong")})))), &rate, &least, &most))
	if math.Abs(rate-0.25) > 0.015 || least != 1 || most != 30 {
		t.Errorf("a repeat rate of %v, and no-op starts of %d to %d frames", rate, least, most)
	}
}

func TestEveryListedGameShips(t *testing.T) {
	t.Parallel()
	shipped := python("-c", "import ale_py as a; print(*sorted(g for g in a.roms.get_all_rom_ids() if a.ALEInterface.isSupportedROM(a.roms.get_rom_path(g))))")
	if diff := cmp.Diff(strings.Fields(shipped), gym.AtariGames()); diff != "" {
		t.Error(diff)
	}
}

func faulty(t *testing.T, args map[string]any) gym.Config {
	t.Setenv("PYTHONPATH", must(filepath.Abs("testdata")))
	t.Chdir(t.TempDir())
	return gym.Config{ID: "faulty:Faulty-v0", Args: args}
}

func TestEachFaultHasAClearError(t *testing.T) {
	with := func(key, value string) func(*testing.T) gym.Config {
		return func(t *testing.T) gym.Config { return faulty(t, map[string]any{key: value}) }
	}
	just := func(c gym.Config) func(*testing.T) gym.Config { return func(*testing.T) gym.Config { return c } }
	for want, config := range map[string]func(*testing.T) gym.Config{
		"ZeroDivisionError: division by zero (":     with("fault", "raise"),
		"worker died: exit status 3":                with("fault", "exit"),
		"worker died: signal: segmentation fault":   with("fault", "crash"),
		"something else wrote":                      with("fault", "scribble"),
		"unexpected keyword argument 'colour'":      with("colour", "red"),
		"Did you mean: `CartPole`":                  just(gym.Config{ID: "CartPol-v1"}),
		"pong: it has no --mode 9, only 0, 1":       just(gym.Config{Atari: &gym.Atari{Game: "pong", Mode: new(9)}}),
		"has the module nowhere":                    just(gym.Config{ID: "nowhere:Env-v0"}),
		"cannot start Python (--python): fork/exec": just(gym.Config{ID: "CartPole-v1", Python: "/no/python"}),
		"exited without an answer":                  just(gym.Config{ID: "CartPole-v1", Python: "true"}),
		"pong: its ROM is missing": func(t *testing.T) gym.Config {
			t.Setenv("ALE_ROMS_DIR", t.TempDir())
			return gym.Config{Atari: gym.StandardAtari("pong")}
		},
		"hangs: it gave no answer in 3s": func(t *testing.T) gym.Config {
			c := with("fault", "hang")(t)
			c.Timeout = 3 * time.Second
			return c
		},
	} {
		t.Run(want, func(t *testing.T) {
			if err := envwrap.Conform(gym.NewPool(config(t)).Open, []int{0}, 5); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestAFileInTheCurrentFolderReplacesNoModule(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.WriteFile("random.py", []byte("1/0"), 0o666), envwrap.Conform(gym.NewPool(gym.Config{ID: "CartPole-v1"}).Open, []int{0}, 5)); err != nil {
		t.Error(err)
	}
}

func TestWhatAWorkerPrintsIsPassedOnAndHarmsNothing(t *testing.T) {
	config := faulty(t, map[string]any{"fault": "print"})
	var printed strings.Builder
	config.Output = &printed
	if err := envwrap.Conform(gym.NewPool(config).Open, []int{0}, 5); err != nil {
		t.Error(err)
	}
	if got := printed.String(); got != "hello from Python\nhello from C\n" {
		t.Errorf("got %q", got)
	}
}

func TestEnvironmentsThatShareWorkersPlayAsTheyDoAlone(t *testing.T) {
	t.Parallel()
	alone, transcripts := open(t, gym.Config{ID: "CartPole-v1"}), make([]string, 300)
	vector := must(envwrap.NewVector(gym.NewPool(gym.Config{ID: "CartPole-v1", Workers: 2}).Open, envwrap.Options{}, 300, nil))
	defer vector.Close()
	_ = vector.Each(func(i int, env *envwrap.Wrapped) error {
		_, transcripts[i] = play(env, i, 100)
		return nil
	})
	for level, got := range transcripts {
		if _, want := play(wrap(alone), level, 100); got != want {
			t.Fatalf("level %d differs", level)
		}
	}
}

func BenchmarkCartPole(b *testing.B) {
	env := open(b, gym.Config{ID: "CartPole-v1"})
	must(env.Start(0))
	for i := 0; b.Loop(); i++ {
		if must(env.Step(i / 2 % 2)).Ended() {
			must(env.Start(i))
		}
	}
}
