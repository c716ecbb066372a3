package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/migrate"
	"github.com/dqn/dqn/internal/text/yamlfile"
	"github.com/dqn/dqn/setting"
)

// Assignment gives one setting a value, as a user would type it.
type Assignment struct {
	Key, Text string
	Origin    string // a file and its line; empty for a flag
}

// describe begins a message about the assignment.
func (a Assignment) describe() string {
	text := a.Text
	if len(text) > 60 || text == "" || strings.ContainsAny(text, " \t\r\n") {
		text = fmt.Sprintf("%.60q", text)
	}
	if a.Origin == "" {
		return fmt.Sprintf("--%s %s", a.Key, text)
	}
	return fmt.Sprintf("%s: %s %s", a.Origin, a.Key, text)
}

// Resolve applies the preset, then the file that "config" names, then the other assignments, of
// which the last for each key wins. It returns valid settings with their warnings, or a [setting.Error].
func (k *Catalog) Resolve(assignments []Assignment) (*Config, []string, error) {
	return k.resolve(assignments, false)
}

func (k *Catalog) resolve(assignments []Assignment, stored bool) (*Config, []string, error) {
	r := resolver{catalog: k, stored: stored, given: map[string]Assignment{}, order: map[string]int{}}
	for _, step := range []func() error{
		func() error { return r.gather(assignments) }, r.translateEDE, r.chooseAgent,
		// The fields are filled three times, since the defaults depend on the environment, and the EDE
		// trainer's periods on the defaults.
		r.assign, r.inspectEnvironment, r.checkActions, r.refuseUnknown, r.assign, r.finishEDE, r.assign, r.refuseUnknown,
		r.prune, func() error { return r.config.Prepare(r.warn) },
	} {
		err := step()
		if fitting, ok := errors.AsType[betterAgent](err); ok {
			c, warnings, err := k.resolve(append(slices.Clip(assignments), Assignment{Key: "agent", Text: fitting.name}), stored)
			if err == nil {
				c.Notes = append(c.Notes, fitting.Error())
			}
			return c, warnings, err
		} else if err != nil {
			return nil, nil, setting.Errorf("%w", err)
		}
	}
	r.config.Notes = slices.Concat(r.notes, r.config.Env.Notes())
	return r.config, r.warnings, nil
}

// resolver is one call of Resolve.
type resolver struct {
	catalog *Catalog
	config  *Config // nil until the agent is chosen

	given map[string]Assignment
	order map[string]int // of the given settings, rising
	count int
	// stored says that dqn itself wrote the settings, and so left out those at their Absent values.
	stored  bool
	family  environment.Family // decides what --env-arg means
	fromEDE bool
	// edeActors says that the EDE trainer's num_processes was given, with which its default periods grow.
	edeActors bool

	warnings, notes []string
}

func (r *resolver) warn(message string) { r.warnings = append(r.warnings, message) }

// gather finds the last word on each setting.
func (r *resolver) gather(assignments []Assignment) error {
	var paths, flags []Assignment
	for _, a := range assignments {
		if a = r.renameEDE(a); a.Key == "config" {
			paths = append(paths, a)
		} else {
			flags = append(flags, a)
		}
	}
	file, err := r.readLast(paths, flags)
	if err != nil {
		return err
	}
	for _, a := range slices.Concat(file.assignments, flags) {
		if r.renameEDE(a).Key == "env" {
			r.family = environment.FamilyOf(setting.Fold(a.Text))
		}
	}
	if err := r.give(file.assignments); err != nil {
		return err
	}
	// A range of levels in the flags replaces a list in the file, and the other way round.
	for _, a := range flags {
		switch a.Key {
		case "num-levels", "start-level":
			delete(r.given, "levels")
		case "levels", "levels-file":
			delete(r.given, "num-levels")
			delete(r.given, "start-level")
		}
	}
	return r.give(flags)
}

