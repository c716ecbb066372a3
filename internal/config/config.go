// Package config resolves and validates a run's settings, from a preset, a file and flags. Each
// setting is declared once, in settings.go. Nothing here needs libtorch or the runtime.
package config

import (
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/envwrap/procgen"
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

	Net                                           string
	HeadInit                                      network.Init
	Head, Augment                                 string
	Double, Dueling, Noisy                        bool
	Ensemble, C51Atoms, QRQuantiles, AugmentEvery int
	C51Min, C51Max                                float64

	PER                  bool
	PERExponent, PERBeta float64
	PERBetaSteps         int

	Explore                                        string
	ExplorePerActor                                bool
	ActorBase, ActorExponent, UCBC, RepeatExponent float64
	LongestRepeat                                  int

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
	EvalResets, TensorBoard                                           bool
	CheckpointEvery                                                   Interval

	// Notes say how the EDE trainer's flags were read. They are no setting.
	Notes []string
}

// TotalSteps returns Steps rounded up to a whole vector step.
func (c *Config) TotalSteps() int { return c.Boundary(c.Steps) }

// Boundary returns the first end of a vector step at or past the given step.
func (c *Config) Boundary(step int) int { return (step + c.NumEnvs - 1) / c.NumEnvs * c.NumEnvs }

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

// Replay describes the replay for an environment.
func (c *Config) Replay(spec envwrap.Spec) replay.Config {
	return replay.Config{
		Capacity: c.ReplayCapacity, Actors: c.NumEnvs, FrameBytes: spec.FrameBytes(), Stack: spec.Stack,
		Window: c.MultiStep, Gamma: c.Gamma, Prioritized: c.PER,
	}
}
