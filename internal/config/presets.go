package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/setting"
)

// presetNames returns an agent's presets, which always include the three of the families.
func presetNames(definition agent.Definition) []string {
	names := append(slices.Collect(maps.Keys(definition.Presets)), agent.QuickPreset, agent.AtariPreset, agent.VectorPreset)
	slices.Sort(names)
	return slices.Compact(names)
}

// familyPreset returns the preset that an inspected environment has by default.
func familyPreset(definition agent.Definition, env *environment.Settings) string {
	switch {
	case env.Family() == environment.Procgen && definition.OnProcgen != "":
		return definition.OnProcgen
	case env.Family() == environment.Atari:
		return agent.AtariPreset
	case env.Spec().Float:
		return agent.VectorPreset
	}
	return agent.QuickPreset
}

// presetValue returns what one of an agent's presets, or those that it builds on, give a setting; or "". ofFamily is
// the preset that [agent.OfFamily] stands for.
func presetValue(definition agent.Definition, preset, ofFamily, name string) string {
	if preset == agent.OfFamily {
		preset = ofFamily
	}
	p, ok := definition.Presets[preset]
	if !ok {
		return ""
	}
	if text := p.Values[name]; text != "" {
		return text
	}
	return presetValue(definition, p.Base, ofFamily, name)
}

// defaultText returns a setting's value where nothing gives it one.
func (c *Config) defaultText(s *setting.Setting) string {
	return cmp.Or(presetValue(c.Agent, c.Preset, c.familyPreset, s.Name), s.DefaultText())
}

// checkPresets refuses a preset with a value or a base that would silently do nothing.
func checkPresets(definition agent.Definition, set *setting.Set) error {
	bases := append(presetNames(definition), "", agent.OfFamily)
	if definition.OnProcgen != "" && !slices.Contains(presetNames(definition), definition.OnProcgen) {
		return fmt.Errorf("OnProcgen is %s, which is no preset", definition.OnProcgen)
	}
	for name, preset := range definition.Presets {
		if !slices.Contains(bases, preset.Base) {
			return fmt.Errorf("the preset %s builds on %s, which is no preset", name, preset.Base)
		}
		for key := range preset.Values {
			if set.Lookup(key) == nil {
				return fmt.Errorf("the preset %s sets --%s, which is no setting", name, key)
			}
		}
	}
	return nil
}
