package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/config/assign"
	"github.com/dqn/dqn/internal/config/foreign"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/text/yamlfile"
	"github.com/dqn/dqn/setting"
)

// gather finds the last word on each setting, among the file's and then the flags.
func (r *resolver) gather(assignments []Assignment) error {
	var paths, flags []Assignment
	for _, a := range assignments {
		if setting.Key(a.Key) == "config" {
			paths = append(paths, a)
		} else {
			flags = append(flags, a)
		}
	}
	file, err := r.readLast(paths, flags)
	if err != nil {
		return err
	}
	r.ede = foreign.ReadEDE(slices.Concat(file, flags))
	fromFile, fromFlags := renamed(file), renamed(flags)
	r.flags = fromFlags
	// The file's env-arg goes by the game that the flags choose.
	if env := fromFlags.Get("env"); env.Key != "" {
		fromFile.Delete("env")
		r.given.Set(env)
	}
	if err := r.giveOver(fromFile); err != nil {
		return err
	}
	if fromFlags.Has("init-from") { // the file's digest is of the weights that its own init-from gave
		r.given.Delete("init-digest")
	}
	if err := r.giveOver(fromFlags); err != nil {
		return err
	}
	r.given, err = r.ede.Imply(r.given)
	return err
}

// renamed returns assignments with their usual keys.
func renamed(typed []Assignment) assign.List {
	list := slices.Clone(typed)
	for i, a := range list {
		list[i].Key = foreign.Key(a.Key)
	}
	return list
}

// readLast reads the last of the settings files that are named, if any is.
func (r *resolver) readLast(paths, flags []Assignment) ([]Assignment, error) {
	if paths == nil {
		return nil, nil
	}
	last := paths[len(paths)-1]
	for _, a := range paths[:len(paths)-1] {
		if a.Origin == "" { // in a spec, a variant's file is meant to replace the base's
			return nil, fmt.Errorf("a run reads one settings file, and was given both %s and %s", a.Text, last.Text)
		}
	}
	if last.Text == "" {
		return nil, fmt.Errorf("%s names no file", last.Describe())
	}
	file, err := readFile(last.Text, flags)
	if err != nil {
		return nil, err
	}
	r.stored, r.withPictures = r.stored || file.stored, file.WithPictures
	if last.Origin == "" && !file.stored {
		r.usersFile = last.Text
	}
	if preset := renamed(flags).Get("preset"); preset.Key != "" && file.stored {
		idle := preset.Warn("changes none of the values that " + last.Text + " holds")
		if preset.Origin == "" {
			return nil, errors.New(idle.Text + "; leave out one of the two")
		}
		r.warnings = append(r.warnings, idle) // a spec's base may give it to other variants too
	}
	if file.branch {
		r.warn(last.Text + " is a branch's, and this run has its settings from step 0; `dqn branch` repeats a branch")
	}
	r.notes = append(r.notes, file.Notes...)
	r.warnings = append(r.warnings, file.Warnings...)
	return file.Assignments, nil
}

// give adds assignments to those that are given, and replaces a setting that stands for another. The family of the
// environment decides what --env-arg means.
func (r *resolver) give(assignments []Assignment, family environment.Family) (err error) {
	for _, a := range assignments {
		switch {
		case a.Key == "config":
			err = fmt.Errorf("%s: one settings file cannot name another", a.Origin)
		case a.Key == "levels-file":
			var levels []int
			levels, err = environment.ReadLevels(a.Text)
			a = Assignment{Key: "levels", Text: setting.Text(levels), Origin: a.Text}
		case a.Key == "env-arg" && family == environment.Gymnasium:
			a, err = r.addPair("gym-args", a)
		case a.Key == "env-arg":
			a, err = r.catalog.gameOption(a)
		case a.Key == "env-reset-options" && a.Text == "": // there are none
		case a.Key == "env-reset-options" && !isDict(a.Text):
			a, err = r.addPair(a.Key, a)
		case a.Key == "gym-args" || a.Key == "env-reset-options":
			a, err = r.mergeDict(a)
		}
		if err != nil {
			return err
		}
		r.given.Set(a)
	}
	return nil
}

// gameOption makes KEY=VALUE a setting of Procgen or Atari.
func (k *Catalog) gameOption(a Assignment) (Assignment, error) {
	key, text, ok := strings.Cut(a.Text, "=")
	if !ok || !slices.Contains(k.gameOptions, setting.Key(key)) {
		return a, fmt.Errorf("%s must be KEY=VALUE, with a key among %s", a.Describe(), strings.Join(k.gameOptions, ", "))
	}
	return Assignment{Key: setting.Key(key), Text: strings.Trim(text, `"`), Origin: a.Origin}, nil // the setting has its own type
}

// isDict reports whether a text is a whole dict, in JSON or in Python, and not one pair.
func isDict(text string) bool {
	text = strings.TrimSpace(text)
	return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "dict(")
}

// addPair adds KEY=VALUE to the named setting, which is a dict for Python.
func (r *resolver) addPair(name string, a Assignment) (Assignment, error) {
	key, text, ok := strings.Cut(a.Text, "=")
	if !ok {
		return a, fmt.Errorf("%s must be KEY=VALUE", a.Describe())
	}
	literal, err := yamlfile.Literal(text)
	if err != nil {
		return a, fmt.Errorf("%s %w", a.Describe(), err)
	}
	object, err := json.Marshal(map[string]any{strings.TrimSpace(key): json.RawMessage(literal)})
	if err != nil {
		return a, err
	}
	return r.mergeDict(Assignment{Key: name, Text: string(object), Origin: a.Origin})
}

// mergeDict keeps the earlier pairs of a dict for Python that the assignment does not name.
func (r *resolver) mergeDict(a Assignment) (Assignment, error) {
	literal, err := yamlfile.Literal(a.Text)
	if err != nil {
		return a, fmt.Errorf("%s %w", a.Describe(), err)
	}
	pairs, err := environment.ParseGymArgs(literal)
	if err != nil {
		return a, fmt.Errorf("%s %w", a.Describe(), err)
	}
	merged, _ := environment.ParseGymArgs(cmp.Or(r.given.Get(a.Key).Text, "{}")) // it has been through here
	maps.Copy(merged, pairs)
	text, err := json.Marshal(merged)
	a.Text = string(text)
	return a, err
}
