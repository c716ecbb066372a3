package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/migrate"
	"github.com/dqn/dqn/setting"
)

// chooseAgent declares the settings of the agent that is named, or else of the first that has the preset.
func (r *resolver) chooseAgent() error {
	definition, err := r.catalog.agentFor(r.given)
	if err == nil {
		r.config = r.catalog.declare(definition)
	}
	return err
}

func (k *Catalog) agentFor(given map[string]Assignment) (agent.Definition, error) {
	names := k.agentsWith(func(*Config) bool { return true })
	preset := setting.Key(given["preset"].Text)
	owners := k.agentsWith(func(blank *Config) bool { return slices.Contains(presetNames(blank.Agent), preset) })
	if step, ok := migrate.RemovedPreset(preset); ok && owners == nil {
		return agent.Definition{}, fmt.Errorf("%s: %s", given["preset"].describe(), step)
	}
	name := names[0]
	if a, ok := given["agent"]; ok {
		var err error
		if name, err = setting.ParseChoice(a.Text, names); err != nil {
			return agent.Definition{}, fmt.Errorf("%s %w", a.describe(), err)
		}
	} else if len(owners) > 0 {
		name = owners[0]
	}
	if len(owners) > 0 && !slices.Contains(owners, name) {
		return agent.Definition{}, fmt.Errorf("%s is a preset of --agent %s, and not of %s", given["preset"].describe(), strings.Join(owners, " or "), name)
	}
	return k.parts.Agents[slices.Index(names, name)], nil
}

// betterAgent says that no agent was named, and that the default cannot play the environment.
type betterAgent struct{ name, actions string }

func (b betterAgent) Error() string {
	return fmt.Sprintf("the environment's actions are %s, so the agent is --agent %s", b.actions, b.name)
}

// checkActions refuses an agent that cannot take the environment's actions. Where it is only the default, the
// error is a [betterAgent].
func (r *resolver) checkActions() error {
	spec, preset := r.config.Env.Spec(), setting.Key(r.given["preset"].Text)
	if r.config.Agent.Takes(spec) {
		return nil
	}
	actions := "discrete"
	if spec.ActionDims > 0 {
		actions = "continuous"
	}
	fitting := r.catalog.agentsWith(func(blank *Config) bool {
		return blank.Agent.Takes(spec) && (preset == "" || slices.Contains(presetNames(blank.Agent), preset))
	})
	if fitting != nil && !r.has("agent") && !r.stored {
		return betterAgent{fitting[0], actions}
	}
	advice := "no agent of this program can"
	if able := r.catalog.agentsWith(func(blank *Config) bool { return blank.Agent.Takes(spec) }); able != nil {
		advice = "--agent " + strings.Join(able, " or ") + " can"
	}
	return fmt.Errorf("the actions of %s are %s, which --agent %s cannot take; %s", r.config.Env.Name, actions, r.config.Agent.Name, advice)
}
