// Package rundir keeps a run's folder: its manifest, its lock, its log and its checkpoints. The
// process may be killed at any moment, and the last checkpoint will still be intact.
package rundir

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// The files of a run.
const (
	ManifestFile = "run.json"
	LogFile      = "metrics.jsonl"
	SummaryFile  = "summary.json"
)

// lockPatience is how long a claim waits, since `dqn status` holds the lock for a moment.
const lockPatience = 200 * time.Millisecond

// ErrBusy reports that another process owns the folder.
var ErrBusy = errors.New("another dqn is using this run")

// ErrRemoved reports that the folder is gone.
var ErrRemoved = errors.New("the run's folder was removed while it ran")

// Dir is a run's folder, which this process owns until Close.
type Dir struct {
	Path     string
	Manifest Manifest // SaveManifest writes it
	Log      *Log     // open after Rewind

	folder   *os.File // stays with the folder if that is moved
	warn     func(string)
	lock     *flock.Flock
	retained []Checkpoint // the newest, then the one before
	best     string       // the name of the best weights' folder
}

var unsafeInName = regexp.MustCompile(`[^\pL\pN_.=+-]+`)

// SafeName turns a user's text into one part of a path that is harmless in a shell.
func SafeName(text string) string {
	name := []rune(strings.Trim(unsafeInName.ReplaceAllString(text, "_"), "._-=+"))
	return cmp.Or(string(name[:min(len(name), 50)]), "run")
}

// Create claims a folder for a new run. If path is empty it is a new one under runs/, named after
// the label. A folder that holds a run is refused.
func Create(path, label string, manifest Manifest, warn func(string)) (*Dir, error) {
	if path == "" {
		random := manifest.ID[len(manifest.ID)-8:]
		path = filepath.Join("runs", SafeName(label)+"-"+manifest.Started.Format("20060102-150405")+"-"+random)
	}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return nil, fmt.Errorf("cannot make the run's folder (--out): %w", err)
	}
	d := &Dir{Path: path, Manifest: manifest}
	if err := d.claim(warn); err != nil {
		return nil, err
	}
	if holdsRun(path) {
		return nil, errors.Join(fmt.Errorf("%s already holds a run; `dqn resume` continues it, or choose another --out", path), d.Close())
	}
	if err := d.SaveManifest(); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// holdsRun reports whether a folder has any of a run's files, other than those of an unborn branch.
func holdsRun(path string) bool {
	if m, err := ReadManifest(path); err == nil && unbornBranch(path, m) {
		return false
	}
	return slices.ContainsFunc([]string{ManifestFile, LogFile, SummaryFile, checkpointsDir}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(path, name))
		return err == nil
	})
}

// unbornBranch reports whether a folder's run is a branch that stopped before its first checkpoint. That is the first
// thing that a branch makes, so the folder has only copies of what its parent has.
func unbornBranch(path string, m Manifest) bool {
	return m.BranchedAt != nil && !m.Checkpointed && !HasCheckpoint(path)
}

// Open claims the folder of an existing run.
func Open(path string, warn func(string)) (*Dir, error) {
	if _, err := ReadManifest(path); err != nil { // so that no lock file is left in a folder that holds no run
		return nil, err
	}
	d := &Dir{Path: path}
	if err := d.claim(warn); err != nil {
		return nil, err
	}
	var err error
	if d.Manifest, err = ReadManifest(path); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// claim locks the folder against other processes. On a file system without locks it only warns.
func (d *Dir) claim(warn func(string)) error {
	// Opening the file first tells a folder that cannot be written from one that cannot be locked.
	file, err := os.OpenFile(d.file(".lock"), os.O_CREATE|os.O_RDWR, 0o666)
	if err != nil {
		return fmt.Errorf("cannot write in the run's folder: %w", err)
	}
	file.Close()
	d.lock = flock.New(file.Name(), flock.SetFlag(os.O_RDWR)) // NFS locks only what is open for writing
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	if locked, err := d.lock.TryLockContext(ctx, lockPatience/10); err != nil && !errors.Is(err, context.DeadlineExceeded) {
		warn(fmt.Sprintf("cannot lock %s (%v); make sure that only one dqn uses it", d.Path, err))
	} else if !locked {
		return fmt.Errorf("%s: %w", d.Path, ErrBusy)
	}
	d.warn = warn
	if d.folder, err = os.Open(d.Path); err != nil {
		return errors.Join(err, d.lock.Close())
	}
	return nil
}

// follow makes Path name the folder that was claimed, even if that has been moved since. Whatever writes
// calls it first, since another run may have taken the old name.
func (d *Dir) follow() error {
	claimed, err := d.folder.Stat()
	if err != nil {
		return err
	}
	holds := func(path string) bool {
		found, err := os.Stat(path)
		return err == nil && os.SameFile(found, claimed)
	}
	if holds(d.Path) {
		return nil
	}
	moved, _ := os.Readlink(fmt.Sprintf("/proc/self/fd/%d", d.folder.Fd()))
	if !holds(moved) {
		return fmt.Errorf("%s: %w", d.Path, ErrRemoved)
	}
	d.warn(fmt.Sprintf("the run's folder was moved from %s to %s, and the run goes on there", d.Path, moved))
	d.Path = moved
	return nil
}

// Close closes the log and releases the folder's lock.
func (d *Dir) Close() error {
	var err error
	if d.Log != nil {
		err = d.Log.file.Close()
	}
	return errors.Join(err, d.folder.Close(), d.lock.Close())
}

// Finish writes the summary and records that the run is complete.
func (d *Dir) Finish(step int, seconds float64, summary any) error {
	mark, err := d.Log.Sync()
	if err != nil {
		return err
	}
	if err := d.writeJSON(SummaryFile, summary); err != nil {
		return err
	}
	d.Manifest.Status, d.Manifest.End = Finished, &End{step, seconds, mark}
	return d.SaveManifest()
}

// retireSummary clears summary.json away before the run goes on. If the run had finished, the file is
// kept as summary-STEP.json.
func (d *Dir) retireSummary() error {
	if end := d.Manifest.End; end != nil {
		kept := d.file(fmt.Sprintf("summary-%d.json", end.Step))
		if _, err := os.Stat(kept); err != nil {
			if err := os.Rename(d.file(SummaryFile), kept); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return os.RemoveAll(d.file(SummaryFile))
}

// writeJSON replaces a file atomically.
func (d *Dir) writeJSON(name string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	if err := d.follow(); err != nil {
		return err
	}
	if err := renameio.WriteFile(d.file(name), append(data, '\n'), 0o666, renameio.WithTempDir(d.Path)); err != nil {
		return fmt.Errorf("cannot write %s: %w", d.file(name), err)
	}
	return syncDir(d.Path)
}

func (d *Dir) file(names ...string) string { return filepath.Join(d.Path, filepath.Join(names...)) }

// syncDir makes the folder's entries survive a power cut, where the file system can.
func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	_ = dir.Sync() // several network file systems refuse, and order their entries themselves
	return dir.Close()
}
