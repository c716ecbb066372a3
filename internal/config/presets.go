package config

import (
	"cmp"
	"maps"
	"slices"
)

// preset replaces defaults. It never depends on the hardware.
type preset struct {
	base    string // another preset, or ofFamily; empty for the settings' own defaults
	changes map[string]string
}

// ofFamily stands for the preset that the environment has by default.
const ofFamily = "family"

var presets = map[string]preset{
	// quick learns Procgen on a laptop.
	"quick": {},
	// paper is the protocol of the published DQN results on Procgen. Users compare against those, so
	// it must not change.
	"paper": {changes: map[string]string{
		"steps": "25M", "num-envs": "64", "batch-size": "512", "train-every": "64", "shard-size": "16",
		"net": "impala", "dueling": "false", "head-init": "uniform", "augment-every": "16384",
		"target-every": "32k", "learning-rate": "2.5e-4", "warmup-steps": "128k",
		"epsilon-schedule": "exponential", "epsilon-end": "0.1", "epsilon-steps": "512k",
		"reward": "scale", "replay-capacity": "1M",
		"eval-epsilon": "0.05", "eval-episodes": "10", "eval-every": "64k", "final-episodes": "1000", "log-every": "64k",
	}},
	// ede is the agent of Jiang, Kolter and Raileanu (2023).
	"ede": {"paper", map[string]string{"head": "qr", "double": "false", "ensemble": "5", "explore": "ucb", "explore-per-actor": "true"}},
	// rainbow is the agent of Hessel et al. (2018).
	"rainbow": {ofFamily, map[string]string{"head": "c51", "dueling": "true", "noisy": "true", "per": "true"}},
	"atari": {changes: map[string]string{
		"steps": "10M", "num-envs": "8", "batch-size": "64", "train-every": "8", "shard-size": "32",
		"net": "nature", "dueling": "false", "c51-min": "-10", "target-every": "8000", "learning-rate": "1e-4",
		"warmup-steps": "20k", "epsilon-end": "0.01", "epsilon-steps": "250k", "replay-capacity": "1M",
		"eval-epsilon": "0.001", "eval-episodes": "10", "eval-every": "250k", "final-episodes": "30",
	}},
	// atari100k is the benchmark of Kaiser et al. (2020), with an agent after DrQ(ε) (Agarwal et al. 2021).
	"atari100k": {"atari", map[string]string{
		"steps": "100k", "num-envs": "1", "sticky-actions": "0", "batch-size": "32", "train-every": "1", "shard-size": "16",
		"warmup-steps": "1600", "multi-step": "10", "dueling": "true", "augment": "drq", "epsilon-steps": "5000", "eval-every": "25k",
	}},
	// vector is tuned on CartPole.
	"vector": {changes: map[string]string{
		"steps": "200k", "num-envs": "8", "train-every": "4", "shard-size": "128",
		"net": "mlp", "reward": "raw", "c51-min": "-100", "c51-max": "100",
		"multi-step": "10", "target-every": "2000", "warmup-steps": "2000", "epsilon-steps": "20%",
		"eval-epsilon": "0", "eval-episodes": "10", "final-episodes": "100",
	}},
}

// presetValue returns what a preset, or those that it builds on, give a setting; or "".
func (c *Config) presetValue(preset, setting string) string {
	if preset == ofFamily {
		preset = c.familyPreset
	}
	if p, ok := presets[preset]; ok {
		return cmp.Or(p.changes[setting], c.presetValue(p.base, setting))
	}
	return ""
}

func presetNames() []string { return slices.Sorted(maps.Keys(presets)) }
