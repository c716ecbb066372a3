// Package migrate brings what earlier releases stored up to date, as it is read. Nothing on disk changes: a log
// cannot be rewritten, since checkpoints hold its checksum.
//
// Stored settings carry no version. Instead a setting never changes its meaning, and each step of [Upgrade]
// leaves today's settings as they are. To add a built-in setting, list it in added; to drop one, in removed.
// A default may change freely, since a run stores every setting that has an effect.
package migrate

import (
	"maps"
	"slices"

	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// settings are stored settings as JSON holds them, so every number is a float64.
type settings = map[string]any

// addition is a setting that older runs lack.
type addition struct {
	name string
	was  any                 // the value at which dqn does what it did without the setting
	acts func(settings) bool // whether a run with these settings stores it
}

// added is in order, since whether a setting acts may depend on an earlier one. The conditions name a neighbouring
// setting where they can, so that they also hold for a researcher's own agent.
var added = []addition{
	{"agent", "dqn", beside("steps")},
	{"init-from", "", beside("log-every")},
	{"repeat-stages", 1.0, beside("stages")},
	{"end-patience", 0.0, never}, // which is Absent, since the measuring settings that it depends on are not in a log
	{"action-repeat", 1.0, beside("num-envs")},
	{"difficulty", 0.0, beside("frame-skip")},
	{"fire-starts", false, beside("frame-skip")},
	{"env-wrappers", "", beside("gym-args")},
	{"observations", "plain", beside("gym-args")},
	{"action-mask", false, beside("gym-args")},
	{"fresh-episodes", false, beside("gym-args")},
	{"isolate-envs", false, beside("gym-args")},
	{"reward-scale-gamma", 0.0, with("reward", "scale")},
	{"reward-factor", 1.0, beside("reward")},
	{"normalize-observations", false, beside("reward")},

	{"updates-each", 1.0, beside("target-tau")},
	{"per-beta-end", 1.0, beside("per-beta")},
	{"optimizer", "adam", beside("adam-epsilon")},
	{"learning-rate-schedule", "constant", beside("adam-epsilon")},
	{"epsilon-until", 0.0, beside("epsilon-schedule")},
	{"unstick", false, beside("eval-epsilon")},
	{"epsilon-hold", 1.0, with("explore", "epsilon", "per-actor")},

	{"width", 1.0, beside("head-init")},
	{"head-width", 0.0, beside("head-init")},
	{"activation", "auto", beside("head-init")},
	{"layer-norm", false, func(s settings) bool { return s["head-init"] != nil && s["net"] != "hadamax" }},
	{"spectral-norm", false, beside("head-init")},
	{"rescale-features", false, beside("head-init")},
	{"trunk-init", "auto", beside("head-init")},
	{"output-gain", 0.0, beside("head-init")},
	{"mlp-width", 128.0, with("net", "mlp")},
	{"recurrent", "none", with("agent", "dqn", "ppo", "a2c")},
	{"ppo-clip-schedule", "constant", with("agent", "ppo")},
	{"initial-log-deviation", 0.0, with("agent", "ppo", "a2c", "reinforce")},
	{"scale-actions", false, func(s settings) bool {
		return s["gym-args"] != nil && with("agent", "ppo", "a2c", "reinforce", "sac", "td3")(s)
	}},

	{"anneal-updates", 0.0, with("agent", "dqn")},
	{"td-loss", "huber", with("head", "scalar")},
	{"munchausen", false, with("agent", "dqn")},
	{"noisy-sigma", 0.5, with("noisy", true)},
	{"act-by-target", false, with("agent", "dqn")},

	{"reset-target", "copy", with("reset-method", "whole")},
	{"inject-at", 0.0, beside("reset-every")},
	{"reset-learning-rate", false, func(s settings) bool {
		resets := s["reset-method"] == "whole" || s["inject-at"] != 0.0
		return resets && s["learning-rate-end"] != nil
	}},
	{"dormant-threshold", 0.1, beside("reset-every")},
	{"weight-decay", 0.0, beside("reset-every")},
	{"l2-init", 0.0, beside("reset-every")},
	{"continual-backprop", 0.0, beside("reset-every")},
	{"plr-lambda", 0.95, with("plr-score", "value-l1", "gae", "positive-value-loss")},
	{"plr-refresh", "episode", func(s settings) bool { return s["plr-score"] != nil && s["rollout"] != nil }},
	{"plasticity-by-layer", false, func(s settings) bool { return s["plasticity-every"] != nil && s["plasticity-every"] != 0.0 }},
}

func never(settings) bool { return false }

// beside is the condition that another setting is stored.
func beside(name string) func(settings) bool {
	return func(s settings) bool { return s[name] != nil }
}

// with is the condition that another setting has one of some values.
func with(name string, values ...any) func(settings) bool {
	return func(s settings) bool { return slices.Contains(values, s[name]) }
}

// removed gives the upgrade step for each flag that is gone. Stored settings lose it.
var removed = map[string]string{
	"kernels":           "--kernels is gone, since every run has the fastest kernels; leave it out",
	"shard-size":        "--shard-size is gone, since every core now works on any batch; leave it out",
	"acting-shard-size": "--acting-shard-size is gone, since every core now works on any batch; leave it out",
}

// removedPresets gives the upgrade step for each preset that is gone. Stored settings hold all that their preset
// gave them, so they get another as a label.
var removedPresets = map[string]struct{ label, step string }{
	"atari100k": {"atari", "the preset atari100k is gone, since it followed no paper; use --preset drq-eps"},
}

// Removed returns the upgrade step for a flag that an earlier release had.
func Removed(flag string) (step string, ok bool) {
	step, ok = removed[flag]
	return step, ok
}

// RemovedPreset returns the upgrade step for a preset that an earlier release had.
func RemovedPreset(name string) (step string, ok bool) {
	preset, ok := removedPresets[name]
	return preset.step, ok
}

// Added returns, by name, the value that each added setting has in the runs from before it.
func Added() map[string]string {
	values := map[string]string{}
	for _, a := range added {
		values[a.name] = setting.Text(a.was)
	}
	return values
}

// IsOld reports whether stored settings are from a release that left out those at their first values. Such a run
// would have had to change all of these to pass for a newer one.
func IsOld(stored map[string]any) bool {
	lacks := func(name string) bool { return stored[name] == nil }
	return !lacks("shard-size") && lacks("acting-shard-size") || slices.ContainsFunc([]string{"reward-factor", "dormant-threshold", "continual-backprop"}, lacks)
}

// Upgrade returns a run's stored settings as this release stores them for such a run. They may be all of them, as
// in run.json, or only the learning settings, as in a config row.
func Upgrade(stored map[string]any) map[string]any {
	if stored == nil {
		return nil
	}
	s := maps.Clone(stored)
	for name := range removed {
		delete(s, name)
	}
	if preset, ok := removedPresets[setting.Text(s["preset"])]; ok {
		s["preset"] = preset.label
	}
	// A learning rate that falls through the whole run was stored as a count of steps, which an extension outlasted.
	steps, _ := s["steps"].(float64)
	warmup, _ := s["warmup-steps"].(float64)
	if IsOld(stored) && s["learning-rate-steps"] == max(steps-warmup, 1) {
		s["learning-rate-steps"] = 0.0
	}
	for _, a := range added {
		if s[a.name] == nil && a.acts(s) {
			s[a.name] = a.was
		}
	}
	return s
}

// UpgradeRow upgrades a config row. Each of its parents holds only the settings in which it differs from its child, so
// those are filled in, upgraded, and compared again.
func UpgradeRow(row *logging.Config) {
	child := row.Settings
	row.Settings = Upgrade(child)
	for i, parent := range slices.Backward(row.Parents) {
		whole := settings{}
		maps.Copy(whole, child)
		maps.Copy(whole, parent.Settings)
		maps.DeleteFunc(whole, func(_ string, value any) bool { return value == nil })
		row.Parents[i].Settings = setting.Differences(Upgrade(whole), Upgrade(child))
		child = whole
	}
}
