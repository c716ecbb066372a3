package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"github.com/dqn/dqn/internal/agents"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/setting"
)

var catalog = func() *Catalog {
	k, err := NewCatalog(agents.Builtin())
	if err != nil {
		panic(err)
	}
	return k
}()

func resolve(line string) (*Config, []string, error) {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(setting.Key(name))
	})
	given := catalog.TrainingFlags(set)
	if err := set.Parse(strings.Fields(line)); err != nil {
		return nil, nil, err
	}
	return catalog.Resolve(*given)
}

func mustResolve(t *testing.T, line string) *Config {
	t.Helper()
	c, _, err := resolve(line)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func file(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSharesOfTheRunAreResolvedOnce(t *testing.T) {
	c := mustResolve(t, "--steps 200k")
	extended, _, err := catalog.Resolve(append(Assignments(c.Stored(), "run.json"), Assignment{Key: "steps", Text: "1M"}))
	if err != nil || extended.Steps != 1e6 || extended.Stored()["epsilon-steps"] != 20_000 || extended.Watching.EvalEvery != 20_000 {
		t.Errorf("got %+v, %v", extended, err)
	}
}

func TestCheckpointIntervals(t *testing.T) {
	for text, want := range map[string]setting.Interval{"15m": {Time: 15 * time.Minute}, "2min": {Time: 2 * time.Minute}, "15M": {Steps: 15e6}, "0": {}} {
		if got := mustResolve(t, "--checkpoint-every "+text).Watching.CheckpointEvery; got != want {
			t.Errorf("%s is %+v", text, got)
		}
	}
}

func TestARunsManifestGivesItsSettingsButNotItsFolder(t *testing.T) {
	want := mustResolve(t, "--out old --seed 9007199254740991 --levels 5,3,2147483646 --reset-every 500k --reset-layers *.output,trunk.conv3 "+
		"--level-sampler plr --plr-transform power --env-arg use_backgrounds=False --adam-epsilon 1e-12 --name 007")
	manifest, _ := json.MarshalIndent(map[string]any{"format": 1, "config": want.Stored()}, "", "\t")
	got := mustResolve(t, "--config "+file(t, "run.json", string(manifest)))
	want.Out = ""
	if diff := cmp.Diff(want.Stored(), got.Stored()); diff != "" || got.Env.UseBackgrounds {
		t.Error(diff)
	}
	for _, local := range []string{"preset", "out", "name", "threads", "device", "check", "eval-every", "checkpoint-every"} {
		if _, ok := want.Learning()[local]; ok {
			t.Errorf("%s counts as a learning setting", local)
		}
	}
}

func TestSettingsFilesAsPeopleSaveThem(t *testing.T) {
	want := mustResolve(t, "--env maze --steps 2M --double=false --levels 4,5 --center-agent=false")
	utf16 := "\xff\xfe"
	plain := "env: maze\nsteps: 2M\ndouble: false\nlevels: [4, 5]\ncenter-agent: false\n"
	for _, b := range []byte(plain) {
		utf16 += string([]byte{b, 0})
	}
	for _, content := range []string{
		plain, utf16, "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"), "---\n# mine\n" + plain + "---\n",
		"Env: Maze\nsteps: 2_000_000\ndouble: No\nlevels:\n  - 5\n  - 4\nenv_arg: {center_agent: False}\n",
		"<<: {env: maze, steps: 2M}\ndouble: false\nlevels: [4, 5]\nenv-arg: {center_agent: 'false'}\ngym-args: {}\n",
		`{"env": "maze", "steps": 2e+06, "double": false, "levels": "4,5", "env-arg": ["center_agent=0"]}`,
	} {
		if diff := cmp.Diff(want.Stored(), mustResolve(t, "--config "+file(t, "c.yaml", content)).Stored()); diff != "" {
			t.Errorf("%q: %s", content, diff)
		}
	}
}

func TestBadSettingsFilesNameTheLine(t *testing.T) {
	for content, want := range map[string]string{
		"env: maze\nmultistep: 3":    `c.yaml:2: no setting is called "multistep"; did you mean multi-step?`,
		"\ngamma: 2":                 "c.yaml:2: gamma 2 must be from 0 to 1",
		"gamma: 0,9":                 "c.yaml:1: gamma 0,9 is not a number",
		"seed: 1\nseed: 2":           "c.yaml:2: seed is already set on line 1",
		"seed:":                      "c.yaml:1: seed has no value",
		"seed: [1, 2]":               "c.yaml:1: seed 1,2 is not a whole number",
		"levels: []":                 "c.yaml:1: levels is an empty list",
		"a: &a [1]\nseed: [*a, *a]":  "c.yaml:2: seed must be a value or a list of values",
		"- 1":                        "c.yaml:1: expected settings",
		"steps: 50.000":              "c.yaml:1: steps 50.000 looks like a number with a thousands separator",
		"{steps: 50,000}":            "c.yaml:1: steps holds 50,000, which is two values",
		"```yaml\nseed: 1\n```":      "line 1 has a Markdown fence",
		"grid: {seed: [1]}":          "c.yaml:1: grid is a part of a sweep's spec",
		"gamma: {value: 0.9}":        "c.yaml:1: gamma holds a group of keys",
		"config: other.yaml":         "cannot name another",
		"seed: 1\n---\nseed: 2":      "c.yaml:2: a second YAML document",
		strings.Repeat("#", 17<<20):  "larger than the limit",
		"env-arg: {num_threads: 3}":  "with a key among mode, use-backgrounds",
		"levels-file: not-there.txt": "not-there.txt: no such file",
	} {
		_, _, err := resolve("--config " + file(t, "c.yaml", content))
		if _, ok := errors.AsType[setting.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", content, err, want)
		}
	}
}

func TestFlagsReplaceAFilesKindOfLevels(t *testing.T) {
	c, warnings, err := resolve("--num-levels 7 --config " + file(t, "c.yaml", "levels: [1, 2]"))
	if err != nil || warnings != nil || c.Env.Split("train").Len() != 7 {
		t.Errorf("got %+v, %v, %v", c, warnings, err)
	}
}

func TestJSONAsPythonWritesIt(t *testing.T) {
	if got := mustResolve(t, "--config "+file(t, "c.json", `{"name": "go \ud83d\ude80"}`)).Name; got != "go 🚀" {
		t.Errorf("the name is %q", got)
	}
}

func TestAnEmptyConfigIsRefused(t *testing.T) {
	if _, _, err := resolve("--config="); err == nil || !strings.Contains(err.Error(), "names no file") {
		t.Errorf("an empty --config gives %v", err)
	}
}

func TestSuggestions(t *testing.T) {
	for typed, want := range map[string]string{
		"lr": "learning-rate", "game": "env", "n-step": "multi-step", "buffer-size": "replay-capacity", "multistep": "multi-step",
		"gamam": "gamma", "sede": "seed", "warmup": "warmup-steps", "capacity": "replay-capacity", "eps-start": "epsilon-start",
		"epsilon": "epsilon-schedule, epsilon-start, epsilon-end or epsilon-steps", "pr": "", "foo": "", "xyzzy": "",
	} {
		if got := strings.TrimSuffix(strings.TrimPrefix(Suggest(typed, catalog.names, ""), "did you mean "), "?"); got != want {
			t.Errorf("%s suggests %q, want %q", typed, got, want)
		}
	}
	for name := range synonyms {
		if catalog.Lookup(name) == nil {
			t.Errorf("the synonyms lead to --%s, which is no setting", name)
		}
	}
}

func TestWarnings(t *testing.T) {
	for line, want := range map[string]string{
		"":                                      "",
		"--preset paper":                        "",
		"--reset-every 250k --reset-until 750k": "",
		"--preset quick --reset-every 200k":     "values travel 94 steps of a horizon of 100",
		"--preset quick --reset-every 300k":     "in 100000 steps values travel 47",
		"--learning-rate-steps 1M":              "reaches 0 at step 1010000",
		"--reset-every 2M":                      "never fires",
		"--steps 1000":                          "ends within its warm-up",
		"--levels 1,2,1":                        "1 repeats",
	} {
		_, warnings, err := resolve(line)
		if got := strings.Join(warnings, "\n"); err != nil || len(warnings) > 1 || !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", line, got, err, want)
		}
	}
}

func FuzzSettingsFile(f *testing.F) {
	for _, seed := range []string{"steps: 10k\nlevels: [1, 2]", "preset: btr\nmunchausen: no", "agent: pqn", `{"config": {"gamma": 0.5, "out": "x"}}`, "env-arg: {a: b}", "a: &a 1\nseed: *a",
		"maze: {n_timesteps: 1e4, gradient_steps: -1, learning_rate: lin_1e-3}"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		parsed, err := parseFile("c.yaml", data, []Assignment{{Key: "env", Text: "maze"}})
		assignments := parsed.Assignments
		if text := setting.Fold(fmt.Sprint(assignments)); err != nil || regexp.MustCompile(`levels-file|seed-path|config|gym:`).MatchString(setting.Key(text)) {
			return // those would read other files, or start Python
		}
		c, _, err := catalog.Resolve(assignments)
		if err != nil {
			return
		}
		again, err := catalog.open("stored", rundir.Manifest{Config: c.Stored()})
		if err != nil || !reflect.DeepEqual(again.config.Stored(), c.Stored()) {
			t.Errorf("%v does not resolve to itself: %v", c.Stored(), err)
		}
	})
}
