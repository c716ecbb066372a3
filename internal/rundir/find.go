package rundir

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Folder is one folder of a tree that may hold runs.
type Folder struct {
	Path  string
	Name  string   // its path within the tree, or "" for the tree's top
	Files []string // the names of its files, in order
	InRun bool     // it is a run's folder, or lies within one
}

// Log returns the path of the folder's log, which may be compressed, or "" if it has none.
func (f Folder) Log() string {
	for _, name := range []string{LogFile, LogFile + ".gz"} {
		if slices.Contains(f.Files, name) {
			return filepath.Join(f.Path, name)
		}
	}
	return ""
}

// IsRun reports whether the folder has a log or a manifest.
func (f Folder) IsRun() bool { return f.Log() != "" || slices.Contains(f.Files, ManifestFile) }

// SweepDir is the folder in a sweep's that holds its own files. The runs in it are only the shared parts of branches.
const SweepDir = ".sweep"

// Folders lists a folder and all below it but runs' checkpoints and evaluations and any [SweepDir], each before those that it holds. It looks
// inside runs too, since a branch may lie in its parent's folder. It follows links, lists no folder twice,
// and warns of whatever it cannot read below the top.
func Folders(top string, warn func(string)) ([]Folder, error) {
	w := walker{warn: warn, visited: map[string]bool{}}
	err := w.walk(Folder{Path: top})
	return w.folders, err
}

type walker struct {
	folders []Folder
	warn    func(string)
	visited map[string]bool // by real path, since links may form a loop
}

func (w *walker) walk(folder Folder) error {
	resolved, err := filepath.EvalSymlinks(folder.Path)
	if err != nil || w.visited[resolved] {
		return err
	}
	w.visited[resolved] = true
	entries, err := os.ReadDir(folder.Path)
	if err != nil {
		return err
	}
	var below, linked []string
	for _, entry := range entries {
		switch {
		case entry.IsDir():
			below = append(below, entry.Name())
		case entry.Type() == fs.ModeSymlink && !isFile(filepath.Join(folder.Path, entry.Name())):
			linked = append(linked, entry.Name())
		default:
			folder.Files = append(folder.Files, entry.Name())
		}
	}
	folder.InRun = folder.InRun || folder.IsRun()
	w.folders = append(w.folders, folder)
	// Links come last, so that a run goes by its own name and not by that of a link beside it.
	for _, name := range append(below, linked...) {
		if name == SweepDir || folder.IsRun() && (name == checkpointsDir || name == EvaluationsDir) {
			continue
		}
		child := Folder{Path: filepath.Join(folder.Path, name), Name: filepath.Join(folder.Name, name), InRun: folder.InRun}
		if err := w.walk(child); err != nil {
			w.warn(child.Path + " is left out: " + err.Error())
		}
	}
	return nil
}

// isFile reports whether a path leads to something other than a folder.
func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}
