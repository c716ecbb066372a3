package foreign

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dqn/dqn/setting"
)

// The EDE trainer's flags (level_replay/dqn_args.py) all work as aliases, so that its command lines do.

// edeRenames differ from ours in name alone.
var edeRenames = map[string]string{
	"env-name": "env", "distribution-mode": "mode", "num-processes": "num-envs", "t-max": "steps",
	"num-train-seeds": "num-levels", "base-seed": "start-level", "seed-path": "levels-file",
	"memory-capacity": "replay-capacity", "exp-name": "name",
	"num-test-seeds": "eval-episodes", "final-num-test-seeds": "final-episodes", "noisy-layers": "noisy",
	"eps-z-n": "epsilon-z-longest", "eps-z-mu": "epsilon-z-exponent",
	"diff-eps-schedule-base": "actor-base", "diff-eps-schedule-exp": "actor-exponent",
	"level-replay-score-transform": "plr-transform", "level-replay-temperature": "plr-temperature",
	"level-replay-rho": "plr-min-seen", "staleness-coef": "plr-staleness",
}

// edeVectorSteps count vector steps, where ours count environment steps.
var edeVectorSteps = map[string]string{
	"reset-interval": "reset-every", "start-timesteps": "warmup-steps", "train-freq": "train-every",
	"eval-freq": "eval-every", "eps-decay-period": "epsilon-steps",
}

// edeChoices are the switches that choose a value of one of our settings.
var edeChoices = []struct{ alias, name, value string }{
	{"qrdqn", "head", "qr"}, {"c51", "head", "c51"},
	{"drq", "augment", "drq"}, {"autodrq", "augment", "auto"},
	{"eps-z", "explore", "epsilon-z"}, {"thompson-sampling", "explore", "thompson"},
}

// edePeriods are that trainer's defaults for the flags of [edeVectorSteps].
var edePeriods = map[string]int{"start-timesteps": 2000, "train-freq": 1, "eval-freq": 1000, "eps-decay-period": 8000}

// edeTargetUpdate is its default for target_update.
const edeTargetUpdate = 32_000

var (
	edeAlwaysOn = []string{"log-per-seed-stats", "track-seed-weights", "save-model"}
	edeOthers   = []string{"algo", "target-update", "n-ensemble", "level-replay-strategy"}
	edeSwitches = []string{
		"qrdqn", "double-qrdqn", "c51", "drq", "autodrq", "eps-z", "thompson-sampling", "qrdqn-bootstrap", "diff-epsilon-schedule",
		"noisy-layers", "log-per-seed-stats", "track-seed-weights", "save-model",
	}
	edeScores = map[string]string{
		"value-l1": "value-l1", "gae": "gae", "positive-value-loss": "positive-value-loss", "one-step-td-error": "td-error",
	}
)

// EDENames are the flags that only that trainer has, and which so imply its defaults.
var EDENames = slices.Concat(slices.Sorted(maps.Keys(edeRenames)), slices.Sorted(maps.Keys(edeVectorSteps)), edeOthers, edeSwitches)

// Many of the flags below have common names, such as --alpha. So none implies that trainer's defaults,
// and a setting of the same name, as a researcher's component may declare, goes first.

// edeSynonyms mean one of our settings wherever they are given.
var edeSynonyms = map[string]string{
	"v-min": "c51-min", "v-max": "c51-max", "atoms": "c51-atoms", "norm-clip": "max-grad-norm",
	"adam-eps": "adam-epsilon", "end-eps": "epsilon-end", "eval-eps": "eval-epsilon",
}

// edeFlag is a flag that is read only beside one of [EDENames].
type edeFlag struct {
	initial string // its default there; at that value it asks for nothing
	ours    string // the setting that another value gives; empty if that value is refused
	value   string // which that setting gets; empty for the flag's own
}