// readLast reads the last of the settings files that are named, if any is.
func (r *resolver) readLast(paths, flags []Assignment) (settingsFile, error) {
	if paths == nil {
		return settingsFile{}, nil
	}
	last := paths[len(paths)-1]
	for _, a := range paths[:len(paths)-1] {
		if a.Origin == "" { // in a spec, a variant's file is meant to replace the base's
			r.warn(fmt.Sprintf("%s is not read, since --config %s replaces it", a.Text, last.Text))
		}
	}
	if last.Text == "" {
		return settingsFile{}, fmt.Errorf("%s names no file", last.describe())
	}
	file, err := readFile(last.Text)
	if err != nil {
		return file, err
	}
	r.stored = r.stored || file.stored
	if i := slices.IndexFunc(flags, func(a Assignment) bool { return a.Key == "preset" }); i >= 0 && file.stored {
		r.warn(fmt.Sprintf("%s changes none of the values that %s holds", flags[i].describe(), last.Text))
	}
	if file.branch {
		r.warn(last.Text + " is a branch's, and this run has its settings from step 0; `dqn branch` repeats a branch")
	}
	if file.zoo != nil {
		if file.assignments, err = r.convertZoo(file.zoo, flags); err != nil {
			return file, yamlfile.InFile(last.Text, err)
		}
	}
	return file, nil
}

func (r *resolver) give(assignments []Assignment) error {
	for _, a := range assignments {
		expanded, err := r.expand(r.renameEDE(a))
		if err != nil {
			return err
		}
		if expanded.Key == "config" {
			return fmt.Errorf("%s: one settings file cannot name another", a.Origin)
		}
		r.count++
		r.given[expanded.Key], r.order[expanded.Key] = expanded, r.count
	}
	return nil
}

// refuseUnknown refuses the first given setting that the agent lacks. It follows the first assign, so that
// a component that this program lacks is named before any of that component's own settings.
func (r *resolver) refuseUnknown() error {
	for _, key := range slices.SortedFunc(maps.Keys(r.given), func(a, b string) int { return cmp.Or(r.order[a]-r.order[b], cmp.Compare(a, b)) }) {
		if r.config.Declared().Lookup(key) != nil || slices.Contains(edeNames(), key) {
			continue
		}
		a := r.given[key]
		if step, ok := migrate.Removed(key); ok {
			return errors.New(strings.TrimPrefix(a.Origin+": "+step, ": "))
		}
		if owners := r.catalog.agentsWith(func(blank *Config) bool { return blank.Declared().Lookup(key) != nil }); owners != nil {
			return fmt.Errorf("%s is a setting of --agent %s; it has no meaning for %s, which is %s",
				a.describe(), strings.Join(owners, " or "), r.config.Agent.Name, r.config.Agent.Summary)
		}
		unknown := fmt.Sprintf("no setting is called %.60q; %s", key, Suggest(key, r.catalog.names, "`dqn help all` lists them"))
		if slices.Contains(edeLesserNames(), key) {
			unknown += " (The EDE trainer's flag of that name is read only beside its others, such as --env_name.)"
		}
		return errors.New(strings.TrimPrefix(a.Origin+": "+unknown, ": "))
	}
	return nil
}

// defaultText returns a setting's value where nothing gives it one.
func (c *Config) defaultText(s *setting.Setting) string {
	return cmp.Or(c.presetValue(c.Preset, s.Name), s.DefaultText())
}

// assign fills every field in the order of declaration, in which the preset and the steps come early.
func (r *resolver) assign() error {
	for _, s := range r.config.Declared().All() {
		a, ok := r.given[s.Name]
		if !ok {
			a = Assignment{Key: s.Name, Text: r.config.defaultText(s)}
			if absent, has := s.AbsentText(); has && r.stored {
				a.Text = absent
			}
		}
		if err := s.Assign(a.Text); err != nil {
			return fmt.Errorf("%s %w", a.describe(), err)
		}
	}
	return nil
}

// inspectEnvironment finds the default preset, and keeps the full names that inspection gives.
func (r *resolver) inspectEnvironment() error {
	env := &r.config.Env
	if err := env.Inspect(r.warn); err != nil {
		return err
	}
	r.config.familyPreset = familyPreset(r.config.Agent, env)
	for key, text := range map[string]string{"env": env.Name, "python": env.Python} {
		if a, ok := r.given[key]; ok {
			r.given[key] = Assignment{key, text, a.Origin}
		}
	}
	return nil
}

// prune puts back the settings that have no effect. They are not stored, so if they did act in some way,
// a resumed run would differ.
func (r *resolver) prune() error {
	for _, s := range r.config.Declared().All() {
		reason := s.Ineffective()
		if reason == "" {
			continue
		}
		if a, ok := r.given[s.Name]; ok {
			r.warn(fmt.Sprintf("%s has no effect %s, and is not stored", a.describe(), reason))
		}
		absent, _ := s.AbsentText()
		if err := s.Assign(cmp.Or(absent, r.config.defaultText(s))); err != nil {
			return err
		}
	}
	return nil
}
