package rundir

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"
)

const checkpointsDir = "checkpoints"

// The links to checkpoints. They are for people; dqn goes by the folders, so it also works on a copy that
// lost its links.
const (
	Latest = "latest"
	Best   = "best"
)

var (
	checkpointName = regexp.MustCompile(`^(\d+)-step-\d+$`) // numbered in order of writing
	bestName       = regexp.MustCompile(`^best-step-(\d+)$`)
	keptName       = regexp.MustCompile(`^kept-step-(\d+)$`)
	stepInName     = regexp.MustCompile(`-step-(\d+)$`)
	// prunableName matches every folder that dqn writes there, so that a user's own files are left alone.
	prunableName = regexp.MustCompile(`^(\d+|best|kept)-step-\d+(\.partial)?$`)
)

// SaveCheckpoint writes a checkpoint, which also records how long the log is. The two newest
// checkpoints are kept, and an older one is removed only once the new one is on disk.
func (d *Dir) SaveCheckpoint(step int, files Files) error {
	mark, err := d.Log.Sync()
	if err != nil {
		return err
	}
	if err := d.follow(); err != nil {
		return err
	}
	serial := 1
	if names := list(d.Path, checkpointName); len(names) > 0 {
		serial = numberIn(names[0], checkpointName) + 1
	}
	c := Checkpoint{Name: fmt.Sprintf("%04d-step-%d", serial, step), Step: step, Log: mark, Best: d.best}
	if err := d.write(c, files); err != nil {
		return err
	}
	d.retained = slices.Insert(d.retained, 0, c)
	d.retained = d.retained[:min(len(d.retained), 2)]
	if !d.Manifest.Checkpointed {
		d.Manifest.Checkpointed = true
		if err := d.SaveManifest(); err != nil {
			return err
		}
	}
	return d.relinkAndPrune()
}

// SaveBest writes the best weights so far.
func (d *Dir) SaveBest(step int, files Files) error {
	c := Checkpoint{Name: fmt.Sprintf("best-step-%d", step), Step: step}
	if err := d.write(c, files); err != nil {
		return err
	}
	d.best = c.Name
	return d.relinkAndPrune()
}

func (d *Dir) write(c Checkpoint, files Files) error {
	if err := d.follow(); err != nil {
		return err
	}
	if err := c.write(d.file(checkpointsDir), files); err != nil {
		return fmt.Errorf("cannot write a checkpoint: %w", err)
	}
	return nil
}

// relinkAndPrune updates the links latest and best. It then removes every checkpoint but the retained
// and the kept ones, the best weights, and the weights that were best when one of those was written.
func (d *Dir) relinkAndPrune() error {
	if err := d.follow(); err != nil {
		return err
	}
	keep := []string{d.best}
	for _, c := range slices.Concat(d.retained, headers(d.Path, keptName)) {
		keep = append(keep, c.Name, c.Best)
	}
	latest := ""
	if len(d.retained) > 0 {
		latest = d.retained[0].Name
	}
	err := errors.Join(d.link(Latest, latest), d.link(Best, d.best))
	entries, _ := os.ReadDir(d.file(checkpointsDir)) // there may be none yet
	for _, entry := range entries {
		if prunableName.MatchString(entry.Name()) && !slices.Contains(keep, entry.Name()) && !keptName.MatchString(entry.Name()) {
			err = errors.Join(err, os.RemoveAll(d.file(checkpointsDir, entry.Name())))
		}
	}
	return err
}

