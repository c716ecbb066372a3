package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/dqn/dqn/internal/config/assign"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/setting"
)

// ErrFinished reports that a run has nothing left to do.
var ErrFinished = errors.New("the run is finished")

// Assignments turns stored settings back into assignments, with the given origin.
func Assignments(stored map[string]any, origin string) []Assignment {
	var assignments []Assignment
	for _, key := range slices.Sorted(maps.Keys(stored)) {
		assignments = append(assignments, Assignment{Key: key, Text: setting.Text(stored[key]), Origin: origin})
	}
	return assignments
}

// Printed returns the stored settings as a file that --config reads back. Such a file is filled from the
// defaults, so it also names each setting that is at its Absent value although its default is another.
func (c *Config) Printed() map[string]any {
	values := c.Stored()
	for _, s := range c.Declared().All() {
		if absent, ok := s.AbsentText(); ok && s.Is(absent) && s.Ineffective() == "" && !s.Is(c.defaultText(s)) {
			values[s.Name] = cmp.Or[any](s.Value(), absent) // an empty list has no value
		}
	}
	return values
}

// storedRun is the run in a folder.
type storedRun struct {
	manifest rundir.Manifest
	origin   string // of the assignments that come from the manifest

	// What the manifest resolves to without changes; only [Catalog.open] fills these.
	config   *Config
	warnings []assign.Warning
}

func newStoredRun(path string, m rundir.Manifest) *storedRun {
	return &storedRun{manifest: m, origin: filepath.Join(path, rundir.ManifestFile)}
}

// open resolves the settings of the run in a folder, as they are.
func (k *Catalog) open(path string, m rundir.Manifest) (run *storedRun, err error) {
	run = newStoredRun(path, m)
	run.config, run.warnings, err = run.resolve(resolver{catalog: k}, nil)
	return run, err
}

// resolve has a fresh resolver resolve the run's settings with changes.
func (run *storedRun) resolve(r resolver, changes []Assignment) (*Config, []assign.Warning, error) {
	r.stored = true
	c, err := r.resolve(append(Assignments(run.manifest.Config, run.origin), changes...))
	if _, lacking := errors.AsType[setting.ChoiceError](err); lacking && len(run.manifest.Command) > 0 {
		err = fmt.Errorf("%w; the run needs a component of the program that began it, %s", err, run.manifest.Command[0])
	}
	if err != nil {
		return nil, nil, setting.Errorf("%w", err)
	}
	return c, r.warnings, nil
}

// goOn returns the settings of a run that continues from where an opened one stands, and the warnings that
// the changes cause.
func (k *Catalog) goOn(run *storedRun, changes []Assignment) (*Config, []string, error) {
	if len(changes) == 0 {
		return run.config, nil, nil
	}
	c, warnings, err := run.resolve(resolver{catalog: k, continued: run}, changes)
	var caused []string
	for _, warning := range warnings {
		known := slices.ContainsFunc(run.warnings, func(old assign.Warning) bool { return old.Text == warning.Text })
		if !known && warning.About.Origin != run.origin {
			caused = append(caused, warning.Text)
		}
	}
	return c, caused, err
}

// replansEnd reports whether an assignment changes a setting that follows the run's end. Then none of them follows.
func (run *storedRun) replansEnd(a Assignment) bool {
	old := run.config.Declared().Lookup(a.Key)
	return a.Origin != run.origin && old != nil && old.Extension() != nil
}

// followEnd returns the assignment for a setting that the changes leave alone, while the settings c that continue the
// run are being filled. It is the same, unless their end is another and the setting is declared to follow it.
func (run *storedRun) followEnd(c *Config, a Assignment) Assignment {
	old := run.config.Declared().Lookup(a.Key)
	if old == nil || old.Extension() == nil || c.Clock().End == run.config.Clock().End {
		return a
	}
	return Assignment{Key: a.Key, Text: old.Extension()(c.Clock().End), Origin: run.origin}
}

// ForResume returns the settings with which a run goes on. The changes may move its end, and set what
// never changes a result. Only warnings that they cause are given.
func (k *Catalog) ForResume(dir *rundir.Dir, changes []Assignment, warn func(string)) (*Config, error) {
	run, err := k.open(dir.Path, dir.Manifest)
	if err != nil {
		return nil, err
	}
	c, warnings, err := k.goOn(run, changes)
	if err != nil {
		return nil, err
	}
	if end := dir.Manifest.End; dir.Manifest.Status == rundir.Finished && end != nil && end.Step < run.config.Clock().End {
		return nil, fmt.Errorf("%s: %w, since it ended early at step %d; a branch there goes on", dir.Path, ErrFinished, end.Step)
	}
	if end := run.config.Clock().End; c.Clock().End == end && dir.Manifest.Status == rundir.Finished {
		return nil, fmt.Errorf("%s: %w, at step %d; a larger --steps extends it", dir.Path, ErrFinished, end)
	}
	for _, warning := range warnings {
		warn(warning)
	}
	return c, nil
}
