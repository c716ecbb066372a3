// Package status says how far the runs in a folder have come. It writes nothing, and reads only a few blocks
// of each log, so that it is quick however long the runs are.
package status

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/sweep"
	"github.com/dqn/dqn/logging"
)

// State is what a run is doing.
type State string

// The states, in the order in which runs are listed.
const (
	Running  State = "running"
	Failed   State = "failed"
	Killed   State = "killed"  // it ended with no chance to say so
	Stopped  State = "stopped" // it was asked to stop, and has a checkpoint
	Paused   State = "paused"  // at a step of a halving, until its rivals are there too
	Waiting  State = "waiting" // it has not begun
	Finished State = "finished"
	Dropped  State = "dropped" // by a halving
)

var states = []State{Running, Failed, Killed, Stopped, Paused, Waiting, Finished, Dropped}

// quiet is how long a run's files may go unchanged before its lock is asked whether it is alive.
const quiet = 30 * time.Second

// concurrentReads is how many runs are read at once. On a cluster, most of the time goes in waiting for the file server.
const concurrentReads = 16

// Run is the status of one run.
type Run struct {
	Name        string
	State       State
	Reason      string // why it failed, or is thought to have been killed
	Step, Steps int
	// These two are those of a running run, over the last quarter of its steps, evaluations included.
	StepsPerSecond, SecondsLeft logging.Number
	// Train is the mean return of the last 100 training episodes. The others are those of the latest evaluation.
	Train, Validation, Test logging.Number
}

// Read returns the status of every run in a folder. A run whose files cannot be read counts as failed.
func Read(dir string, warn func(string)) ([]Run, error) {
	tree, err := sweep.Find(dir, warn)
	if err != nil {
		return nil, err
	}
	if len(tree.Runs) == 0 {
		return nil, fmt.Errorf("found no run in %s", dir)
	}
	runs := make([]Run, len(tree.Runs))
	var readers errgroup.Group
	readers.SetLimit(concurrentReads)
	for i, found := range tree.Runs {
		readers.Go(func() error {
			runs[i] = readRun(found)
			return nil
		})
	}
	return runs, readers.Wait()
}

func readRun(found sweep.Found) Run {
	r := Run{Name: found.Name, Steps: found.Recorded.Steps}
	m, err := rundir.ReadManifest(found.Path)
	switch {
	case found.SharedPartIsFinished():
		r.State, r.Step = Finished, r.Steps
	case errors.Is(err, fs.ErrNotExist) && !lastChange(found.Path).IsZero():
		r.State, r.Reason = Failed, "it has a log, but no "+rundir.ManifestFile
	case errors.Is(err, fs.ErrNotExist):
		r.State = Waiting
		if reason := cmp.Or(recordedFailure(found), sweep.LastError(found.Path)); reason != "" && !startsAgain(found) {
			r.State, r.Reason = Failed, reason
		}
	case err != nil:
		r.State, r.Reason = Failed, err.Error()
	case m.Status == rundir.Finished:
		r.State = Finished
		r.readSummary(found.Path, m)
		if awaitsExtension(found, m) {
			r.State, r.Reason = unfinishedState(found, m)
			r.Steps = found.Recorded.Steps
		}
	default:
		r.State, r.Reason = unfinishedState(found, m)
		if !found.Recorded.Shared {
			r.Steps = max(r.Steps, count(m, "steps"))
		}
		r.readLog(found.Path, m)
	}
	return r
}

// awaitsExtension reports whether the sweep is to take a finished run further. It never takes one that ended early.
func awaitsExtension(found sweep.Found, m rundir.Manifest) bool {
	return m.End != nil && m.End.Step >= count(m, "steps") && m.End.Step < found.Recorded.Steps && found.Recorded.State != sweep.Blocked
}

// count returns one of a run's settings that is a whole number, or 0.
func count(m rundir.Manifest, name string) int {
	x, _ := m.Config[name].(float64)
	return int(x)
}

// startsAgain reports whether the sweep has submitted a run since it last printed anything.
func startsAgain(found sweep.Found) bool {
	return found.Recorded.State == sweep.Queued && sweep.LastPrinted(found.Path).Before(found.Written)
}

// recordedFailure returns why the sweep saw a run fail, unless the run has done something since.
func recordedFailure(found sweep.Found) string {
	if found.Recorded.State != sweep.Failed || lastChange(found.Path).After(found.Written) {
		return ""
	}
	return found.Recorded.Cause
}

