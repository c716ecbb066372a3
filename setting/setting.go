// Package setting declares settings. A setting is one flag, which is also a key of a settings file.
// Its name, default, range, help and scope are stated once, beside the code that uses it:
//
//	set.Float(&o.Clip, "ppo-clip", "0.2", setting.Positive, "how far a probability may move")
//
// Package config then fills the fields, from the preset, a file and the flags.
package setting

import "cmp"

// Scope says what a setting can change, and so where it counts.
type Scope int

// The scopes.
const (
	// Learning settings decide what a run learns. Runs that differ in one are different runs to a sweep,
	// and different groups to a report.
	Learning Scope = iota
	// Measuring settings change only what is logged. They tell a sweep's runs apart, but not a report's groups.
	Measuring
	// Process settings leave no trace in the log.
	Process
)

// Use is a set of the occasions, beyond the start of a run, on which a setting may be given.
type Use int

// The uses.
const (
	// Resume may change the setting.
	Resume Use = 1 << iota
	// Evaluate may change it, as may any command that plays saved weights.
	Evaluate
	// Play takes it, since it decides how an episode plays.
	Play
	// Machine marks one that was chosen for the machine that trained, which saved weights leave behind.
	Machine
)

// Trait is a set of the facts about a setting that matter when one run takes over another's state.
type Trait int

// The traits.
const (
	// KeptByBranches marks one that a replay or a rollout in progress is made of.
	KeptByBranches Trait = 1 << iota
	// ChangesMeaning marks one that changes what weights compute, without changing their shapes.
	ChangesMeaning
	// ActsAtResets marks one that does nothing more once the run has begun, unless there is a reset.
	ActsAtResets
	// OwnsMoments marks one that changes what the optimiser's saved moments mean.
	OwnsMoments
)

// Setting is one declared setting. Its methods that return it are there to be chained onto the declaration.
type Setting struct {
	Name, Help  string
	Topic       string // its heading in the help
	Default     string // as a user would type it
	Placeholder string // stands for the value in the help; empty for a switch
	Scope       Scope
	Uses        Use
	Traits      Trait

	value      value
	implied    func() string
	conditions []condition
	absent     *string
	extended   func(end int) string
	until      func() int
}

// condition is something without which a setting has no effect.
type condition struct {
	holds  func() bool
	reason string
}

// In gives the setting a scope other than [Learning].
func (s *Setting) In(scope Scope) *Setting {
	s.Scope = scope
	return s
}

// For says on which other occasions the setting may be given.
func (s *Setting) For(uses Use) *Setting {
	s.Uses |= uses
	return s
}

// With gives the setting some traits.
func (s *Setting) With(traits Trait) *Setting {
	s.Traits |= traits
	return s
}

// When makes the setting depend on a condition, such as a parent option. Without that it is not
// stored, and giving it is refused. The reason completes "it has no effect …".
func (s *Setting) When(holds func() bool, reason string) *Setting {
	s.conditions = append(s.conditions, condition{holds, reason})
	return s
}

// Implied gives the setting a default that depends on those declared before it. Where f returns "",
// the usual default holds.
func (s *Setting) Implied(f func() string) *Setting {
	s.implied = f
	return s
}

// ImpliedWhen makes a text the setting's default while a condition holds.
func (s *Setting) ImpliedWhen(holds func() bool, text string) *Setting {
	return s.Implied(func() string {
		if holds() {
			return text
		}
		return ""
	})
}

// Absent is for a setting that is added to a component which already has runs. It states the value at which the
// component does what it did before, and must never change.
//
// At that value the setting is not stored, and stored settings that lack it get that value, whatever
// their preset says. So old runs keep their meaning, their place in a sweep and their group in a report.
func (s *Setting) Absent(text string) *Setting {
	s.absent = &text
	return s
}

// AbsentText returns what was given to [Setting.Absent], if anything was.
func (s *Setting) AbsentText() (text string, ok bool) {
	if s.absent == nil {
		return "", false
	}
	return *s.absent, true
}

// WhenExtended is for a setting of an agent or a component that must change when the end of a run that has begun is
// moved. The function is called on the run's old settings with the new end, and returns the setting's new text.
func (s *Setting) WhenExtended(f func(end int) string) *Setting {
	s.extended = f
	return s
}

// Extension returns what was given to [Setting.WhenExtended], or nil if nothing was or the setting has no effect.
func (s *Setting) Extension() func(end int) string {
	if s.Ineffective() != "" {
		return nil
	}
	return s.extended
}

// Until is for a setting that acts only at first, as the start of a schedule does. The function returns the environment
// step from which it does nothing more. A branch from such a step is refused a change of it.
func (s *Setting) Until(f func() int) *Setting {
	s.until = f
	return s
}

// LastsUntil returns the step that [Setting.Until] gives, if the setting has one.
func (s *Setting) LastsUntil() (step int, ok bool) {
	if s.until == nil {
		return 0, false
	}
	return s.until(), true
}

// Is reports whether a text spells the setting's present value.
func (s *Setting) Is(text string) bool {
	stored, err := s.value.stored(text)
	return err == nil && Text(stored) == Text(s.Value())
}

// DefaultText returns the default, as the settings before this one imply it.
func (s *Setting) DefaultText() string {
	if s.implied == nil {
		return s.Default
	}
	return cmp.Or(s.implied(), s.Default)
}

// Assign parses a text into the setting's field. Its error completes a sentence that begins with the
// flag and that text.
func (s *Setting) Assign(text string) error { return s.value.assign(text) }

// Value returns the field's value as JSON is to store it, or nil if there is nothing to store.
func (s *Setting) Value() any { return s.value.get() }

// Ineffective says why the setting has no effect, or returns "" if it has one.
func (s *Setting) Ineffective() string {
	for _, c := range s.conditions {
		if !c.holds() {
			return c.reason
		}
	}
	return ""
}
