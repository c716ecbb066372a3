package levelsampler

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// Strategy names a way to choose levels.
type Strategy string

// The strategies.
const (
	Uniform     Strategy = "uniform"
	Sequential  Strategy = "sequential" // in the order of the set, again and again
	Prioritized Strategy = "plr"
)

// Config describes a [Sampler].
type Config struct {
	Levels   Set
	Strategy Strategy
	// Untracked keeps no statistics, for a set so large that levels do not come twice.
	Untracked bool

	// Alpha smooths the scores: an episode that scores x moves its level's by S ← (1 − Alpha)·S + Alpha·x, from S = 0.
	Alpha float64
	// Gamma discounts the returns in Level.ValueGapSum.
	Gamma float64

	// Hold keeps each episode's score from counting until the next [Sampler.Release].
	Hold bool

	// The rest is for Prioritized alone; [Sampler.Probabilities] has the formula.
	Transform   Transform
	Temperature float64
	Staleness   float64
	MinSeen     float64
}

// Level is what a sampler knows of one level.
type Level struct {
	ID       int `json:"ID"`
	LastDraw int `json:"LastDraw"` // the sampler's count of draws when it last drew this level
	// Episodes counts those that have ended. A level is seen once the score of one counts.
	Episodes    int       `json:"Episodes"`
	Score       float64   `json:"Score"`
	Held        []float64 `json:"Held,omitempty"` // the scores that do not count yet
	ReturnSum   float64   `json:"ReturnSum"`
	ReturnLast  float64   `json:"ReturnLast"`
	ValueGapSum float64   `json:"ValueGapSum"`
	// The gaps along episodes have a count of their own, since older checkpoints lack them.
	GapAlongSum   float64 `json:"GapAlongSum,omitempty"`
	GapAlongCount int     `json:"GapAlongCount,omitempty"`
}

// State is all that a sampler has learnt.
type State struct {
	Draws  int     `json:"Draws"`
	Levels []Level `json:"Levels"` // those drawn or scored so far, in ascending order
}

// Sampler chooses levels. Any number of actors may be playing the same one.
type Sampler struct {
	config Config
	state  State
}

// New returns a sampler that has seen no level.
func New(config Config) (*Sampler, error) {
	if err := config.validate(); err != nil {
		return nil, fmt.Errorf("levelsampler: %w", err)
	}
	return &Sampler{config: config}, nil
}

func (c Config) validate() error {
	fraction := func(x float64) bool { return x >= 0 && x <= 1 }
	switch {
	case c.Levels.Len() < 1:
		return errors.New("there are no levels")
	case !fraction(c.Gamma) || !fraction(c.Alpha) || c.Alpha == 0:
		return errors.New("both Gamma and Alpha must be from 0 to 1, and Alpha above 0")
	case c.Strategy == Uniform || c.Strategy == Sequential:
		return nil
	case c.Strategy != Prioritized:
		return fmt.Errorf("unknown strategy %q", c.Strategy)
	case c.Untracked:
		return errors.New("level replay needs tracked levels")
	case transforms[c.Transform] == nil:
		return fmt.Errorf("the transform %q is not one of %v", c.Transform, Transforms())
	case c.Transform != Max && (c.Temperature <= 0 || math.IsNaN(c.Temperature)):
		return errors.New("the temperature must be positive")
	case !fraction(c.Staleness) || !fraction(c.MinSeen):
		return errors.New("both Staleness and MinSeen must be from 0 to 1")
	}
	return nil
}

// Draw chooses the level of a new episode.
func (s *Sampler) Draw(rng *rand.Rand) int {
	var level int
	switch set := s.config.Levels; s.config.Strategy {
	case Uniform:
		level = set.At(rng.IntN(set.Len()))
	case Sequential:
		level = set.At(s.state.Draws % set.Len())
	case Prioritized:
		level = s.drawPrioritized(rng)
	}
	s.Count(level)
	return level
}

// Count records a level that was chosen in some other way as a draw.
func (s *Sampler) Count(level int) {
	s.state.Draws++
	if !s.config.Untracked {
		s.track(level).LastDraw = s.state.Draws
	}
}

// SetLevels replaces Config.Levels and Config.Untracked. The records of other levels are kept for when they come back.
func (s *Sampler) SetLevels(levels Set, untracked bool) {
	s.config.Levels, s.config.Untracked = levels, untracked
}

// Finish takes in an episode that has ended, of at least one step, with its undiscounted return in
// the game's own units and its score, such as [Trace.Score] gives. It panics if the level is not in the set.
func (s *Sampler) Finish(level int, rawReturn float64, trace *Trace, score float64) {
	if !s.config.Levels.Has(level) {
		panic(fmt.Sprintf("levelsampler: level %d is not in the set", level))
	}
	if s.config.Untracked {
		return
	}
	c, l := s.config, s.track(level)
	l.Episodes++
	l.Held = append(slices.Clip(l.Held), score) // a State may share the old list
	if !c.Hold {
		l.release(c.Alpha)
	}
	l.ReturnSum += rawReturn
	l.ReturnLast = rawReturn
	gap, along := trace.ValueGaps(c.Gamma)
	l.ValueGapSum += gap
	l.GapAlongSum += along
	l.GapAlongCount++
}

// Release has the scores count that Config.Hold has kept back.
func (s *Sampler) Release() {
	for i := range s.state.Levels {
		s.state.Levels[i].release(s.config.Alpha)
	}
}

func (l *Level) release(alpha float64) {
	for _, score := range l.Held {
		l.Score = (1-alpha)*l.Score + alpha*score
	}
	l.Held = nil
}

// Seen reports whether the level has a score.
func (l Level) Seen() bool { return l.Episodes > len(l.Held) }

// track returns a level's entry, which it adds if need be.
func (s *Sampler) track(level int) *Level {
	i, found := slices.BinarySearchFunc(s.state.Levels, level, func(l Level, id int) int { return cmp.Compare(l.ID, id) })
	if !found {
		s.state.Levels = slices.Insert(s.state.Levels, i, Level{ID: level})
	}
	return &s.state.Levels[i]
}

// State returns a copy of the sampler's state.
func (s *Sampler) State() State {
	return State{Draws: s.state.Draws, Levels: slices.Clone(s.state.Levels)}
}

// Restore continues from the state of a sampler with the same Config.
func (s *Sampler) Restore(state State) {
	s.state = State{Draws: state.Draws, Levels: slices.Clone(state.Levels)}
}
