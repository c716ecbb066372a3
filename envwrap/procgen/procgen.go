// Package procgen plays OpenAI's Procgen Benchmark (Cobbe et al. 2020) through its own library and
// assets. No Python runs.
//
// The library is loaded at run time from dqn's runtime folder, which `make runtime` fills and the
// variable DQN_RUNTIME can name. Building needs only a C compiler.
package procgen

import (
	"fmt"

	"github.com/dqn/dqn/envwrap"
)

// Spec returns the shape that all the games share.
func Spec() envwrap.Spec {
	return envwrap.Spec{Height: 64, Width: 64, Channels: 3, Stack: 1, Actions: 15}
}

// New returns an environment that plays one game. The first call in a process loads the sprites and that game's
// backgrounds: up to 65 MB, or 260 MB for a platform game. The first call for a game with other backgrounds loads the rest.
//
// The library gives no last frame, so the step that ends an episode has none. It does not say why
// an episode ended either: one that reaches the game's time limit unsolved is labelled a time-out.
func New(config Config) (envwrap.Env, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	library, err := loaded.libraryFor(games[config.Game].scenery)
	if err != nil {
		return nil, err
	}
	return &env{config: config, library: library}, nil
}

type env struct {
	config  Config
	library *library
	game    *instance // nil between episodes
	frame   []byte
	steps   int
}

func (e *env) Spec() envwrap.Spec { return Spec() }

// Start makes a new instance of the game for each episode, which takes under a millisecond.
// Resetting a used one would not do: dodgeball carries state from one episode into the next.
func (e *env) Start(level int) ([]byte, error) {
	if level < 0 || level > MaxLevel {
		return nil, fmt.Errorf("level %d is outside Procgen's 0 to %d", level, MaxLevel)
	}
	e.abandon()
	e.steps = 0
	e.game = e.library.newInstance(e.config.options(level))
	if played := e.game.level(); played != level {
		e.abandon()
		return nil, fmt.Errorf("asked for level %d, Procgen started %d", level, played)
	}
	return e.copyFrame(), nil
}

// options returns what the library must be told to play one level.
func (c Config) options(level int) []option {
	return []option{
		textOption("env_name", c.Game),
		intOption("distribution_mode", modeNumbers[c.Mode]),
		intOption("start_level", int32(level)),
		intOption("num_levels", 1),
		intOption("num_actions", int32(Spec().Actions)),
		intOption("rand_seed", 0),   // only chooses among the levels, and there is one
		intOption("num_threads", 0), // steps in the caller
		boolOption("center_agent", !c.NoCenterAgent),
		boolOption("use_backgrounds", !c.NoBackgrounds),
		boolOption("paint_vel_info", c.PaintVelocity),
		boolOption("restrict_themes", c.RestrictThemes),
		boolOption("use_monochrome_assets", c.MonochromeAssets),
		boolOption("use_generated_assets", c.GeneratedAssets),
	}
}

func (e *env) Step(action int) (envwrap.Step, error) {
	if e.game == nil {
		return envwrap.Step{}, envwrap.ErrNoEpisode
	}
	if actions := Spec().Actions; action < 0 || action >= actions {
		return envwrap.Step{}, fmt.Errorf("action %d is outside Procgen's 0 to %d", action, actions-1)
	}
	reward, ended, solved := e.game.step(action)
	e.steps++
	if !ended {
		return envwrap.Step{Frame: e.copyFrame(), Reward: reward}, nil
	}
	e.abandon() // its frame already belongs to the next episode
	if e.steps >= e.config.TimeLimit() && !solved {
		return envwrap.Step{Reward: reward, End: envwrap.Timeout}, nil
	}
	return envwrap.Step{Reward: reward, End: envwrap.Terminal}, nil
}

// copyFrame copies the frame out of C memory. A caller that keeps it past the next step then reads a
// newer frame, and never freed memory.
func (e *env) copyFrame() []byte {
	e.frame = append(e.frame[:0], e.game.frame()...)
	return e.frame
}

// abandon frees the episode's instance of the game, if there is one.
func (e *env) abandon() {
	if e.game != nil {
		e.game.close()
		e.game = nil
	}
}

func (e *env) Close() error {
	e.abandon()
	return nil
}
