package config

import (
	"maps"
	"slices"
)

type preset map[string]string

// presets replace defaults. They never depend on the hardware.
var presets = map[string]preset{
	// quick learns Procgen on a laptop.
	"quick": {},
	"paper": paper,
	// rainbow is the agent of Hessel et al. (2018), at the size of quick.
	"rainbow": {"head": "c51", "noisy": "true", "per": "true"},
	// ede is the agent of Jiang, Kolter and Raileanu (2023), under its protocol.
	"ede": paper.with(preset{"head": "qr", "double": "false", "ensemble": "5", "explore": "ucb", "explore-per-actor": "true"}),
}

// paper is the protocol of the published DQN results on Procgen. Users compare against those, so it
// must not change.
var paper = preset{
	"steps": "25M", "num-envs": "64", "batch-size": "512", "train-every": "64", "shard-size": "16",
	"net": "impala", "dueling": "false", "head-init": "uniform", "augment-every": "16384",
	"target-every": "32k", "learning-rate": "2.5e-4", "warmup-steps": "128k",
	"epsilon-schedule": "exponential", "epsilon-end": "0.1", "epsilon-steps": "512k",
	"reward": "scale", "replay-capacity": "1M",
	"eval-epsilon": "0.05", "eval-episodes": "10", "eval-every": "64k", "final-episodes": "1000", "log-every": "64k",
}

func (p preset) with(changes preset) preset {
	merged := maps.Clone(p)
	maps.Copy(merged, changes)
	return merged
}

func presetNames() []string { return slices.Sorted(maps.Keys(presets)) }
