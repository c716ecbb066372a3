package config

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dqn/dqn/internal/rundir"
)

// outline returns a course in short: its steps, then each stage with its tasks, and then those that are only evaluated.
func outline(c *Config) string {
	parts := []string{fmt.Sprint(c.Steps)}
	for _, stage := range c.Course.Stages {
		var tasks []string
		for i, task := range stage.Tasks {
			tasks = append(tasks, strings.TrimSuffix(fmt.Sprint(c.Course.Tasks[task].Name, " ×", stage.Weights[i]), " ×1"))
		}
		start := map[[2]bool]string{{true, false}: " reset", {false, true}: " clear", {true, true}: " reset clear"}[[2]bool{stage.Reset, stage.ClearReplay}]
		parts = append(parts, fmt.Sprintf("%d%s: %s", stage.Start, start, strings.Join(tasks, " + ")))
	}
	for _, task := range c.Course.Tasks[len(c.Course.Trained()):] {
		parts = append(parts, "eval: "+task.Name)
	}
	return strings.Join(parts, "; ")
}

func resolveFile(t *testing.T, content string, flags ...Assignment) (*Config, error) {
	path := filepath.Join(t.TempDir(), "s.yaml")
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(filepath.Dir(path), "levels.txt"), []byte("4\n2\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	c, _, err := catalog.Resolve(append([]Assignment{{Key: "config", Text: path}}, flags...))
	return c, err
}

// checkStored checks that a run's manifest, and its printed settings, give the same course and settings again.
func checkStored(t *testing.T, c *Config) {
	t.Helper()
	run, err := catalog.open("", rundir.Manifest{Config: c.Stored()})
	if err != nil {
		t.Fatalf("%v: %v", c.Stored(), err)
	}
	printed, _ := json.Marshal(c.Printed())
	again, err := resolveFile(t, string(printed))
	if err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	for _, other := range []*Config{run.config, again} {
		if diff := cmp.Diff(outline(c), outline(other)) + cmp.Diff(c.Stored(), other.Stored()); diff != "" {
			t.Errorf("%s comes back otherwise:\n%s", printed, diff)
		}
	}
}

func TestEachStageChangesWhatItNamesAndKeepsTheRest(t *testing.T) {
	for file, want := range map[string]string{
		`
stages:
  - {steps: 500k, env: starpilot, num-levels: 20}  # a comment
  - {steps: 500k, num-levels: 200}
  - {steps: 500k, env: bigfish, reset: yes, clear_replay: true}
eval-on: [{env: bigfish, mode: hard}]`: "1500000; 0: starpilot num-levels=20; 500000: starpilot; 1000000 reset clear: bigfish; eval: bigfish mode=hard",

		"env: [bigfish, starpilot]":                                "2000000; 0: bigfish + starpilot",
		"env: bigfish=3, Starpilot\nmode: hard":                    "2000000; 0: bigfish mode=hard ×3 + starpilot mode=hard",
		"env: maze\nmix: [{mode: easy}, {mode: hard}]":             "2000000; 0: maze + maze mode=hard",
		"env: maze,heist\neval-on: {use-backgrounds: false}":       "2000000; 0: maze + heist; eval: maze use-backgrounds=false; eval: heist use-backgrounds=false",
		"eval-on: [mode=hard, maze num-levels=5]":                  "2000000; 0: bigfish; eval: bigfish mode=hard; eval: maze num-levels=5",
		"eval-on: bigfish,maze":                                    "2000000; 0: bigfish; eval: maze",
		"steps: 1M\nstages: [{steps: 25%}, {env: maze}]":           "1000000; 0: bigfish; 250000: maze",
		"steps: 3M\nstages: [{steps: 1M}, {steps: 1M, env: maze}]": "3000000; 0: bigfish; 1000000: maze",

		"stages: [{steps: 1k, env: 'maze,heist'}, {steps: 1k, mode: hard}, {steps: 1k, env: miner}]":               "3000; 0: maze + heist; 1000: maze mode=hard + heist mode=hard; 2000: miner mode=hard",
		"mix: [{mode: easy}, {mode: hard}]\nstages: [{steps: 1k}, {steps: 1k, env: maze}, {steps: 1k, mix: null}]": "3000; 0: bigfish + bigfish mode=hard; 1000: maze + maze mode=hard; 2000: maze",
		"num-levels: 9\nstages: [{steps: 1k}, {steps: 1k, levels-file: levels.txt}, {steps: 1k, start-level: 5}]":  "3000; 0: bigfish num-levels=9; 1000: bigfish levels=2,4; 2000: bigfish start-level=5",
		"stages: [&a {steps: 1k, env: maze}, {<<: *a, env-arg: {mode: hard}}]":                                     "2000; 0: maze; 1000: maze mode=hard",
		"repeat-stages: 2\nstages: [{steps: 1k, clear-replay: true}, {steps: 2k, env: maze, mode: hard}]":          "6000; 0: bigfish; 1000: maze mode=hard; 3000 clear: bigfish; 4000: maze mode=hard",
		"max-episode-steps: 1000\nenv: maze\nstages: [{steps: 1k}, {steps: 1k, env: bigfish}]":                     "2000; 0: maze; 1000: bigfish max-episode-steps=1000",
		"stages: [{steps: 1k, env: 'atari:pong'}, {steps: 1k, env: 'atari:breakout'}]":                             "2000; 0: atari:pong full-action-space=true; 1000: atari:breakout full-action-space=true",
		"reset-layers: head.*\nstages: [{steps: 100k}, {steps: 100k, reset: true}]":                                "200000; 0: bigfish; 100000 reset: bigfish",
	} {
		c, err := resolveFile(t, file)
		if err != nil {
			t.Errorf("%s: %v", file, err)
			continue
		}
		if got := outline(c); got != want {
			t.Errorf("%s\n got %s\nwant %s", file, got, want)
		}
		checkStored(t, c)
	}
}

func TestAGameInTheFlagsReplacesAFilesMixture(t *testing.T) {
	c, err := resolveFile(t, "env: maze,heist", Assignment{Key: "env", Text: "miner"})
	if err != nil || outline(c) != "2000000; 0: miner" {
		t.Fatal(c, err)
	}
}

func TestRandomCoursesAreStoredWhole(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	options := [][]string{
		{"env: maze", "env: 'heist=2,miner'", "env: bigfish"}, {"mode: hard", "mode: null"}, {"num-levels: 7", "levels: [3, 9]", "start-level: 4"},
		{"mix: [{use-backgrounds: false, weight: 0.5}, {center-agent: false}]", "mix: null"}, {"max-episode-steps: 400", "max-episode-steps: 0"},
	}
	change := func(words ...string) string {
		for _, choices := range options {
			if rng.IntN(3) == 0 {
				words = append(words, choices[rng.IntN(len(choices))])
			}
		}
		return "{" + strings.Join(words, ", ") + "}"
	}
	accepted := 0
	for range 60 {
		c, err := resolveFile(t, fmt.Sprintf("repeat-stages: %d\nstages: [%s, %s, %s]\neval-on: %s", 1+rng.IntN(2),
			change("steps: 20k"), change("steps: 5k", "reset: true"), change("steps: 9k"), change()))
		if err == nil {
			accepted++
			checkStored(t, c)
		} else if !strings.Contains(err.Error(), "each list tasks") && !strings.Contains(err.Error(), "set it for every task") {
			t.Error(err)
		}
	}
	if accepted < 30 {
		t.Errorf("only %d courses were tried", accepted)
	}
}

func TestAFaultyCourseIsRefusedWithItsCause(t *testing.T) {
	for file, want := range map[string]string{
		"stages: [{steps: 1k, gamma: 0.9}]":               "s.yaml:1: stages, stage 1: gamma cannot be set here",
		"stages: [{steps: 1k}, {num-level: 3}]":           "did you mean num-levels",
		"stages: [{steps: 1k}, {num-envs: 3}]":            "num-envs cannot be set here",
		"stages: [{steps: 1k}, {num-levels: few}]":        "stage 2: num-levels few",
		"stages: [{steps: 1k}, {mode: }]":                 "mode has no value",
		"stages: [{env: maze}, {steps: 1k}]":              "stage 1 needs steps",
		"stages: [{steps: 10}, {steps: 1k}]":              "shorter than one vector step",
		"stages: [{steps: 1k, reset: true}, {steps: 1k}]": "no effect in the first stage",
		"stages: []":       "must be a list",
		"repeat-stages: 2": "has no effect without --stages",
		"repeat-stages: 10k\nstages: [{steps: 1k}, {steps: 1k}]":                 "more than the limit",
		"mode: hard\nstages: [{steps: 1k, mode: easy}, {steps: 1k}]":             "mode hard has no effect where the stages",
		"stages: [{steps: 1k}, {frame-skip: 2}]":                                 "frame-skip 2 has no effect outside Atari",
		"stages: [{steps: 1k}, {env: 'atari:pong'}]":                             "one is of Procgen and the other of Atari",
		"stages: [{steps: 1k}, {only-actions: [1, 2]}]":                          "15 discrete actions, and the other observations of 64×64×3 pictures and 2 discrete",
		"env: atari:pong\neval-on: atari:boxing":                                 "only if both have --full-action-space",
		"env: atari:pong\nstages: [{steps: 1k}, {screen-size: 64}]":              "one agent cannot play both",
		"stages: [{steps: 1k}, {start-level: 1000000000}]":                       "overlaps the validation levels",
		"stages: [{steps: 1k, mix: [{mode: easy}, {mode: hard}]}, {mode: hard}]": "stage 2: mode hard has no effect where",
		"eval-on: {mode:hard}":                                                   "mode:hard",
		"mix: [{mode: easy}, {mode: hard}]\neval-on: mode=hard":                  "task 1: mode hard has no effect where",
		"steps: 5k\nstages: [{steps: null}]":                                     "steps has no value",
		"env: maze,maze":                                                         "has maze twice",
		"env: maze=0,heist":                                                      "weight 0 must be above 0",
		"env: maze,hiest":                                                        "did you mean heist",
		"env: maze=2,heist\nlevel-sampler: plr":                                  "weights would have no effect",
		"env: maze,heist\nmix: [{mode: hard}, {}]":                               "each list tasks",
		"level-sampler: plr\nstages: [{steps: 1k}, {num-levels: 0}]":             "cannot work with --num-levels 0",
		"end-at-return: 5\neval-every: 0":                                        "no effect without periodic evaluations",
	} {
		if _, err := resolveFile(t, file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", file, err, want)
		}
	}
}

func FuzzStages(f *testing.F) {
	for _, seed := range []string{"[{steps: 1k, env: 'maze=2,heist'}, {mode: hard, mix: null}]", "[maze]", "- steps: 50%\n  levels: [1]\n- {}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if folded := strings.ToLower(text); strings.Contains(folded, "gym") || strings.Contains(folded, "file") || strings.Contains(folded, "atari") || strings.Contains(folded, "ale/") {
			return // those start Python or read files
		}
		if c, _, err := catalog.Resolve([]Assignment{{Key: "stages", Text: text}}); err == nil {
			checkStored(t, c)
		}
	})
}

func TestAnotherAgentsPresetLeavesTheStagesTheirLength(t *testing.T) {
	c, _, err := catalog.ResolveInSweep([]Assignment{
		{Key: "preset", Text: "ede", Origin: "spec:1"}, {Key: "agent", Text: "ppo", Origin: "spec:2"},
		{Key: "stages", Text: "[{steps: 500k}, {steps: 500k, env: maze}]", Origin: "spec:3"},
	})
	if err != nil || c.Steps != 1_000_000 {
		t.Fatal(c, err)
	}
}

func TestAStageThatEndsWithinItsWarmUpDrawsAWarning(t *testing.T) {
	_, warnings, err := catalog.Resolve([]Assignment{{Key: "stages", Text: "[{steps: 50k}, {steps: 10k, clear-replay: true}, {steps: 50k}]"}})
	if err != nil || len(warnings) != 1 || !strings.HasPrefix(warnings[0], "stage 2 clears the replay and ends within the warm-up") {
		t.Fatal(warnings, err)
	}
}
