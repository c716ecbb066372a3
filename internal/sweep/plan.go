// Package sweep carries out a spec: one dqn process a run, on this machine or through Slurm.
//
// What to do next is always read from the runs themselves. A run's folder is found by its settings, and its
// own manifest and log say how far it has come. The sweep's [Record] is only for those who look on.
package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/experiments"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/text/suggest"
	"github.com/dqn/dqn/internal/text/textfile"
	"github.com/dqn/dqn/internal/text/yamlfile"
	"github.com/dqn/dqn/setting"
)

// allGames is the value of env that stands for every Procgen game.
const allGames = "procgen"

// Plan is a spec's runs, each of them valid.
type Plan struct {
	Name, Out string
	Runs      []*Run
	Slurm     experiments.Slurm
	// Each of these comes once, however many runs it concerns.
	Warnings, Notes []string

	catalog  *config.Catalog // with the defaults that the sweep began with
	today    *config.Catalog // nil if those are the same
	path     string          // the spec's
	text     []byte          // the spec's
	hashes   map[string]*Run // by their own hash, and by that in the name of a folder that they took over
	search   *halving        // nil if every run goes to its end
	told     map[string]bool
	resolved []*config.Config // every combination, also one that repeats another
}

// Run is one run of a sweep.
type Run struct {
	Config *config.Config
	Folder string                // within the sweep's
	Drawn  []experiments.Setting // by a random search
	State  State
	Cause  string // why it is Failed or Blocked

	hash      string
	platforms []rundir.Platform // those that have trained it; nil if it would start from step 0
	stopAt    int               // the step at which it is to pause, or 0
}

// Load reads a spec, validates every run, and finds how far each has come in the folder out, which
// by default is under runs/. It writes nothing. A fault of the spec is a [setting.Error].
func Load(ctx context.Context, catalog *config.Catalog, path, out string) (*Plan, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, setting.Errorf("%w", err)
	}
	spec, err := parseSpec(catalog, path, text)
	if err != nil {
		return nil, err
	}
	p := &Plan{Slurm: spec.Slurm, catalog: catalog, path: path, text: text, hashes: map[string]*Run{}, told: map[string]bool{}}
	p.Name = cmp.Or(spec.Name, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	p.Out = cmp.Or(out, filepath.Join("runs", rundir.SafeName(p.Name)))
	if err := p.adoptDefaults(); err != nil {
		return nil, err
	}
	if spec.Halving != nil {
		p.search = newHalving(*spec.Halving)
	}

	total, baseGames := 0, games(spec.Base, []string{""})
	for run := range spec.Runs() {
		total += len(games(run.Settings, baseGames))
	}
	if total > experiments.MaxRuns {
		return nil, setting.Errorf("%s: the spec has %d runs, and the limit is %d", path, total, experiments.MaxRuns)
	}
	for run := range spec.Runs() {
		for _, game := range games(run.Settings, baseGames) {
			if err := context.Cause(ctx); err != nil {
				return nil, err
			}
			if err := p.add(spec.Base, run, game); err != nil {
				return nil, err
			}
		}
	}
	if err := config.CheckEffects(p.resolved); err != nil {
		return nil, setting.Errorf("%w", err)
	}
	if repeats := total - len(p.Runs); repeats > 0 {
		p.warn(fmt.Sprintf("%d of the %d combinations have the settings of another, and are left out", repeats, total))
	}
	if p.search != nil {
		if err := p.search.check(); err != nil {
			return nil, setting.Errorf("%s:%d: halving %w", path, spec.Halving.Line, err)
		}
	}
	if err := p.survey(); err != nil {
		return nil, err
	}
	if err := p.pinParents(); err != nil {
		return nil, err
	}
	p.judge(func(*Run) bool { return true })
	return p, nil
}

func parseSpec(catalog *config.Catalog, path string, text []byte) (*experiments.Spec, error) {
	spec, err := experiments.Parse(text)
	if unknown, ok := errors.AsType[*experiments.UnknownKeyError](err); ok {
		hint := suggest.Or(unknown.Key, unknown.Known, "the keys are "+strings.Join(unknown.Known, ", "))
		if slices.Contains(unknown.Known, "base") && unknown.Key != "seed" && catalog.Lookup(unknown.Key) != nil {
			hint = "a run's settings go under base"
		}
		return nil, setting.Errorf("%s:%d: no key is called %.60q here; %s", path, unknown.Line, unknown.Key, hint)
	}
	if err != nil {
		return nil, setting.Errorf("%w", yamlfile.InFile(path, err))
	}
	return spec, nil
}

// games returns what replaces the value of env in each run: all 16 games, or once nothing.
func games(settings []experiments.Setting, inherited []string) []string {
	i := slices.IndexFunc(settings, func(s experiments.Setting) bool { return s.Key == "env" })
	switch {
	case i < 0:
		return inherited
	case setting.Key(strings.Join(settings[i].Values, ",")) == allGames:
		return procgen.Games()
	}
	return []string{""}
}

func (p *Plan) add(base []experiments.Setting, run experiments.Run, game string) error {
	given := []config.Assignment{{Key: "name", Text: p.Name}}
	if run.Variant != "" { // it overrides the base's name, though not its own
		base = append(slices.Clip(base), experiments.Setting{Key: "name", Values: []string{run.Variant}})
	}
	for _, s := range slices.Concat(base, run.Settings) {
		if s.Key == "out" {
			return setting.Errorf("%s:%d: a sweep names its runs' folders itself; `dqn sweep --out` says where they go", p.path, s.Line)
		}
		if s.Key == "env" && game != "" {
			s.Values = []string{game}
		}
		given = append(given, config.FromFile(p.path, s.Line, s.Key, s.Values)...)
	}
	c, warnings, err := p.catalog.Resolve(given)
	if err != nil && strings.HasPrefix(err.Error(), p.path+":") {
		return err
	} else if err != nil {
		return setting.Errorf("%s: %s%w", p.path, describe(run, game), err)
	}
	for _, warning := range warnings {
		p.warn(warning)
	}
	for _, note := range c.Notes {
		p.tell(&p.Notes, note)
	}
	p.resolved = append(p.resolved, c)
	p.noteOtherDefaults(given, c)
	if c.StopAt > 0 {
		return setting.Errorf("%s: a sweep takes no stop-at; its key halving pauses runs, and continues the best", p.path)
	}
	hash := hashOf(c)
	if p.hashes[hash] == nil {
		p.hashes[hash] = &Run{Config: c, Folder: folderName(c, run, hash), Drawn: run.Drawn, State: New, hash: hash}
		p.Runs = append(p.Runs, p.hashes[hash])
	}
	if p.search != nil {
		p.search.enter(run, p.hashes[hash])
	}
	return nil
}

// describe begins a message about a fault that lies in no one line.
func describe(run experiments.Run, game string) string {
	var parts []string
	for _, s := range run.Settings {
		if s.Key != "env" || game == "" {
			parts = append(parts, fmt.Sprintf("%s %.40s", s.Key, strings.Join(s.Values, ",")))
		}
	}
	if game != "" {
		parts = append(parts, "env "+game)
	}
	if parts == nil {
		return ""
	}
	return "with " + strings.Join(parts, ", ") + ": "
}

func (p *Plan) warn(message string) { p.tell(&p.Warnings, message) }

// tell adds a message to a list, unless it has been told already.
func (p *Plan) tell(list *[]string, message string) {
	if !p.told[message] {
		p.told[message], *list = true, append(*list, message)
	}
}
