package sweep

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/rundir"
)

// State is how far a run has come.
type State string

// The states.
const (
	Finished   State = "finished"
	Queued     State = "queued"     // it is waiting or running under Slurm
	Unfinished State = "unfinished" // it was stopped or killed, or is running now
	New        State = "new"
	Paused     State = "paused"  // it has reached a step of the halving, and waits for its rivals
	Dropped    State = "dropped" // the halving has left it behind
	Failed     State = "failed"
	Blocked    State = "blocked" // its folder holds something else, which the sweep leaves alone
)

// inspect reads the run's state from its manifest.
func (p *Plan) inspect(r *Run) {
	m, err := rundir.ReadManifest(p.dir(r))
	changed := r.identity().results().differences(identityOf(r.Config.Declared().Lookup, m.Config).results())
	r.Cause, r.platforms = "", nil
	switch {
	case errors.Is(err, fs.ErrNotExist):
		r.State = New
	case err != nil:
		r.State, r.Cause = Blocked, err.Error()
	case len(changed) > 0: // as after `dqn resume --steps`
		r.State, r.Cause = Blocked, fmt.Sprintf("the run in it differs from the spec in %s; move it out of %s",
			strings.Join(changed, ", "), p.Out)
	case m.Status == rundir.Finished:
		r.State = Finished
	case m.Status == rundir.Failed:
		r.State, r.Cause = Failed, m.Error
	default:
		r.State = Unfinished
	}
	if r.State != New && r.State != Blocked {
		r.platforms = trainedOn(p.dir(r), m)
	}
}

func (p *Plan) dir(r *Run) string { return filepath.Join(p.Out, r.Folder) }

// in returns the runs that are in any of the states.
func (p *Plan) in(states ...State) []*Run {
	return slices.DeleteFunc(slices.Clone(p.Runs), func(r *Run) bool { return !slices.Contains(states, r.State) })
}

// due returns the runs that the sweep should start: those that are new, unfinished or failed.
func (p *Plan) due() []*Run { return p.in(New, Unfinished, Failed) }

// Tally counts the runs by state, as in "4 runs in runs/study: 3 finished, 1 failed".
func (p *Plan) Tally() string {
	var counts []string
	for _, state := range []State{Finished, Queued, Unfinished, New, Paused, Dropped, Failed, Blocked} {
		if n := len(p.in(state)); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, state))
		}
	}
	return fmt.Sprintf("%s in %s: %s", runs(len(p.Runs)), p.Out, strings.Join(counts, ", "))
}

// failures returns an error that names the runs that failed or are blocked, or nil if there are none.
func (p *Plan) failures() error {
	bad := p.in(Failed, Blocked)
	if len(bad) == 0 {
		return nil
	}
	var list strings.Builder
	for _, r := range bad {
		fmt.Fprintf(&list, "\n  %s: %s", p.dir(r), r.Cause)
	}
	return fmt.Errorf("%d of %s failed:%s", len(bad), runs(len(p.Runs)), list.String())
}
