//go:build libtorch && slow

package cli

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/envwrap/gym"
	"github.com/dqn/dqn/internal/host"
)

// TestRealPackages follows the manual's recipes, in a copy of the runtime such as an installation has.
func TestRealPackages(t *testing.T) {
	manual := string(must(os.ReadFile("../../docs/gymnasium.md")))
	_, recipes, _ := strings.Cut(manual, "## Recipes")
	recipe := func(t *testing.T, start string) string {
		found := regexp.MustCompile(`(?m)^dqn (` + regexp.QuoteMeta(start) + `.*)$`).FindStringSubmatch(recipes)
		if found == nil {
			t.Fatalf("the manual has no recipe that starts with %s", start)
		}
		return found[1]
	}
	useCopyOfRuntime(t)
	if out, err := dqnCommand(recipe(t, "envs install")).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	for id, c := range map[string]struct {
		margin      float64 // by which the test return must beat a random policy's
		resumeSteps int
	}{
		"MinAtar/Breakout-v1":   {2, 3000},
		"MiniGrid-Empty-5x5-v0": {0.5, 3000},
		"highway-fast-v0":       {6, 120},
		"LunarLander-v3":        {100, 3000},
		"Taxi-v4":               {100, 3000},
	} {
		t.Run(id, func(t *testing.T) {
			flags := recipe(t, "--env gym:"+id+" ") + " --threads 1"
			t.Run("learns", func(t *testing.T) {
				dir := trainRun(t, flags)
				random, learnt := testReturn(t, dir, "baseline"), testReturn(t, dir, "eval")
				if t.Logf("%.2f, against a random %.2f", learnt, random); learnt < random+c.margin {
					t.Errorf("that is not %v better", c.margin)
				}
			})
			t.Run("resumes", func(t *testing.T) { resumesExactly(t, flags, c.resumeSteps) })
		})
	}
	t.Run("HalfCheetah-v5", halfCheetahRepeats)
}

// useCopyOfRuntime keeps the packages that a test installs out of the real runtime.
func useCopyOfRuntime(t *testing.T) {
	original, copied := must(host.Dir()), t.TempDir()
	for _, entry := range must(os.ReadDir(original)) {
		from, to := filepath.Join(original, entry.Name()), filepath.Join(copied, entry.Name())
		var err error
		if entry.Name() == "python" {
			err = exec.Command("cp", "-a", from, to).Run()
		} else {
			err = os.Symlink(from, to)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv(host.Variable, copied)
}

// testReturn returns the mean return on the test levels in the last row of a type.
func testReturn(t *testing.T, dir, rowType string) (mean float64) {
	for _, row := range readLog(t, dir, rowType) {
		if row["split"] == "test" {
			mean = row.number("return_mean")
		}
	}
	return mean
}

// resumesExactly stops a short run after its replay has dropped its first episodes, which is when state
// that is kept across a reset shows.
func resumesExactly(t *testing.T, flags string, steps int) {
	flags += fmt.Sprintf(" --steps %d --num-envs 2 --warmup-steps %d --replay-capacity %d --max-episode-steps %d --batch-size 16 "+
		"--eval-every 100%% --eval-episodes 1 --final-episodes 0", steps, steps/4, steps/2, steps/24)
	stopped := trainRun(t, fmt.Sprint(flags, " --stop-at ", steps*3/4))
	if out, err := dqnCommand("resume " + stopped).CombinedOutput(); err != nil || strings.Contains(string(out), "episodes in progress") {
		t.Fatalf("%v\n%s", err, out)
	}
	sameRun(t, stopped, trainRun(t, flags))
}

func halfCheetahRepeats(t *testing.T) {
	pool := gym.NewPool(gym.Config{ID: "HalfCheetah-v5"})
	if err := envwrap.Conform(pool.Open, []int{0, 2_000_000_000}, 1000); err != nil {
		t.Fatal(err)
	}
	// Conform's workers have ended, so each of these episodes has a process of its own.
	lastStep := func() envwrap.Step {
		env, rng := envwrap.Wrap(must(pool.Open()), envwrap.Options{}), rand.New(rand.NewPCG(1, 2))
		defer env.Close()
		low, high := env.Bounds()
		step := envwrap.Step{Frame: must(env.Start(7))}
		for !step.Ended() {
			step = must(env.Step(envwrap.RandomAction(env.Spec(), low, high, step.Frame, rng)))
		}
		return step
	}
	if one, two := fmt.Sprint(lastStep()), fmt.Sprint(lastStep()); one != two || !strings.Contains(pool.Info().Versions, "mujoco") {
		t.Errorf("with %s, got %s and then %s", pool.Info().Versions, one, two)
	}
}
