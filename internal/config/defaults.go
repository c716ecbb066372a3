package config

import (
	"maps"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/migrate"
	"github.com/dqn/dqn/setting"
)

// Defaults are what a program gives the settings that nobody names, by agent. A sweep stores them, so that all its
// runs have the same, whichever release trains them.
type Defaults map[string]AgentDefaults

// AgentDefaults are the fields of an [agent.Definition] that decide defaults.
type AgentDefaults struct {
	Settings  map[string]string       `json:"settings"` // all that leave a trace in the log
	Presets   map[string]agent.Preset `json:"presets"`
	OnProcgen string                  `json:"on_procgen,omitempty"`
	// HeedsFindings says that large features are standardised by default, that a picture's layout is told from all its axes,
	// and that an environment's pitfalls are refused. A sweep that began without these must keep its runs.
	HeedsFindings bool `json:"heeds_findings,omitempty"`
}

// Defaults returns the program's.
func (k *Catalog) Defaults() Defaults {
	all := Defaults{}
	for _, blank := range k.blanks {
		settings := map[string]string{}
		for _, s := range blank.Declared().All() {
			if s.Scope != setting.Process && s.Default != "" {
				settings[s.Name] = s.Default
			}
		}
		all[blank.Agent.Name] = AgentDefaults{Settings: settings, Presets: blank.Agent.Presets, OnProcgen: blank.Agent.OnProcgen, HeedsFindings: !k.olderSweep}
	}
	return all
}

// WithDefaults returns the catalog of this program with an earlier one's defaults. A setting that was added since has
// the value at which it changes nothing, and one that was removed is passed over.
func (k *Catalog) WithDefaults(earlier Defaults) (*Catalog, error) {
	parts, olderSweep := k.parts, false
	parts.Agents = slices.Clone(parts.Agents)
	for i, definition := range parts.Agents {
		theirs, ok := earlier[definition.Name]
		if !ok {
			continue
		}
		declared := k.blank(definition).Declared()
		stillDeclared := func(values map[string]string) map[string]string {
			kept := maps.Clone(values)
			maps.DeleteFunc(kept, func(name, _ string) bool { return declared.Lookup(name) == nil })
			return kept
		}
		defaults := migrate.Added()
		maps.Copy(defaults, theirs.Settings)
		if !theirs.HeedsFindings {
			olderSweep, defaults["image-layout"] = true, "plain"
		}
		presets := map[string]agent.Preset{}
		maps.Copy(presets, definition.Presets)
		for name, preset := range theirs.Presets {
			presets[name] = agent.Preset{Base: preset.Base, Values: stillDeclared(preset.Values)}
		}
		changed := &parts.Agents[i]
		changed.Defaults, changed.Presets, changed.OnProcgen = stillDeclared(defaults), presets, theirs.OnProcgen
	}
	catalog, err := NewCatalog(parts)
	if err == nil {
		catalog.olderSweep = olderSweep
	}
	return catalog, err
}
