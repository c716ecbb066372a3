// Package config resolves and validates a run's settings, from a preset, a file and flags. Each
// setting is declared once, in settings.go. Nothing here needs libtorch or the runtime.
package config

import (
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/internal/agent"
	"github.com/dqn/dqn/internal/network"
	"github.com/dqn/dqn/levelsampler"
	"github.com/dqn/dqn/replay"
)

// Config is a run's resolved settings. Every count of steps and every period is in environment steps.
type Config struct {
	Preset, Out, Name, Device       string
	Seed, Steps, Threads, ShardSize int
	Check                           bool

	Env, Mode                                       string
	NumEnvs, NumLevels, StartLevel, MaxEpisodeSteps int
	Levels                                          []int
	UseBackgrounds, CenterAgent, PaintVelocity      bool
	RestrictThemes, MonochromeAssets                bool
	GeneratedAssets                                 bool

	MultiStep, BatchSize, WarmupSteps, TrainEvery, TargetEvery, ReplayCapacity int
	Gamma, LearningRate, AdamEpsilon, MaxGradNorm, TargetTau                   float64
	Reward                                                                     string

	Net             string
	HeadInit        network.Init
	Double, Dueling bool

	EpsilonSchedule                       string
	EpsilonStart, EpsilonEnd, EvalEpsilon float64
	EpsilonSteps                          int

	ResetEvery, ResetUntil int
	ResetMethod            string
	ResetLayers            []string
	ResetShrink            float64
	ResetKeepMoments       bool

	LevelSampler                                       levelsampler.Strategy
	PLRScore                                           levelsampler.Score
	PLRTransform                                       levelsampler.Transform
	PLRTemperature, PLRStaleness, PLRMinSeen, PLRAlpha float64

	EvalEvery, EvalEpisodes, FinalEpisodes, LogEvery, PlasticityEvery int
	EvalResets                                                        bool
	CheckpointEvery                                                   Interval
}

// TotalSteps returns Steps rounded up to a whole vector step.
func (c *Config) TotalSteps() int { return c.Boundary(c.Steps) }

// Boundary returns the first end of a vector step at or past the given step.
func (c *Config) Boundary(step int) int { return (step + c.NumEnvs - 1) / c.NumEnvs * c.NumEnvs }

// Epsilon returns the schedule of ε.
func (c *Config) Epsilon() agent.Schedule {
	return agent.Schedule{Start: c.EpsilonStart, End: c.EpsilonEnd, Steps: c.EpsilonSteps, Exponential: c.EpsilonSchedule == "exponential"}
}

// Network lays out the network for an environment.
func (c *Config) Network(spec envwrap.Spec) (*network.Network, error) {
	return network.New(network.Config{Net: c.Net, Input: spec, Dueling: c.Dueling, HeadInit: c.HeadInit})
}

// OpenEnv opens one environment.
func (c *Config) OpenEnv() (envwrap.Env, error) {
	env, err := procgen.New(c.procgen())
	if err == nil && c.MaxEpisodeSteps > 0 {
		env = envwrap.TimeLimit(env, c.MaxEpisodeSteps)
	}
	return env, err
}

func (c *Config) procgen() procgen.Config {
	return procgen.Config{
		Game: c.Env, Mode: c.Mode,
		NoBackgrounds: !c.UseBackgrounds, NoCenterAgent: !c.CenterAgent, PaintVelocity: c.PaintVelocity,
		RestrictThemes: c.RestrictThemes, MonochromeAssets: c.MonochromeAssets, GeneratedAssets: c.GeneratedAssets,
	}
}

// Learner describes the learner.
func (c *Config) Learner(net *network.Network, threads int) agent.Config {
	return agent.Config{
		Network: net, Device: c.Device, Threads: threads, Actors: c.NumEnvs,
		BatchSize: c.BatchSize, ShardSize: c.ShardSize, Double: c.Double,
		LearningRate: c.LearningRate, AdamEpsilon: c.AdamEpsilon, MaxGradientNorm: c.MaxGradNorm,
	}
}

// Replay describes the replay for an environment.
func (c *Config) Replay(spec envwrap.Spec) replay.Config {
	return replay.Config{
		Capacity: c.ReplayCapacity, Actors: c.NumEnvs, FrameBytes: spec.FrameBytes(), Stack: spec.Stack,
		Window: c.MultiStep, Gamma: c.Gamma,
	}
}
