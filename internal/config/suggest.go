package config

import (
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/text/suggest"
)

// synonyms lists, for a setting, what other trainers and papers call it.
var synonyms = map[string]string{
	"action-repeat":   "repeat",
	"agent":           "algorithm alg method",
	"batch-size":      "bs minibatch-size",
	"device":          "gpu cuda cpu no-cuda",
	"entropy-weight":  "ent-coef entropy-coef",
	"env":             "game env-id environment task",
	"epochs":          "n-epochs update-epochs ppo-epoch",
	"epsilon-end":     "end-e final-epsilon epsilon-min min-epsilon exploration-final-eps",
	"epsilon-start":   "start-e initial-epsilon initial-eps exploration-initial-eps",
	"epsilon-steps":   "epsilon-decay exploration-fraction",
	"eval-episodes":   "n-eval-episodes",
	"eval-every":      "eval-interval eval-frequency",
	"gamma":           "discount discount-factor",
	"gym-args":        "env-kwargs kwargs",
	"lambda":          "gae-lambda lam",
	"learning-rate":   "lr step-size",
	"log-every":       "log-interval log-freq",
	"max-grad-norm":   "grad-clip clip-grad",
	"minibatches":     "num-minibatches",
	"mode":            "difficulty",
	"multi-step":      "n-step nstep n-steps update-horizon",
	"net":             "network arch architecture model policy",
	"num-envs":        "n-envs actors num-actors workers num-workers",
	"out":             "output outdir output-dir logdir log-dir save-dir",
	"per":             "prioritized prioritized-replay",
	"per-beta":        "beta",
	"per-exponent":    "alpha per-alpha",
	"ppo-clip":        "clip-range clip-coef clip-param",
	"replay-capacity": "buffer-size buffer replay-size memory-size",
	"rollout":         "n-steps num-steps",
	"steps":           "timesteps total-timesteps n-timesteps total-steps max-steps num-steps frames",
	"target-every":    "target-update-interval target-network-frequency",
	"target-tau":      "tau polyak",
	"train-every":     "train-frequency update-every gradient-steps",
	"value-weight":    "vf-coef value-loss-coef",
	"warmup-steps":    "learning-starts",
}

// Suggest is [suggest.Or] for the name of a setting or a flag, and knows what settings are called elsewhere.
// The names may all begin with dashes.
func Suggest(typed string, known []string, otherwise string) string {
	bare := strings.TrimLeft(typed, "-")
	var meant []string
	for _, name := range known {
		if slices.Contains(strings.Fields(synonyms[strings.TrimLeft(name, "-")]), bare) {
			meant = append(meant, name)
		}
	}
	if meant != nil {
		return suggest.Question(meant)
	}
	if rest, ok := strings.CutPrefix(bare, "eps"); ok && (rest == "" || rest[0] == '-') {
		typed = strings.Replace(typed, "eps", "epsilon", 1)
	}
	return suggest.Or(typed, known, otherwise)
}
