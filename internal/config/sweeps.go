package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/config/assign"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/setting"
)

// ResolveInSweep is [Catalog.Resolve] for a run of a sweep, whose spec may give it settings that only other agents have.
// The run goes without those, and [CheckEffects] refuses any that no run has. Of another agent's preset it keeps the protocol.
func (k *Catalog) ResolveInSweep(assignments []Assignment) (*Config, []string, error) {
	c, warnings, refusal := k.Resolve(assignments)
	if refusal == nil {
		return c, warnings, nil
	}
	first := resolver{catalog: k}
	if err := first.gather(assignments); err != nil {
		return nil, nil, refusal
	}
	protocol, others, err := first.setAsideOthers()
	if err != nil || others == nil {
		return nil, nil, refusal
	}

	r := resolver{catalog: k, stored: first.stored, notes: first.notes, warnings: first.warnings}
	if c, err = r.resolve(slices.Concat(protocol, first.given)); err != nil {
		return nil, nil, setting.Errorf("%w", err)
	}
	// Like any preset's value, one of the protocol's need not act.
	c.effects = slices.DeleteFunc(c.effects, func(e effect) bool { return protocol.Has(e.key) && protocol.Get(e.key).Origin == e.origin })
	for _, warning := range r.warnings {
		if !slices.Contains(protocol, warning.About) {
			warnings = append(warnings, warning.Text)
		}
	}
	c.effects = append(c.effects, others...)
	var lacking []string
	for _, e := range others {
		if e.key == "preset" {
			lacking = append(lacking, "the preset (but for its steps, task and evaluations)")
		} else {
			lacking = append(lacking, e.key)
		}
	}
	c.Notes = append(c.Notes, fmt.Sprintf("the runs of --agent %s go without what only other agents have: %s", c.Agent.Name, strings.Join(lacking, ", ")))
	return c, warnings, nil
}

// setAsideOthers removes what is given for other agents than the run's. If that includes a preset, it also returns the
// preset's protocol.
func (r *resolver) setAsideOthers() (protocol assign.List, others []effect, err error) {
	k := r.catalog
	named, err := k.agentFor(r.given)
	if preset := r.given.Get("preset"); err != nil && preset.Key != "" {
		owner, ownerErr := k.agentFor(assign.List{preset})
		if ownerErr != nil || !slices.Contains(presetNames(owner), setting.Key(preset.Text)) {
			return nil, nil, err
		}
		others = []effect{{key: preset.Key, origin: preset.Origin, refusal: err.Error()}}
		r.given.Delete("preset")
		protocol = slices.DeleteFunc(protocolOf(owner, preset), func(a Assignment) bool { return r.given.Has(a.Key) })
		if course, err := r.readCourse(); err == nil { // a mistake there is reported later
			if _, known := course.totalSteps(r.given.Get("repeat-stages")); known {
				protocol.Delete("steps")
			}
		}
		named, err = k.agentFor(r.given)
	}
	if err != nil {
		return nil, nil, err
	}
	chosen, err := r.agentOnFirstTask(named)
	if err != nil {
		return nil, nil, err
	}
	for _, a := range slices.Clone(r.given) {
		if k.blank(chosen).Declared().Lookup(a.Key) == nil && k.Lookup(a.Key) != nil {
			others = append(others, effect{key: a.Key, origin: a.Origin, refusal: k.refuseUnknown(a, chosen).Error()})
			r.given.Delete(a.Key)
		}
	}
	return protocol, others, nil
}

// agentOnFirstTask returns the agent that the run will have, which its first task's actions may decide.
func (r resolver) agentOnFirstTask(named agent.Definition) (agent.Definition, error) {
	course, err := r.readCourse()
	if err != nil {
		return named, err
	}
	r.takeFirstTask(course)
	env, err := r.inspect(named)
	if err != nil {
		return named, err
	}
	return r.agentTaking(named, env)
}

// protocolOf returns what an agent's preset says of the task, the budget and the evaluations.
func protocolOf(owner agent.Definition, preset Assignment) (protocol assign.List) {
	for _, name := range append(environment.TaskSettings(), "steps", "eval-every", "eval-episodes", "final-episodes") {
		if text := presetValue(owner, setting.Key(preset.Text), "", name); text != "" {
			protocol = append(protocol, Assignment{Key: name, Text: text, Origin: preset.Origin})
		}
	}
	return protocol
}

// BranchInSweep returns the settings of a branch of a run that need not have begun, and refuses what a branch cannot change.
// [CheckEffects] refuses a change that acts in no branch.
func (k *Catalog) BranchInSweep(shared *Config, step int, changes []Assignment, warn func(string)) (*Config, error) {
	for _, a := range changes {
		if s := k.Lookup(a.Key); s != nil && (!ForBranches(s) || s.Name == "agent") {
			return nil, fmt.Errorf("%s: a branch cannot change %s, so with branch-at that belongs in base or the grid", a.Origin, a.Key)
		}
	}
	b, err := k.ForBranch("the shared part", rundir.Manifest{Config: shared.Stored()}, step, changes, warn)
	if err != nil {
		return nil, err
	}
	for _, a := range changes {
		s, i := b.Branch.Declared().Lookup(a.Key), slices.Index(b.Branch.effects, effect{key: a.Key, origin: a.Origin})
		if i >= 0 && s.Scope == setting.Learning && s.Ineffective() != "" {
			b.Branch.effects[i].refusal = a.Describe() + " has no effect " + s.Ineffective() + ", in any run of the sweep, so it is refused"
		}
	}
	return b.Branch, train.CheckBranch(train.Origin{Folder: "RUN", Step: b.Step, Settings: &b.Parent.Settings}, &b.Branch.Settings)
}

// Extended returns the settings that a run would have after `dqn resume --steps`.
func (k *Catalog) Extended(c *Config, steps int) (*Config, error) {
	run, err := k.open("", rundir.Manifest{Config: c.Stored()})
	if err != nil {
		return nil, err
	}
	extended, _, err := k.goOn(run, []Assignment{{Key: "steps", Text: setting.Text(steps)}})
	return extended, err
}
