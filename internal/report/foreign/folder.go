package foreign

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/setting"
)

// The kinds of file that other tools leave in a run's folder. Of two that give the same curve, the earlier counts.
const (
	evaluationsKind = iota // Stable-Baselines3's EvalCallback
	monitorKind            // its Monitor, one for each environment
	progressKind           // a logger's table
	eventsKind             // TensorBoard's
	noKind
)

// kindOf returns which kind of file a name says that it is.
func kindOf(path string) int {
	switch name := strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".gz"); {
	case name == "evaluations.npz":
		return evaluationsKind
	case name == "progress.csv" || name == "progress.txt" && isProgress(path):
		return progressKind
	case name == "monitor.csv" || strings.HasSuffix(name, ".monitor.csv") || strings.HasSuffix(name, "monitor.csv") && isMonitor(path):
		return monitorKind
	case strings.Contains(name, "tfevents"):
		return eventsKind
	}
	return noKind
}

// HasToolName reports whether a file is named as those are in which other tools log a run.
func HasToolName(path string) bool { return kindOf(path) != noKind }

// IsToolFile reports whether a file is another tool's log, and not a table of scores that is named like one.
func IsToolFile(path string) bool {
	kind := kindOf(path)
	return kind != noKind && (kind != progressKind || isProgress(path))
}

// toolFile is a file of another tool's run.
type toolFile struct {
	path string
	// top is the folder in which it was found, or "" if the file itself was named.
	top string
}

// AddToolFile notes a file of another tool for [Reader.Finish]. top is the folder that was searched for it, or
// "" if the file itself was named. A run that cannot be read is an error only then, and otherwise a warning.
func (l *Reader) AddToolFile(path, top string) {
	l.toolFiles = append(l.toolFiles, toolFile{path: filepath.Clean(path), top: top})
}

var (
	// A run may keep some of its files in folders with such names.
	evaluationFolder = regexp.MustCompile(`(?i)^(evals?|evaluations?|test)([-_](logs?|env|monitors?))?$`)
	trainingFolder   = regexp.MustCompile(`(?i)^(train|training|monitors?|tb|tensorboard)([-_](logs?|env|monitors?))?$`)
)

// runFolders sorts files by the folder of their run. That is the one above theirs for a folder such as
// train or eval, unless nothing else of a run lies beside it.
func runFolders(files []toolFile) map[string][]toolFile {
	ownerOf := func(dir string) string {
		if name := filepath.Base(dir); evaluationFolder.MatchString(name) || trainingFolder.MatchString(name) {
			return filepath.Dir(dir)
		}
		return dir
	}
	byFolder, seen := map[string][]toolFile{}, map[string]bool{}
	for _, file := range files {
		if dir := filepath.Dir(file.path); !seen[absolute(file.path)] {
			seen[absolute(file.path)], byFolder[dir] = true, append(byFolder[dir], file)
		}
	}
	parts := map[string]int{}
	for dir := range byFolder {
		parts[ownerOf(dir)]++
	}
	byRun := map[string][]toolFile{}
	for _, dir := range slices.Sorted(maps.Keys(byFolder)) {
		owner := dir
		if parts[ownerOf(dir)] > 1 {
			owner = ownerOf(dir)
		}
		slices.SortFunc(byFolder[dir], func(a, b toolFile) int { return strings.Compare(a.path, b.path) })
		byRun[owner] = append(byRun[owner], byFolder[dir]...)
	}
	return byRun
}

// absolute returns a path from the root, or as it is if the working directory is gone.
func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}

func (l *Reader) readToolFolders() error {
	folders := runFolders(l.toolFiles)
	for _, dir := range slices.Sorted(maps.Keys(folders)) {
		files := folders[dir]
		if err := l.leaveOut(l.readToolFolder(dir, files), files[0].top); err != nil {
			return err
		}
	}
	return nil
}

