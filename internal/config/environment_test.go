package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dqn/dqn/envwrap/gym"
)

func TestEnvironmentNames(t *testing.T) {
	for typed, want := range map[string]string{
		"BigFish": "bigfish", "atari:Pong": "atari:pong", "ALE/MsPacman-v5": "atari:ms_pacman", "atari:space-invaders": "atari:space_invaders",
		"GYM:my_envs:Maze-v0": "gym:my_envs:Maze-v0",
		"pong":                "did you mean atari:pong?", "atari:pnog": "did you mean pong?", "CartPole-v1": "write gym:ID", "gym:": "is no environment",
	} {
		got, err := parseEnvironment(typed)
		if got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s gave %q and %v, want %s", typed, got, err, want)
		}
	}
}

func TestTheAtariPresets(t *testing.T) {
	describe := func(c *Config) string {
		return fmt.Sprint(c.Preset, " ", c.Net, " ", c.Head, " ", c.Augment, " ", c.Steps, c.NumEnvs, c.BatchSize, c.TrainEvery, c.TargetEvery, c.LearningRate,
			c.WarmupSteps, c.MultiStep, c.EpsilonSteps, c.ReplayCapacity, c.NumLevels, c.Dueling, c.C51Min, c.FrameStack, c.timeLimit, *c.gym().Atari)
	}
	for flags, want := range map[string]string{
		"":                   "atari nature scalar none 10000000 8 64 8 8000 0.0001 20000 3 250000 1000000 0 false -10 4 27000 {pong 4 84 0.25 30 false true}",
		"--preset rainbow":   "rainbow nature c51 none 10000000 8 64 8 8000 0.0001 20000 3 250000 1000000 0 true -10 4 27000 {pong 4 84 0.25 30 false true}",
		"--preset atari100k": "atari100k nature scalar drq 100000 1 32 1 8000 0.0001 1600 10 5000 1000000 0 true -10 4 27000 {pong 4 84 0 30 false true}",
	} {
		if got := describe(mustResolve(t, "--env atari:pong "+flags)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestTheDefaultsAreTheStandardAtariProtocol(t *testing.T) {
	if c := mustResolve(t, "--env atari:pong"); *c.gym().Atari != *gym.StandardAtari("pong") || c.timeLimit != StandardTimeLimit {
		t.Errorf("got %+v", c.gym().Atari)
	}
}

func TestOnlyAFamilysOwnSettingsAreStored(t *testing.T) {
	c, warnings, err := resolve("--env atari:pong --mode hard --env-arg frame_skip=5")
	if err != nil || len(warnings) != 1 || c.Stored()["mode"] != nil || c.Stored()["frame-skip"] != 5 || c.timeLimit != 21600 {
		t.Errorf("got %v, %q and %v", c, warnings, err)
	}
	if c := mustResolve(t, "--sticky-actions 0.1"); c.Stored()["sticky-actions"] != nil {
		t.Error("Procgen stores an Atari setting")
	}
}

func TestArgumentsForGymnasiumKeepTheirTypes(t *testing.T) {
	r := resolver{Config: &Config{Env: "gym:X-v0"}, given: map[string]Assignment{"gym-args": {Text: `{"kept": 1.0, "size": 2}`}}}
	for _, arg := range []string{"size=4", "slippery=False", "map=8x8", `rows=["a,b", null]`, `code="7"`, "wind=TRUE"} {
		var err error
		if r.given["gym-args"], err = r.expandEnvArg(Assignment{Key: "env-arg", Text: arg}); err != nil {
			t.Fatal(err)
		}
	}
	if got := r.given["gym-args"].Text; got != `{"code":"7","kept":1.0,"map":"8x8","rows":["a,b",null],"size":4,"slippery":false,"wind":true}` {
		t.Error(got)
	}
	if _, err := r.expandEnvArg(Assignment{Key: "env-arg", Text: "slippery=no"}); err == nil {
		t.Error("no would be true in Python")
	}
}
