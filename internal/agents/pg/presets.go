package pg

import (
	"maps"

	"github.com/dqn/dqn/agent"
)

// with returns some values with changes.
func with(values, changes map[string]string) map[string]string {
	merged := maps.Clone(values)
	maps.Copy(merged, changes)
	return merged
}

// sharedDefaults are for images. The initialisation and the clipping are those of CleanRL's PPO.
var sharedDefaults = map[string]string{
	"net": "pooled", "head-init": "relu-orthogonal", "output-gain": "0.01", "reward": "scale",
	"adam-epsilon": "1e-5", "max-grad-norm": "0.5",
}

// onAtari and onVectors are what the agents' presets for those families share.
var (
	onAtari = map[string]string{
		"steps": "10M", "net": "nature", "trunk-init": "relu-orthogonal", "reward": "clip", "gamma": "0.99",
		"learning-rate-schedule": "linear", "eval-episodes": "10", "eval-every": "250k", "final-episodes": "30",
	}
	onVectors = map[string]string{
		"steps": "300k", "net": "mlp", "mlp-width": "64", "activation": "tanh", "trunk-init": "relu-orthogonal",
		"gamma": "0.99", "entropy-weight": "0", "learning-rate-schedule": "linear", "eval-episodes": "10", "final-episodes": "100",
	}
)

var ppoPresets = map[string]agent.Preset{
	// paper is OpenAI's protocol for Procgen's easy mode (Cobbe et al. 2020), whose reward scaler has a γ of its own.
	"paper": {Values: map[string]string{
		"steps": "25M", "num-envs": "64", "rollout": "256", "gamma": "0.999", "reward-scale-gamma": "0.99",
		"net": "impala", "head-width": "256", "head-init": "xavier", "optimizer": "adam-tf",
		"eval-episodes": "10", "eval-every": "250k", "final-episodes": "1000", "log-every": "16384",
	}},
	// atari has CleanRL's settings for Schulman et al. (2017), on the Atari protocol that all our agents share.
	agent.AtariPreset: {Values: with(onAtari, map[string]string{"num-envs": "8", "rollout": "128", "epochs": "4", "minibatches": "4", "learning-rate": "2.5e-4", "ppo-clip": "0.1"})},
	// mujoco has CleanRL's settings for continuous control.
	"mujoco": {Values: with(onVectors, map[string]string{
		"steps": "1M", "num-envs": "1", "rollout": "2048", "epochs": "10", "minibatches": "32", "learning-rate": "3e-4", "critic": "separate",
		"normalize-observations": "true",
	})},
	agent.VectorPreset: {Values: with(onVectors, map[string]string{
		"steps": "200k", "num-envs": "16", "rollout": "64", "epochs": "8", "minibatches": "4", "learning-rate": "1e-3", "critic": "separate",
	})},
}

// a2cDefaults are those of OpenAI's baselines, whose value loss lacks our ½.
var a2cDefaults = with(sharedDefaults, map[string]string{"num-envs": "16", "optimizer": "rmsprop-tf", "learning-rate": "7e-4", "value-weight": "1"})

var a2cPresets = map[string]agent.Preset{
	// atari has the RL Zoo's value weight, and vector the form of RMSProp that the Zoo uses there.
	agent.AtariPreset:  {Values: with(onAtari, map[string]string{"value-weight": "0.5"})},
	agent.VectorPreset: {Values: with(onVectors, map[string]string{"critic": "separate", "optimizer": "rmsprop"})},
}

var reinforceDefaults = with(sharedDefaults, map[string]string{"num-envs": "1", "learning-rate": "1e-3"})

var reinforcePresets = map[string]agent.Preset{
	agent.AtariPreset:  {Values: onAtari},
	agent.VectorPreset: {Values: with(onVectors, map[string]string{"episodes": "2", "learning-rate": "3e-3"})},
}
