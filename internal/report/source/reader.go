package source

import (
	"fmt"
	"slices"
)

// Request says what to read besides the scores, and how to read other people's files.
type Request struct {
	Details      bool     // the plasticity, layer and level rows, which most tables do without
	LevelHistory bool     // every level row, and not only each level's latest
	SavedLevels  bool     // the level rows of stored evaluations
	Metrics      []string // logged fields, by the tags of [logging.EachScalar]

	Split   string            // under train, another tool's training returns come before its evaluations
	Columns map[string]string // a table's own names for some roles
	Assumed map[string]string // an algorithm, a game, a mode or a frame skip, for the files that do not give them
	Tag     string            // the TensorBoard scalar that holds the score

	// These settle what other people's files leave in doubt. If one is empty, such files are refused.
	Folders  string // a pattern that says what the names of a run's folders mean
	Monitors string // what the monitors of one folder are
	Restarts string // what to make of a log that begins again, or of two with one seed
	Wide     string // what the columns of a wide table are
}

// Reader gathers the runs of a report's files, and warnings of whatever it leaves out.
type Reader struct {
	Request
	Runs     []*Run
	Warnings []string
	tags     map[string]bool // those met in the search for the request's metrics
	sampled  map[string]bool // the row types of which tags have been noted
}

// NewReader returns a reader that has read nothing yet.
func NewReader(request Request) *Reader {
	return &Reader{Request: request, tags: map[string]bool{}, sampled: map[string]bool{}}
}

// Warn adds a warning.
func (l *Reader) Warn(format string, args ...any) {
	l.Warnings = append(l.Warnings, Plain(fmt.Sprintf(format, args...)))
}

// WarnOnce is for a warning that would be the same for each of many files.
func (l *Reader) WarnOnce(format string, args ...any) {
	if !slices.Contains(l.Warnings, Plain(fmt.Sprintf(format, args...))) {
		l.Warn(format, args...)
	}
}
