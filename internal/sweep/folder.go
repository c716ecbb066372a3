package sweep

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize/english"
	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/dqn/dqn/setting"
)

// What a sweep adds to each run's folder.
const (
	settingsFile = "settings.json" // what the run starts from, for --config
	consoleFile  = "console.log"   // all that its processes printed
)

// lockFile is in the sweep's folder.
const lockFile = ".sweep.lock"

// Watcher follows a sweep, as a console does.
type Watcher interface {
	Note(line string)
	Warn(message string)
	Progress(task string, done, total int)
}

// claim makes the sweep's folder and keeps other sweeps out of it until release is called.
func (p *Plan) claim(w Watcher) (release func() error, err error) {
	if err := os.MkdirAll(p.Out, 0o777); err != nil {
		return nil, fmt.Errorf("cannot make the sweep's folder (--out): %w", err)
	}
	lock := flock.New(filepath.Join(p.Out, lockFile), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	if locked, err := lock.TryLock(); err != nil {
		w.Warn(fmt.Sprintf("cannot lock %s (%v); make sure that only one sweep uses it", p.Out, err))
	} else if !locked {
		return nil, fmt.Errorf("another sweep is using %s", p.Out)
	}
	if err := p.writeDefaults(); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock.Close, nil
}

func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o666, renameio.WithTempDir(filepath.Dir(path)))
}

// flags returns those of the run's settings that a resume takes too, so that an edit of them reaches a run
// that has begun, and the step at which it is to pause. None holds a space.
func (r *Run) flags() []string {
	var flags []string
	c := r.Config
	stored := c.Stored()
	for _, s := range c.Declared().All() {
		value, ok := stored[s.Name]
		// Without a number of threads in the spec, the sweep chooses one.
		if ok && s.Scope == setting.Process && s.Uses&setting.Resume != 0 && (s.Name != "threads" || c.Learner.Threads > 0) {
			flags = append(flags, "--"+s.Name+"="+setting.Text(value))
		}
	}
	if r.stopAt > 0 {
		flags = append(flags, fmt.Sprintf("--stop-at=%d", r.stopAt))
	}
	return flags
}

func runs(n int) string { return english.Plural(n, "run", "") }
