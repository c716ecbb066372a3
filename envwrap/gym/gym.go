// Package gym plays Atari games and Gymnasium environments in Python worker processes. The worker is
// embedded in this package; ale-py, which is under the GPL, stays in its own process.
//
// A level is the seed of an episode's reset. No worker outlives the program.
package gym

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/dqn/dqn/envwrap"
)

// Config chooses an environment: an Atari game, or else a Gymnasium id.
type Config struct {
	Atari *Atari
	// ID is as in "CartPole-v1". "module:ID" imports a module first, and "module.function:ID" calls a
	// function that registers it. After "module:" may also stand a class or function that makes the environment.
	ID string
	// Args are for gymnasium.make, and ResetOptions are the options of every reset. In both, {"__python__": SOURCE}
	// stands for a literal that JSON lacks, such as a tuple.
	Args, ResetOptions map[string]any
	// TimeLimit takes the place of the limit that the id is registered with, if it is higher. For a lower one, see
	// [envwrap.Options].
	TimeLimit int
	// Wrappers lists wrappers from the inside out, as in "FlattenObservation, mine.Noisy(scale=0.1)".
	Wrappers string
	Stack    int // frames in an observation; 0 means 1

	Observations Reading // "" means Plain
	ImageLayout  Layout  // "" means GuessLayout
	PixelMax     float64 // the value that is white in a picture; 0 for its space's upper bound
	// Mask puts the environment's action mask into its frames; see [envwrap.Spec.Legal].
	Mask bool
	// ActionLimit stands in for any infinite bound of a continuous action. With 0 such a bound is refused.
	ActionLimit float64
	// InfoKeys names the numbers of a step's info that are passed on as its Info. There are always
	// "success", from is_success or success, and "return", from RecordEpisodeStatistics.
	InfoKeys []string
	// FreshEpisodes makes the environment anew for each episode, so that it can keep nothing across a reset.
	FreshEpisodes bool
	// Isolated gives each environment a process of its own, whatever Workers says.
	Isolated bool
	// Film returns the environment's rendered colour images as frames, in place of its observations.
	// It is for making videos.
	Film bool

	Python  string        `json:"-"` // the interpreter; by default the one in dqn's runtime
	Workers int           // the most processes; 0 means 1
	Timeout time.Duration `json:"-"` // after which a silent worker counts as hung; 0 means 2 minutes
	Output  io.Writer     `json:"-"` // takes what workers print, possibly at once; nil discards it
	// Context, if it ends, kills the workers. Calls in flight, and all later ones, fail with [ErrAborted].
	Context context.Context `json:"-"`
}

// Reading says how an observation becomes a frame.
type Reading string

// The readings. A vector is the observation as Gymnasium flattens it, in floats. An image has the channels of
// the observation's pictures, scaled to bytes by their bounds, and then one for each of its other numbers.
const (
	// Auto gives an image if the observation holds a picture anywhere, and leaves out parts such as text.
	// A grid that is no picture stays floats, and keeps its shape if its channels come last.
	Auto Reading = "auto"
	// Plain gives an image, unscaled, only if the whole observation is one array of bytes.
	Plain Reading = "plain"
	// AsImage is Auto with every array of two to four axes counting as a picture.
	AsImage Reading = "image"
	// AsVector is Auto with none counting as one.
	AsVector Reading = "vector"
)

// Layout says which axis of a picture holds its channels.
type Layout string

// The layouts.
const (
	// GuessLayout goes by the axes' lengths, and refuses a picture for which they leave it open.
	GuessLayout Layout = "auto"
	// PlainLayout takes the first axis only if it is at most 4 long and the last is longer, or if it is shorter than two equal sides.
	PlainLayout   Layout = "plain"
	ChannelsFirst Layout = "channels-first"
	ChannelsLast  Layout = "channels-last"
)

func (c Config) withDefaults() Config {
	c.Stack, c.Workers, c.Timeout = max(c.Stack, 1), max(c.Workers, 1), cmp.Or(c.Timeout, 2*time.Minute)
	c.Context = cmp.Or(c.Context, context.Background())
	return c
}

func (c Config) name() string {
	if c.Atari != nil {
		return c.Atari.Game
	}
	return c.ID
}

// Info is what Python says of an environment.
type Info struct {
	ID        string // as it is registered
	Spec      envwrap.Spec
	TimeLimit int    // in steps; 0 if it has none
	Versions  string // of the packages that decide its episodes
	// ObservationReading and ActionReading say in words what the Spec was made from.
	ObservationReading, ActionReading string
	// Low and High are the bounds of a continuous action.
	Low, High []float32
}
