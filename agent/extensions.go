package agent

import (
	"context"
	"fmt"
	"slices"

	"github.com/dqn/dqn/levelsampler"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/setting"
)

// Extensions are the choices that a program offers on its command line.
type Extensions struct {
	Agents        []Definition               // --agent
	Trunks        []Component[nn.Trunk]      // --net
	Heads         []Component[Head]          // --head
	Losses        []Component[AuxiliaryLoss] // --auxiliary
	LevelScores   []Component[LevelScore]    // --plr-score
	LevelSamplers []Component[LevelSampler]  // --level-sampler
	Hooks         []Component[Hook]          // --hooks
}

// With returns these choices followed by some more.
func (e Extensions) With(more Extensions) Extensions {
	return Extensions{
		Agents:        slices.Concat(e.Agents, more.Agents),
		Trunks:        slices.Concat(e.Trunks, more.Trunks),
		Heads:         slices.Concat(e.Heads, more.Heads),
		Losses:        slices.Concat(e.Losses, more.Losses),
		LevelScores:   slices.Concat(e.LevelScores, more.LevelScores),
		LevelSamplers: slices.Concat(e.LevelSamplers, more.LevelSamplers),
		Hooks:         slices.Concat(e.Hooks, more.Hooks),
	}
}

// Check refuses a name that two choices of one kind share, or that could not be typed.
func (e Extensions) Check() error {
	var agents []string
	for _, definition := range e.Agents {
		agents = append(agents, definition.Name)
	}
	for kind, names := range map[string][]string{
		"agent": agents, "trunk": Names(e.Trunks), "head": Names(e.Heads), "auxiliary loss": Names(e.Losses),
		"level score": Names(e.LevelScores), "hook": Names(e.Hooks),
		"level sampler": append(Names(e.LevelSamplers), string(levelsampler.Uniform), string(levelsampler.Sequential), string(levelsampler.Prioritized)),
	} {
		for i, name := range names {
			if slices.Index(names, name) != i {
				return fmt.Errorf("more than one %s is called %s", kind, name)
			}
			if !setting.IsName(name) {
				return fmt.Errorf("the %s %q must be named in lower-case letters, digits and dashes", kind, name)
			}
		}
	}
	return nil
}

// LevelScore says how much an episode that has ended has left to teach, for prioritized level replay.
// It must depend on nothing but the trace and its settings.
type LevelScore = func(episode *levelsampler.Trace) float64

// Hook is code that runs between vector steps, after the evaluation and before the checkpoint that are
// due there. If it remembers anything from one call to the next, it must also be [Stateful].
type Hook interface {
	// Every returns the environment steps between calls, or 0 for none.
	Every() int
	// Run returns the fields of a hook row of the log, or none for no row. It may change the agent's
	// Model. If it returns an error because ctx has ended, it is called again after the resume, so it
	// must then have changed nothing.
	Run(ctx context.Context, step int, agent Agent) (map[string]float64, error)
}

// Component is one choice of a flag, such as the c51 of --head c51.
type Component[T any] struct {
	Name string
	// Declare binds the component's own settings to fresh variables, and returns its constructor, which
	// runs once they are filled. They are stored with a run only if the component is chosen.
	Declare func(set *setting.Set) func(Run) (T, error)
}

// Plain returns a component that has no settings and no state.
func Plain[T any](name string, value T) Component[T] {
	return Component[T]{Name: name, Declare: func(*setting.Set) func(Run) (T, error) {
		return func(Run) (T, error) { return value, nil }
	}}
}

// Names returns the components' names.
func Names[T any](components []Component[T]) []string {
	names := make([]string, len(components))
	for i, c := range components {
		names[i] = c.Name
	}
	return names
}

// Constructors are those of a flag's components, by name.
type Constructors[T any] map[string]func(Run) (T, error)

// DeclareAll declares the components' own settings. Each has an effect only while its component is
// chosen with the given flag.
func DeclareAll[T any](set *setting.Set, flag string, components []Component[T], chosen func(name string) bool) Constructors[T] {
	constructors := Constructors[T]{}
	for _, c := range components {
		constructors[c.Name] = c.Declare(set.When(func() bool { return chosen(c.Name) }, "without --"+flag+" "+c.Name))
	}
	return constructors
}

// Choice is a flag that chooses one component.
type Choice[T any] struct {
	Name         string // of the one chosen
	constructors Constructors[T]
}

// Declare declares the flag, and the settings of all its components.
func (c *Choice[T]) Declare(set *setting.Set, flag, initial string, components []Component[T], help string) *setting.Setting {
	declared := setting.Choice(set, &c.Name, flag, initial, Names(components), help)
	c.constructors = DeclareAll(set, flag, components, func(name string) bool { return name == c.Name })
	return declared
}

// New constructs the chosen component.
func (c *Choice[T]) New(run Run) (T, error) { return c.constructors[c.Name](run) }
