package sweep

import (
	"fmt"
	"math/rand"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/logging"
)

// Runs of this base are evaluated every 3,200 steps.
const searchBase = "base: {steps: 32000, env: maze}\n"

// reachGoal leaves the files of a run that has reached its goal, with validation returns by step. Its train
// and test returns are the opposite, so that a search that went by those would choose the worst.
func reachGoal(t *testing.T, p *Plan, r *Run, score func(step int) float64) {
	t.Helper()
	status := rundir.Interrupted
	if r.stopAt == 0 {
		status = rundir.Finished
	}
	must(t, os.RemoveAll(p.dir(r)))
	record(t, p, r, status, r.Config.Stored())
	var log strings.Builder
	for step := 3200; step <= r.goal(); step += 3200 {
		for split, sign := range map[string]float64{logging.SplitTrain: -1, logging.SplitValidation: 1, logging.SplitTest: -1} {
			fmt.Fprintf(&log, `{"type":"eval","step":%d,"split":%q,"trigger":"periodic","return_mean":%v}`+"\n", step, split, sign*score(step))
		}
	}
	must(t, os.WriteFile(filepath.Join(p.dir(r), rundir.LogFile), []byte(log.String()), 0o666))
}

// search carries a spec out with made-up scores, taking up to batch runs at a time and then loading it anew.
func search(t *testing.T, out, spec string, batch int, score func(r *Run, step int) float64) *Plan {
	t.Helper()
	for {
		p := load(t, out, spec)
		due := p.due()
		if len(due) == 0 {
			return p
		}
		for _, r := range due[max(len(due)-batch, 0):] {
			reachGoal(t, p, r, func(step int) float64 { return score(r, step) })
		}
	}
}

func multiStep(r *Run) int { return r.Config.Stored()["multi-step"].(int) }

func reached(p *Plan) (steps []int) {
	for _, r := range p.Runs {
		steps = append(steps, lastStep(p.dir(r)))
	}
	return steps
}

func TestHalvingContinuesTheBestOnValidationLevels(t *testing.T) {
	const spec = searchBase + "grid: {multi-step: [1, 2, 3, 4, 5]}\nhalving: {at: [10%, 9600], keep: 1/2}"
	// At the first rung 3 of 5 go on, and at the second 2 of 3. The first would have been best, had it gone on.
	scores := map[int][]float64{3200: {1, 5, 4, 3, 2}, 9600: {9, 6, 8, 7, 0}}
	score := func(r *Run, step int) float64 { return append(scores[step], make([]float64, 6)...)[multiStep(r)-1] }
	for _, batch := range []int{1, 100} {
		p := search(t, t.TempDir(), spec, batch, score)
		if want := []int{3200, 9600, 32000, 32000, 3200}; !slices.Equal(reached(p), want) {
			t.Errorf("the runs reached %v, want %v", reached(p), want)
		}
		if want := []State{Dropped, Dropped, Finished, Finished, Dropped}; !slices.Equal(states(p), want) {
			t.Errorf("states %v, want %v", states(p), want)
		}
		if got := strings.Join(p.Standings()[4:], "|"); got != "at 9600, 2 of 3 go on|     8.000  multi-step=3|     7.000  multi-step=4" {
			t.Errorf("the standings end %q", got)
		}
	}
}

func TestHalvingWeighsGamesAlikeAndTunesEachVariant(t *testing.T) {
	const spec = searchBase + "grid: {env: [maze, bigfish], multi-step: [1, 2, 3]}\nvariants: {a: {}, b: {gamma: 0.9}}\nseeds: [1, 2]\n" +
		"halving: {at: 10%, keep: 1/3}"
	// Scaled, the means are 1, 0.9, 0 and 0, 1, 0.5, so the second wins. By raw returns the first would.
	means := map[string][]float64{"bigfish": {1000, 900, 0}, "maze": {0, 2, 1}}
	p := search(t, t.TempDir(), spec, 100, func(r *Run, _ int) float64 {
		luck := map[int]float64{1: -50, 2: 50}[r.Config.Seed] * float64(multiStep(r))
		return means[r.Config.Env.Name][multiStep(r)-1] + luck + 1e4*r.Config.Gamma
	})
	for _, r := range p.Runs {
		if (r.State == Finished) != (multiStep(r) == 2) {
			t.Errorf("%s is %s", r.Folder, r.State)
		}
	}
}

