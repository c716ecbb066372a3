package config

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/agents"
	"github.com/dqn/dqn/setting"
)

func TestStoredAndPrintedSettingsOverruleTheirPreset(t *testing.T) {
	c := mustResolve(t, "--preset bbf --env atari:pong --width 1 --act-by-target=false --auxiliary= --reset-shrink-layers=")
	if stored := c.Stored(); stored["width"] != 1 || stored["act-by-target"] != false || stored["auxiliary"] != nil {
		t.Errorf("got %v", stored)
	}
	for name, content := range map[string]any{"run.json": map[string]any{"config": c.Stored()}, "printed.json": c.Printed()} {
		text, _ := json.Marshal(content)
		if diff := cmp.Diff(c.Stored(), mustResolve(t, "--config "+file(t, name, string(text))).Stored()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestEachSettingIsAssignedOnce(t *testing.T) {
	var texts []string
	k, err := NewCatalog(agents.Builtin().With(agent.Extensions{Hooks: []agent.Component[agent.Hook]{{
		Name: "mine",
		Declare: func(set *setting.Set) func(agent.Run) (agent.Hook, error) {
			setting.Var(set, new(string), "word", "none", "WORD", "", func(text string) (string, error) {
				texts = append(texts, text)
				return text, nil
			})
			return func(agent.Run) (agent.Hook, error) { return nil, nil }
		},
	}}}))
	if err != nil {
		t.Fatal(err)
	}
	texts = nil // the catalog has checked the default
	if _, _, err := k.Resolve(flags("hooks=mine word=first word=last train_freq=2")); err != nil || fmt.Sprint(texts) != "[last]" {
		t.Errorf("parsed %q, %v", texts, err)
	}
}

func TestEveryPresetResolvesWithoutAWarning(t *testing.T) {
	for _, definition := range catalog.parts.Agents {
		for _, preset := range presetNames(definition) {
			if definition.Actions == agent.Continuous || preset == "mujoco" { // which internal/cli tries, since they need Python
				continue
			}
			for _, env := range []string{"bigfish", "atari:pong"} {
				c, warnings, err := resolve(fmt.Sprintf("--agent %s --preset %s --env %s", definition.Name, preset, env))
				if err == nil && env == "bigfish" && c.Stored()["net"] == "nature" && preset != agent.QuickPreset {
					warnings = warnings[1:] // Atari's net leaves out the edge of a smaller frame, and says so
				}
				if err != nil || len(warnings) > 0 || c.Agent.Name != definition.Name {
					t.Fatalf("%s's %s on %s: %v, %q", definition.Name, preset, env, err, warnings)
				}
				for _, s := range c.Declared().All() { // which are filled in one pass
					if text := c.defaultText(s); s.DefaultText() != s.Default && s.Name != "preset" && !s.Is(text) {
						t.Errorf("%s's %s on %s: --%s is %v, though later settings imply %s", definition.Name, preset, env, s.Name, s.Value(), text)
					}
				}
			}
		}
	}
}

// These presets build on one another, and their sources differ in these settings.
func TestTheAtari100kPresetsHaveTheirSourcesValues(t *testing.T) {
	for preset, source := range map[string]string{
		"drq-eps": "--net dopamine --trunk-init auto --head-init xavier --epsilon-steps 5000 --target-every 1",
		"der":     "--net dopamine --trunk-init auto --head-init uniform --epsilon-steps 1 --target-every 2000 --per-beta 0.5 --per-beta-end 0.5 --noisy-sigma 0.1",
		"spr":     "--net nature --trunk-init uniform --head-init uniform --epsilon-steps 1 --target-every 0 --per-beta 0.4 --per-beta-end 1 --noisy-sigma 0.5",
		"bbf":     "--net bbf --trunk-init auto --head-init xavier --epsilon-steps 2001 --target-every 0 --per-beta 0.5 --per-beta-end 0.5",
	} {
		line := "--env atari:pong --preset " + preset
		if diff := cmp.Diff(mustResolve(t, line+" "+source).Stored(), mustResolve(t, line).Stored()); diff != "" {
			t.Errorf("%s: %s", preset, diff)
		}
	}
}

func TestAPresetChoosesItsAgent(t *testing.T) {
	if stored := mustResolve(t, "--preset pqn --env atari:pong").Stored(); stored["agent"] != "pqn" || stored["sticky-actions"] != 0.0 || stored["steps"] != 50_000_000 {
		t.Errorf("got %v", stored)
	}
}

func TestWhatAnAgentLacksIsRefused(t *testing.T) {
	for line, want := range map[string]string{
		"--agent pqn --per": "--per true is a setting of --agent dqn or sac or td3; it has no meaning for pqn",
		"--lambda 0.9":      "--lambda 0.9 is a setting of --agent pqn or ppo or a2c",
		"--agent ppo --per": "it has no meaning for ppo",
		"--agent ppo --recurrent gru --minibatches 64":          "--minibatches 64 must divide --num-envs 32",
		"--level-sampler plr --plr-score min-margin":            "a policy's probability of each action, which only ppo",
		"--agent reinforce --baseline mean --level-sampler plr": "this agent makes none",
		"--agent reinforce --recurrent gru":                     "a setting of --agent dqn or ppo or a2c",
		"--agent pqn --preset btr":                              "--preset btr is a preset of --agent dqn, and not of pqn",
		"--agent pqn --explore ucb":                             "--explore ucb must be one of epsilon,",
		"--agent pqn --minibatches 7":                           "must divide --num-envs × --rollout, which is 4096",
		"--agent sarsa":                                         "--agent sarsa must be one of dqn, ",
		"--spectral-norm":                                       "the pooled-context net has none",
		"--preset atari100k":                                    "use --preset drq-eps",
	} {
		if _, _, err := resolve(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", line, err)
		}
	}
}

func TestMistakesInAProgramsComponentsAreFoundAtTheStart(t *testing.T) {
	head := func(name, flag string) agent.Extensions {
		return agent.Extensions{Heads: []agent.Component[agent.Head]{{Name: name, Declare: func(set *setting.Set) func(agent.Run) (agent.Head, error) {
			set.Bool(new(bool), flag, "false", "")
			return nil
		}}}}
	}
	withPreset := func(preset agent.Preset) agent.Extensions {
		mine := agents.Builtin().Agents[0]
		mine.Name, mine.OnProcgen, mine.Presets = "mine", "", map[string]agent.Preset{"fast": preset}
		return agent.Extensions{Agents: []agent.Definition{mine}}
	}
	for want, more := range map[string]agent.Extensions{
		"more than one head is called c51":     head("c51", "mine"),
		"two settings are called --gamma":      head("mine", "gamma"),
		"--drq is taken by an alias":           head("mine", "drq"),
		"--rollout must be a switch for every": head("mine", "rollout"),
		"sets --gama, which is no setting":     withPreset(agent.Preset{Values: map[string]string{"gama": "0.9"}}),
		"builds on papers, which is no preset": withPreset(agent.Preset{Base: "papers"}),
	} {
		if _, err := NewCatalog(agents.Builtin().With(more)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
