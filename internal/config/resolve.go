package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/config/assign"
	"github.com/dqn/dqn/internal/config/foreign"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/setting"
)

// Assignment gives one setting a value, as a user would type it.
type Assignment = assign.Assignment

// Resolve gives each setting the value of the last assignment to it, or else that in the file that "config" names, or
// else the preset's, or else its default. It returns valid settings with their warnings, or a [setting.Error].
func (k *Catalog) Resolve(assignments []Assignment) (*Config, []string, error) {
	r := resolver{catalog: k}
	c, err := r.resolve(assignments)
	if err != nil {
		return nil, nil, setting.Errorf("%w", err)
	}
	var warnings []string
	for _, warning := range r.warnings {
		warnings = append(warnings, warning.Text)
	}
	return c, warnings, nil
}

// resolver resolves one run's settings.
type resolver struct {
	catalog *Catalog
	// stored says that dqn itself wrote the settings, and so left out those at their Absent values.
	stored bool
	// continued is set for a run that goes on from where another stands.
	continued *storedRun

	given           assign.List // the last word on each setting
	foreignDefaults assign.List // another trainer's, which overrule the preset
	ede             *foreign.EDE
	flags           assign.List // what was given beside any settings file
	withPictures    string      // that file's [foreign.Translation.WithPictures]
	usersFile       string      // the path of that file, unless a spec named it or dqn wrote it

	// acting says which assignments have an effect on some task of the run.
	acting map[Assignment]bool

	notes    []string
	warnings []assign.Warning
}

// resolve is the one pass from assignments to settings that are ready to run.
func (r *resolver) resolve(assignments []Assignment) (*Config, error) {
	if err := r.gather(assignments); err != nil {
		return nil, err
	}
	course, err := r.readCourse()
	if err != nil {
		return nil, err
	}
	r.takeFirstTask(course)
	named, err := r.catalog.agentFor(r.given)
	if err != nil {
		return nil, err
	}
	env, err := r.inspect(named)
	if err != nil {
		return nil, err
	}
	if r.withPictures != "" && !env.Spec().Float {
		return nil, errors.New(r.withPictures)
	}
	c, err := r.choose(named, env)
	if err != nil {
		return nil, err
	}
	if err := r.translateEDE(c); err != nil {
		return nil, err
	}
	if err := r.fill(c); err != nil {
		return nil, err
	}
	if err := r.settleCourse(course, named, c); err != nil {
		return nil, err
	}
	if err := c.Prepare(r.warn); err != nil {
		return nil, err
	}
	c.Notes = slices.Concat(r.notes, c.Env.Notes(), c.Notes)
	return c, nil
}

// warn records a warning that is about no one assignment.
func (r *resolver) warn(text string) { r.warnings = append(r.warnings, assign.Warning{Text: text}) }

// inspect finds what the environment is like. That decides the agent and the preset, so it has settings of its own
// for the purpose, whose defaults are those of the agent and the preset that were named.
func (r *resolver) inspect(named agent.Definition) (*environment.Settings, error) {
	preset := agent.QuickPreset
	if r.given.Has("preset") {
		var err error
		if preset, err = setting.ParseChoice(r.given.Get("preset").Text, presetNames(named)); err != nil {
			return nil, fmt.Errorf("%s %w", r.given.Get("preset").Describe(), err)
		}
	}
	env, set := &environment.Settings{}, setting.NewSet(new(int))
	env.Declare(set)
	for _, s := range set.All() {
		s.Default = cmp.Or(named.Defaults[s.Name], s.Default)
		if err := parseInto(s, r.assignmentFor(s, presetValue(named, preset, "", s.Name))); err != nil {
			return nil, err
		}
	}
	if err := env.Inspect(); err != nil {
		return nil, err
	}
	for i, a := range r.given { // these two now have their full names
		switch a.Key {
		case "env":
			r.given[i].Text = env.Name
		case "python":
			r.given[i].Text = env.Python
		}
	}
	return env, nil
}

// choose settles the agent and the preset for an inspected environment, and returns their unfilled settings.
func (r *resolver) choose(named agent.Definition, env *environment.Settings) (*Config, error) {
	definition, err := r.agentTaking(named, env)
	if err != nil {
		return nil, err
	}
	c := r.catalog.declare(definition)
	c.Env.AdoptInspection(env)
	c.familyPreset = familyPreset(definition, env)
	c.Preset = cmp.Or(setting.Key(r.given.Get("preset").Text), c.familyPreset)
	// A sweep keeps the defaults that it began with, and another preset than the family's own is a published protocol.
	if r.catalog.olderSweep {
		c.Declared().Lookup("plr-lambda").Implied(nil)
	} else if c.Preset == c.familyPreset {
		c.Declared().Lookup("normalize-observations").ImpliedWhen(env.HasLargeFeatures, "true")
		if net := c.Declared().Lookup("net"); net != nil {
			net.ImpliedWhen(env.IsBoard, "grid")
		}
	}
	if definition.Name != named.Name {
		r.given.Set(Assignment{Key: "agent", Text: definition.Name})
		c.Notes = []string{fmt.Sprintf("the environment's actions are %s, so the agent is --agent %s", env.Spec().ActionKind(), definition.Name)}
	}
	return c, nil
}

// translateEDE replaces any flags of the EDE trainer by our settings.
func (r *resolver) translateEDE(c *Config) error {
	run := foreign.Run{Agent: c.Agent.Name, Preset: c.Preset, Settings: c.Declared(), Default: c.defaultText, Stored: r.stored}
	translation, err := r.ede.Translate(r.given, run)
	r.given, r.foreignDefaults = translation.Assignments, translation.Defaults
	r.notes = append(r.notes, translation.Notes...)
	r.warnings = append(r.warnings, translation.Warnings...)
	return err
}

// fill assigns every setting once. They are in the order of their declaration, so a default may depend on earlier ones.
func (r *resolver) fill(c *Config) error {
	follows := r.continued != nil && !slices.ContainsFunc(r.given, r.continued.replansEnd)
	for _, s := range c.Declared().All() {
		a := r.assignmentFor(s, presetValue(c.Agent, c.Preset, c.familyPreset, s.Name))
		if follows {
			a = r.continued.followEnd(c, a)
		}
		if err := parseInto(s, a); err != nil {
			return err
		}
	}
	return nil
}

// assignmentFor returns what decides a setting's value. inPreset is the preset's value for it, or "".
func (r *resolver) assignmentFor(s *setting.Setting, inPreset string) Assignment {
	absent, mayBeAbsent := s.AbsentText()
	switch {
	case r.given.Has(s.Name):
		return r.given.Get(s.Name)
	case r.foreignDefaults.Has(s.Name):
		return r.foreignDefaults.Get(s.Name)
	case r.stored && mayBeAbsent:
		return Assignment{Key: s.Name, Text: absent}
	case inPreset != "":
		return Assignment{Key: s.Name, Text: inPreset}
	}
	return Assignment{Key: s.Name, Text: s.DefaultText()}
}

func parseInto(s *setting.Setting, a Assignment) error {
	if err := s.Assign(a.Text); err != nil {
		return fmt.Errorf("%s %w", a.Describe(), err)
	}
	return nil
}
