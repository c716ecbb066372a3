package foreign

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/setting"
)

// tellingValues is how many different values a curve needs for no other run to have it by chance. Many runs
// share a flat one, such as MountainCar's -200.
const tellingValues = 5

// withoutCopies keeps one of the runs that were logged twice. The RL Zoo writes each run's events to a folder of
// their own, and a job that is repeated with its seed logs the same curve again.
func (l *Reader) withoutCopies(runs []*toolRun) (kept []*toolRun) {
	for _, run := range runs {
		i := slices.IndexFunc(kept, func(other *toolRun) bool { return l.isCopy(run, other) })
		if i < 0 {
			kept = append(kept, run)
			continue
		}
		original, twin := kept[i], run
		if more := len(twin.fingerprint) - len(original.fingerprint); more > 0 || more == 0 && original.onlyEvents && !twin.onlyEvents {
			original, twin = twin, original
		}
		original.hasTwin = original.hasTwin || twin.hasTwin || original.onlyEvents != twin.onlyEvents
		maps.Copy(twin.Metrics, original.Metrics)
		kept[i], original.Metrics = original, twin.Metrics
		original.note("also logged in %s", twin.Where)
		l.Warn("%s has the game and the curve of %s, so they count as one run", twin.Where, original.Where)
	}
	return kept
}

func (l *Reader) isCopy(a, b *toolRun) bool {
	shared := min(len(a.fingerprint), len(b.fingerprint))
	if shared == 0 || !slices.EqualFunc(a.fingerprint[:shared], b.fingerprint[:shared], equalInFloat32) || taskOf(a) != taskOf(b) {
		return false
	}
	values := map[float64]bool{}
	for _, p := range a.fingerprint[:shared] {
		values[p.Value] = true
	}
	isTelling, isWhole := len(values) >= tellingValues, len(a.fingerprint) == len(b.fingerprint)
	isPooled := l.Assumed["algorithm"] != ""
	if a.onlyEvents != b.onlyEvents {
		hasOneName := isPooled || fold(nearest(a.name.rest)) == fold(nearest(b.name.rest))
		return isTelling || isWhole && hasOneName && !a.hasTwin && !b.hasTwin
	}
	hasOnePath := slices.Equal(a.name.rest, b.name.rest)
	hasOneSeed := hasOnePath && a.Seed == b.Seed && l.Restarts != restartsAreRuns
	return maps.Equal(a.settings, b.settings) && (isTelling && (hasOnePath || isPooled) || isWhole && hasOneSeed)
}

// equalInFloat32 compares points to the precision of an event file.
func equalInFloat32(a, b source.Point) bool {
	return a.Step == b.Step && math.Abs(a.Value-b.Value) <= 1e-6*max(math.Abs(a.Value), 1)
}

// settleSharedSeeds returns the runs that count, each with a seed of its own. Two with one algorithm, game and seed
// may be two attempts at a run, or runs with different settings, so the request must say which.
func (l *Reader) settleSharedSeeds(runs []*toolRun) (kept []*toolRun, err error) {
	for _, group := range groupBy(runs, func(run *toolRun) string { return run.Label + "\n" + taskOf(run) }) {
		if err := l.checkLoggedOnce(group); err != nil {
			return nil, err
		}
		for _, same := range groupBy(group, func(run *toolRun) string { return run.Seed }) {
			// The request has pooled folders that only their names told apart.
			isPooled := l.Assumed["algorithm"] != "" && len(groupBy(same, func(run *toolRun) string { return strings.Join(run.name.rest, "/") })) == len(same)
			if len(same) > 1 && !isPooled {
				if same, err = l.settleAttempts(same); err != nil {
					return nil, err
				}
			}
			for _, run := range same {
				if len(same) > 1 {
					run.Seed = run.Where
				}
				kept = append(kept, run)
			}
		}
	}
	return kept, nil
}

// settleAttempts returns those that count of some runs with one seed.
func (l *Reader) settleAttempts(runs []*toolRun) ([]*toolRun, error) {
	l.used["--restarts"] = true
	switch l.Restarts {
	case restartsAreRuns:
		return runs, nil
	case restartsLast:
		slices.SortStableFunc(runs, func(a, b *toolRun) int { return cmp.Compare(a.name.stamp, b.name.stamp) })
		last := runs[len(runs)-1]
		last.note("the last of %d starts with its seed", len(runs))
		return []*toolRun{last}, nil
	}
	return nil, setting.Errorf("%s and %s differ, but are both seed %s of %s on %s; --restarts last keeps the later, and --restarts runs counts both; "+
		"if their settings differ, %s", runs[0].Where, runs[1].Where, runs[0].Seed, runs[0].Label, runs[0].Game, foldersAdvice)
}

// settleRepeatedRows refuses a run to which two tables, or a table and a tool's log, give different scores,
// unless the request counts both.
func (l *Reader) settleRepeatedRows() error {
	others := slices.DeleteFunc(slices.Clone(l.Runs), func(run *source.Run) bool { return !run.FromTable() })
	identity := func(run *source.Run) string {
		return fmt.Sprintf("%q %v", []string{run.Label, run.Game, run.Mode, run.Seed}, run.Summary != nil)
	}
	for _, same := range groupBy(others, identity) {
		other := slices.IndexFunc(same, func(run *source.Run) bool { return !maps.Equal(run.Final, same[0].Final) })
		if other < 0 {
			continue
		}
		advice := "name only one of the files, or give the algorithms different names"
		if same[0].Summary == nil {
			l.used["--restarts"], advice = true, advice+", or count both with --restarts runs"
		}
		if same[0].Summary != nil || l.Restarts != restartsAreRuns {
			return setting.Errorf("%s and %s give run %s of %s on %s different scores; %s",
				same[0].Where, same[other].Where, same[0].Seed, same[0].Label, same[0].Game, advice)
		}
		for _, run := range same {
			run.Seed = run.Where
		}
	}
	return nil
}

// checkLoggedOnce refuses a group that may hold its runs twice, as files and as events, with no evaluations to
// match them by.
func (l *Reader) checkLoggedOnce(group []*toolRun) error {
	events := slices.IndexFunc(group, func(run *toolRun) bool { return run.onlyEvents && !run.hasEvaluations })
	files := slices.IndexFunc(group, func(run *toolRun) bool { return !run.onlyEvents && !run.hasEvaluations })
	if events < 0 || files < 0 || slices.Equal(group[events].name.rest, group[files].name.rest) && !group[events].byPattern {
		return nil
	}
	l.used["--restarts"] = true
	if l.Restarts == restartsAreRuns {
		return nil
	}
	return setting.Errorf("%s may hold the events of a run such as %s, and no evaluations tell; give only one of the two trees, "+
		"or count both with --restarts runs", group[events].Where, group[files].Where)
}
