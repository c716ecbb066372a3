package config

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/setting"
)

// ErrFinished reports that a run has nothing left to do.
var ErrFinished = errors.New("the run is finished")

// Assignments turns stored settings back into assignments, with the given origin.
func Assignments(stored map[string]any, origin string) []Assignment {
	var assignments []Assignment
	for _, key := range slices.Sorted(maps.Keys(stored)) {
		assignments = append(assignments, Assignment{key, setting.Text(stored[key]), origin})
	}
	return assignments
}

// Printed returns the stored settings as a file that --config reads back. Such a file is filled from the
// defaults, so it also names each setting that is at its Absent value although its default is another.
func (c *Config) Printed() map[string]any {
	values := c.Stored()
	for _, s := range c.Declared().All() {
		if s.IsAbsent() && s.Ineffective() == "" && !s.Is(c.defaultText(s)) {
			values[s.Name] = s.Value()
		}
	}
	return values
}

// fromManifest resolves the settings of the run in a folder, with changes.
func (k *Catalog) fromManifest(path string, m rundir.Manifest, changes []Assignment) (*Config, []string, error) {
	stored := Assignments(m.Config, filepath.Join(path, rundir.ManifestFile))
	c, warnings, err := k.resolve(append(stored, changes...), true)
	if _, lacking := errors.AsType[setting.ChoiceError](err); lacking && len(m.Command) > 0 {
		err = fmt.Errorf("%w; the run needs a component of the program that began it, %s", err, m.Command[0])
	}
	return c, warnings, err
}

// goOn is fromManifest for a run that continues from where one with the old settings stands. If the changes move its
// end, the settings that follow the end move too, unless the changes name them.
func (k *Catalog) goOn(path string, m rundir.Manifest, old *Config, changes []Assignment) (*Config, []string, error) {
	c, warnings, err := k.fromManifest(path, m, changes)
	if err != nil || c.Clock().End == old.Clock().End {
		return c, warnings, err
	}
	var following []Assignment
	for _, s := range old.Declared().All() {
		if text, ok := s.Extended(c.Clock().End); ok {
			following = append(following, Assignment{s.Name, text, filepath.Join(path, rundir.ManifestFile)})
		}
	}
	return k.fromManifest(path, m, append(following, changes...))
}

// ForResume returns the settings with which a run goes on. The changes may move its end, and set what
// never changes a result. Only warnings that they cause are given.
func (k *Catalog) ForResume(dir *rundir.Dir, changes []Assignment, warn func(string)) (*Config, error) {
	old, oldWarnings, err := k.fromManifest(dir.Path, dir.Manifest, nil)
	if err != nil {
		return nil, err
	}
	c, warnings, err := k.goOn(dir.Path, dir.Manifest, old, changes)
	switch {
	case err != nil:
		return nil, err
	case c.Clock().End == old.Clock().End && dir.Manifest.Status == rundir.Finished:
		return nil, fmt.Errorf("%s: %w, at step %d", dir.Path, ErrFinished, old.Clock().End)
	}
	for _, warning := range warnings {
		if !slices.Contains(oldWarnings, warning) {
			warn(warning)
		}
	}
	return c, nil
}

// ForBranches reports whether a branch may be given a setting. Its parent's stored settings would overrule a preset or a file.
func ForBranches(s *setting.Setting) bool {
	return !slices.Contains([]string{"preset", "config", "init-from"}, s.Name)
}

// Branching is the settings of a run, and those of a branch of it.
type Branching struct{ Parent, Branch *Config }

// ForBranch returns a run's settings, and those with changes and without its folder and its name. Only warnings that
// the changes cause are given.
func (k *Catalog) ForBranch(path string, m rundir.Manifest, changes []Assignment, warn func(string)) (both Branching, err error) {
	var oldWarnings, warnings []string
	if both.Parent, oldWarnings, err = k.fromManifest(path, m, nil); err != nil {
		return both, err
	}
	cleared := []Assignment{{Key: "out"}, {Key: "name"}}
	otherMethod := func(a Assignment) bool {
		return a.Key == "reset-method" && setting.Key(a.Text) != both.Parent.Resets.Method
	}
	if slices.ContainsFunc(changes, otherMethod) { // which has layers of its own by default
		cleared = append(cleared, Assignment{Key: "reset-layers"})
	}
	both.Branch, warnings, err = k.goOn(path, m, both.Parent, append(cleared, changes...))
	for _, warning := range warnings {
		if inherited := strings.HasPrefix(warning, filepath.Join(path, rundir.ManifestFile)); !inherited && !slices.Contains(oldWarnings, warning) {
			warn(warning)
		}
	}
	return both, err
}

// ForEvaluations reports whether saved weights may play with another value of a setting: one that decides how they act
// on this machine, which game they play, or on which levels.
func ForEvaluations(s *setting.Setting) bool {
	if s.Name == "levels" || s.Name == "levels-file" {
		return true
	}
	return s.Uses&(setting.Evaluate|setting.Play) != 0 && ForBranches(s)
}

// ForEvaluation returns the settings with which a run's saved weights play. Those that were chosen for
// the machine that trained go back to their defaults.
func (k *Catalog) ForEvaluation(path string, m rundir.Manifest, changes []Assignment, warn func(string)) (*Config, error) {
	var here []Assignment
	for _, s := range k.settings() {
		if s.Uses&setting.Machine != 0 {
			here = append(here, Assignment{Key: s.Name, Text: s.Default})
		}
	}
	if m.Config["precision"] == "tf32" { // which only a GPU has
		here = append(here, Assignment{Key: "precision", Text: "auto"})
	}
	c, warnings, err := k.fromManifest(path, m, append(here, changes...))
	for _, warning := range warnings {
		if slices.ContainsFunc(changes, func(a Assignment) bool { return strings.HasPrefix(warning, "--"+a.Key+" ") }) {
			warn(warning)
		}
	}
	return c, err
}
