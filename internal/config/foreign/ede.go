package foreign

import (
	"fmt"
	"slices"

	"github.com/dqn/dqn/internal/config/assign"
	"github.com/dqn/dqn/setting"
)

// EDE translates a command line that may hold the EDE trainer's flags. Call Imply before the agent is chosen,
// Translate once it is, and Review once the settings are filled.
type EDE struct {
	used          bool // one of [EDENames] was given
	namesActors   bool // num_processes was given, with which that trainer's default periods grow
	impliedPreset bool

	run   Run
	given assign.List       // before translation, for their order and the aliases' values
	out   Translation       // whose assignments start as those
	from  map[string]string // the alias behind each setting that has been set
	err   error             // the first, so that the translations read as a list
}

// Run is what the meaning of that trainer's flags depends on.
type Run struct {
	Agent, Preset string
	Settings      *setting.Set                  // as the agent declares them
	Default       func(*setting.Setting) string // the value of one that is not given
	Stored        bool                          // dqn wrote some of the assignments
}

// ReadEDE looks for that trainer's flags among assignments whose keys are still as they were typed.
func ReadEDE(typed []assign.Assignment) *EDE {
	e := &EDE{from: map[string]string{}}
	for _, a := range typed {
		key := setting.Key(a.Key)
		e.used = e.used || slices.Contains(EDENames, key)
		e.namesActors = e.namesActors || key == "num-processes"
	}
	return e
}

// Used reports whether any flag was given that only that trainer has.
func (e *EDE) Used() bool { return e.used }

// Imply adds the preset that the flags imply, if they do, to assignments whose keys have been through [Key].
func (e *EDE) Imply(given assign.List) (assign.List, error) {
	e.given = given
	e.checkAlgorithm()
	if e.used && !given.Has("preset") {
		e.impliedPreset = true
		given = append(given, assign.Assignment{Key: "preset", Text: "paper"})
	}
	return given, e.err
}

// Translate replaces the aliases that are more than a name by our settings.
func (e *EDE) Translate(given assign.List, run Run) (Translation, error) {
	e.run, e.given, e.out.Assignments = run, slices.Clone(given), slices.Clone(given)
	e.synonyms()
	if !e.used {
		return e.out, e.err
	}
	e.checkAlgorithm() // again, since the environment's actions may have chosen the agent
	if e.given.Has("algo") {
		e.note("%s switches nothing on, as in the EDE trainer; --preset rainbow is the Rainbow agent", e.describe("algo"))
	}
	if e.impliedPreset {
		e.note("the EDE trainer's flags imply its defaults, --preset paper")
	}
	for _, name := range edeAlwaysOn {
		if e.on(name) {
			e.note("%s: there is nothing to switch on", e.describe(name))
		} else if e.given.Has(name) {
			e.note("%s is ignored: dqn always records that", e.describe(name))
		}
	}
	e.agent()
	e.levelReplay()
	e.launcherFlags()
	e.periods()
	e.trainersDefaults()
	e.out.Assignments.Delete(EDENames...)
	return e.out, e.err
}

// Review refuses a switch that is False while a preset or an earlier setting keeps its option on. It returns a
// note for each of the translation's defaults that has made a difference.
func (e *EDE) Review() (notes []string, err error) {
	refuse := func(alias, name string, isOn func(*setting.Setting) bool) {
		if e.given.Index(alias) <= e.given.Index(name) || e.on(alias) {
			return
		}
		if s := e.run.Settings.Lookup(name); s != nil && isOn(s) {
			e.fail(alias, "cannot undo --%s %v, which the preset or another setting gives; give --%[1]s itself", name, s.Value())
		}
	}
	for _, choice := range edeChoices {
		refuse(choice.alias, choice.name, func(s *setting.Setting) bool { return s.Is(choice.value) })
	}
	refuse("qrdqn-bootstrap", "ensemble", func(s *setting.Setting) bool { return !s.Is("1") })
	refuse("diff-epsilon-schedule", "explore", func(s *setting.Setting) bool { return s.Is("per-actor") })

	for _, a := range e.out.Defaults {
		if s := e.run.Settings.Lookup(a.Key); s.Ineffective() == "" && !s.Is(e.run.Default(s)) {
			notes = append(notes, "with these flags the EDE trainer's default is "+a.Describe())
		}
	}
	return notes, e.err
}

func (e *EDE) describe(alias string) string { return e.given.Get(alias).Describe() }

func (e *EDE) note(format string, args ...any) {
	e.out.Notes = append(e.out.Notes, fmt.Sprintf(format, args...))
}

func (e *EDE) warn(alias, text string) {
	e.out.Warnings = append(e.out.Warnings, e.given.Get(alias).Warn(text))
}

func (e *EDE) fail(alias, format string, args ...any) {
	if e.err == nil {
		e.err = fmt.Errorf("%s %s", e.describe(alias), fmt.Sprintf(format, args...))
	}
}

// set gives one of our settings an alias's value, unless the setting itself was given later.
func (e *EDE) set(alias, name string, value any) {
	if other, ok := e.from[name]; ok {
		e.fail(alias, "and %s both set --%s; give one of them", e.describe(other), name)
	}
	e.from[name] = alias
	if e.given.Index(name) < e.given.Index(alias) {
		e.out.Assignments.Set(assign.Assignment{Key: name, Text: setting.Text(value), Origin: e.given.Get(alias).Origin})
		e.note("%s means --%s %v", e.describe(alias), name, value)
	}
}

// on reports whether a switch was given, and is True.
func (e *EDE) on(alias string) bool {
	if !e.given.Has(alias) {
		return false
	}
	on, err := setting.ParseBool(e.given.Get(alias).Text)
	if err != nil {
		e.fail(alias, "%v", err)
	}
	return on
}

// number returns the whole number that was given for a name, or else the one that the other text spells.
func (e *EDE) number(name, otherwise string) int {
	text := otherwise
	if e.given.Has(name) {
		text = e.given.Get(name).Text
	}
	n, err := setting.ParseCount(text, -1<<31, 1<<31)
	if err != nil {
		e.fail(name, "%v", err)
	}
	return n
}

func (e *EDE) actors() int {
	return e.number("num-envs", e.run.Default(e.run.Settings.Lookup("num-envs")))
}

// hasTrainersDefaults reports whether the settings that are not given are to be that trainer's.
func (e *EDE) hasTrainersDefaults() bool { return e.run.Agent == "dqn" && e.run.Preset == "paper" }

// isCommonAlias reports whether one of [EDECommonNames] was given, and is not one of the agent's own settings.
func (e *EDE) isCommonAlias(name string) bool {
	return e.given.Has(name) && e.run.Settings.Lookup(name) == nil
}

// checkAlgorithm checks --algo. In that trainer both of its values name one agent, and the switches choose the rest.
func (e *EDE) checkAlgorithm() {
	switch {
	case !e.given.Has("algo"):
	case !slices.Contains([]string{"dqn", "rainbow"}, setting.Key(e.given.Get("algo").Text)):
		e.fail("algo", "must be dqn or rainbow, as in the EDE trainer; --agent chooses another algorithm")
	case e.given.Has("agent") && setting.Key(e.given.Get("agent").Text) != "dqn":
		e.fail("algo", "contradicts %s; give one of them", e.describe("agent"))
	}
}
