package sweep

import (
	"errors"
	"fmt"
	"math/rand"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/quick"

	"github.com/dustin/go-humanize"

	"github.com/dqn/dqn/internal/agents"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/setting"
)

var catalog, _ = config.NewCatalog(agents.Builtin())

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, out, text string) *Plan {
	t.Helper()
	path := filepath.Join(t.TempDir(), "spec.yaml")
	must(t, os.WriteFile(path, []byte(text), 0o666))
	p, err := Load(t.Context(), catalog, path, out)
	must(t, err)
	return p
}

func states(p *Plan) []State {
	var list []State
	for _, r := range p.Runs {
		list = append(list, r.State)
	}
	return list
}

// record gives a run the manifest that it would have in that status.
func record(t *testing.T, p *Plan, r *Run, status rundir.Status, stored map[string]any) {
	t.Helper()
	m := rundir.NewManifest(stored, nil, rundir.ThisPlatform("cpu"))
	m.Status = status
	dir, err := rundir.Create(p.dir(r), "", m, func(warning string) { t.Error(warning) })
	must(t, err)
	must(t, dir.Close())
}

func TestShippedSpecsAreValidWithoutWarnings(t *testing.T) {
	paths, err := filepath.Glob("../../experiments/specs/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatal("no specs:", err)
	}
	for _, path := range paths {
		p, err := Load(t.Context(), catalog, path, t.TempDir())
		must(t, err)
		text, err := os.ReadFile(path)
		must(t, err)
		claim := fmt.Sprintf("# %d runs of %s steps.", len(p.Runs), strings.ReplaceAll(humanize.SI(float64(p.Runs[0].Config.Steps), ""), " ", ""))
		if p.Warnings != nil || !strings.Contains(string(text), claim) {
			t.Errorf("%s has warnings %q, or does not say %q", path, p.Warnings, claim)
		}
	}
}

func TestASettingThatActsInNoRunIsRefused(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "spec.yaml")
	if err := os.WriteFile(path, []byte("base: {env-wrappers: few.Four}\ngrid: {env: [maze, bigfish]}"), 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(t.Context(), catalog, path, folder); err == nil || !strings.Contains(err.Error(), "has no effect outside Gymnasium, in any run") {
		t.Errorf("got %v", err)
	}
}

func TestIdentity(t *testing.T) {
	hash := func(base string) string { return load(t, t.TempDir(), "base: {"+base+"}").Runs[0].hash }
	plain := hash("")
	for _, same := range []string{
		"steps: 2e6", "MULTI_STEP: 8", "threads: 3", "device: cpu", "name: other", "checkpoint-every: 1m", "check: true", "plr-alpha: 1",
	} {
		if hash(same) != plain {
			t.Errorf("%s changes the hash", same)
		}
	}
	for _, other := range []string{
		"steps: 1M", "seed: 2", "env: maze", "preset: paper", "final-episodes: 7", "eval-every: 5%", "levels: [1, 2]",
		"env-arg: {use_backgrounds: false, center_agent: false}",
	} {
		if hash(other) == plain {
			t.Errorf("%s leaves the hash", other)
		}
	}
	c := load(t, t.TempDir(), "base: {reset-every: 300k, level-sampler: plr}").Runs[0].Config
	for key := range c.Learning() {
		if _, hashed := (&Run{Config: c}).identity().results()[key]; !hashed {
			t.Errorf("the learning setting %s is left out of the hash", key)
		}
	}
}

func TestPreparedSettingsResolveToTheSameRun(t *testing.T) {
	p := load(t, t.TempDir(), `
grid: {preset: [quick, paper]}
variants: {a: {levels: [9, 4]}, b: {reset-every: 30%, reset-layers: [head, trunk], level-sampler: plr, seed: 9007199254740991}}
random: {trials: 10, learning-rate: {log-uniform: [1e-9, 1]}, gamma: {uniform: [0.9, 1]}, target-every: {log-int: [1, 1G]}}`)
	for _, r := range p.Runs {
		must(t, p.prepare(r))
		c, _, err := catalog.Resolve([]config.Assignment{{Key: "config", Text: filepath.Join(p.dir(r), settingsFile)}})
		must(t, err)
		record(t, p, r, rundir.Finished, c.Stored())
		p.inspect(r)
		if r.State != Finished {
			t.Errorf("%s is %s: %s", r.Folder, r.State, r.Cause)
		}
	}
}

