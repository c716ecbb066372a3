// Package foreign reads other people's results as runs: tables of scores and of ranges, and the files that
// Stable-Baselines3 and TensorBoard leave behind.
package foreign

import (
	"cmp"
	"maps"
	"slices"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/setting"
)

// Reader adds other people's runs to those of dqn's own logs.
type Reader struct {
	*source.Reader
	used map[string]bool // the parts of the request that have had an effect, as they are typed
}

// NewReader returns a reader that has read nothing yet.
func NewReader(request source.Request) *Reader {
	return &Reader{Reader: source.NewReader(request), used: map[string]bool{}}
}

// AssumedKeys lists what a request can assume.
func AssumedKeys() []string { return []string{"algorithm", "game", "mode"} }

// assume returns what the request assumes for a key, or else a guess.
func (l *Reader) assume(key, guess string) string {
	l.used["--assume "+key] = true
	return source.Plain(cmp.Or(l.Assumed[key], guess))
}

// CheckUsed refuses a request of which some part applied to none of the files.
func (l *Reader) CheckUsed() error {
	for _, key := range slices.Sorted(maps.Keys(l.Assumed)) {
		if !l.used["--assume "+key] {
			return setting.Errorf("--assume %s has no effect: every input gives its own", key)
		}
	}
	for _, role := range slices.Sorted(maps.Keys(l.Columns)) {
		if !l.used["--column "+role] {
			return setting.Errorf("--column %s=%s has no effect: no table has that column", role, l.Columns[role])
		}
	}
	if l.Tag != "" && !l.used["--tag"] {
		return setting.Errorf("--tag has no effect: no input is another tool's TensorBoard events")
	}
	return nil
}
