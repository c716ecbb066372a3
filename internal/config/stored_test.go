package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/internal/migrate"
	"github.com/dqn/dqn/internal/rundir"
)

// flags turns "KEY=VALUE …" into assignments.
func flags(line string) (list []Assignment) {
	for _, pair := range strings.Fields(line) {
		key, text, _ := strings.Cut(pair, "=")
		list = append(list, Assignment{Key: key, Text: text})
	}
	return list
}

func runJSON(t *testing.T, stored map[string]any) string {
	text, _ := json.Marshal(map[string]any{"config": stored})
	return file(t, "run.json", string(text))
}

func TestOnlyARunThatGoesOnRestartsItsRateAtTheOldEnd(t *testing.T) {
	m := rundir.Manifest{Config: mustResolve(t, "--preset laptop --steps 64k").Stored()}
	warn := func(text string) { t.Error(text) }
	check := func(what string, c *Config, restarts ...int) {
		stored := c.Stored()
		got, _ := stored["learning-rate-restarts"].([]int)
		if c.Steps != 96_000 || stored["learning-rate-steps"] != 0 || !slices.Equal(got, restarts) {
			t.Errorf("%s has %d steps, a fall of %v, and restarts at %v", what, c.Steps, stored["learning-rate-steps"], got)
		}
	}
	resumed, err := catalog.ForResume(&rundir.Dir{Manifest: m}, flags("steps=96k"), warn)
	if err != nil {
		t.Fatal(err)
	}
	check("the resumed run", resumed, 64_000)
	for changes, want := range map[string][]int{"steps=96k": {64_000}, "steps=96k learning-rate-restarts=80k": {80_000}, "steps=96k learning-rate-steps=86k": nil} {
		both, err := catalog.ForBranch("", m, 1, flags(changes), warn)
		if err != nil {
			t.Fatal(err)
		}
		check("the branch with "+changes, both.Branch, want...)
	}
	paused, err := catalog.ForResume(&rundir.Dir{Manifest: m}, flags("stop-at=32k"), warn)
	if err != nil || paused.Stored()["learning-rate-restarts"] != nil {
		t.Errorf("a resume that keeps the end gives %v, %v", paused, err)
	}

	check("the new run", mustResolve(t, "--steps 96k --config "+runJSON(t, m.Config)))
	// A release stored the fall as its steps after warm-up, and lacked settings that were at their first values.
	released := maps.Clone(m.Config)
	released["learning-rate-steps"] = 54_000
	delete(released, "reward-factor")
	check("the new run from a release's settings", mustResolve(t, "--steps 96k --config "+runJSON(t, released)))
}

func TestARemovedSettingIsRefusedUnlessARunStoredIt(t *testing.T) {
	step, _ := migrate.Removed("kernels")
	for origin, given := range map[string][]Assignment{
		"c.yaml:2: ":    flags("config=" + file(t, "c.yaml", "seed: 3\nkernels: fast")),
		"spec.yaml:4: ": FromFile("spec.yaml", 4, "kernels", []string{"fast"}),
	} {
		if _, _, err := catalog.Resolve(given); err == nil || step == "" || !strings.HasSuffix(err.Error(), origin+step) {
			t.Errorf("%s%v", origin, err)
		}
	}
	c, warnings, err := resolve("--config " + runJSON(t, map[string]any{"seed": 3, "kernels": "fast"}))
	if err != nil || warnings != nil || c.Seed != 3 {
		t.Errorf("an old run.json gives %q, %v", warnings, err)
	}
}

func TestBranchesAndEvaluationsWarnOnlyOfTheirChanges(t *testing.T) {
	// The run itself draws a warning, since its list of checkpoints goes past its end.
	m := rundir.Manifest{Config: mustResolve(t, "--env maze --per --keep-checkpoints 9M").Stored()}
	var got []string
	warn := func(text string) { got = append(got, text) }

	// The parent's settings for priorities lose their effect too.
	_, err := catalog.ForBranch("run", m, 1, flags("per=false eval-resets=true"), warn)
	if err != nil || len(got) != 1 || !strings.HasPrefix(got[0], "--eval-resets true has no effect") {
		t.Errorf("the branch gives %q, %v", got, err)
	}
	if _, err := catalog.ForBranch("run", m, 1, flags("ucb-c=3"), warn); err == nil || !strings.HasPrefix(err.Error(), "--ucb-c 3 has no effect") {
		t.Errorf("a branch that would be its parent gives %v", err)
	}
	for changes, want := range map[string]string{
		"env=atari:pong":        "<nil>",
		"max-episode-steps=900": "--max-episode-steps 900 has no effect where maze ends episodes after 500 steps, so it is refused",
		"env-arg=frame_skip=2":  "--frame-skip 2 has no effect outside Atari, so it is refused",
	} {
		got = nil
		if _, err := catalog.ForEvaluation("run", m, flags(changes), warn); fmt.Sprint(err) != want || got != nil {
			t.Errorf("an evaluation with %s gives %q, %v", changes, got, err)
		}
	}
}
