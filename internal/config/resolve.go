package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/suggest"
)

// Assignment gives one setting a value, as a user would type it.
type Assignment struct {
	Key, Text string
	Origin    string // a file and its line; empty for a flag
}

// Key returns a setting's name in its usual spelling: lower case, with dashes for underscores.
func Key(name string) string { return strings.ReplaceAll(fold(name), "_", "-") }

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

// Error is a fault in the settings, which the user can mend.
type Error struct{ error }

// Errorf returns an [Error].
func Errorf(format string, args ...any) error { return Error{fmt.Errorf(format, args...)} }

// Resolve applies the preset, then the file that "config" names, then the other assignments, of
// which the last for each key wins. It returns valid settings with their warnings, or an [Error].
func Resolve(assignments []Assignment) (*Config, []string, error) {
	r := resolver{Config: &Config{}, given: map[string]Assignment{}, order: map[string]int{}}
	r.known = append(names(r.settings()), edeNames()...)
	gather := func() error { return r.gather(assignments) }
	// The defaults depend on the environment, and the EDE trainer's periods on the defaults.
	for _, step := range []func() error{
		gather, r.translateEDE, r.assign, r.inspectEnvironment, r.assign, r.translateEDEPeriods, r.assign, r.prune, r.validate,
	} {
		if err := step(); err != nil {
			return nil, nil, Error{err}
		}
	}
	return r.Config, r.warnings, nil
}

type resolver struct {
	*Config
	known    []string
	given    map[string]Assignment
	order    map[string]int // of the given settings, rising
	count    int
	fromEDE  bool
	warnings []string
}

func (r *resolver) warn(format string, args ...any) {
	r.warnings = append(r.warnings, fmt.Sprintf(format, args...))
}

// gather finds the last word on each setting.
func (r *resolver) gather(assignments []Assignment) (err error) {
	var file string
	var flags []Assignment
	for _, a := range assignments {
		if a = r.renameEDE(a); a.Key == "config" {
			file = a.Text
		} else {
			flags = append(flags, a)
		}
	}
	var fromFile []Assignment
	if file != "" {
		if fromFile, err = readFile(file); err != nil {
			return err
		}
	}
	for _, a := range slices.Concat(fromFile, flags) {
		if r.renameEDE(a).Key == "env" {
			r.Env = fold(a.Text) // only for its family, which decides what --env-arg means
		}
	}
	if err := r.give(fromFile); err != nil {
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

func (r *resolver) give(assignments []Assignment) error {
	for _, a := range assignments {
		a = r.renameEDE(a)
		expanded, err := r.expand(a)
		if err != nil {
			return err
		}
		if expanded.Key == "config" {
			return fmt.Errorf("%s: one settings file cannot name another", a.Origin)
		}
		if !slices.Contains(r.known, expanded.Key) {
			unknown := fmt.Sprintf("no setting is called %.60q; %s", a.Key, suggest.Or(a.Key, r.known, "`dqn --help` lists them"))
			return errors.New(strings.TrimPrefix(a.Origin+": "+unknown, ": "))
		}
		r.count++
		r.given[expanded.Key], r.order[expanded.Key] = expanded, r.count
	}
	return nil
}

// expand replaces a setting that stands for another.
func (r *resolver) expand(a Assignment) (Assignment, error) {
	switch a.Key {
	case "levels-file":
		levels, err := readLevelsFile(a.Text)
		return Assignment{"levels", Text(levels), a.Text}, err
	case "env-arg":
		return r.expandEnvArg(a)
	case "gym-args":
		return r.mergeGymArgs(a)
	}
	return a, nil
}

func (r *resolver) initial(s setting) string {
	implied := ""
	if s.implied != nil {
		implied = s.implied()
	}
	return cmp.Or(r.presetValue(r.Preset, s.name), implied, s.initial)
}

// assign sets every field in the order of the table, in which the preset and the steps come early.
func (r *resolver) assign() error {
	for _, s := range r.settings() {
		a, ok := r.given[s.name]
		if !ok {
			a = Assignment{Key: s.name, Text: r.initial(s)}
		}
		if err := s.value.set(a.Text); err != nil {
			return fmt.Errorf("%s %w", a.describe(), err)
		}
	}
	return nil
}

// prune puts back the settings that have no effect.
func (r *resolver) prune() error {
	for _, s := range r.settings() {
		if reason := s.needs(); reason != "" {
			if a, ok := r.given[s.name]; ok {
				r.warn("%s has no effect %s, and is not stored", a.describe(), reason)
			}
			// What is not stored must not act, or a resumed run would differ.
			if err := s.value.set(r.initial(s)); err != nil {
				return err
			}
		}
	}
	return nil
}
