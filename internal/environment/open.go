package environment

import (
	"cmp"
	"errors"
	"os"
	"time"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/envwrap/gym"
	"github.com/dqn/dqn/envwrap/procgen"
)

// StandardTimeLimit is Atari's by default, and that of a game without one, in steps.
const StandardTimeLimit = 27_000

// Open opens one environment as an agent plays it: the game of OpenGame, wrapped as Wrapping says.
func (e *Settings) Open() (*envwrap.Wrapped, error) {
	game, err := e.OpenGame()
	if err != nil {
		return nil, err
	}
	return envwrap.Wrap(game, e.Wrapping()), nil
}

// OpenGame opens one game, not yet wrapped. Those of one Settings share their Python workers.
func (e *Settings) OpenGame() (envwrap.Env, error) { return e.open(e.pool) }

// OpenFilm is OpenGame with frames that are pictures for people.
func (e *Settings) OpenFilm() (envwrap.Env, error) {
	if e.Gymnasium.Mask && e.ActionRepeat > 1 { // pictures have no mask to say where a repeat was cut short
		return nil, errors.New("an episode with both --action-mask and --action-repeat cannot be filmed")
	}
	film := e.gym()
	film.Film = true
	return e.open(gym.NewPool(film))
}

func (e *Settings) open(pool *gym.Pool) (game envwrap.Env, err error) {
	if e.Family() == Procgen {
		game, err = procgen.New(e.procgen())
	} else {
		game, err = pool.Open()
	}
	if err != nil || e.OnlyActions == nil {
		return game, err
	}
	return fewerActions{Env: game, actions: e.OnlyActions}, nil
}

// Wrapping returns the time limit and the action repeat with which the game is played.
func (e *Settings) Wrapping() envwrap.Options {
	// Prepare keeps MaxEpisodeSteps only where it is the limit that holds. Games other than Atari's apply their own.
	limit := e.MaxEpisodeSteps
	if e.Family() == Atari {
		limit = cmp.Or(limit, e.timeLimit)
	}
	return envwrap.Options{TimeLimit: limit, ActionRepeat: e.ActionRepeat}
}

// Abort ends the Python workers for good. Every call into them that is in flight, Inspect's too, and every
// later one fails with [gym.ErrAborted]. Any goroutine may call it once the settings are declared.
func (e *Settings) Abort() { e.abort() }

// PythonVersions names the packages that play an environment that has been opened; "" for Procgen.
func (e *Settings) PythonVersions() string { return e.pool.Info().Versions }

func (e *Settings) procgen() procgen.Config {
	return procgen.Config{
		Game: e.Name, Mode: e.Mode,
		NoBackgrounds: !e.UseBackgrounds, NoCenterAgent: !e.CenterAgent, PaintVelocity: e.PaintVelocity,
		RestrictThemes: e.RestrictThemes, MonochromeAssets: e.MonochromeAssets, GeneratedAssets: e.GeneratedAssets,
	}
}

func (e *Settings) gym() gym.Config {
	var g gym.Config
	if e.Family() == Atari {
		g.Atari = new(e.Atari)
		g.Atari.Game, g.Atari.Mode = e.Game(), e.atariMode()
		if e.Difficulty != 0 {
			g.Atari.Difficulty = new(e.Difficulty)
		}
	} else {
		g = e.Gymnasium
		g.ID = e.Game()
		g.Args, _ = ParseGymArgs(e.GymArgs) // both were checked when they were given
		g.ResetOptions, _ = ParseGymArgs(e.ResetOptions)
		g.TimeLimit = e.MaxEpisodeSteps
	}
	g.Stack, g.Python, g.Workers = e.FrameStack, e.Python, e.threads
	g.Timeout, g.Output, g.Context = time.Duration(e.TimeoutSeconds)*time.Second, os.Stderr, e.ctx
	return g
}