func TestHalvingChoosesWithinEachTask(t *testing.T) {
	for _, axis := range []string{
		"max-episode-steps: [10, 100]", "mode: [easy, hard]", "env-arg: [center_agent=true, center_agent=false]", "num-levels: [10, 500]",
	} {
		spec := searchBase + "grid: {" + axis + ", multi-step: [1, 2], env: [maze, heist]}\nhalving: {at: 10%}"
		first := load(t, t.TempDir(), spec).Runs[0].task()
		// The second task pays far more, and each has another winner.
		isSecond := func(r *Run) bool {
			return slices.ContainsFunc(r.task().differences(first), func(name string) bool { return name != "env" })
		}
		p := search(t, t.TempDir(), spec, 100, func(r *Run, _ int) float64 {
			if isSecond(r) {
				return 100 + float64(multiStep(r))
			}
			return -float64(multiStep(r))
		})
		want := []State{Finished, Finished, Dropped, Dropped, Dropped, Dropped, Finished, Finished}
		name, _, _ := strings.Cut(axis, ":")
		if !slices.Equal(states(p), want) || !regexp.MustCompile(`^`+name+`=\S+: at 10%, 1 of 2 go on$`).MatchString(p.Standings()[2]) {
			t.Errorf("with %s the states are %v, and the standings %q", axis, states(p), p.Standings())
		}
	}
	p := search(t, t.TempDir(), searchBase+"grid: {action-repeat: [1, 2]}\nhalving: {at: 10%}", 100,
		func(r *Run, _ int) float64 { return float64(r.Config.Env.ActionRepeat) })
	if !slices.Equal(states(p), []State{Dropped, Finished}) {
		t.Errorf("action repeats do not compete: %v", states(p))
	}
	load(t, t.TempDir(), searchBase+"grid: {only-actions: ['1,3', '1,3,5']}\nhalving: {at: 10%}")
}

func TestHalvingKeepsTiesAndWaitsForEveryRival(t *testing.T) {
	const spec = searchBase + "grid: {multi-step: [1, 2, 3, 4]}\nhalving: {at: 10%, keep: 1/4}"
	p := load(t, t.TempDir(), spec)
	for i, score := range []float64{5, 5, 1} {
		reachGoal(t, p, p.Runs[i], func(int) float64 { return score })
	}
	if p = load(t, p.Out, spec); !slices.Equal(states(p), []State{Paused, Paused, Paused, New}) || !slices.Contains(p.Runs[3].flags(), "--stop-at=3200") {
		t.Errorf("before the last has a score: %v, with the flags %q", states(p), p.Runs[3].flags())
	}
	record(t, p, p.Runs[3], rundir.Failed, p.Runs[3].Config.Stored())
	if p = load(t, p.Out, spec); !slices.Equal(states(p), []State{Unfinished, Unfinished, Dropped, Failed}) || p.Runs[0].stopAt != 0 {
		t.Errorf("once it has failed: %v", states(p))
	}
	p.judge(func(*Run) bool { return false })
	if !slices.Equal(states(p), []State{Paused, Paused, Paused, Failed}) {
		t.Errorf("while it is to be retried: %v", states(p))
	}
}

func TestASearchThatGrowsEndsAsIfItHadBegunSo(t *testing.T) {
	spec := func(trials int) string {
		return searchBase + fmt.Sprintf("random: {trials: %d, multi-step: {int: [1, 7000]}}\nhalving: {at: [10%%, 30%%], keep: 1/3}", trials)
	}
	for seed := range 3 {
		score := func(r *Run, step int) float64 {
			return rand.New(rand.NewSource(int64(seed*1e9 + step*1e4 + multiStep(r)))).Float64()
		}
		fresh := search(t, t.TempDir(), spec(9), 100, score)
		grown := search(t, search(t, t.TempDir(), spec(4), 100, score).Out, spec(9), 2, score)
		if !slices.Equal(fresh.Standings(), grown.Standings()) || len(fresh.in(Finished)) != 1 {
			t.Errorf("fresh: %q\ngrown: %q", fresh.Standings(), grown.Standings())
		}
	}
}

func TestSearchesThatCannotBeJudgedAreRefused(t *testing.T) {
	const grid = "grid: {multi-step: [1, 2]}\n"
	for spec, want := range map[string]string{
		searchBase + grid + "halving: {at: 5000}":                                    "spec.yaml:3: halving at 5000 has no evaluation to judge by",
		searchBase + grid + "halving: {at: 100%}":                                    "is not before the end",
		searchBase + grid + "halving: {at: [20%, 10%]}":                              "must come after",
		searchBase + grid + "halving: {at: soon}":                                    "is not a whole number",
		"base: {eval-episodes: 0}\n" + grid + "halving: {at: 10%}":                   "must be above 0",
		"grid: {env: [maze, heist]}\nseeds: [1, 2]\nhalving: {at: 10%}":              "nothing to choose between",
		"random: {trials: 9, env: {choice: [maze, heist]}}\nhalving: {at: 10%}":      "play different ones",
		"grid: {mode: [easy, hard]}\nhalving: {at: 10%}":                             "mode=easy and mode=hard play different ones, by their mode",
		"grid: {steps: [32000, 64000]}\nhalving: {at: 10%}":                          "by their steps",
		"random: {trials: 9, max-episode-steps: {int: [9, 99]}}\nhalving: {at: 10%}": "by their max-episode-steps; vary that in the grid",
		"base: {stop-at: 10%}":                                                       "its key halving pauses runs",
		"steps: 1M":                                                                  "a run's settings go under base",
	} {
		path := filepath.Join(t.TempDir(), "spec.yaml")
		must(t, os.WriteFile(path, []byte(spec), 0o666))
		if _, err := Load(t.Context(), catalog, path, t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngives %v, want %s", spec, err, want)
		}
	}
}
