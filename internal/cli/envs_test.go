//go:build libtorch

package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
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
		"Taxi-v4":               {"--action-mask keeps the agent to them", `"action-mask": false`, "!a resume"},
		"Taxi-v4 --action-mask": {`"action-mask": true`, "!warning"},
		"habits:Jobs-v0":        {`"action-mask": true`, `"observations": "plain"`, "!not used"},

		spaces + "bits --net grid": {`"observations": "auto"`, "a 5×6×1 image of observation, uint8 (5, 6), from black at 0 to white at 1", "!nearly black"},
		spaces + "codes":           {"the brightest pixel seen is 10 of 255", `"observations": "plain"`, "!image-layout"},
		spaces + "planes":          {"a 20×28×9 image", `"image-layout": "auto"`, `"net": "grid"`, "!never sees"},
		spaces + "text":            {"does not see observation['a'][0] (Sentence) or observation['b'] (Text) or observation['c'] (Sequence)"},

		spaces + "unequal": {"as large as 50000, which are standardised", `"normalize-observations": true`, "!drown"},
		spaces + "unequal --normalize-observations=false": {"as large as 50000, which are not scaled", `"normalize-observations": false`},
		spaces + "unequal --preset quick --net mlp":       {`"normalize-observations": false`},

		walk + "leak":                        {"keeps the replay, but may end the episodes in progress: an episode depends on what else was played"},
		walk + "leak --fresh-episodes":       {"!a resume"},
		walk + "shared":                      {`"isolate-envs": true`, "!do not repeat"},
		walk + "shared --isolate-envs=false": {"two instances change each other's episodes; --isolate-envs"},

		"CartPole-v1 --env-wrappers ClipReward(0,0.5)": {"the rewards as ClipReward changes them"},
	} {
		says(t, "--print-config --env gym:"+flags, 0, wanted...)
	}
	says(t, "--print-config --env gym:"+spaces+"bits --action-mask", 2, "--action-mask cannot act")
}

func TestARunThatWouldBeWrongOrUselessIsRefusedUnlessItHasBegun(t *testing.T) {
	useTestEnvironments(t)
	for _, c := range []struct{ flags, want, waiver string }{
		{"CartPole-v1 --env-wrappers NormalizeReward,NormalizeObservation", "use --reward scale in place of that wrapper", ""},
		{"habits:Errand", "does not see observation['mission'] (Text), which changes", "--observations auto"},
		{"habits:Spaces-v0 --env-arg observation=black", "give --pixel-max 1", "--pixel-max 255"},
		{"habits:Spaces-v0 --env-arg action=mixed --env-arg mask=[1,1]", "so it cannot be obeyed", "--action-mask=false"},
		{"habits:Doors --env-arg draw=pinned --num-levels 50", "every level is the same episode, so a set of training levels", "--num-levels 0"},
	} {
		says(t, "--print-config --env gym:"+c.flags, 2, c.want)
		if c.waiver != "" {
			says(t, "--print-config --env gym:"+c.flags+" "+c.waiver, 0)
		}
	}
	stored := map[string]any{"env": "gym:CartPole-v1", "env-wrappers": "NormalizeReward,NormalizeObservation"}
	if _, err := must(config.NewCatalog(agents.Builtin())).ForEvaluation("", rundir.Manifest{Config: stored}, nil, nil); err != nil {
		t.Error(err)
	}
}

func TestLevelsThatAreOneEpisodeAreNotTakenForUnseen(t *testing.T) {
	useTestEnvironments(t)
	const want = "every level is the same episode, so the test levels are not unseen"
	says(t, "--print-config --env gym:habits:Doors --env-arg draw=pinned", 0, "warning: gym:habits:Doors: "+want)
	says(t, "envs check habits:Doors --env-arg draw=pinned", 0, "warn  levels", want, "!warn  train")
}

