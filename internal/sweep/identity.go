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
	"github.com/dqn/dqn/setting"
)

const maxLabelBytes = 150 // a file's name may have 255

var hashedFolder = regexp.MustCompile(`^[^\n]*-([0-9a-f]{12})$`)

// diagnostics are the settings that say only how closely training is described in the log. They change no
// weight and no score, so a run that has begun is kept when they are edited.
var diagnostics = []string{"log-every", "plasticity-every", "plasticity-by-layer"}

// identity is the stored settings that leave a trace in a run's log. They are text, so that they are the same
// before and after a trip through JSON.
type identity map[string]string

func identityOf(lookup func(name string) *setting.Setting, stored map[string]any) identity {
	id := identity{}
	for key, value := range stored {
		if s := lookup(key); s == nil || s.Scope != setting.Process {
			id[key] = setting.Text(value)
		}
	}
	return id
}

// hashOf returns the hash that ends the name of a new run's folder.
func hashOf(c *config.Config) string { return identityOf(c.Declared().Lookup, c.Stored()).hash() }

func (id identity) hash() string {
	hash := sha256.New()
	for _, key := range slices.Sorted(maps.Keys(id)) {
		fmt.Fprintf(hash, "%s %q\n", key, id[key])
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
}

// results returns the part that decides the run's weights and scores.
func (id identity) results() identity {
	part := maps.Clone(id)
	maps.DeleteFunc(part, func(key, _ string) bool { return slices.Contains(diagnostics, key) })
	return part
}

// differences names the settings in which two identities differ.
func (id identity) differences(other identity) []string {
	all := maps.Clone(id)
	maps.Copy(all, other)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(key string) bool { return id[key] == other[key] })
}

func (r *Run) identity() identity { return identityOf(r.Config.Declared().Lookup, r.Config.Stored()) }

// folderName gives a name such as bigfish_resets_multi-step=3_seed=1-0123456789ab. Only the hash
// identifies the run; the rest is for people.
func folderName(c *config.Config, run experiments.Run, hash string) string {
	parts := []string{rundir.SafeName(c.Course.Games())}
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
