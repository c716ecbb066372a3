//go:build libtorch

package cli

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/envwrap/gym"
	"github.com/dqn/dqn/internal/agents"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/migrate"
	"github.com/dqn/dqn/internal/rundir"
)

// useTestEnvironments lets Python import the environments of the worker's own tests.
func useTestEnvironments(t *testing.T) {
	t.Setenv("PYTHONPATH", must(filepath.Abs("../../envwrap/gym/testdata")))
	t.Setenv("PYTHONDONTWRITEBYTECODE", "1")
}

// says runs a command line in this process, which tries each environment out only once, and checks its exit
// code and its output. A wanted text that begins with "!" must be absent.
func says(t *testing.T, line string, code int, wanted ...string) {
	t.Helper()
	var out strings.Builder
	if got := Run(t.Context(), agents.Builtin(), strings.Fields("dqn "+line), &out, &out); got != code {
		t.Errorf("%s: exit code %d, want %d\n%s", line, got, code, &out)
	}
	for _, want := range wanted {
		if text, absent := strings.CutPrefix(want, "!"); strings.Contains(out.String(), text) == absent {
			t.Errorf("%s: want %q in\n%s", line, want, &out)
		}
	}
}

func TestWhatTheFirstCheckFindsChoosesDefaultsAndWarnings(t *testing.T) {
	useTestEnvironments(t)
	const spaces, walk = "habits:Spaces-v0 --env-arg observation=", "habits:Walk-v0 --env-arg habit="
	for flags, wanted := range map[string][]string{
		"Taxi-v4":               {"--action-mask keeps the agent to them", `"action-mask": false`, "!resumable"},
		"Taxi-v4 --action-mask": {`"action-mask": true`, "!warning"},
		"habits:Jobs-v0":        {`"action-mask": true`, `"observations": "plain"`, "!warning"},

		spaces + "bits --net grid": {`"observations": "auto"`, "a 5×6×1 image of observation, uint8 (5, 6), from black at 0 to white at 1", "!warning"},
		spaces + "codes":           {"the brightest pixel seen is 10 of 255", `"observations": "plain"`},
		spaces + "text":            {"does not see observation['a'][0] (Sentence) or observation['b'] (Text) or observation['c'] (Sequence)"},
		spaces + "unequal":         {"features as large as 50000", "--normalize-observations"},

		spaces + "unequal --normalize-observations": {"!warning"},

		walk + "rare-leak":                   {"may not be resumable or repeatable: a reset keeps Walk.last"},
		walk + "rare-leak --fresh-episodes":  {"!warning"},
		walk + "shared":                      {`"isolate-envs": true`, "!warning"},
		walk + "shared --isolate-envs=false": {"two instances change each other's episodes; --isolate-envs"},

		"CartPole-v1 --env-wrappers NormalizeObservation,ClipReward(0,0.5)": {
			"use --normalize-observations in place of that wrapper", "the rewards as ClipReward changes them",
		},
	} {
		says(t, "--print-config --env gym:"+flags, 0, wanted...)
	}
	says(t, "--print-config --env gym:"+spaces+"bits --action-mask", 2, "--action-mask cannot act")
}

// A run from before --observations must go on with the frames that it had, and so with its weights' shapes.
func TestStoredSettingsWithoutAReadingKeepThePlainOne(t *testing.T) {
	useTestEnvironments(t)
	catalog := must(config.NewCatalog(agents.Builtin()))
	for kind, want := range map[string]int{"stack": 1536, "grid": 400} {
		stored := map[string]any{"env": "gym:habits:Spaces-v0", "gym-args": `{"observation":"` + kind + `"}`, "net": "mlp"}
		settings := must(catalog.ForEvaluation("", rundir.Manifest{Config: migrate.Upgrade(stored)}, nil, func(string) {}))
		if spec := settings.Env.Spec(); spec.Channels != want || !spec.Float || settings.Env.Gymnasium.Observations != gym.Plain {
			t.Errorf("%s: got %+v and %v", kind, spec, settings.Stored())
		}
	}
}

func TestAGridKeepsItsShapeOnlyForConvolutions(t *testing.T) {
	useTestEnvironments(t)
	catalog := must(config.NewCatalog(agents.Builtin()))
	for net, want := range map[string]envwrap.Spec{
		"mlp":  {Height: 1, Width: 1, Channels: 402, MaskChannels: 2, Stack: 1, Actions: 2, Float: true},
		"grid": {Height: 10, Width: 10, Channels: 5, MaskChannels: 1, Stack: 1, Actions: 2, Float: true},
	} {
		given := map[string]any{"env": "gym:habits:Spaces-v0", "gym-args": `{"observation":"grid","mask":[1,1]}`, "net": net}
		settings, _, err := catalog.Resolve(config.Assignments(given, ""))
		if err != nil {
			t.Fatal(err)
		}
		env := must(settings.Env.Open())
		if plain := settings.Stored()["observations"] == gym.Plain; settings.Env.Spec() != want || env.Spec() != want || plain != (net == "mlp") {
			t.Errorf("%s: planned %+v, opened %+v, and stored %v", net, settings.Env.Spec(), env.Spec(), settings.Stored())
		}
		env.Close()
	}
}

func TestEnvsCheckGivesAVerdictOnEachQuestion(t *testing.T) {
	useTestEnvironments(t)
	says(t, "envs check habits:Jobs-v0", 0, "ok    train", "4 discrete actions, under its mask", "ok    repeat", "ok    resume")
	says(t, "envs check habits:Walk-v0 --env-arg habit=leak", 1, "ok    repeat", "FAIL  resume", "keeps Walk.last; --fresh-episodes", "!warn")
	says(t, "envs check gym:habits:Walk-v0 --env-arg habit=clock", 1, "ok    train", "FAIL  repeat", "FAIL  resume", "!warn")
	says(t, "envs check PongNoFrameskip-v4", 1, "FAIL  train", "--env atari:pong --sticky-actions 0")
	says(t, "envs check maze", 0, "ok    resume")
}

func TestAtarisVariantsAreStoredAndItsFewStartsDrawAWarning(t *testing.T) {
	says(t, "--print-config --env atari:freeway --env-arg mode=3 --env-arg difficulty=1", 0, `"mode": "3"`, `"difficulty": 1`, "!warning")
	says(t, "--print-config --env atari:pong --sticky-actions 0 --num-levels 200", 0, "all levels are the same 30 episodes")
	says(t, "--print-config --env atari:pong --sticky-actions 0", 0, "!the same 30 episodes", `!"mode"`, `"difficulty": 0`)
}

func TestASlowCheckSaysSoWhileItRuns(t *testing.T) {
	useTestEnvironments(t)
	t.Chdir(t.TempDir())
	stderr := must(os.Create("stderr"))
	defer stderr.Close()
	command := dqnCommand("--env gym:faulty:Faulty-v0 --env-arg fault=hang")
	command.Stderr = stderr
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	p := &process{Cmd: command, ended: make(chan struct{})}
	go func() { _ = p.Wait(); close(p.ended) }()
	defer p.stop(syscall.SIGKILL)
	p.await(t, func() bool {
		return strings.Contains(string(must(os.ReadFile("stderr"))), "trying out gym:faulty:Faulty-v0")
	})
}
