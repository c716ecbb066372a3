package setting

import (
	"fmt"
	"slices"
)

// Set is the settings of one run, in the order of their declaration, which is also the order in which
// they are assigned. Its zero value is not usable; see [NewSet].
type Set struct {
	*declared
	topic      string
	conditions []condition
}

// declared is what a set shares with the views that Topic and When make of it.
type declared struct {
	settings []*Setting
	runSteps *int
}

// NewSet returns an empty set. A percentage of the run is taken of *runSteps, so the setting that fills
// that must be declared before any that takes one.
func NewSet(runSteps *int) *Set { return &Set{declared: &declared{runSteps: runSteps}} }

// Topic returns a view of the set whose settings come under the given heading.
func (s *Set) Topic(title string) *Set { return &Set{s.declared, title, s.conditions} }

// When returns a view of the set whose settings all depend on a condition, as [Setting.When] describes.
func (s *Set) When(holds func() bool, reason string) *Set {
	return &Set{s.declared, s.topic, append(slices.Clip(s.conditions), condition{holds, reason})}
}

// RunSteps returns the length of the run, for defaults that depend on it.
func (s *Set) RunSteps() int { return *s.runSteps }

// All returns the settings.
func (s *Set) All() []*Setting { return s.settings }

// Lookup returns the setting of that name, or nil.
func (s *Set) Lookup(name string) *Setting {
	if i := slices.IndexFunc(s.settings, func(one *Setting) bool { return one.Name == name }); i >= 0 {
		return s.settings[i]
	}
	return nil
}

// SetDefaults replaces the defaults of settings that are already declared, as an agent does with those
// that it shares with others. It panics on a name that is not declared.
func (s *Set) SetDefaults(defaults map[string]string) {
	for name, text := range defaults {
		one := s.Lookup(name)
		if one == nil {
			panic("setting: a default for --" + name + ", which is not declared")
		}
		one.Default = text
	}
}

// Check finds the mistakes of a declaration: a name that is taken or is not in the usual spelling, and
// a default that its own setting would refuse.
func (s *Set) Check() error {
	for _, one := range s.settings {
		if s.Lookup(one.Name) != one {
			return fmt.Errorf("two settings are called --%s", one.Name)
		}
		if !IsName(one.Name) {
			return fmt.Errorf("the setting %q must be named in lower-case letters, digits and dashes", one.Name)
		}
		if _, err := one.value.stored(one.Default); err != nil && one.implied == nil {
			return fmt.Errorf("the default of --%s, %q, %w", one.Name, one.Default, err)
		}
	}
	return nil
}

func (s *Set) add(name, initial, placeholder, help string, v value) *Setting {
	one := &Setting{Name: name, Help: help, Topic: s.topic, Default: initial, Placeholder: placeholder, value: v, conditions: slices.Clip(s.conditions)}
	s.settings = append(s.settings, one)
	return one
}

// Stored returns, by name and as JSON is to hold them, the settings of the given scopes that have an
// effect and are not at their [Setting.Absent] value.
func (s *Set) Stored(scopes ...Scope) map[string]any {
	values := map[string]any{}
	for _, one := range s.settings {
		isAbsent := one.absent != nil && one.Is(*one.absent)
		if v := one.Value(); v != nil && slices.Contains(scopes, one.Scope) && one.Ineffective() == "" && !isAbsent {
			values[one.Name] = v
		}
	}
	return values
}
