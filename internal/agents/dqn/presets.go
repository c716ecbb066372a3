package dqn

import "github.com/dqn/dqn/agent"

var presets = map[string]agent.Preset{
	// quick is the settings' own defaults. It learns a few Procgen levels in minutes, but does not generalise.
	agent.QuickPreset: {},
	// laptop generalises on Procgen within 2M steps. It was found by search; docs/agents.md explains it.
	"laptop": {Values: map[string]string{
		"steps": "2M", "gamma": "0.95", "multi-step": "8",
		"net": "pooled-context", "layer-norm": "true", "output-gain": "0.1", "double": "false",
		"optimizer": "muon", "muon-factor": "2", "learning-rate": "1e-3", "learning-rate-schedule": "linear", "adam-epsilon": "1e-5",
		"batch-size": "64", "train-every": "64", "warmup-steps": "10k", "replay-capacity": "250k",
		"epsilon-end": "0.02",
	}},
	// paper is the protocol of the published DQN results on Procgen.
	"paper": {Values: map[string]string{
		"steps": "25M", "num-envs": "64", "batch-size": "512", "train-every": "64",
		"net": "impala", "dueling": "false", "head-init": "uniform", "augment-every": "16384",
		"target-every": "32k", "learning-rate": "2.5e-4", "warmup-steps": "128k",
		"epsilon-schedule": "exponential", "epsilon-end": "0.1", "epsilon-steps": "512k",
		"reward": "scale", "replay-capacity": "1M",
		"eval-epsilon": "0.05", "eval-episodes": "10", "eval-every": "64k", "final-episodes": "1000", "log-every": "64k",
	}},
	// ede is the agent of Jiang, Kolter and Raileanu (2023).
	"ede": {Base: "paper", Values: map[string]string{"head": "qr", "double": "false", "ensemble": "5", "explore": "ucb", "explore-per-actor": "true"}},
	// rainbow has the six parts of Hessel et al. (2018), on the family's own sizes and rates; docs/sources.md gives
	// the flags for Dopamine's.
	"rainbow": {Base: agent.OfFamily, Values: map[string]string{"head": "c51", "double": "true", "dueling": "true", "noisy": "true", "per": "true"}},
	agent.AtariPreset: {Values: map[string]string{
		"steps": "10M", "num-envs": "8", "batch-size": "64", "train-every": "8",
		"net": "nature", "dueling": "false", "c51-min": "-10", "target-every": "8000", "learning-rate": "1e-4",
		"warmup-steps": "20k", "epsilon-end": "0.01", "epsilon-steps": "250k", "replay-capacity": "1M",
		"eval-epsilon": "0.001", "eval-episodes": "10", "eval-every": "250k", "final-episodes": "30",
	}},
	// drq-eps and der are agents of the Atari 100k benchmark (Kaiser et al. 2020) as Agarwal et al. (2021) ran them, in Dopamine.
	"drq-eps": {Base: "atari", Values: map[string]string{
		"steps": "100k", "num-envs": "1", "sticky-actions": "0", "batch-size": "32", "train-every": "1",
		"warmup-steps": "1600", "multi-step": "10", "net": "dopamine", "dueling": "true", "head-init": "xavier", "target-every": "1", "augment": "shift-intensity",
		"max-grad-norm": "0", "epsilon-steps": "5000", "replay-capacity": "200k", "eval-every": "25k", "final-episodes": "100",
	}},
	// Under noisy layers Dopamine ignores its schedule for ε, and uses the last value throughout.
	"der": {Base: "drq-eps", Values: map[string]string{
		"head": "c51", "noisy": "true", "per": "true", "per-beta": "0.5", "per-beta-end": "0.5", "target-every": "2000", "augment": "none",
		"head-init": "uniform", "noisy-sigma": "0.1", "explore": "epsilon", "epsilon-steps": "1",
	}},
	// spr is that of Schwarzer et al. (2021), in its authors' code. Only its noise explores once warm-up has ended.
	"spr": {Base: "der", Values: map[string]string{
		"net": "nature", "trunk-init": "uniform", "head-width": "256", "noisy-sigma": "0.5", "per-beta": "0.4", "per-beta-end": "1",
		"auxiliary": "spr", "rescale-features": "true", "augment": "shift-intensity", "updates-each": "2", "target-every": "0",
		"max-grad-norm": "10", "warmup-steps": "2000", "epsilon-end": "0", "plasticity-by-layer": "true",
	}},
	// bbf is Bigger, Better, Faster (Schwarzer et al. 2023), at two updates a step.
	"bbf": {Base: "spr", Values: map[string]string{
		"net": "bbf", "trunk-init": "auto", "head-init": "xavier", "head-width": "0", "noisy": "false", "epsilon-steps": "2001",
		"per-beta": "0.5", "per-beta-end": "0.5", "max-grad-norm": "0", "weight-decay": "0.1",
		"target-tau": "0.005", "act-by-target": "true", "multi-step": "3", "gamma": "0.997", "anneal-updates": "10k",
		"reset-every": "20k", "reset-until": "60k", "reset-layers": "*", "reset-shrink-layers": "trunk=0.5,spr.transition=0.5", "reset-target": "redraw",
	}},
	// vector is tuned on CartPole.
	agent.VectorPreset: {Values: map[string]string{
		"steps": "200k", "num-envs": "8", "train-every": "4",
		"net": "mlp", "reward": "raw", "c51-min": "-100", "c51-max": "100",
		"multi-step": "10", "target-every": "2000", "warmup-steps": "2000", "epsilon-steps": "20%",
		"eval-epsilon": "0", "eval-episodes": "10", "final-episodes": "100",
	}},
	// impoola is the DQN of Trumpp et al. (2025) on Procgen. docs/sources.md says where each such preset differs from its source.
	"impoola": {Values: map[string]string{
		"steps": "25M", "num-envs": "128", "batch-size": "512", "train-every": "128", "warmup-steps": "250k",
		"net": "impoola", "dueling": "false", "head-init": "uniform", "output-gain": "0.01", "td-loss": "squared",
		"learning-rate": "1e-4", "adam-epsilon": "1e-5", "target-every": "64k", "reward": "raw",
		"epsilon-end": "0.025", "epsilon-steps": "10%", "replay-capacity": "1M", "per": "true", "per-beta": "0.5", "per-beta-end": "0.5",
		"eval-epsilon": "0", "final-episodes": "2500", "log-every": "64k",
	}},
	// btr is Beyond the Rainbow (Clark et al. 2025), with its settings for Atari.
	"btr": {Values: map[string]string{
		"steps": "50M", "num-envs": "64", "batch-size": "256", "train-every": "64", "warmup-steps": "200k",
		"net": "btr", "spectral-norm": "true", "noisy": "true", "head-init": "uniform",
		"head": "iqn", "iqn-fractions": "8", "iqn-target-fractions": "8", "iqn-acting-fractions": "8", "iqn-first-cosine": "0",
		"munchausen": "true", "munchausen-bonus": "online", "gamma": "0.997",
		"learning-rate": "1e-4", "adam-epsilon": "1.953125e-5", "target-every": "32k", "replay-capacity": "1048576",
		"per": "true", "per-exponent": "0.2", "per-beta": "0.2", "per-beta-end": "0.2",
		"explore": "epsilon", "epsilon-schedule": "exponential", "epsilon-end": "0.01", "epsilon-steps": "2M", "epsilon-until": "50%",
		"life-loss-terminal": "false", "eval-every": "250k", "eval-episodes": "100", "final-episodes": "100", "log-every": "64k",
	}},
}
