package config

import (
	"github.com/dqn/dqn/levelsampler"
)

// setting is one flag, which is also a key of a settings file.
type setting struct {
	name    string
	value   value
	initial string // the default, as a user would type it
	help    string
	// local settings change where a run goes or what it reports, but never what it learns.
	local bool
	// implied, if set, gives a default that depends on earlier settings, or "" for the usual one.
	implied func() string
	// needs says why the setting has no effect, or returns "" if it has one.
	needs func() string
}

type topic struct {
	title    string
	settings []setting
}

func learning(name string, v value, initial, help string) setting {
	return setting{name: name, value: v, initial: initial, help: help, needs: func() string { return "" }}
}

func local(name string, v value, initial, help string) setting {
	s := learning(name, v, initial, help)
	s.local = true
	return s
}

// when makes the setting depend on a parent option. The reason completes "it has no effect …".
func (s setting) when(on func() bool, reason string) setting {
	outer := s.needs
	s.needs = func() string {
		if outer() == "" && !on() {
			return reason
		}
		return outer()
	}
	return s
}

// implying gives the setting a default that depends on earlier ones, wherever f's result is not "".
func (s setting) implying(f func() string) setting {
	s.implied = f
	return s
}

// provided implies a text while the condition holds.
func provided(condition func() bool, text string) func() string {
	return func() string { return map[bool]string{true: text}[condition()] }
}

// topics declares every setting, bound to c's fields. The defaults are the preset quick.
func (c *Config) topics() []topic {
	return []topic{
		{"Run", c.runSettings()},
		{"Environment", c.environmentSettings()},
		{"Procgen", c.procgenSettings()},
		{"Atari", c.atariSettings()},
		{"Learning", c.learningSettings()},
		{"Agent", c.agentSettings()},
		{"Prioritized replay", c.prioritySettings()},
		{"Exploration", c.explorationSettings()},
		{"Resets", c.resetSettings()},
		{"Level choice", c.levelChoiceSettings()},
		{"Watching (0 turns one off)", c.watchingSettings()},
	}
}

func (c *Config) runSettings() []setting {
	return []setting{
		local("preset", choice(&c.Preset, presetNames()...), "quick", "the defaults of the other settings; atari for Atari, vector for vectors").
			implying(func() string { return c.familyPreset }),
		local("config", input("FILE"), "", "YAML or JSON settings, keyed as these flags; a run.json works"),
		learning("seed", count(&c.Seed, 0, maxCount), "1", "decides all randomness, but no list of levels"),
		learning("steps", count(&c.Steps, 1, maxCount), "1M", "environment steps, rounded up to a multiple of --num-envs"),
		local("out", text(&c.Out, "DIR"), "", "the run's folder (default: a new one under runs/)"),
		local("name", text(&c.Name, "TEXT"), "", "a label for the run"),
		local("threads", count(&c.Threads, 0, 1024), "0", "CPU threads, 0 for all; never changes a result"),
		local("device", device(&c.Device), "auto", "where the network runs"),
		learning("precision", choice(&c.Precision, "auto", "float32", "tf32", "bf16"), "auto", "of the layers' products; auto is tf32 on a GPU, and float32 on the CPU"),
		local("cuda-graphs", boolean(&c.CUDAGraphs), "false", "replay acting and updates as CUDA graphs"),
		learning("shard-size", count(&c.ShardSize, 1, maxBatch), "64", "samples that one CPU thread learns from at a time"),
		local("check", boolean(&c.Check), "false", "examine every tensor's gradient in every update"),
	}
}

func (c *Config) learningSettings() []setting {
	return []setting{
		learning("multi-step", count(&c.MultiStep, 1, 10_000), "3", "n, the steps in a return"),
		learning("gamma", number(&c.Gamma, closed(0, 1)), "0.99", "the discount"),
		learning("batch-size", count(&c.BatchSize, 1, maxBatch), "128", "transitions in an update"),
		learning("learning-rate", number(&c.LearningRate, positive), "5e-4", "Adam's step size"),
		learning("adam-epsilon", number(&c.AdamEpsilon, positive), "1.5e-4", "Adam's ε"),
		learning("max-grad-norm", number(&c.MaxGradNorm, nonNegative), "10", "clip the global gradient norm here, 0 for never"),
		learning("warmup-steps", c.period(&c.WarmupSteps, 0), "5000", "steps of random actions before learning starts"),
		learning("train-every", count(&c.TrainEvery, 1, maxCount), "32", "steps between updates"),
		learning("target-every", count(&c.TargetEvery, 1, maxCount), "6400", "steps between moves of the target network"),
		learning("target-tau", number(&c.TargetTau, aboveZeroToOne), "1", "how far the target moves: 1 copies, less is Polyak averaging"),
		learning("replay-capacity", count(&c.ReplayCapacity, 1, maxCount), "300k", "transitions in the replay"),
		learning("reward", choice(&c.Reward, "scale", "clip", "raw"), "clip", "what the learner sees: scaled by the return's deviation, clipped to ±1, or raw"),
	}
}

