package foreign

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/logging"
)

// quantity is a logged return, with where it came from.
type quantity struct {
	*trace
	name  string // its tag or column
	files []string
	steps string // how its steps were counted, unless the file plainly gives them
	note  string // anything else that its reading rests on
}

// record is what the files of one kind say of one run. Any part may be missing.
type record struct {
	kind        int
	evaluations *quantity // mean returns
	training    *quantity // returns of training episodes, or running means of them
	metrics     map[string]source.Series
	envID       string
	settings    map[string]string
	lastStep    int   // of a logger that has no returns
	lack        error // why it has no returns, if a flag could find some

	name     string // a file's or a column's name, where that names the run as a folder's does
	where    string // the file, if it holds one of its folder's several runs
	appended bool   // several jobs wrote the monitor
}

// place is where a run's files lie.
type place struct {
	dir   string
	top   string // as in [toolFile]
	where string // for messages
}

// toolRun is a run of another tool, until it has its name.
type toolRun struct {
	*source.Run
	path, top string // of its folder, followed by any name that its file gives it
	envID     string // as a monitor names it
	settings  map[string]string
	// fingerprint is its evaluations, or else its curve, by which a copy of it is known.
	fingerprint    source.Series
	hasEvaluations bool
	onlyEvents     bool
	hasTwin        bool // its events were found in another folder

	name      pathName
	byPattern bool // --folders gave the name
}

// note adds to what the run says of how it was read.
func (r *toolRun) note(format string, args ...any) {
	r.ReadAs += "; " + source.Plain(fmt.Sprintf(format, args...))
}

// addToolRun makes one run of its records.
func (l *Reader) addToolRun(at place, records []record) error {
	run := &toolRun{
		Run:  &source.Run{Path: at.dir, Where: source.Plain(at.where), Metrics: map[string]source.Series{}},
		path: at.dir, top: at.top, settings: zooSettings(at.dir), onlyEvents: true,
	}
	var lack error
	for _, r := range records {
		run.path, run.envID, lack = filepath.Join(run.path, r.name), cmp.Or(run.envID, r.envID), cmp.Or(lack, r.lack)
		run.onlyEvents = run.onlyEvents && r.kind == eventsKind
		maps.Copy(run.Metrics, r.metrics)
		maps.Copy(run.settings, r.settings)
	}
	isEvents := func(r record) bool { return r.kind == eventsKind }
	if l.Tag != "" && slices.ContainsFunc(records, isEvents) {
		records = slices.DeleteFunc(records, func(r record) bool { return !isEvents(r) })
	}
	evaluated := slices.IndexFunc(records, func(r record) bool { return r.evaluations != nil })
	trained := slices.IndexFunc(records, func(r record) bool { return r.training != nil })
	if evaluated < 0 && trained < 0 {
		return cmp.Or(lack, fmt.Errorf("%s holds no returns", at.where))
	}
	if err := l.identify(run); err != nil {
		return err
	}
	if trained >= 0 && (evaluated < 0 || l.Split == logging.SplitTrain) {
		if err := l.scoreByTraining(run, records[trained:], lastLoggedStep(records)); err != nil {
			return err
		}
	} else {
		evaluations := records[evaluated].evaluations
		curve := evaluations.series()
		l.score(run, evaluations, result{curve: curve, final: curve.Last(), end: evaluations.end, rule: "the last evaluation"})
	}
	if evaluated >= 0 {
		run.fingerprint, run.hasEvaluations = records[evaluated].evaluations.series(), true
	}
	l.toolRuns = append(l.toolRuns, run)
	return nil
}

// lastLoggedStep returns the greatest step that the tool itself wrote down, or 0.
func lastLoggedStep(records []record) (step int) {
	for _, r := range records {
		step = max(step, r.lastStep)
		for _, q := range []*quantity{r.evaluations, r.training} {
			if q != nil && r.kind != monitorKind {
				step = max(step, q.end)
			}
		}
	}
	return step
}

// scoreByTraining scores a run by the training returns of the first record.
func (l *Reader) scoreByTraining(run *toolRun, records []record, logged int) (err error) {
	returns := records[0].training
	end := returns.end
	if records[0].kind == monitorKind {
		if end, err = l.countSteps(records[0], run.Game, logged); err != nil {
			return err
		}
		// A job that resumes a run writes its monitor anew, which then lacks more than the unfinished episodes.
		unfinished := 3 * len(returns.files) * returns.end / returns.values
		next := slices.IndexFunc(records[1:], func(r record) bool { return r.training != nil })
		if next >= 0 && end-returns.end > max(end/10, unfinished) {
			return l.scoreByTraining(run, records[1+next:], logged)
		}
	}
	scores := result{end: end, rule: "training's mean over the last fiftieth of the steps"}
	scores.curve, scores.final = returns.windowed()
	if l.Split == logging.SplitTrain {
		scores.split = l.Split
	} else {
		l.WarnOnce("another tool's runs that logged no evaluation are scored by their training episodes, exploration included")
	}
	returns.leading = 0 // a running mean is NaN until the first episode ends
	l.score(run, returns, scores)
	run.fingerprint = scores.curve
	return nil
}

// result is the scores that a quantity gives a run.
type result struct {
	split string // "" if they serve for any
	curve source.Series
	final float64
	end   int
	rule  string // says what the final score is
}

// score gives a run its scores, and says how they were read. A run whose last value is no number has failed:
// an earlier value is not its final score.
func (l *Reader) score(run *toolRun, q *quantity, scores result) {
	files := baseNames(q.files)
	if len(files) > 2 {
		files = []string{fmt.Sprintf("%s and %d more", files[0], len(files)-1)}
	}
	run.ReadAs = source.Plain(fmt.Sprintf("%s in %s: %s", q.name, strings.Join(files, " and "), scores.rule)) + run.ReadAs
	for _, note := range []string{q.steps, q.note} {
		if note != "" {
			run.note("%s", note)
		}
	}
	if q.width > 0 {
		run.note("values pooled over %d steps", q.width)
	}
	run.Curves, run.Final = map[string]source.Series{scores.split: scores.curve}, map[string]float64{}
	run.Step, run.End = scores.end, scores.end
	if !isFinite(q.last.Value) || !isFinite(scores.final) {
		run.Failure = source.Plain(fmt.Sprintf("its last %s, at step %d, is NaN or infinite", q.name, q.last.Step))
		return
	}
	run.Final[scores.split] = scores.final
	if n := q.leading + q.gaps; n > 0 {
		l.Warn("%s: %s is NaN or infinite at %d of its %d points, which are left out", run.Where, q.name, n, q.values)
	}
}
