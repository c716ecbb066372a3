package sweep

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dqn/dqn/experiments"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/rundir"
)

// incidental settings leave no trace in a run's log. Every other setting, and so any that is added
// later, is part of the run's identity: at worst that repeats a run, and never keeps a stale one.
var incidental = []string{"preset", "out", "name", "threads", "device", "cuda-graphs", "check", "checkpoint-every", "tensorboard", "env-timeout"}

const maxLabelBytes = 150 // a file's name may have 255

var hashedFolder = regexp.MustCompile(`^[^\n]*-([0-9a-f]{12})$`)

// identity returns the stored settings that decide a run's results and scores. They are text, so
// that they are the same before and after a trip through JSON.
func identity(stored map[string]any) map[string]string {
	texts := map[string]string{}
	for key, value := range stored {
		if !slices.Contains(incidental, key) {
			texts[key] = config.Text(value)
		}
	}
	return texts
}

func hashOf(stored map[string]any) string {
	hash, texts := sha256.New(), identity(stored)
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		fmt.Fprintf(hash, "%s %q\n", key, texts[key])
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
}

// differences names the settings in which two runs' identities differ.
func differences(a, b map[string]any) []string {
	left, right := identity(a), identity(b)
	all := maps.Clone(left)
	maps.Copy(all, right)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(key string) bool { return left[key] == right[key] })
}

// folderName gives a name such as bigfish_resets_multi-step=3_seed=1-0123456789ab. Only the hash
// identifies the run; the rest is for people.
func folderName(c *config.Config, run experiments.Run, hash string) string {
	parts := []string{rundir.SafeName(c.Env)}
	if run.Variant != "" {
		parts = append(parts, rundir.SafeName(run.Variant))
	}
	for _, s := range run.Grid {
		if s.Key != "env" && s.Key != "seed" {
			parts = append(parts, rundir.SafeName(s.Key+"="+strings.Join(s.Values, "+")))
		}
	}
	if run.Trial > 0 {
		parts = append(parts, fmt.Sprintf("trial=%d", run.Trial))
	}
	label := strings.Join(parts, "_")
	label = strings.ToValidUTF8(label[:min(len(label), maxLabelBytes)], "")
	return fmt.Sprintf("%s_seed=%d-%s", label, c.Seed, hash)
}
