package cli

import (
	"path/filepath"
	"slices"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/sweep/status"
)

// markCrashes finds the runs that ended with no chance to say so in their run.json, as `dqn status` does. It tells
// a report which of them were killed, and why a sweep saw others fail.
func markCrashes(runs []*source.Run, paths []string) {
	running := map[string]*source.Run{} // by folder
	for _, run := range runs {
		if run.Running {
			running[filepath.Dir(run.Path)] = run
		}
	}
	if len(running) == 0 {
		return
	}
	// A sweep's record is found from above its runs. Reading them has already warned of whatever cannot be read.
	quietly := func(string) {}
	for _, path := range paths {
		states, _ := status.Read(path, quietly)
		for _, state := range states {
			if run := running[filepath.Join(path, state.Name)]; run != nil && state.State == status.Failed {
				run.Failure = source.Plain(state.Reason)
			}
		}
	}
	for folder, run := range running {
		states, _ := status.Read(folder, quietly)
		run.Killed = slices.IndexFunc(states, func(state status.Run) bool { return state.State == status.Killed }) == 0 // branches within it follow
	}
}