func unfinishedState(found sweep.Found, m rundir.Manifest) (_ State, reason string) {
	changed := lastChange(found.Path)
	silence := time.Since(changed)
	failure := recordedFailure(found)
	// A resume holds the lock for a long while before it writes, as it rebuilds the replay.
	switch {
	case m.Status == rundir.Running && silence < quiet && failure == "", isHeld(found.Path):
		return Running, ""
	case startsAgain(found):
		return Waiting, ""
	case m.Status == rundir.Failed:
		return Failed, m.Error
	case failure != "":
		return Failed, failure
	case m.Status == rundir.Running:
		return Killed, "no process holds it, and it last wrote at " + changed.Format(time.DateTime)
	case found.Recorded.State == sweep.Dropped:
		return Dropped, ""
	case m.Status == rundir.Finished:
		return Waiting, ""
	case found.Recorded.State == sweep.Paused:
		return Paused, ""
	}
	return Stopped, ""
}

// lastChange returns when a run last wrote its log or its manifest, or zero if it has neither.
func lastChange(dir string) (latest time.Time) {
	for _, name := range []string{rundir.LogFile, rundir.LogFile + ".gz", rundir.ManifestFile} {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.ModTime().After(latest) {
			latest = info.ModTime()
		}
	}
	return latest
}

// isHeld reports whether a process has the run's lock. To find out it takes a shared lock for a moment.
func isHeld(dir string) bool {
	lock := flock.New(filepath.Join(dir, ".lock"), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

func (r *Run) readSummary(dir string, m rundir.Manifest) {
	data, _ := os.ReadFile(filepath.Join(dir, rundir.SummaryFile)) // without it, the log has the scores
	summary := gjson.ParseBytes(data)
	if summary.Get("final.test").Exists() {
		r.Validation = numberOf(summary.Get("final.validation.return_mean"))
		r.Test = numberOf(summary.Get("final.test.return_mean"))
	} else { // with --final-episodes 0, the latest evaluation is a periodic one
		r.readLog(dir, m)
	}
	if m.End != nil {
		r.Step, r.Steps = m.End.Step, m.End.Step
	}
	r.Train = cmp.Or(numberOf(summary.Get("return_mean")), r.Train)
}

func numberOf(value gjson.Result) logging.Number {
	if value.Type != gjson.Number {
		return logging.Number{}
	}
	return logging.Num(value.Num)
}

func (r *Run) readLog(dir string, m rundir.Manifest) {
	log := filepath.Join(dir, rundir.LogFile)
	step, seconds := logging.Latest(log)
	r.Step, r.Steps = step, max(r.Steps, step)
	r.Train = latestReturn(log, step, count(m, "log-every"), logging.SplitTrain)
	hasOneTask := m.Config["mix"] == nil && m.Config["stages"] == nil // of several, no one score would be the run's
	if count(m, "eval-episodes") > 0 && hasOneTask {
		r.Validation = latestReturn(log, step, count(m, "eval-every"), logging.SplitValidation)
		r.Test = latestReturn(log, step, count(m, "eval-every"), logging.SplitTest)
	}
	if r.State != Running {
		return
	}
	var then logging.Header // the start, if the rows are far apart
	for row := range logging.RowsFrom(log, step-step/4) {
		if row.Head().Step < step {
			then = *row.Head()
		}
		break
	}
	if step > then.Step && seconds > then.Time {
		speed := float64(step-then.Step) / (seconds - then.Time)
		r.StepsPerSecond, r.SecondsLeft = logging.Num(speed), logging.Num(float64(r.Steps-r.Step)/speed)
	}
}

// latestReturn returns the latest mean return on a split: that of a train row, or else of a periodic evaluation.
// Such a row follows each multiple of a period. The run may still be working towards the row of the very latest
// multiple, so the one before is tried too.
func latestReturn(log string, step, period int, split string) logging.Number {
	if period <= 0 {
		return logging.Number{}
	}
	for multiple := step / period; multiple >= max(step/period-1, 1); multiple-- {
		for row := range logging.RowsFrom(log, multiple*period, "train", "eval") {
			switch row := row.(type) {
			case *logging.Train:
				if split == logging.SplitTrain {
					return row.ReturnMean
				}
			case *logging.Eval:
				if split != logging.SplitTrain && row.Split == split && row.Trigger == logging.TriggerPeriodic {
					return row.ReturnMean
				}
			}
		}
	}
	return logging.Number{}
}
