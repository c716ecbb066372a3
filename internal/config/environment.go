package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/envwrap/gym"
	"github.com/dqn/dqn/envwrap/procgen"
)

// StandardTimeLimit is Atari's by default, and that of a game without one, in steps.
const StandardTimeLimit = 27_000

// OpenEnv opens one environment. Those of one Config share their Python workers.
func (c *Config) OpenEnv() (envwrap.Env, error) { return c.open(c.pool) }

// OpenFilm opens one whose frames are pictures for people.
func (c *Config) OpenFilm() (envwrap.Env, error) {
	film := c.gym()
	film.Film = true
	return c.open(gym.NewPool(film))
}

func (c *Config) open(pool *gym.Pool) (env envwrap.Env, err error) {
	if c.Family() == Procgen {
		env, err = procgen.New(c.procgen())
	} else {
		env, err = pool.Open()
	}
	if err == nil && c.Family() == Atari {
		env = envwrap.TimeLimit(env, c.timeLimit)
	}
	if err == nil && c.MaxEpisodeSteps > 0 {
		env = envwrap.TimeLimit(env, c.MaxEpisodeSteps)
	}
	return env, err
}

// SteppedAtOnce returns how many environments may be in a call together. Those in Python only wait
// there, and all that wait for one worker make a batch.
func (c *Config) SteppedAtOnce() int {
	if c.Family() == Procgen {
		return c.Workers()
	}
	return c.NumEnvs
}

// PythonVersions names the packages that play an environment that has been opened; "" for Procgen.
func (c *Config) PythonVersions() string { return c.pool.Info().Versions }

func (c *Config) procgen() procgen.Config {
	return procgen.Config{
		Game: c.Env, Mode: c.Mode,
		NoBackgrounds: !c.UseBackgrounds, NoCenterAgent: !c.CenterAgent, PaintVelocity: c.PaintVelocity,
		RestrictThemes: c.RestrictThemes, MonochromeAssets: c.MonochromeAssets, GeneratedAssets: c.GeneratedAssets,
	}
}

func (c *Config) gym() gym.Config {
	g := gym.Config{Stack: c.FrameStack, Python: c.Python, Workers: c.Workers(), Timeout: time.Duration(c.EnvTimeout) * time.Second, Output: os.Stderr}
	if c.Family() == Atari {
		g.Atari = new(c.Atari)
		g.Atari.Game = c.Game()
	} else {
		g.ID = c.Game()
		g.Args, _ = parseObject(c.GymArgs) // checked when it was set
	}
	return g
}

// inspectEnvironment finds what the defaults and the checks must know of the environment.
func (r *resolver) inspectEnvironment() (err error) {
	if strings.Contains(r.Python, "/") { // so that a resume works from any folder
		if r.Python, err = filepath.Abs(r.Python); err != nil {
			return err
		}
		r.given["python"] = Assignment{"python", r.Python, r.given["python"].Origin}
	}
	switch r.Family() {
	case Procgen:
		r.spec, r.timeLimit = procgen.Spec(), r.procgen().TimeLimit()
		if err := r.procgen().Validate(); err != nil {
			return fmt.Errorf("--mode: %w", err)
		}
	case Atari:
		r.familyPreset, r.spec = "atari", envwrap.Spec{
			Height: r.Atari.ScreenSize, Width: r.Atari.ScreenSize, Channels: 1, Stack: r.FrameStack, Actions: 18, // at most
		}
		r.timeLimit = (r.MaxEpisodeFrames + r.Atari.FrameSkip - 1) / r.Atari.FrameSkip
	case Gymnasium:
		found := r.probe()
		if found.err != nil {
			return found.err
		}
		if found.flaw != nil {
			r.warn("%s may not be resumable or repeatable: %v; draw all its randomness from self.np_random", r.Env, found.flaw)
		}
		r.given["env"], r.spec, r.timeLimit = Assignment{Key: "env", Text: gymPrefix + found.ID}, found.Spec, found.TimeLimit
		if r.spec.Float {
			r.familyPreset = "vector"
		}
	}
	return nil
}

func (r *resolver) prepareEnvironment() {
	if r.pool = gym.NewPool(r.gym()); r.Family() != Procgen {
		r.Mode = ""
	}
}

type probed struct {
	gym.Info
	flaw, err error
}

// probes saves a sweep from starting Python for each of its runs.
var probes sync.Map

// probe asks Python what an environment is like, and checks that its episodes can be played again.
func (c *Config) probe() probed {
	key := [4]string{c.Env, c.GymArgs, c.Python, Text(c.FrameStack)}
	probe, _ := probes.LoadOrStore(key, sync.OnceValue(func() probed {
		g := c.gym()
		g.Workers = 1
		pool := gym.NewPool(g)
		err := envwrap.Conform(pool.Open, []int{0, 1}, 20)
		if errors.Is(err, envwrap.ErrNotRepeatable) {
			return probed{Info: pool.Info(), flaw: err}
		}
		return probed{Info: pool.Info(), err: err}
	}))
	return probe.(func() probed)()
}
