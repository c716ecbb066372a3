package foreign

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/text/csvfile"
)

// hasFailed reports whether a row's state is that of a run which stopped short for good.
func hasFailed(row tableRow) bool {
	return slices.Contains([]string{"crashed", "failed", "killed", "preempted"}, fold(row.cells["state"]))
}

func isRunning(row tableRow) bool { return fold(row.cells["state"]) == "running" }

// keepScoredRows drops the rows that hold no result, and refuses one that does not say whose it is.
func (t *scoreTable) keepScoredRows() error {
	var kept []tableRow
	whose := func(row tableRow) runIdentity {
		return runIdentity{algorithm: row.cells["algorithm"], mode: row.cells["mode"], game: row.cells["game"], run: row.cells["run"]}
	}
	finished := map[runIdentity]bool{}
	for _, row := range t.rows {
		if t.has("run") && !hasFailed(row) && !isRunning(row) {
			finished[whose(row)] = true
		}
	}
	for _, row := range t.rows {
		isEmpty := func(role string) bool { return t.has(role) && row.cells[role] == "" }
		naming := []string{"algorithm", "game", "run"}
		// NaN may be where a run diverged, and so may a run's only score if it is missing, since pandas writes NaN so.
		isOnlyScore := t.has("run") && !t.has("step") && t.wide == ""
		mayHaveFailed := !t.ofMeans && (hasFailed(row) || isOnlyScore || strings.EqualFold(row.cells["score"], "nan"))
		switch empty := slices.IndexFunc(naming, isEmpty); {
		case isEmpty("game") && row.cells["run"] == "": // such as a total
			t.skip(row.line, "names no game or run")
		case slices.Contains([]string{"total", "mean", "average", "median", "iqm"}, fold(row.cells["game"])):
			t.skip(row.line, "sums up the games")
		case empty >= 0:
			return fmt.Errorf("line %d: the %s is empty", row.line, naming[empty])
		case csvfile.IsMissing(row.cells["score"]) && !mayHaveFailed:
			t.skipScore(row)
		case isRunning(row):
			t.skip(row.line, "is of a run whose state is running")
		case hasFailed(row) && finished[whose(row)]:
			t.skip(row.line, "is a failed attempt at a run that also finished")
		default:
			kept = append(kept, row)
			if _, ok := t.notation.Count(row.cells["step"]); !ok && t.has("step") && t.badStep == nil && !hasFailed(row) {
				t.badStep = fmt.Errorf("line %d: the step %.40q is not a whole number", row.line, row.cells["step"])
			}
		}
	}
	t.rows = kept
	return nil
}
