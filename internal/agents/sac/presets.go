package sac

import "github.com/dqn/dqn/agent"

// defaults are for images, and so for discrete SAC.
var defaults = map[string]string{
	"num-envs": "16", "net": "pooled", "head-init": "uniform",
	"multi-step": "1", "batch-size": "64", "train-every": "16", "target-every": "0", "target-tau": "0.005",
	"learning-rate": "3e-4", "adam-epsilon": "1e-8", "max-grad-norm": "0",
}

// onVectors has the networks and the batches of CleanRL's SAC and TD3, with a shorter warm-up and a higher rate, which suit short runs.
var onVectors = agent.Preset{Values: map[string]string{
	"steps": "100k", "num-envs": "1", "net": "mlp", "mlp-width": "256", "trunk-init": "uniform", "reward": "raw",
	"batch-size": "256", "train-every": "1", "warmup-steps": "1000", "replay-capacity": "1M", "learning-rate": "1e-3",
	"eval-episodes": "10", "final-episodes": "100", "log-every": "2000",
}}

var sacPresets = map[string]agent.Preset{
	agent.VectorPreset: onVectors,
	// mujoco and atari follow CleanRL. docs/sources.md says where they differ.
	"mujoco": {Base: agent.VectorPreset, Values: map[string]string{"steps": "1M", "warmup-steps": "5000", "actor-rate-factor": "0.3"}},
	agent.AtariPreset: {Values: map[string]string{
		"steps": "5M", "num-envs": "4", "net": "nature", "trunk-init": "he", "head-init": "he", "train-every": "4", "adam-epsilon": "1e-4",
		"warmup-steps": "20k", "target-every": "8000", "target-tau": "1", "replay-capacity": "1M",
		"eval-episodes": "10", "eval-every": "250k", "final-episodes": "30",
	}},
}

var td3Presets = map[string]agent.Preset{
	agent.VectorPreset: onVectors,
	// mujoco has the settings of the authors' code, which they changed after the paper.
	"mujoco": {Base: agent.VectorPreset, Values: map[string]string{"steps": "1M", "warmup-steps": "25k", "learning-rate": "3e-4"}},
}
