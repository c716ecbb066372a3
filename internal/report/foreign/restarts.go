package foreign

import (
	"fmt"
	"slices"

	"github.com/dqn/dqn/setting"
)

// The values of --restarts.
const (
	restartsAreRuns = "runs"
	restartsJoined  = "joined"
	restartsLast    = "last"
)

// RestartChoices lists what can be made of a run that begins again.
func RestartChoices() []string { return []string{restartsAreRuns, restartsJoined, restartsLast} }

// start is what a logger wrote from one beginning of its count of steps, by tag or column.
type start map[string]*trace

// starts gathers a logger's values, and begins a new start wherever the steps of a return go back to the beginning.
type starts struct {
	all     []start
	returns []string // the names of the returns
}

// isBeginning reports whether a step is where a trace began, give or take the length of an episode.
// A run that goes back to a later step has resumed from a checkpoint.
func isBeginning(t *trace, step int) bool { return step <= max(t.first, 2*t.first-1, t.end/20) }

func (s *starts) add(name string, step int, value float64) {
	if len(s.all) == 0 {
		s.all = []start{{}}
	}
	// Actors that log side by side may be a little out of order, but not by half the run.
	if t := s.all[len(s.all)-1][name]; t != nil && step < t.end && step <= t.end/2 && isBeginning(t, step) && slices.Contains(s.returns, name) {
		s.all = append(s.all, start{})
	}
	current := s.all[len(s.all)-1]
	if current[name] == nil {
		current[name] = &trace{}
	}
	current[name].add(step, value)
}

// addFile goes on with the starts of a later file. As in TensorBoard, a file that resumes from an earlier step
// replaces what was logged from there on, and addFile reports whether this one did.
func (s *starts) addFile(later []start) (replaced bool) {
	if len(s.all) == 0 || len(later) == 0 {
		s.all = append(s.all, later...)
		return false
	}
	current, beginsAgain := s.all[len(s.all)-1], false
	for _, name := range s.returns {
		if before, after := current[name], later[0][name]; before != nil && after != nil {
			beginsAgain = beginsAgain || after.first <= before.end && isBeginning(before, after.first)
			replaced = replaced || after.first <= before.end
		}
	}
	if beginsAgain {
		s.all = append(s.all, later...)
		return false
	}
	current.extend(later[0], 0)
	s.all = append(s.all, later[1:]...)
	return replaced
}

func (s start) extend(later start, offset int) {
	for name, t := range later {
		if s[name] == nil {
			s[name] = &trace{}
		}
		s[name].extend(t, offset)
	}
}

// end returns the greatest step of any of its values.
func (s start) end() (step int) {
	for _, t := range s {
		step = max(step, t.end)
	}
	return step
}

// settleStarts returns the starts of a log that count as runs, with a note if there were several.
// Nothing in a log says whether they are seeds, attempts at one run, or its stages, so the request must.
func (l *Reader) settleStarts(where string, all []start) (runs []start, note string, err error) {
	if len(all) <= 1 {
		return all, "", nil
	}
	l.used["--restarts"] = true
	switch l.Restarts {
	case restartsAreRuns:
		return all, fmt.Sprintf("one of %d starts", len(all)), nil
	case restartsLast:
		return all[len(all)-1:], fmt.Sprintf("the last of %d starts", len(all)), nil
	case restartsJoined:
		for _, later := range all[1:] {
			all[0].extend(later, all[0].end())
		}
		return all[:1], fmt.Sprintf("%d starts joined", len(all)), nil
	}
	return nil, "", setting.Errorf("%s: the steps start %d times from the beginning; --restarts runs counts each start as a run, "+
		"--restarts joined as going on from the one before, and --restarts last keeps only the last", where, len(all))
}