// link points a symbolic link at a checkpoint, or removes the link if target is empty.
func (d *Dir) link(name, target string) error {
	path := d.file(checkpointsDir, name)
	if target == "" {
		return os.RemoveAll(path)
	}
	if info, err := os.Lstat(path); err == nil && info.IsDir() { // copying may turn a link into a folder
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return renameio.Symlink(target, path)
}

// list returns a run's checkpoints that match a pattern, by the falling number that it captures. So the
// newest comes first, which among the best weights is the best.
func list(dir string, pattern *regexp.Regexp) (names []string) {
	entries, _ := os.ReadDir(filepath.Join(dir, checkpointsDir)) // a missing folder holds none
	for _, entry := range entries {
		if pattern.MatchString(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	slices.SortFunc(names, func(a, b string) int { return numberIn(b, pattern) - numberIn(a, pattern) })
	return names
}

func numberIn(name string, pattern *regexp.Regexp) int {
	number, _ := strconv.Atoi(pattern.FindStringSubmatch(name)[1])
	return number
}

// resumable returns the checkpoints that a run can go on from, which include the kept ones, the latest step first.
func resumable(dir string) []string {
	names := append(list(dir, checkpointName), list(dir, keptName)...)
	slices.SortStableFunc(names, func(a, b string) int { return numberIn(b, stepInName) - numberIn(a, stepInName) })
	return names
}

// FindCheckpoint returns the newest checkpoint whose files match their checksums, and whose log is
// still intact up to its step. It warns of each that it passes over, and returns nil if the run never
// wrote one. It changes nothing.
func (d *Dir) FindCheckpoint(warn func(string)) (*Checkpoint, error) {
	if err := checkLatestIsThere(d.Path, d.Manifest); err != nil {
		return nil, err
	}
	var faults []string
	for _, name := range resumable(d.Path) {
		c, err := readCheckpoint(d.file(checkpointsDir, name))
		if errors.Is(err, errNewer) {
			return nil, err
		}
		if err == nil {
			// A finished run wrote its final rows after its last checkpoint, and an extension keeps them.
			if end := d.Manifest.End; end != nil && end.Step == c.Step && end.Log.Bytes > c.Log.Bytes {
				c.Log = end.Log
			}
			err = c.Log.verify(d.file(LogFile))
		}
		if err != nil {
			faults = append(faults, fmt.Sprintf("checkpoint %s: %v", name, err))
			continue
		}
		for _, fault := range faults {
			warn(fmt.Sprintf("%s; falling back to step %d", fault, c.Step))
		}
		return &c, nil
	}
	switch {
	case faults != nil:
		return nil, fmt.Errorf("%s has no checkpoint to resume from, and is left as it is: %s", d.Path, strings.Join(faults, "; "))
	case unbornBranch(d.Path, d.Manifest):
		return nil, fmt.Errorf("the branch in %s stopped before its first checkpoint, so it holds nothing yet; give its command again: %s",
			d.Path, strings.Join(d.Manifest.Command, " "))
	}
	return nil, nil
}

// checkLatestIsThere refuses a run whose ordinary checkpoints have been deleted. A kept one may be far behind them, and
// must not pass for the latest.
func checkLatestIsThere(dir string, m Manifest) error {
	if !m.Checkpointed || list(dir, checkpointName) != nil {
		return nil
	}
	remedy := fmt.Sprintf("start anew with `dqn --config %s`", filepath.Join(dir, ManifestFile))
	if kept := list(dir, keptName); kept != nil {
		step := numberIn(kept[0], keptName)
		if m.Status == Finished && m.End != nil && m.End.Step == step {
			return nil
		}
		remedy = fmt.Sprintf("go on from a kept one with `dqn branch %s --at %d`", dir, step)
	}
	return fmt.Errorf("the checkpoints that this run wrote are gone from %s; restore them, or %s", filepath.Join(dir, checkpointsDir), remedy)
}

// HasCheckpoint reports whether a run has a checkpoint to go on from, whole or not.
func HasCheckpoint(dir string) bool { return resumable(dir) != nil }

// Rewind makes the folder what it was at a checkpoint, or at the start if that is nil, and opens the
// log. It also saves the manifest, as that of a running run.
func (d *Dir) Rewind(c *Checkpoint) (err error) {
	d.Manifest.Status, d.Manifest.Error = Running, ""
	if c != nil && keptName.MatchString(c.Name) { // the ordinary checkpoints after it are about to go
		d.Manifest.Checkpointed = false
	}
	if err := d.SaveManifest(); err != nil {
		return err
	}
	if err := d.retireSummary(); err != nil {
		return err
	}
	var mark Mark
	if c != nil {
		mark, d.best = c.Log, c.Best
		d.retained = []Checkpoint{{Name: c.Name, Best: c.Best}}
		if end := d.Manifest.End; end != nil && end.Step > c.Step { // its final rows are about to be cut
			d.Manifest.End = nil
			if err := d.SaveManifest(); err != nil {
				return err
			}
		}
		d.retainPrevious(c.Name)
	}
	if err := d.dropKeptAfter(mark); err != nil {
		return err
	}
	if d.Log, err = openLog(d.file(LogFile), mark); err != nil {
		return err
	}
	return d.relinkAndPrune()
}

// retainPrevious keeps the newest undamaged checkpoint before the named one, to fall back on.
func (d *Dir) retainPrevious(name string) {
	names := resumable(d.Path)
	for _, older := range names[slices.Index(names, name)+1:] {
		if c, err := readCheckpoint(d.file(checkpointsDir, older)); err == nil {
			d.retained = append(d.retained, Checkpoint{Name: c.Name, Best: c.Best})
			return
		}
	}
}

// ReadCheckpoint reads [Latest] or [Best] of a run, or the checkpoint of a step in digits, which may still be running. If some files are named, it reads and
// verifies only those.
func ReadCheckpoint(dir, which string, only ...string) (Checkpoint, error) {
	names := resumable(dir)
	if step, err := strconv.Atoi(which); err == nil {
		name, err := nameAt(dir, step)
		if err != nil {
			return Checkpoint{}, err
		}
		names = []string{name}
	} else if which == Best {
		names = list(dir, bestName)
	} else if m, err := ReadManifest(dir); err == nil {
		if err := checkLatestIsThere(dir, m); err != nil {
			return Checkpoint{}, err
		}
	}
	if len(names) == 0 {
		return Checkpoint{}, fmt.Errorf("%s has no %s checkpoint", dir, which)
	}
	path := filepath.Join(dir, checkpointsDir, names[0])
	c, err := readCheckpoint(path, only...)
	if err != nil && !errors.Is(err, errNewer) {
		err = fmt.Errorf("%s is damaged: %w", path, err)
	}
	return c, err
}

// IntactCheckpoints reads each of a run's checkpoints that is whole, the latest first. If some files are named, only those
// are read, and must be whole.
func IntactCheckpoints(dir string, only ...string) iter.Seq[Checkpoint] {
	return func(yield func(Checkpoint) bool) {
		for _, name := range resumable(dir) {
			if c, err := readCheckpoint(filepath.Join(dir, checkpointsDir, name), only...); err == nil && !yield(c) {
				return
			}
		}
	}
}
