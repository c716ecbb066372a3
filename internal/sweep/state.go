package sweep

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/setting"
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
	settings, changed := r.compare(m.Config)
	r.Cause, r.platforms, r.endedAt = "", nil, 0
	if m.Status == rundir.Finished && m.End != nil && m.End.Step < settings.Clock().End {
		r.endedAt = m.End.Step
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		r.State = New
	case err != nil:
		r.State, r.Cause = Blocked, err.Error()
	case len(changed) > 0: // as after `dqn resume --steps`
		r.State, r.Cause = Blocked, fmt.Sprintf("the run in it differs from the spec in %s; move it out of %s",
			strings.Join(changed, ", "), p.Out)
		if slices.Contains(changed, "steps") {
			r.Cause += ", or give the spec its steps, " + setting.Text(m.Config["steps"])
		}
	case r.IsShared() && hasKept(p.dir(r), r.branchAt):
		r.State = Finished
	case m.Status == rundir.Finished && (r.endedAt > 0 || settings.Clock().End == r.Config.Clock().End):
		r.State = Finished
	case m.Status == rundir.Failed:
		r.State, r.Cause = Failed, m.Error
	default:
		r.State = Unfinished
	}
	if r.State != New && r.State != Blocked {
		r.platforms = trainedOn(p.dir(r), m)
	}
	r.blockBranches()
}

// compare returns those of the run's settings, before or after an extension, that are stored. If none are, it returns
// the last, with the names in which they differ.
func (r *Run) compare(stored map[string]any) (settings *config.Config, changed []string) {
	id := identityOf(r.Config.Declared().Lookup, stored).from(r.origin).results()
	for _, settings = range r.configs() {
		if changed = r.identityWith(settings).results().differences(id); len(changed) == 0 {
			break
		}
	}
	return settings, changed
}

func (p *Plan) dir(r *Run) string { return filepath.Join(p.Out, r.Folder) }

// in returns the runs that are in any of the states.
func (p *Plan) in(states ...State) []*Run {
	return slices.DeleteFunc(slices.Clone(p.Runs), func(r *Run) bool { return !slices.Contains(states, r.State) })
}

// due returns the runs that the sweep should start: those that are new, unfinished or failed, and wait for no other.
func (p *Plan) due() []*Run {
	return slices.DeleteFunc(p.in(New, Unfinished, Failed), (*Run).awaitsShared)
}

// Tally counts the runs by state, as in "4 runs in runs/study: 3 finished, 1 failed", and then any shared parts.
func (p *Plan) Tally() string {
	count := func(shared bool) (total int, byState string) {
		var counts []string
		for _, state := range []State{Finished, Queued, Unfinished, New, Paused, Dropped, Failed, Blocked} {
			if n := len(slices.DeleteFunc(p.in(state), func(r *Run) bool { return r.IsShared() != shared })); n > 0 {
				total, counts = total+n, append(counts, fmt.Sprintf("%d %s", n, state))
			}
		}
		return total, strings.Join(counts, ", ")
	}
	total, byState := count(false)
	tally := fmt.Sprintf("%s in %s: %s", runs(total), p.Out, byState)
	if total, byState = count(true); total > 0 {
		tally += fmt.Sprintf("; %s: %s", english.Plural(total, "shared part", ""), byState)
	}
	return tally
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