func TestSurvey(t *testing.T) {
	out := t.TempDir()
	p := load(t, out, "seeds: [1, 2, 3, 4, 5, 6, 7]")
	for i, status := range []rundir.Status{rundir.Finished, rundir.Interrupted, rundir.Running, rundir.Failed} {
		record(t, p, p.Runs[i], status, p.Runs[i].Config.Stored())
	}
	extended := p.Runs[4].Config.Stored()
	extended["steps"] = 4_000_000
	record(t, p, p.Runs[4], rundir.Finished, extended)
	must(t, writeFile(filepath.Join(p.dir(p.Runs[5]), rundir.ManifestFile), []byte("{")))
	must(t, p.prepare(p.Runs[6]))

	// The folders would now be named otherwise.
	p = load(t, out, "grid: {multi-step: [8]}\nvariants: {renamed: {}}\nseeds: [1, 2, 3, 4, 5, 6, 7, 8]")
	if want := []State{Finished, Unfinished, Unfinished, Failed, Blocked, Blocked, New, New}; !slices.Equal(states(p), want) || p.Warnings != nil {
		t.Errorf("states %v, want %v; warnings %q", states(p), want, p.Warnings)
	}
	if !strings.Contains(p.Runs[4].Cause, "differs from the spec in steps;") || !strings.Contains(p.Runs[5].Cause, "damaged") {
		t.Errorf("causes %q and %q", p.Runs[4].Cause, p.Runs[5].Cause)
	}

	p = load(t, out, "base: {final-episodes: 9}\nseeds: [1]")
	if p.Runs[0].State != New || len(p.Warnings) != 1 || !strings.Contains(p.Warnings[0], "not this spec's (6, such as") ||
		!strings.Contains(p.Warnings[0], "which differs in final-episodes") {
		t.Errorf("after an edit the run is %s, with warnings %q", p.Runs[0].State, p.Warnings)
	}
}

func TestAnEditThatChangesNoResultKeepsTheRuns(t *testing.T) {
	out := t.TempDir()
	old := load(t, out, "seeds: [1, 2, 3]")
	record(t, old, old.Runs[0], rundir.Finished, old.Runs[0].Config.Stored())
	record(t, old, old.Runs[1], rundir.Interrupted, old.Runs[1].Config.Stored())
	must(t, old.prepare(old.Runs[2])) // as if it were waiting in Slurm's queue

	const edited = "base: {log-every: 256, plasticity-every: 5%}\nseeds: [1, 2, 3, 4]"
	p := load(t, out, edited)
	if want := []State{Finished, Unfinished, New, New}; !slices.Equal(states(p), want) {
		t.Errorf("states %v, want %v", states(p), want)
	}
	if len(p.Warnings) != 1 || !strings.Contains(p.Warnings[0], "2 runs began with another log-every and plasticity-every") {
		t.Errorf("the warnings are %q", p.Warnings)
	}
	for i, r := range old.Runs {
		if p.Runs[i].Folder != r.Folder || p.hashes[r.hash] != p.Runs[i] {
			t.Errorf("%s became %s", r.Folder, p.Runs[i].Folder)
		}
	}
	// The third starts with the new values, in the folder that is named for the old.
	record(t, p, p.Runs[2], rundir.Finished, p.Runs[2].Config.Stored())
	for _, spec := range []string{edited, "seeds: [1, 2, 3]"} {
		if r := load(t, out, spec).Runs[2]; r.State != Finished {
			t.Errorf("under %q it is %s: %s", spec, r.State, r.Cause)
		}
	}
	// A folder serves one run, and its own first.
	if p := load(t, out, "grid: {log-every: [256, 10k]}\nseeds: [1]"); !slices.Equal(states(p), []State{New, Finished}) {
		t.Errorf("a grid has the states %v", states(p))
	}
}

func TestAVariantNamesItsRunsAndKeepsItsArguments(t *testing.T) {
	p := load(t, t.TempDir(), `{base: {name: all}, variants: {a: {gym-args: {mode: "hard", center_agent: "false"}}, b: {name: own}}}`)
	if a, b := p.Runs[0].Config, p.Runs[1].Config; a.Name != "a" || b.Name != "own" || a.Env.Mode != "hard" || a.Env.CenterAgent {
		t.Errorf("got %v and %v", a.Stored(), b.Stored())
	}
}

func TestAnyNameGivesOneHarmlessFolder(t *testing.T) {
	harmless := regexp.MustCompile(`^[\pL\pN][\pL\pN_.=+-]*$`)
	property := func(name string) bool {
		quoted := strconv.QuoteToASCII(name + "x")
		p := load(t, "", fmt.Sprintf("name: %s\ngrid:\n  name: [%[1]s]\nvariants:\n  %[1]s: {}", quoted))
		folder := p.Runs[0].Folder
		return filepath.Dir(p.Out) == "runs" && harmless.MatchString(filepath.Base(p.Out)) && harmless.MatchString(folder) && len(folder) <= 255
	}
	for _, name := range []string{"<script>", "$(touch a)", "../../", "=1+1", "-rf", "a\nb", strings.Repeat("語", 60)} {
		if !property(name) {
			t.Errorf("%q gives a harmful name", name)
		}
	}
	if err := quick.Check(property, &quick.Config{Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestMissingSpecIsAFaultOfTheSettings(t *testing.T) {
	_, err := Load(t.Context(), catalog, filepath.Join(t.TempDir(), "none.yaml"), "")
	if _, ok := errors.AsType[setting.Error](err); !ok || !strings.Contains(err.Error(), "none.yaml") {
		t.Errorf("got %v", err)
	}
}

func TestOneSweepAtATime(t *testing.T) {
	p := load(t, t.TempDir(), "name: x")
	release, err := p.claim(nil)
	must(t, err)
	if err := (Local{Machine: Machine{Cores: 1}}).Run(t.Context(), p); err == nil || !strings.Contains(err.Error(), "another sweep is using") {
		t.Errorf("a second sweep gives %v", err)
	}
	must(t, release())
}
