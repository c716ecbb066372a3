package agent

import (
	"math/rand/v2"

	"github.com/dqn/dqn/levelsampler"
)

// LevelSampler is a curriculum: it chooses the task and the level of every training episode. Its methods are called
// one at a time, for the actors in order.
//
// If it also has the method Report() map[string]float64, a hook row under its name follows each train row.
type LevelSampler interface {
	// Choose returns the index of one of the tasks that the run now trains on, and one of that task's Levels.
	Choose(step int, tasks []Task, rng *rand.Rand) (task, level int)
	// Observe is told of each training episode that has ended, but not of one that a stage's end or a failure cut short.
	Observe(step int, episode Episode)
	Stateful
}

// Task is a game with its settings and its training levels.
type Task struct {
	Name   string // as the log has it, such as "bigfish mode=hard"
	Levels levelsampler.Set
}

// Episode is a training episode that has ended.
type Episode struct {
	Task   string // its name
	Level  int
	Return float64 // in the game's own units
	// Normalized is the return on Procgen's min-max scale or Atari's human one, and NaN for a game that has neither.
	Normalized float64
	Length     int
	TimedOut   bool
	Trace      *levelsampler.Trace // the agent's values, and the rewards as it saw them
}
