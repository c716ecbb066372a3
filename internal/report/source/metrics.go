package source

import (
	"maps"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/text/suggest"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// mostTags is the most tags that are remembered for a message.
const mostTags = 1000

// rowTypeOf returns the type of the rows that hold a tag: eval for eval-final/test/return_mean.
func rowTypeOf(tag string) string {
	if i := strings.IndexAny(tag, "/-"); i >= 0 {
		return tag[:i]
	}
	return tag
}

// IsAboutTask reports whether a metric is measured on each task, and not on the whole run.
func IsAboutTask(tag string) bool { return logging.IsAboutTask(rowTypeOf(tag)) }

// addMetrics keeps those of a row's numbers that the request names. Their tags are the same for every task.
func (l *Reader) addMetrics(run *runBuilder, row logging.Row) error {
	rowType := row.Head().Type
	wanted := slices.ContainsFunc(l.Metrics, func(tag string) bool { return rowTypeOf(tag) == rowType })
	// The first row of any other type is looked at too, so that a message can say what there is.
	if len(l.Metrics) == 0 || rowType == "config" || !wanted && l.sampled[rowType] {
		return nil
	}
	l.sampled[rowType] = true
	metrics, task := run.Metrics, row.Head().Task
	if logging.IsAboutTask(rowType) {
		metrics = run.taskNamed(task).metric
	}
	return logging.EachScalar(row, func(tag string, value float64) {
		tag = strings.TrimPrefix(tag, task+"/")
		l.NoteTag(tag)
		if slices.Contains(l.Metrics, tag) {
			metrics[tag] = append(metrics[tag], Point{row.Head().Step, value})
		}
	})
}

// NoteTag remembers that some run has a tag, so that a message can say what there is.
func (l *Reader) NoteTag(tag string) {
	if len(l.tags) < mostTags {
		l.tags[tag] = true
	}
}

// CheckMetrics refuses a metric that no run has.
func (l *Reader) CheckMetrics() error {
	for _, tag := range l.Metrics {
		if slices.ContainsFunc(l.Runs, func(run *Run) bool { return len(run.Metrics[tag]) > 0 }) {
			continue
		}
		known := slices.Sorted(maps.Keys(l.tags))
		related := slices.DeleteFunc(slices.Clone(known), func(other string) bool {
			return rowTypeOf(other) != rowTypeOf(tag) && !strings.HasSuffix(other, "/"+tag)
		})
		hint := "a metric is a row's type and field, such as train/loss"
		if len(related) > 0 {
			hint = "there are " + JoinNames(related)
		}
		return setting.Errorf("--metric: no run has a value of %q; %s", tag, Plain(suggest.Or(tag, known, hint)))
	}
	return nil
}
