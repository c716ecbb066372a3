package report_test

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/logging"
)

type settings = map[string]any

// runLog is a run's log in the making. By default the run ends at step 400.
type runLog struct {
	game string
	seed int
	rows []logging.Row
}

func start(game string, seed int, changed settings) *runLog {
	return (&runLog{game: game, seed: seed}).config(0, changed)
}

func finished(game string, seed int, changed settings, score float64) *runLog {
	return start(game, seed, changed).eval(400, logging.TriggerFinal, logging.SplitTest, score)
}

func (l *runLog) add(step int, row logging.Row) *runLog {
	*row.Head() = logging.Header{Run: "id", Env: l.game, Seed: l.seed, Step: step}
	l.rows = append(l.rows, row)
	return l
}

func (l *runLog) config(step int, changed settings) *runLog {
	all := settings{"env": l.game, "seed": l.seed, "mode": "easy", "steps": 390, "num-envs": 20, "multi-step": 3}
	maps.Copy(all, changed)
	return l.add(step, &logging.Config{Format: logging.Format, Settings: all})
}

func (l *runLog) eval(step int, trigger, split string, score float64) *runLog {
	return l.add(step, &logging.Eval{Trigger: trigger, Split: split, Episodes: 10, ReturnMean: logging.Num(score)})
}

// curve adds periodic test evaluations at steps 100, 200 and so on.
func (l *runLog) curve(returns ...float64) *runLog {
	for i, score := range returns {
		l.add(100*(i+1), &logging.Train{Updates: 25 * i}).eval(100*(i+1), logging.TriggerPeriodic, logging.SplitTest, score)
	}
	return l
}

func defaults() report.Options {
	return report.Options{Split: logging.SplitTest, Normalize: report.Auto, Table: report.MinMaxTables()[0], Resamples: 2000}
}

// saved writes logs as run0, run1 and so on in a new working directory, and reads them back.
func saved(t testing.TB, logs ...*runLog) []*source.Run {
	files := map[string]string{}
	for i, l := range logs {
		var text bytes.Buffer
		for _, row := range l.rows {
			must(t, logging.NewWriter(&text).Write(row))
		}
		files[fmt.Sprintf("run%d/metrics.jsonl", i)] = text.String()
	}
	inTree(t, files)
	return loaded(t, source.Request{Details: true, LevelHistory: true}, ".")
}

// tabled writes a table in a new working directory, and reads it back.
func tabled(t *testing.T, text string) []*source.Run {
	inTree(t, map[string]string{"table.csv": text})
	return loaded(t, source.Request{}, "table.csv")
}

func loaded(t testing.TB, request source.Request, paths ...string) []*source.Run {
	runs, _, err := report.Load(paths, request)
	must(t, err)
	return runs
}

func analysed(t testing.TB, options report.Options, runs []*source.Run) *report.Report {
	r, err := report.New(runs, nil, options)
	must(t, err)
	return r
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func near(t *testing.T, name string, got, want, tolerance float64) {
	t.Helper()
	if math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > tolerance {
		t.Errorf("%s = %v, want %v ± %v", name, got, want, tolerance)
	}
}

// matches checks an estimate's value, and its bounds to within a tolerance.
func matches(t *testing.T, name string, got, want report.Estimate, tolerance float64) {
	t.Helper()
	near(t, name, got.Value, want.Value, 1e-9)
	near(t, name+" low", got.Low, want.Low, tolerance)
	near(t, name+" high", got.High, want.High, tolerance)
}

func refuses(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func warns(t *testing.T, r *report.Report, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !slices.ContainsFunc(r.Warnings, func(w string) bool { return strings.Contains(w, want) }) {
			t.Errorf("no warning says %q:\n%s", want, strings.Join(r.Warnings, "\n"))
		}
	}
}

// hasGroups checks each group's name, its count of runs and its mean.
func hasGroups(t *testing.T, r *report.Report, want ...string) {
	t.Helper()
	var got []string
	for _, g := range r.Groups {
		got = append(got, fmt.Sprintf("%s: %d, %.4g", g.Name, g.Runs, g.Mean.Value))
	}
	if !slices.Equal(got, want) {
		t.Errorf("groups %q, want %q", got, want)
	}
}
