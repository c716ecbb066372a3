// Package foreign reads other people's results as runs: tables of scores and of ranges, and the logs of
// Stable-Baselines3, CleanRL, OpenAI's Baselines and the like.
//
// Nothing is merged, split or named on a guess. Each run says how it was read, and whatever could be read in
// two ways is refused with a [setting.Error] that names the flag which settles it.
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

	toolFiles []toolFile
	toolRuns  []*toolRun // read, but not yet named
	fileNamed []naming   // the runs of tables that go by their file's name
}

// NewReader returns a reader that has read nothing yet.
func NewReader(request source.Request) *Reader {
	return &Reader{Reader: source.NewReader(request), used: map[string]bool{}}
}

// AssumedKeys lists what a request can assume.
func AssumedKeys() []string { return []string{"algorithm", "game", "mode", "frame-skip"} }

// assume returns what the request assumes for a key, or else a default.
func (l *Reader) assume(key, otherwise string) string {
	l.used["--assume "+key] = true
	return source.Plain(cmp.Or(l.Assumed[key], otherwise))
}

// Found counts the runs that have been read, and the files that wait for [Reader.Finish].
func (l *Reader) Found() int { return len(l.Runs) + len(l.toolFiles) + len(l.toolRuns) }

// Finish reads the files of other tools and names their runs. That comes last, since a run's files may be
// given one by one, and its name must tell it from all the others.
func (l *Reader) Finish() error {
	if err := l.readToolFolders(); err != nil {
		return err
	}
	if err := l.addToolRuns(); err != nil {
		return err
	}
	if err := labelApart(l.fileNamed); err != nil {
		return err
	}
	l.unifyGames()
	return l.settleRepeatedRows()
}

// CheckUsed refuses a request of which some part applied to none of the files.
func (l *Reader) CheckUsed() error {
	for _, key := range slices.Sorted(maps.Keys(l.Assumed)) {
		if !l.used["--assume "+key] {
			return setting.Errorf("--assume %s has no effect: every input gives its own, or needs none", key)
		}
	}
	for _, role := range slices.Sorted(maps.Keys(l.Columns)) {
		if !l.used["--column "+role] {
			return setting.Errorf("--column %s=%s has no effect: no table has that column", role, l.Columns[role])
		}
	}
	for _, flag := range []struct{ name, value, why string }{
		{"--tag", l.Tag, "no input is another tool's TensorBoard events"},
		{"--folders", l.Folders, "it fits the path of no run of another tool"},
		{"--monitors", l.Monitors, "no folder holds several monitors"},
		{"--restarts", l.Restarts, "no run of another tool begins again"},
		{"--wide", l.Wide, "no input is a table without a column for the score"},
	} {
		if flag.value != "" && !l.used[flag.name] {
			return setting.Errorf("%s has no effect: %s", flag.name, flag.why)
		}
	}
	return nil
}
