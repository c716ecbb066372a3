// Package levels makes the table of a run's training levels.
package levels

import (
	"cmp"
	"math"
	"slices"

	"github.com/dqn/dqn/internal/evaluate"
	"github.com/dqn/dqn/internal/text/table"
)

// orders maps each way to sort to its column. Every table of levels has these.
var orders = map[string]struct {
	column     string
	descending bool
}{
	"level":     {"level", false},
	"return":    {"return_mean", true},
	"gap":       {"value_gap_mean", false}, // the most overestimated first
	"gap-along": {"value_gap_along_mean", false},
	"visits":    {"episodes", true},
}

// Orders lists the ways to sort, the default first.
func Orders() []string { return []string{"level", "return", "gap", "gap-along", "visits"} }

// Measured returns the table of levels that were played afresh with a checkpoint's weights.
func Measured(levels []evaluate.Measured) *table.Table {
	t := &table.Table{Columns: []string{
		"level", "episodes", "return_mean", "return_stderr", "start_value", "value_gap_mean", "value_gap_stderr", "value_gap_along_mean", "distinct_episodes",
	}}
	for _, l := range levels {
		t.Add(l.Level, l.Episodes, l.Return, l.ReturnError, l.StartValue, l.Gap, l.GapError, l.GapAlong, l.Distinct)
	}
	return t
}

// Sort orders a table in one of [Orders]. Undefined values come last either way.
func Sort(t *table.Table, order string, reverse bool) {
	column := slices.Index(t.Columns, orders[order].column)
	descending := orders[order].descending
	if reverse {
		descending = !descending
	}
	key := func(row []any) float64 {
		x, ok := row[column].(float64)
		if !ok {
			x = float64(row[column].(int))
		}
		switch {
		case math.IsNaN(x):
			return math.Inf(1)
		case descending:
			return -x
		}
		return x
	}
	slices.SortStableFunc(t.Rows, func(a, b []any) int { return cmp.Compare(key(a), key(b)) })
}
