package sweep

import (
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/dqn/dqn/internal/rundir"
)

// Tree is what a folder holds: a run, a sweep, or any number of either at any depth.
type Tree struct {
	Runs  []Found
	Specs []string // the paths of the copies of the sweeps' specs
}

// Found is a run's folder, which may not exist yet if the run is only planned. If the tree is itself a run,
// every Name begins with that of its folder.
type Found struct {
	rundir.Folder
	// Recorded is what its sweep last knew of it, at the time Written. Both are zero without a sweep.
	Recorded RecordedRun
	Written  time.Time
}

// SharedPartIsFinished reports whether the folder is that of a shared part which its branches no longer wait for.
func (f Found) SharedPartIsFinished() bool {
	return f.Recorded.Shared && (f.Recorded.State == Finished || hasKept(f.Path, f.Recorded.Steps))
}

// Find lists by name the runs among a folder's [rundir.Folders], and those that its sweeps have planned.
func Find(dir string, warn func(string)) (Tree, error) {
	folders, err := rundir.Folders(dir, warn)
	if err != nil {
		return Tree{}, err
	}
	var tree Tree
	runs := map[string]Found{} // by name
	for _, folder := range folders {
		isPrepared := hashIn(folder.Path) != "" && slices.Contains(folder.Files, settingsFile)
		if found, isPlanned := runs[folder.Name]; isPlanned || isPrepared || folder.IsRun() {
			found.Folder = folder
			runs[folder.Name] = found
			continue
		}
		record, err := readRecord(folder.Path)
		if err != nil {
			warn(err.Error())
		}
		for _, r := range record.Runs {
			if filepath.IsLocal(r.Folder) {
				planned := rundir.Folder{Path: filepath.Join(folder.Path, r.Folder), Name: filepath.Join(folder.Name, r.Folder)}
				runs[planned.Name] = Found{Folder: planned, Recorded: r, Written: record.Written}
			}
		}
		tree.Specs = append(tree.Specs, specCopies(folder.Path)...)
	}
	absolute, err := filepath.Abs(dir)
	_, isOneRun := runs[""]
	for _, name := range slices.Sorted(maps.Keys(runs)) {
		found := runs[name]
		if isOneRun {
			found.Name = filepath.Join(filepath.Base(absolute), name)
		}
		tree.Runs = append(tree.Runs, found)
	}
	return tree, err
}
