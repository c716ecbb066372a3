package config

import (
	"maps"
	"slices"
)

// presets replace defaults. They never depend on the hardware.
var presets = map[string]map[string]string{
	// quick learns Procgen on a laptop.
	"quick": {},
	// paper is the protocol of the published DQN results on Procgen (Jiang, Kolter and Raileanu 2023).
	// Users compare against those, so it must not change.
	"paper": {
		"steps": "25M", "num-envs": "64", "batch-size": "512", "train-every": "64", "shard-size": "16",
		"net": "impala", "dueling": "false", "head-init": "uniform",
		"target-every": "32k", "learning-rate": "2.5e-4", "warmup-steps": "128k",
		"epsilon-schedule": "exponential", "epsilon-end": "0.1", "epsilon-steps": "512k",
		"reward": "scale", "replay-capacity": "1M",
		"eval-epsilon": "0.05", "eval-episodes": "10", "eval-every": "64k", "final-episodes": "1000", "log-every": "64k",
	},
}

func presetNames() []string { return slices.Sorted(maps.Keys(presets)) }