func (c *Config) resetSettings() []setting {
	reset := func(s setting) setting { return s.when(c.resets, "without --reset-every") }
	return []setting{
		learning("reset-every", c.period(&c.ResetEvery, 0), "0", "steps between resets, 0 for none"),
		reset(learning("reset-until", c.period(&c.ResetUntil, 0), "0", "no multiple of --reset-every past this step resets; 0 for no limit")),
		reset(learning("reset-method", choice(&c.ResetMethod, ResetWhole, ResetReDo), ResetWhole, "redraw whole layers, or only their dormant units")),
		reset(learning("reset-layers", nameList(&c.ResetLayers), "", "names, prefixes or globs of layers (default: head; under redo, all)")),
		reset(learning("reset-shrink", number(&c.ResetShrink, zeroToBelowOne), "0", "the share of the old weights to keep")).
			when(func() bool { return c.ResetMethod == ResetWhole }, "with --reset-method redo"),
		reset(learning("reset-keep-moments", boolean(&c.ResetKeepMoments), "false", "leave Adam's state as it is")),
	}
}

func (c *Config) levelChoiceSettings() []setting {
	plr := func(s setting) setting {
		return s.when(func() bool { return c.LevelSampler == levelsampler.Prioritized }, "without --level-sampler plr")
	}
	return []setting{
		learning("level-sampler", choice(&c.LevelSampler, levelsampler.Uniform, levelsampler.Sequential, levelsampler.Prioritized),
			"uniform", "how each training episode's level is chosen"),
		plr(learning("plr-score", choice(&c.PLRScore, levelsampler.Scores()...), "value-l1", "what makes a level worth replaying")),
		plr(learning("plr-alpha", number(&c.PLRAlpha, aboveZeroToOne), "1", "the weight of the latest episode in a level's score")),
		plr(learning("plr-transform", choice(&c.PLRTransform, levelsampler.Transforms()...), "rank", "how scores become weights")),
		plr(learning("plr-temperature", number(&c.PLRTemperature, positive), "0.1", "lower favours the top scores more")).
			when(func() bool { return c.PLRTransform != levelsampler.Max }, "with --plr-transform max"),
		plr(learning("plr-staleness", number(&c.PLRStaleness, closed(0, 1)), "0.1", "the share of replays chosen by time since the last")),
		plr(learning("plr-min-seen", number(&c.PLRMinSeen, closed(0, 1)), "1", "the fraction of levels to see before any is replayed")),
	}
}

func (c *Config) watchingSettings() []setting {
	return []setting{
		local("eval-every", c.period(&c.EvalEvery, 0), "10%", "steps between evaluations"),
		local("eval-episodes", count(&c.EvalEpisodes, 0, heldOutLevels), "32", "episodes of each split in an evaluation"),
		local("final-episodes", count(&c.FinalEpisodes, 0, heldOutLevels), "200", "episodes of each split at the end"),
		local("eval-resets", boolean(&c.EvalResets), "false", "also evaluate just before and after each reset").
			when(c.resets, "without --reset-every").
			when(func() bool { return c.EvalEpisodes > 0 }, "with --eval-episodes 0"),
		local("log-every", c.period(&c.LogEvery, 0), "10k", "steps between train and perf rows"),
		local("plasticity-every", c.period(&c.PlasticityEvery, 0), "10%", "steps between plasticity rows"),
		local("checkpoint-every", c.interval(&c.CheckpointEvery), "15m", "steps (2M) or time (90s, 15m, 2h) between checkpoints"),
		local("tensorboard", boolean(&c.TensorBoard), "false", "also write TensorBoard events into the run's folder"),
	}
}

func (c *Config) settings() []setting {
	var all []setting
	for _, t := range c.topics() {
		all = append(all, t.settings...)
	}
	return all
}

func names(settings []setting) []string {
	list := make([]string, len(settings))
	for i, s := range settings {
		list[i] = s.name
	}
	return list
}