var edeFlags = map[string]edeFlag{
	"alpha":                {initial: "0.5", ours: "per-exponent"},
	"beta":                 {initial: "0.4", ours: "per-beta"},
	"hidden-size":          {initial: "512", ours: "head-width"},
	"level-replay-alpha":   {initial: "1", ours: "plr-alpha"},
	"no-cuda":              {initial: "false", ours: "device", value: "cpu"},
	"no-ret-normalization": {initial: "false", ours: "reward", value: "raw"},

	"ale-uncertainty": edeOff, "atc": edeOff, "attach-task-id": edeOff, "bootstrap-dqn": edeOff, "bootstrap-dqn-ucb": edeOff, "ere": edeOff,
	"full-train-distribution": edeOff, "per-seed-buffer": edeOff, "polyak-target-update": edeOff, "qrdqn-always-train-feat": edeOff,
	"rank-based-per": edeOff, "simple-dqn": edeOff, "total-uncertainty": edeOff, "uadqn": edeOff, "use-average-target": edeOff,
	"use-sequential-levels": edeOff, "use-wbb": edeOff,

	"anchor-loss": {initial: "0"}, "arch": {initial: "large"}, "clip-param": {initial: "0.2"}, "entropy-coef": {initial: "0.01"},
	"eps": {initial: "1e-5"}, "explore-strat": {}, "gae-lambda": {initial: "0.95"}, "history-length": {initial: "1"},
	"initial-eps": {initial: "1"}, "level-replay-eps": {initial: "0.05"}, "level-replay-nu": {initial: "0.5"},
	"level-replay-schedule": {initial: "proportionate"}, "max-episode-length": {initial: "108000"}, "min-priority": {initial: "0.01"},
	"model": {initial: "none"}, "noisy-std": {initial: "0.5"}, "num-steps": {initial: "256"}, "opt-step-per-interaction": {initial: "1"},
	"ppo-epoch": {initial: "3"}, "reward-clip": {initial: "0"}, "staleness-temperature": {initial: "1"},
	"staleness-transform": {initial: "power"}, "t": {initial: "0"}, "tau": {initial: "0.005"}, "value-loss-coef": {initial: "0.5"},
	"wbb-temperature": {initial: "10"},
}

var edeOff = edeFlag{initial: "false"}

// These change only what that trainer logs and saves. The first are switches.
var (
	edeLogSwitches = []string{"advanced-test", "disable-checkpoint", "interactive", "record-final-eval", "record-td-error", "render", "verbose", "wandb"}
	edeLogging     = slices.Concat(edeLogSwitches, []string{
		"checkpoint-interval", "custom-name", "exploration-coeff-mult", "exploration-coeff-n", "log-dir", "log-interval", "model-path",
		"save-dir", "save-interval", "wandb-group", "wandb-project", "wandb-tags", "weight-log-interval", "xpid",
	})
)

// EDECommonNames are that trainer's flags other than [EDENames].
var EDECommonNames = slices.Concat(slices.Sorted(maps.Keys(edeSynonyms)), slices.Sorted(maps.Keys(edeFlags)), edeLogging)

// IsEDESwitch reports whether one of that trainer's flags takes True or False.
func IsEDESwitch(name string) bool {
	return slices.Contains(edeSwitches, name) || slices.Contains(edeLogSwitches, name) || edeFlags[name].initial == "false"
}

// Key returns a name in its usual spelling, or our own name for a flag of the EDE trainer that differs in nothing else.
func Key(name string) string {
	key := setting.Key(name)
	if ours, ok := edeRenames[key]; ok {
		return ours
	}
	return key
}

// asksFor reports whether a flag's text differs from its default.
func (f edeFlag) asksFor(text string) (bool, error) {
	if f.initial == "false" {
		return setting.ParseBool(text)
	}
	if initial, err := strconv.ParseFloat(f.initial, 64); err == nil {
		x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		return err != nil || x != initial, nil
	}
	return setting.Fold(text) != f.initial, nil
}
