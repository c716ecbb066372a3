package source

import (
	"fmt"
	"slices"
)

// Request says what to read besides the scores, and how to read other people's files.
type Request struct {
	Details      bool     // the plasticity, layer and level rows, which most tables do without
	LevelHistory bool     // every level row, and not only each level's latest
	Metrics      []string // logged fields, by the tags of [logging.EachScalar]

	Split   string            // under train, another tool's training returns come before its evaluations
	Columns map[string]string // a table's own names for some roles
	Assumed map[string]string // an algorithm, a game or a mode, for the files that do not give them
	Tag     string            // the TensorBoard scalar that holds the score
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
