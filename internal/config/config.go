// Package config resolves and validates a run's settings, from a preset, a file and flags. Each
// setting is declared once, in settings.go. Nothing here needs libtorch, and only a Gymnasium
// environment, which must be asked what it is like, needs the runtime.
package config

import (
	"cmp"
	"runtime"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/envwrap/gym"
	"github.com/dqn/dqn/internal/network"
	"github.com/dqn/dqn/levelsampler"
	"github.com/dqn/dqn/replay"
)

// Config is a run's resolved settings. Every count of steps and every period is in environment steps.
type Config struct {
	Preset, Out, Name, Device, Precision string
	Seed, Steps, Threads, ShardSize      int
	Check, CUDAGraphs                    bool

	Env, Mode, GymArgs, Python                      string
	NumEnvs, NumLevels, StartLevel, MaxEpisodeSteps int
	Levels                                          []int
	UseBackgrounds, CenterAgent, PaintVelocity      bool
	RestrictThemes, MonochromeAssets                bool
	GeneratedAssets                                 bool
	Atari                                           gym.Atari
	FrameStack, MaxEpisodeFrames, EnvTimeout        int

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

	familyPreset string
	spec         envwrap.Spec
	timeLimit    int       // the game's own, in steps; 0 for none
	pool         *gym.Pool // starts nothing until an environment is opened
}

// TotalSteps returns Steps rounded up to a whole vector step.
func (c *Config) TotalSteps() int { return c.Boundary(c.Steps) }

// Workers returns the number of CPU threads to use. Go's own default honours the process's affinity
// and its cgroup's limit.
func (c *Config) Workers() int { return cmp.Or(c.Threads, runtime.GOMAXPROCS(0)) }

// Boundary returns the first end of a vector step at or past the given step.
func (c *Config) Boundary(step int) int { return (step + c.NumEnvs - 1) / c.NumEnvs * c.NumEnvs }

// Replay describes the replay for an environment.
func (c *Config) Replay(spec envwrap.Spec) replay.Config {
	return replay.Config{
		Capacity: c.ReplayCapacity, Actors: c.NumEnvs, FrameBytes: spec.FrameBytes(), Stack: spec.Stack,
		Window: c.MultiStep, Gamma: c.Gamma, Prioritized: c.PER,
	}
}
