package sweep

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/setting"
)

var hashedFolder = regexp.MustCompile(`^[^\n]*-([0-9a-f]{12})$`)

// diagnostics are the settings that say only how closely training is described in the log. They change no
// weight and no score, so a run that has begun is kept when they are edited.
var diagnostics = []string{"log-every", "plasticity-every", "plasticity-by-layer"}

// identity is the stored settings that leave a trace in a run's log. They are text, so that they are the same
// before and after a trip through JSON.
type identity map[string]string

// The keys of a run's origin.
const (
	branchAtKey = "branch-at" // the step at which a branch begins, or a shared part ends
	branchOfKey = "branch-of" // the hash of the results of a branch's shared part
	initFromKey = "init-from" // as the spec has it, which may be a whole sweep
)

func identityOf(lookup func(name string) *setting.Setting, stored map[string]any) identity {
	id := identity{}
	for key, value := range stored {
		if s := lookup(key); s == nil || s.Scope != setting.Process {
			id[key] = setting.Text(value)
		}
	}
	return id
}

// hashOf returns the hash of some settings.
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

// from returns the identity of a run that has these settings, and an origin.
func (id identity) from(origin identity) identity {
	whole := maps.Clone(id)
	maps.Copy(whole, origin)
	return whole
}

// identity returns that of the run as it begins, which no extension changes.
func (r *Run) identity() identity { return r.identityWith(r.first()) }

func (r *Run) identityWith(c *config.Config) identity {
	return identityOf(c.Declared().Lookup, c.Stored()).from(r.origin)
}
