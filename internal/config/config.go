// Package config fills a run's settings from a preset, a file and flags, and checks them. It declares
// almost none itself: the loop, the environment and the agent each declare their own.
//
// A setting travels one way: from its flag or file, through [Catalog.Resolve], into the field that
// declared it. Nothing that uses a setting imports this package.
package config

import (
	"fmt"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/config/foreign"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/migrate"
	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/setting"
)

// Config is a run's resolved settings.
type Config struct {
	train.Settings
	// Notes say how another trainer's flags or files were read, and how the environment is.
	Notes []string

	agentName    string
	familyPreset string   // the preset that the environment has by default
	effects      []effect // of each setting that was given
}

// Catalog is all that one program can be asked to run.
type Catalog struct {
	parts agent.Extensions
	// blanks holds each agent's declarations, unfilled, for their names and their help.
	blanks      []*Config
	names       []string // of every agent's settings
	gameOptions []string
	// olderSweep is set with the defaults of a sweep that began without [AgentDefaults.HeedsFindings].
	olderSweep bool
}

// NewCatalog checks a program's components, whose first agent is the default.
func NewCatalog(parts agent.Extensions) (*Catalog, error) {
	if err := parts.Check(); err != nil {
		return nil, err
	}
	k := &Catalog{parts: parts}
	for _, definition := range parts.Agents {
		blank := k.declare(definition)
		if err := k.check(blank); err != nil {
			return nil, fmt.Errorf("with --agent %s, %w", definition.Name, err)
		}
		k.blanks = append(k.blanks, blank)
	}
	for _, s := range k.settings() {
		k.names = append(k.names, s.Name)
		if environment.IsGameOption(s) {
			k.gameOptions = append(k.gameOptions, s.Name)
		}
	}
	return k, nil
}

// declare returns the unfilled settings of a run of one agent.
func (k *Catalog) declare(definition agent.Definition) *Config {
	c := &Config{}
	set := setting.NewSet(&c.Steps)
	run := set.Topic("Run")
	var agents []string
	for _, other := range k.parts.Agents {
		agents = append(agents, other.Name)
	}
	setting.Choice(run, &c.agentName, "agent", definition.Name, agents, "the learning algorithm; each has settings and presets of its own").With(setting.KeptByBranches)
	setting.Choice(run, &c.Preset, "preset", agent.QuickPreset, presetNames(definition), "the defaults of the other settings; by default laptop for DQN on Procgen, atari for Atari, and vector for vectors").
		Implied(func() string { return c.familyPreset }).In(setting.Process).For(setting.Play)
	run.Shorthand("config", "FILE", "YAML or JSON settings, keyed as these flags; a run.json works").For(setting.Play)
	c.Declare(set, definition, k.parts)
	return c
}

// check finds the mistakes in an agent's declarations.
func (k *Catalog) check(blank *Config) error {
	set, earlier := blank.Declared(), k.settings()
	for _, s := range set.All() {
		i := slices.IndexFunc(earlier, func(other *setting.Setting) bool { return other.Name == s.Name })
		if i >= 0 && (earlier[i].Placeholder == "") != (s.Placeholder == "") {
			return fmt.Errorf("--%s must be a switch for every agent that has it, or for none", s.Name)
		}
		if slices.Contains(foreign.EDENames, s.Name) {
			return fmt.Errorf("the name --%s is taken by an alias", s.Name)
		}
	}
	if err := set.Check(); err != nil {
		return err
	}
	return checkPresets(blank.Agent, set)
}

// settings returns every agent's settings, each name once.
func (k *Catalog) settings() []*setting.Setting {
	var all []*setting.Setting
	seen := map[string]bool{}
	for _, blank := range k.blanks {
		for _, s := range blank.Declared().All() {
			if !seen[s.Name] {
				seen[s.Name] = true
				all = append(all, s)
			}
		}
	}
	return all
}

// blank returns an agent's unfilled settings.
func (k *Catalog) blank(definition agent.Definition) *Config {
	return k.blanks[slices.IndexFunc(k.blanks, func(blank *Config) bool { return blank.Agent.Name == definition.Name })]
}

// Lookup returns the first agent's setting of that name, or nil if no agent has one.
func (k *Catalog) Lookup(name string) *setting.Setting {
	for _, blank := range k.blanks {
		if s := blank.Declared().Lookup(name); s != nil {
			return s
		}
	}
	return nil
}

// agentsWith returns the names of the agents for which a condition holds.
func (k *Catalog) agentsWith(holds func(blank *Config) bool) (names []string) {
	for _, blank := range k.blanks {
		if holds(blank) {
			names = append(names, blank.Agent.Name)
		}
	}
	return names
}

// Absent returns, by name, the value that a setting has in the runs from before it.
func (k *Catalog) Absent() map[string]string {
	values := migrate.Added()
	for _, s := range k.settings() {
		if text, ok := s.AbsentText(); ok {
			values[s.Name] = text
		}
	}
	return values
}
