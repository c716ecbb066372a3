package report

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/report/foreign"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/rundir"
)

// Load reads the runs of logs, tables, run folders and trees of run folders. It warns of whatever it
// leaves out.
func Load(paths []string, request source.Request) (runs []*source.Run, warnings []string, err error) {
	l := loader{foreign.NewReader(request)}
	for _, path := range paths {
		if err := l.load(path); err != nil {
			return nil, l.Warnings, err
		}
	}
	if err := l.Finish(); err != nil {
		return nil, l.Warnings, err
	}
	if len(l.Runs) == 0 {
		return nil, l.Warnings, fmt.Errorf("found no run in %s", strings.Join(paths, ", "))
	}
	return l.Runs, l.Warnings, cmp.Or(l.CheckUsed(), l.CheckMetrics())
}

// loader decides what each path of a report is, and so which reader reads it.
type loader struct{ *foreign.Reader }

func (l *loader) load(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	switch kind := extension(path); {
	case info.IsDir():
		return l.loadTree(path)
	case foreign.IsToolFile(path):
		l.AddToolFile(path, "")
		return nil
	case kind == ".csv" || kind == ".tsv" || kind == ".json" && foreign.HoldsList(path):
		return l.ReadTable(path)
	case slices.Contains([]string{".xlsx", ".xls", ".ods", ".parquet", ".pkl"}, kind):
		return fmt.Errorf("%s is not a format that dqn reads; save it as CSV", path)
	case slices.Contains([]string{rundir.ManifestFile, rundir.SummaryFile}, filepath.Base(path)):
		return fmt.Errorf("%s is not a log; name its folder instead", path)
	}
	return l.ReadLog(path)
}

// loadTree reads the runs in a tree of folders, and outside them those of other tools. Other files there may be
// anything, such as trajectories or an earlier report, so they are read only when named.
func (l *loader) loadTree(top string) error {
	folders, err := rundir.Folders(top, func(warning string) { l.Warn("%s", warning) })
	if err != nil {
		return err
	}
	before := l.Found() + len(l.Warnings)
	for _, folder := range folders {
		switch {
		case folder.Log() != "":
			if err := l.ReadLog(folder.Log()); err != nil {
				return err
			}
		case folder.IsRun():
			l.Warn("%s has no %s and is left out", folder.Path, rundir.LogFile)
		default:
			l.loadOtherFolder(folder, top)
		}
	}
	if l.Found()+len(l.Warnings) == before {
		l.Warn("%s adds no run: it holds no %s, evaluations.npz, *monitor.csv, progress.csv or TensorBoard events; a table is read only if it is named",
			top, rundir.LogFile)
	}
	return nil
}

// loadOtherFolder reads a folder that is no run of dqn's.
func (l *loader) loadOtherFolder(folder rundir.Folder, top string) {
	for _, name := range folder.Files {
		switch path := filepath.Join(folder.Path, name); {
		case !folder.InRun && name != foreign.ExportedEvents && foreign.HasToolName(path):
			l.AddToolFile(path, top)
		case extension(path) == ".jsonl":
			l.Warn("%s is not in a run's folder and is left out; name it to include it", path)
		}
	}
}

// extension returns a file's extension in lower case, looking through .gz.
func extension(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
}
