package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/config/foreign"
	"github.com/dqn/dqn/internal/migrate"
	"github.com/dqn/dqn/setting"
)

// review sees that whatever was given acts, or else is refused or let go as [resolver.dropIdle] says. It follows fill, so that a component
// that this program lacks is named before any of that component's own settings.
func (r *resolver) review(c *Config) error {
	for _, a := range r.given {
		if c.Declared().Lookup(a.Key) == nil {
			return r.catalog.refuseUnknown(a, c.Agent)
		}
		c.effects = append(c.effects, effect{key: a.Key, origin: a.Origin})
	}
	notes, err := r.ede.Review()
	if err != nil {
		return err
	}
	r.notes = append(r.notes, notes...)

	// A setting without effect is not stored. It is put back, since if it did act in some way, a resumed run would differ.
	for _, s := range c.Declared().All() {
		reason := s.Ineffective()
		if reason == "" {
			continue
		}
		if err := r.dropIdle(c, s, reason); err != nil {
			return err
		}
		absent, _ := s.AbsentText()
		if err := s.Assign(cmp.Or(absent, c.defaultText(s))); err != nil {
			return err
		}
	}
	if reason := c.Env.IdleTimeLimit(); reason != "" {
		return r.dropIdle(c, c.Declared().Lookup("max-episode-steps"), reason)
	}
	return nil
}

// dropIdle refuses a setting that was given and has no effect, since the run would not be the one that its user believes.
// Where that cannot be so, it only warns.
func (r *resolver) dropIdle(c *Config, s *setting.Setting, reason string) error {
	a := r.given.Get(s.Name)
	if a.Key == "" || r.acting[a] {
		return nil
	}
	return r.dropAssignment(c, a, reason, s.Scope != setting.Learning || a.Text == "" || s.Is(c.defaultText(s)))
}

func (r *resolver) dropAssignment(c *Config, a Assignment, reason string, asksForNothing bool) error {
	idle := a.Describe() + " has no effect " + reason
	inUsersFile := r.usersFile != "" && strings.HasPrefix(a.Origin, r.usersFile+":")
	switch {
	case asksForNothing:
	case r.ede.Used(): // that trainer ignores such flags too
	case inUsersFile && r.flagsTurnOff(reason):
	case a.Origin == "" || strings.HasPrefix(a.Origin, "--") || inUsersFile: // the second is within a flag's list
		if a.Key == "env-wrappers" { // which on Procgen and Atari mostly serve for that
			return errors.New(idle + ", so it is refused; --only-actions limits the actions of any game")
		}
		return errors.New(idle + ", so it is refused")
	case r.stored || r.catalog.olderSweep: // which must open, whatever is changed beside them
	default: // a spec's, for [CheckEffects] to judge
		c.effects[slices.Index(c.effects, effect{key: a.Key, origin: a.Origin})].refusal = idle + ", in any run of the sweep, so it is refused"
	}
	r.warnings = append(r.warnings, a.Warn("has no effect "+reason+", and is not stored"))
	return nil
}

// flagsTurnOff reports whether the flags beside a file choose an option that a reason names, or a preset that may.
func (r *resolver) flagsTurnOff(reason string) bool {
	words := strings.Fields(strings.ReplaceAll(reason, ",", ""))
	return slices.ContainsFunc(r.flags, func(a Assignment) bool {
		return slices.Contains(words, "--"+a.Key) || a.Key == "preset" && strings.Contains(reason, "--")
	})
}

// avoidPitfalls refuses a new run whose results would be wrong or useless. What has begun already goes on, with a warning.
func (r *resolver) avoidPitfalls(c *Config) error {
	for _, pitfall := range c.Env.Pitfalls() {
		if !r.stored && !r.catalog.olderSweep && !r.given.Has(pitfall.Waiver) {
			return errors.New(pitfall.Text)
		}
		r.warn(pitfall.Text)
	}
	return nil
}

// refuseUnknown returns the error for an assignment to a setting that the chosen agent lacks.
func (k *Catalog) refuseUnknown(a Assignment, chosen agent.Definition) error {
	if step, ok := migrate.Removed(a.Key); ok {
		return errors.New(strings.TrimPrefix(a.Origin+": "+step, ": "))
	}
	if owners := k.agentsWith(func(blank *Config) bool { return blank.Declared().Lookup(a.Key) != nil }); owners != nil {
		return fmt.Errorf("%s is a setting of --agent %s; it has no meaning for %s, which is %s",
			a.Describe(), strings.Join(owners, " or "), chosen.Name, chosen.Summary)
	}
	unknown := fmt.Sprintf("no setting is called %.60q; %s", a.Key, Suggest(a.Key, k.names, "`dqn help all` lists them"))
	if slices.Contains([]string{"branch-at", "halving"}, a.Key) {
		unknown = a.Key + " is a key of a sweep's spec, beside base and not under it"
	}
	if slices.Contains(foreign.EDECommonNames, a.Key) {
		unknown += " (The EDE trainer's flag of that name is read only beside its others, such as --env_name.)"
	}
	return errors.New(strings.TrimPrefix(a.Origin+": "+unknown, ": "))
}
