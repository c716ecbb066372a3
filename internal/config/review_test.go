package config

import (
	"strings"
	"testing"
)

func TestASettingThatWouldBeDroppedIsRefused(t *testing.T) {
	replaying := " --config " + file(t, "plr.yaml", "level-sampler: plr\nplr-temperature: 0.5")
	stored := " --config " + file(t, "run.json", `{"config": {"env": "maze"}}`)
	for line, want := range map[string]string{
		"--env maze --env-wrappers few.Four":                               "--env-wrappers few.Four has no effect outside Gymnasium",
		"--sticky-actions 0.1":                                             "has no effect outside Atari",
		"--reset-shrink 0.5":                                               "has no effect without --reset-every",
		"--levels 1 --num-levels 3":                                        "--num-levels 3 has no effect with a list of levels",
		"--env maze --max-episode-steps 900":                               "where maze ends episodes after 500 steps",
		"--env atari:pong --max-episode-steps 30k":                         "where --max-episode-frames ends episodes after 27000 steps",
		"--steps 2M --config " + file(t, "c.yaml", "plr-temperature: 0.5"): "c.yaml:1: plr-temperature 0.5 has no effect without --level-sampler plr",
		"--ucb-c 3" + stored:                                               "--ucb-c 3 has no effect",
		"--preset paper" + stored:                                          "changes none of the values",
		replaying + stored:                                                 "a run reads one settings file",

		"--only-actions 3": "two or more actions", "--only-actions 3,5,3": "each only once", "--only-actions 1,15": "the actions of bigfish are 0 to 14",
	} {
		if _, _, err := resolve(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", line, err, want)
		}
	}
}

func TestASettingWithoutEffectIsLetGoWhereTheRunIsWhatWasAskedFor(t *testing.T) {
	replaying := " --config " + file(t, "plr.yaml", "level-sampler: plr\nplr-temperature: 0.5")
	for _, line := range []string{
		"--level-sampler uniform" + replaying, "--frame-stack 1", "--python python3", "--env_name=maze --staleness_coef=0.3",
	} {
		if _, warnings, err := resolve(line); err != nil || !strings.Contains(strings.Join(warnings, ""), "has no effect") {
			t.Errorf("%s gives %q, %v", line, warnings, err)
		}
	}
	if _, warnings, err := catalog.Resolve(FromFile("spec.yaml", 3, "plr-temperature", []string{"0.5"})); err != nil || len(warnings) != 1 {
		t.Errorf("a spec's setting gives %q, %v", warnings, err)
	}
	if c, warnings, err := resolve("--env maze --max-episode-steps 500"); err != nil || warnings != nil || c.Env.MaxEpisodeSteps != 0 {
		t.Errorf("the game's own limit gives %q, %v", warnings, err)
	}
}

func TestAnotherInitFromDropsTheDigestOfTheStoredOne(t *testing.T) {
	stored := "--config " + file(t, "run.json", `{"config": {"init-from": "a", "init-digest": "abc"}}`)
	if same, other := mustResolve(t, stored), mustResolve(t, stored+" --init-from b"); same.InitDigest != "abc" || other.InitDigest != "" {
		t.Errorf("got %q, and beside the flag %q", same.InitDigest, other.InitDigest)
	}
}

func TestASpecsSettingMustActInSomeRun(t *testing.T) {
	run := func(sampler string) *Config {
		c, _, err := catalog.Resolve(append(FromFile("spec.yaml", 3, "plr-temperature", []string{"0.5"}), FromFile("spec.yaml", 4, "level-sampler", []string{sampler})...))
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	if err := CheckEffects([]*Config{run("uniform"), run("plr")}); err != nil {
		t.Error(err)
	}
	if err := CheckEffects([]*Config{run("uniform"), run("sequential")}); err == nil || !strings.HasPrefix(err.Error(), "spec.yaml:3: plr-temperature 0.5 has no effect") {
		t.Errorf("got %v", err)
	}
}
