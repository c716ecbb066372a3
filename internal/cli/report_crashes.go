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
	running := map[string][]*source.Run{} // by folder, with a run for each task
	for _, run := range runs {
		if run.Running {
			folder := filepath.Dir(run.Path)
			running[folder] = append(running[folder], run)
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
			for _, run := range running[filepath.Join(path, state.Name)] {
				if state.State == status.Failed {
					run.Failure = source.Plain(state.Reason)
				}
			}
		}
	}
	for folder, tasks := range running {
		states, _ := status.Read(folder, quietly)
		killed := slices.IndexFunc(states, func(state status.Run) bool { return state.State == status.Killed }) == 0 // branches within it follow
		for _, run := range tasks {
			run.Killed = killed
		}
	}
}
