package sweep

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/experiments"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/setting"
)

// allGames is the value of env that stands for every Procgen game.
const allGames = "procgen"

// recipe is what a spec says of one run.
type recipe struct {
	experiments.Run
	game string // replaces the value of env, unless it is empty
}

// combine returns a valid run for each of the spec's combinations, also for one that repeats another.
func (p *Plan) combine(ctx context.Context) (combinations []*Run, err error) {
	total, baseGames := 0, games(p.spec.Base, []string{""})
	for run := range p.spec.Runs() {
		total += len(games(run.Settings, baseGames))
	}
	if total > experiments.MaxRuns {
		return nil, setting.Errorf("%s: the spec has %d runs, and the limit is %d", p.path, total, experiments.MaxRuns)
	}
	var resolved []*config.Config
	for run := range p.spec.Runs() {
		for _, game := range games(run.Settings, baseGames) {
			if err := context.Cause(ctx); err != nil {
				return nil, err
			}
			r, err := p.resolve(recipe{Run: run, game: game}, 0, p.warn)
			if err != nil {
				return nil, err
			}
			combinations, resolved = append(combinations, r), append(resolved, r.Config)
			if r.shared != nil {
				resolved = append(resolved, r.shared.Config)
			}
		}
	}
	for _, c := range resolved {
		for _, note := range c.Notes {
			p.tell(&p.Notes, note)
		}
	}
	if err := config.CheckEffects(resolved); err != nil {
		return nil, setting.Errorf("%w", err)
	}
	return combinations, nil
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

// resolve returns the run that a recipe makes. Unless steps is 0, that replaces the run's length in the spec.
func (p *Plan) resolve(from recipe, steps int, warn func(string)) (*Run, error) {
	for _, s := range slices.Concat(p.spec.Base, from.Settings, from.Changes) {
		if s.Key == "out" {
			return nil, setting.Errorf("%s:%d: a sweep names its runs' folders itself; `dqn sweep --out` says where they go", p.path, s.Line)
		}
	}
	var length []config.Assignment
	if steps > 0 {
		length = []config.Assignment{{Key: "steps", Text: setting.Text(steps)}}
	}
	resolve := p.resolveWhole
	if p.spec.BranchAt.Values != nil {
		resolve = p.resolveBranch
	}
	r, err := resolve(from, length, warn)
	switch {
	case err != nil && strings.HasPrefix(err.Error(), p.path+":"):
		return nil, setting.Errorf("%w", err)
	case err != nil:
		return nil, setting.Errorf("%s: %s%w", p.path, from.describe(), err)
	case r.Config.StopAt > 0:
		return nil, setting.Errorf("%s: a sweep takes no stop-at; its key halving pauses runs, and continues the best", p.path)
	}
	return r, nil
}

// resolveWhole returns a run that begins at step 0. The last assignments overrule the spec's.
func (p *Plan) resolveWhole(from recipe, last []config.Assignment, warn func(string)) (*Run, error) {
	given := append([]config.Assignment{{Key: "name", Text: p.Name}}, p.assignments(p.spec.Base, from.game)...)
	if from.Variant != "" { // it overrides the base's name, though not its own
		given = append(given, config.Assignment{Key: "name", Text: from.Variant})
	}
	given = slices.Concat(given, p.assignments(from.Settings, from.game), last)
	c, warnings, err := p.catalog.ResolveInSweep(given)
	if err != nil {
		return nil, err
	}
	for _, warning := range warnings {
		warn(warning)
	}
	p.noteOtherDefaults(given, c)
	r := &Run{Config: c, Drawn: from.Drawn, State: New, recipe: from, origin: identity{}}
	if c.InitFrom != "" {
		r.origin[initFromKey] = c.InitFrom
	}
	r.name()
	return r, nil
}

// assignments returns what some of the spec's settings assign. A game that is not empty replaces the value of env.
func (p *Plan) assignments(settings []experiments.Setting, game string) (given []config.Assignment) {
	for _, s := range settings {
		if s.Key == "env" && game != "" {
			s.Values = []string{game}
		}
		given = append(given, config.FromFile(p.path, s.Line, s.Key, s.Values)...)
	}
	return given
}

// describe begins a message about a fault that lies in no one line.
func (from recipe) describe() string {
	var parts []string
	for _, s := range slices.Concat(from.Settings, from.Changes) {
		if s.Key != "env" || from.game == "" {
			parts = append(parts, fmt.Sprintf("%s %.40s", s.Key, shortValue(s)))
		}
	}
	if from.game != "" {
		parts = append(parts, "env "+from.game)
	}
	if parts == nil {
		return ""
	}
	return "with " + strings.Join(parts, ", ") + ": "
}