// resolved returns the settings that some flags give, as KEY=VALUE.
func resolved(t *testing.T, catalog *config.Catalog, flags ...string) *config.Config {
	t.Helper()
	var given []config.Assignment
	for _, flag := range flags {
		key, text, _ := strings.Cut(flag, "=")
		given = append(given, config.Assignment{Key: key, Text: text})
	}
	settings, _, err := catalog.Resolve(given)
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func TestLimitsOptionsAndLiteralsReachTheEnvironmentAndAreStored(t *testing.T) {
	useTestEnvironments(t)
	catalog := must(config.NewCatalog(agents.Builtin()))
	for want, flags := range map[int][]string{
		300: {"env=gym:MountainCar-v0", "max-episode-steps=300"},
		3:   {"env=gym:habits:Doors", "env-reset-options=rooms=3"},
		20:  {"env=gym:habits:Literals", "env-arg=shape=(4,5)", "env-arg=goals={(0,1): [True], 2: {3}}", "gym-args={'names': ['a', dict(b=None)]}"},
	} {
		stored := resolved(t, catalog, flags...).Stored()
		env := must(must(catalog.ForEvaluation("", rundir.Manifest{Config: stored}, nil, nil))[0].Env.Open())
		for level := range 2 { // the first reset takes its options apart
			must(env.Start(level))
			steps := 1
			for !must(env.Step(envwrap.Action{})).Ended() {
				steps++
			}
			if steps != want {
				t.Errorf("%q: level %d has %d steps", flags, level, steps)
			}
		}
		env.Close()
	}
	says(t, "--print-config --env gym:MountainCar-v0 --max-episode-steps 300 --env-wrappers TimeLimit(250)", 2, "ends episodes after 250 steps")
}

func TestAnAgentLimitedToSomeActionsPlaysThose(t *testing.T) {
	useTestEnvironments(t)
	catalog := must(config.NewCatalog(agents.Builtin()))
	for _, game := range []string{"env=maze", "env=gym:MountainCar-v0"} {
		settings := resolved(t, catalog, game, "only-actions=2,1")
		few, all := must(settings.Env.Open()), must(resolved(t, catalog, game).Env.Open())
		must(few.Start(5))
		must(all.Start(5))
		for i := range 30 {
			action := i / 20
			if !bytes.Equal(must(few.Step(envwrap.Action{Index: action})).Frame, must(all.Step(envwrap.Action{Index: 2 - action})).Frame) {
				t.Errorf("%s: step %d differs", game, i)
			}
		}
		if _, err := few.Step(envwrap.Action{Index: 2}); err == nil || few.Spec().Actions != 2 || few.Spec() != settings.Env.Spec() {
			t.Errorf("%s: planned %+v, opened %+v, and a third action gives %v", game, settings.Env.Spec(), few.Spec(), err)
		}
		few.Close()
		all.Close()
	}
	says(t, "--print-config --env atari:pong --only-actions 1,6", 2, "the actions of atari:pong are 0 to 5")
	says(t, "--print-config --env gym:habits:Jobs-v0 --only-actions 1,2", 2, "under --action-mask")
}

// What was begun before dqn heeded these findings must keep its frames, its networks and its place in a sweep.
func TestOlderRunsAndSweepsKeepTheirLayoutAndTheirUnscaledFeatures(t *testing.T) {
	useTestEnvironments(t)
	catalog := must(config.NewCatalog(agents.Builtin()))
	stored := migrate.Upgrade(map[string]any{"env": "gym:habits:Spaces-v0", "gym-args": `{"observation":"planes"}`})
	if spec := must(catalog.ForEvaluation("", rundir.Manifest{Config: stored}, nil, nil))[0].Env.Spec(); spec.Channels != 28 {
		t.Errorf("the run now has %+v", spec)
	}
	var first struct{ Agents config.Defaults }
	if err := json.Unmarshal(migrate.FirstDefaults, &first); err != nil {
		t.Fatal(err)
	}
	older := must(catalog.WithDefaults(first.Agents))
	if spec := resolved(t, older, "env=gym:habits:Spaces-v0", "env-arg=observation=planes").Env.Spec(); spec.Channels != 28 {
		t.Errorf("the sweep now has %+v", spec)
	}
	if resolved(t, older, "env=gym:habits:Spaces-v0", "env-arg=observation=unequal", "num-levels=9").NormalizeObservations {
		t.Error("the sweep now standardises its observations")
	}
	now := resolved(t, older, "env=maze", "agent=a2c", "level-sampler=plr").Learning()
	if now["plr-lambda"] != 0.95 || fmt.Sprint(now["plr-refresh"], " ", now["optimizer"]) != "episode rmsprop" {
		t.Errorf("the sweep now has %v", now)
	}
}

// A run from before --observations must go on with the frames that it had, and so with its weights' shapes.
func TestStoredSettingsWithoutAReadingKeepThePlainOne(t *testing.T) {
	useTestEnvironments(t)
	catalog := must(config.NewCatalog(agents.Builtin()))
	for kind, want := range map[string]int{"stack": 1536, "grid": 400} {
		stored := map[string]any{"env": "gym:habits:Spaces-v0", "gym-args": `{"observation":"` + kind + `"}`, "net": "mlp"}
		settings := must(catalog.ForEvaluation("", rundir.Manifest{Config: migrate.Upgrade(stored)}, nil, func(string) {}))[0]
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
	says(t, "envs check habits:Walk-v0 --env-arg habit=leak", 1, "ok    repeat", "FAIL  resume", "keeps Walk.last; --fresh-episodes", "!warn  train")
	says(t, "envs check gym:habits:Walk-v0 --env-arg habit=clock", 1, "ok    train", "FAIL  repeat", "FAIL  resume", "!warn")
	says(t, "envs check PongNoFrameskip-v4", 1, "FAIL  train", "--env atari:pong --sticky-actions 0")
	says(t, "envs check maze", 0, "ok    resume")
}

func TestAtarisVariantsAreStoredAndItsFewStartsAreNoSetOfLevels(t *testing.T) {
	says(t, "--print-config --env atari:freeway --env-arg mode=3 --env-arg difficulty=1", 0, `"mode": "3"`, `"difficulty": 1`, "!warning")
	says(t, "--print-config --env atari:pong --sticky-actions 0 --num-levels 200", 2, "all levels are the same 30 episodes")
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
