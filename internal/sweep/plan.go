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

	"github.com/dqn/dqn/experiments"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/text/suggest"
	"github.com/dqn/dqn/internal/text/textfile"
	"github.com/dqn/dqn/internal/text/yamlfile"
	"github.com/dqn/dqn/setting"
)

// Plan is a spec's runs, each of them valid.
type Plan struct {
	Name, Out string
	Runs      []*Run // a shared part comes before its branches
	Slurm     experiments.Slurm
	// Each of these comes once, however many runs it concerns.
	Warnings, Notes []string

	catalog *config.Catalog // with the defaults that the sweep began with
	today   *config.Catalog // nil if those are the same
	spec    *experiments.Spec
	path    string          // the spec's
	text    []byte          // the spec's
	hashes  map[string]*Run // by their own hash, and by that in the name of a folder that they took over
	search  *halving        // nil if every run goes to its end
	told    map[string]bool
}

// Run is one run of a sweep, or the part that some branches share.
type Run struct {
	Config *config.Config        // once it has had every extension
	Folder string                // within the sweep's
	Drawn  []experiments.Setting // by a random search
	State  State
	Cause  string // why it is Failed or Blocked

	recipe  recipe
	earlier []*config.Config // its settings before each extension
	origin  identity         // what tells it from another run with the same settings

	branchAt int    // the step at which a branch begins, or a shared part ends; otherwise 0
	shared   *Run   // the part that a branch goes on from
	branches []*Run // of a shared part

	hash      string
	platforms []rundir.Platform // those that have trained it; nil if it would start from step 0
	stopAt    int               // the step at which it is to pause, or 0
	endedAt   int               // the step at which it ended early, or 0
}

// configs returns the settings that the run begins with, and then those after each extension.
func (r *Run) configs() []*config.Config { return append(slices.Clip(r.earlier), r.Config) }

// first returns the settings that the run begins with.
func (r *Run) first() *config.Config { return r.configs()[0] }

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
	p := &Plan{Slurm: spec.Slurm, catalog: catalog, spec: spec, path: path, text: text, hashes: map[string]*Run{}, told: map[string]bool{}}
	p.Name = cmp.Or(spec.Name, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	p.Out = cmp.Or(out, filepath.Join("runs", rundir.SafeName(p.Name)))
	if err := p.adoptDefaults(); err != nil {
		return nil, err
	}
	if spec.Halving != nil {
		p.search = newHalving(*spec.Halving)
	}

	combinations, err := p.combine(ctx)
	if err != nil {
		return nil, err
	}
	folders, err := p.readFolders()
	if err != nil {
		return nil, err
	}
	p.extend(combinations, folders)
	repeats := 0
	for _, r := range combinations {
		if !p.add(r) {
			repeats++
		}
	}
	if repeats > 0 {
		p.warn(fmt.Sprintf("%d of the %d combinations have the settings of another, and are left out", repeats, len(combinations)))
	}
	if p.search != nil {
		if err := p.search.check(); err != nil {
			return nil, setting.Errorf("%s:%d: halving %w", path, spec.Halving.Line, err)
		}
	}
	p.survey(folders)
	if err := p.matchParents(); err != nil {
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

// add makes a run one of the plan's, after any shared part that it needs. It reports false if the run repeats another.
func (p *Plan) add(r *Run) bool {
	isNew := p.hashes[r.hash] == nil
	if isNew && r.shared != nil {
		p.add(r.shared)
		r.shared = p.hashes[r.shared.hash]
		r.shared.branches = append(r.shared.branches, r)
	}
	if isNew {
		p.hashes[r.hash], p.Runs = r, append(p.Runs, r)
	}
	if p.search != nil {
		p.search.enter(r.recipe.Run, p.hashes[r.hash])
	}
	return isNew
}

func (p *Plan) warn(message string) { p.tell(&p.Warnings, message) }

// tell adds a message to a list, unless it has been told already.
func (p *Plan) tell(list *[]string, message string) {
	if !p.told[message] {
		p.told[message], *list = true, append(*list, message)
	}
}
