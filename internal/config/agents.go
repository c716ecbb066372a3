package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/config/assign"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/migrate"
	"github.com/dqn/dqn/setting"
)

// agentFor returns the agent that is named, or else the first that has the named preset, or else the first of all.
func (k *Catalog) agentFor(given assign.List) (agent.Definition, error) {
	names := k.agentsWith(func(*Config) bool { return true })
	preset := given.Get("preset")
	owners := k.agentsWith(func(blank *Config) bool { return slices.Contains(presetNames(blank.Agent), setting.Key(preset.Text)) })
	if step, ok := migrate.RemovedPreset(setting.Key(preset.Text)); ok && owners == nil {
		return agent.Definition{}, fmt.Errorf("%s: %s", preset.Describe(), step)
	}
	name := names[0]
	if given.Has("agent") {
		var err error
		if name, err = setting.ParseChoice(given.Get("agent").Text, names); err != nil {
			return agent.Definition{}, fmt.Errorf("%s %w", given.Get("agent").Describe(), err)
		}
	} else if len(owners) > 0 {
		name = owners[0]
	}
	if len(owners) > 0 && !slices.Contains(owners, name) {
		return agent.Definition{}, fmt.Errorf("%s is a preset of --agent %s, and not of %s", preset.Describe(), strings.Join(owners, " or "), name)
	}
	return k.parts.Agents[slices.Index(names, name)], nil
}

// agentTaking returns an agent that can take the environment's actions. That is the one from [Catalog.agentFor] if it
// can. If that was only the default, the first agent that can, and that has any preset that is named, stands in for it.
func (r *resolver) agentTaking(named agent.Definition, env *environment.Settings) (agent.Definition, error) {
	if named.Takes(env.Spec()) {
		return named, nil
	}
	preset, mayStandIn := setting.Key(r.given.Get("preset").Text), !r.given.Has("agent") && !r.stored
	var able []string
	for _, other := range r.catalog.parts.Agents {
		if !other.Takes(env.Spec()) {
			continue
		}
		if mayStandIn && (preset == "" || slices.Contains(presetNames(other), preset)) {
			return other, nil
		}
		able = append(able, other.Name)
	}
	advice := "no agent of this program can"
	if able != nil {
		advice = "--agent " + strings.Join(able, " or ") + " can"
	}
	return named, fmt.Errorf("the actions of %s are %s, which --agent %s cannot take; %s", env.Name, env.Spec().ActionKind(), named.Name, advice)
}