// leaveOut turns the error of a run that was found under a top folder into a warning. That of a run which was
// named stays an error, and so does a doubt that a flag must settle.
func (l *Reader) leaveOut(err error, top string) error {
	if _, isDoubt := errors.AsType[setting.Error](err); err == nil || isDoubt || top == "" {
		return err
	}
	l.Warn("%v; it is left out", err)
	return nil
}

// readToolFolder reads the run in a folder, or the runs if its files are those of several.
func (l *Reader) readToolFolder(dir string, files []toolFile) error {
	var ofOneRun, ofSeveral []record
	sets := l.fileSets(dir, files)
	for _, paths := range sets {
		records, err := l.readFileSet(dir, paths)
		if err != nil && len(sets) > 1 && !IsToolFile(paths[0]) { // some other table, which does not cost the run
			records, err = nil, l.leaveOut(err, dir)
		}
		switch {
		case err != nil:
			return err
		case len(records) > 1 && len(sets) > 1:
			return setting.Errorf("%s holds %d runs in %s, and nothing says to which of them its other logs belong; name the files to read",
				dir, len(records), source.JoinNames(baseNames(paths)))
		case len(records) > 1:
			ofSeveral = records
		default:
			ofOneRun = append(ofOneRun, records...)
		}
	}
	at := place{dir: dir, top: files[0].top, where: dir}
	if len(ofSeveral) == 0 {
		return l.addToolRun(at, ofOneRun)
	}
	for i, r := range ofSeveral {
		if at.where = r.where; r.where == "" {
			at.where = fmt.Sprintf("%s (start %d)", dir, i+1)
		}
		if err := l.leaveOut(l.addToolRun(at, []record{r}), at.top); err != nil {
			return err
		}
	}
	return nil
}

// fileSets returns the files that are read together, the preferred first. It leaves out the monitors of an
// evaluation's environments, which do not say at which step of training they played.
func (l *Reader) fileSets(dir string, files []toolFile) (sets [][]string) {
	slices.SortStableFunc(files, func(a, b toolFile) int { return kindOf(a.path) - kindOf(b.path) })
	var previous string
	for _, file := range files {
		kind := kindOf(file.path)
		if kind == monitorKind && (namesEvaluation(monitorName(file.path)) || isInEvaluationFolder(dir, file.path)) {
			l.used["--monitors"] = true
			if l.Monitors != monitorsAreRuns {
				l.Warn("%s is left out: it holds evaluations, and does not say at which steps of training; --monitors runs reads it as a run", file.path)
				continue
			}
		}
		joinsPrevious := kind == monitorKind || kind == eventsKind && filepath.Dir(previous) == filepath.Dir(file.path)
		if kind == kindOf(previous) && joinsPrevious {
			sets[len(sets)-1] = append(sets[len(sets)-1], file.path)
		} else {
			sets = append(sets, []string{file.path})
		}
		previous = file.path
	}
	return sets
}

func isInEvaluationFolder(dir, path string) bool {
	return filepath.Dir(path) != dir && evaluationFolder.MatchString(filepath.Base(filepath.Dir(path)))
}

// readFileSet reads some files of one kind, and returns a record for each run that they hold.
func (l *Reader) readFileSet(dir string, paths []string) (records []record, err error) {
	kind := kindOf(paths[0])
	switch kind {
	case evaluationsKind:
		records, err = readEvaluations(paths[0])
	case monitorKind:
		records, err = l.readMonitors(paths)
	case progressKind:
		records, err = l.readProgress(paths[0])
	default:
		records, err = l.readEvents(paths)
	}
	for i := range records {
		r := &records[i]
		r.kind = kind
		if r.evaluations == nil && kind != monitorKind && isInEvaluationFolder(dir, paths[0]) {
			r.evaluations, r.training = r.training, nil
		}
	}
	return records, err
}

func baseNames(paths []string) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = source.Plain(filepath.Base(path))
	}
	return names
}
