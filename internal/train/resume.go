package train

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/replay"
	"github.com/dqn/dqn/setting"
)

// Resume continues a run from its last good checkpoint, with settings that differ from its manifest's
// only as a resume allows. With emptyReplay it gives up the replay and the episodes in flight. The folder
// is left as it is until the run has been rebuilt and verified.
func Resume(ctx context.Context, host Host, dir *rundir.Dir, s *Settings, emptyReplay bool) (summary Summary, err error) {
	checkpoint, err := dir.FindCheckpoint(host.Watcher.Warn)
	if err != nil {
		return summary, err
	}
	var logged logging.Config
	if checkpoint != nil {
		if logged, err = checkLogged(dir.Path, *checkpoint, s); err != nil {
			return summary, err
		}
		if moved := setting.Text(dir.Manifest.Config["steps"]) != setting.Text(s.Steps); moved && s.Clock().End <= checkpoint.Step {
			return summary, setting.Errorf("--steps %d is not past step %d, where the run stands", s.Steps, checkpoint.Step)
		}
	}
	if err := s.keepPrecisionOf(dir.Path); err != nil {
		return summary, err
	}
	defer abortWhenSlow(ctx, s.Course.Tasks)()
	r, err := assemble(host, s)
	if err != nil {
		return summary, orStop(ctx, err)
	}
	defer func() { err = errors.Join(err, r.close()) }()
	r.dir = dir
	if checkpoint == nil {
		host.Watcher.Warn("the run never wrote a checkpoint, so it starts again from step 0")
		err = r.initialize()
	} else {
		err = r.restore(ctx, *checkpoint, emptyReplay)
		r.Parents = logged.Parents // which are upgraded, as the checkpoint's are not
	}
	if err != nil {
		return summary, err
	}

	m, platform := &dir.Manifest, r.platform()
	if was := m.LatestPlatform(); checkpoint != nil && was.String() != platform.String() {
		host.Watcher.Warn(fmt.Sprintf("the resume may not be exact: the run was on (%v) and is now on (%v)", was, platform))
	}
	m.Resumes = append(m.Resumes, rundir.Resume{Time: time.Now().Truncate(time.Second), Step: r.Step, Platform: platform})
	maps.Copy(m.Config, s.Learning()) // which differ only if the run's end has moved
	r.keepStoredAndGiven()
	return r.proceed(ctx, checkpoint, r.keepThisStep)
}

// keepStoredAndGiven adds a resume's --keep-checkpoints to those that the run has.
func (r *run) keepStoredAndGiven() {
	var keep []int
	stored, _ := r.dir.Manifest.Config["keep-checkpoints"].([]any)
	for _, step := range stored {
		number, _ := step.(float64)
		keep = append(keep, int(number))
	}
	for _, step := range r.settings.Watching.KeepCheckpoints {
		switch {
		case slices.Contains(keep, step):
		case r.clock.Boundary(step) < r.Step:
			r.host.Watcher.Warn(fmt.Sprintf("--keep-checkpoints %d has passed, since the run stands at step %d", step, r.Step))
		default:
			keep = append(keep, step)
		}
	}
	if keep == nil {
		return
	}
	slices.Sort(keep)
	r.settings.Watching.KeepCheckpoints, r.dir.Manifest.Config["keep-checkpoints"] = keep, keep
}

// keepThisStep keeps the step at which the run stands, if that is asked for and the folder, once rewound, lacks it.
func (r *run) keepThisStep() error {
	if !r.clock.Reaches(r.Step, r.settings.Watching.KeepCheckpoints...) || slices.Contains(r.Closing, keepTask) {
		return nil
	}
	_, err := os.Stat(r.dir.KeptFolder(r.Step))
	if errors.Is(err, fs.ErrNotExist) {
		r.Closing = append(r.Closing, keepTask)
		return nil
	}
	return err
}

// checkLogged returns the config row that held at a run's checkpoint. It refuses settings from a manifest that no
// longer agrees with that row.
func checkLogged(folder string, checkpoint rundir.Checkpoint, s *Settings) (logging.Config, error) {
	logged, err := rundir.LoggedConfig(folder, checkpoint)
	if err != nil {
		return logged, err
	}
	now := s.Learning()
	changed := differences(logged.Settings, now)
	for _, name := range changed {
		if !slices.Contains(changed, "steps") || !s.followsEnd(name) {
			return logged, setting.Errorf("%s has been edited: %s is %s there, and the run learnt with %s; put that back, or change it with `dqn branch`",
				filepath.Join(folder, rundir.ManifestFile), name, describe(now, name), describe(logged.Settings, name))
		}
	}
	return logged, nil
}

// followsEnd reports whether a setting changes when a run is extended.
func (s *Settings) followsEnd(name string) bool {
	declared := s.set.Lookup(name)
	return name == "steps" || declared != nil && declared.Extension() != nil
}

// differences returns the names of the settings that two runs do not store alike.
func differences(a, b map[string]any) []string {
	return slices.Sorted(maps.Keys(setting.Differences(a, b)))
}

// describe returns a stored setting's value, for a message.
func describe(stored map[string]any, name string) string {
	if value, ok := stored[name]; ok {
		return setting.Text(value)
	}
	return "not set"
}

func (r *run) restore(ctx context.Context, checkpoint rundir.Checkpoint, emptyReplay bool) error {
	actors, err := r.loadCheckpoint(checkpoint, nil)
	if err != nil {
		return fmt.Errorf("checkpoint %s: %w", checkpoint.Name, err)
	}
	if end := r.dir.Manifest.End; end != nil && end.Step == r.Step {
		r.elapsed = max(r.elapsed, end.Seconds)
	}
	if emptyReplay {
		r.abandonEpisodes()
		r.EmptiedAt, r.LoggedSteps = append(r.EmptiedAt, r.Step), 0
		return nil
	}
	err = orStop(ctx, r.restoreReplay(ctx, checkpoint, actors))
	if errors.Is(err, replay.ErrDiverged) {
		return fmt.Errorf("%w; `%s resume --empty-replay` goes on without the replay, though not exactly", err, r.host.Program)
	}
	return err
}
