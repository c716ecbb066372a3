package train

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/replay"
)

// ErrFinished reports that a run has nothing left to do.
var ErrFinished = errors.New("the run is finished")

// Changes are what a resume does differently.
type Changes struct {
	// Settings may raise the steps, and set those that never change a result.
	Settings []config.Assignment
	// EmptyReplay gives up the replay and the episodes in flight.
	EmptyReplay bool
}

// Resume continues a run from its last good checkpoint. The folder is left as it is until the run
// has been rebuilt and verified.
func Resume(ctx context.Context, host Host, path string, changes Changes) (summary Summary, err error) {
	dir, err := rundir.Open(path, host.Watcher.Warn)
	if err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, dir.Close()) }()
	c, err := resumedConfig(dir, changes.Settings, host.Watcher.Warn)
	if err != nil {
		return summary, err
	}
	checkpoint, err := dir.FindCheckpoint(host.Watcher.Warn)
	if err != nil {
		return summary, err
	}
	r, err := assemble(host, c)
	if err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, r.close()) }()
	r.dir = dir
	if checkpoint == nil {
		host.Watcher.Warn("the run never wrote a checkpoint, so it starts again from step 0")
		err = r.initialize()
	} else {
		err = r.restore(ctx, *checkpoint, changes.EmptyReplay)
	}
	if err != nil {
		return summary, err
	}

	m, platform := &dir.Manifest, r.platform()
	if was := m.LatestPlatform(); checkpoint != nil && was.String() != platform.String() {
		host.Watcher.Warn(fmt.Sprintf("the resume may not be exact: the run was on (%v) and is now on (%v)", was, platform))
	}
	m.Resumes = append(m.Resumes, rundir.Resume{Time: time.Now().Truncate(time.Second), Step: r.Step, Platform: platform})
	m.Config["steps"] = c.Steps
	return r.proceed(ctx, checkpoint)
}

// storedConfig resolves a run's stored settings, with changes.
func storedConfig(path string, m rundir.Manifest, changes []config.Assignment) (*config.Config, []string, error) {
	return config.Resolve(append(config.Assignments(m.Config, filepath.Join(path, rundir.ManifestFile)), changes...))
}

func resumedConfig(dir *rundir.Dir, changes []config.Assignment, warn func(string)) (*config.Config, error) {
	old, oldWarnings, err := storedConfig(dir.Path, dir.Manifest, nil)
	if err != nil {
		return nil, err
	}
	c, warnings, err := storedConfig(dir.Path, dir.Manifest, changes)
	switch {
	case err != nil:
		return nil, err
	case c.TotalSteps() < old.TotalSteps():
		return nil, config.Errorf("--steps %d would shorten a run of %d steps; a resume can only extend it", c.Steps, old.Steps)
	case c.TotalSteps() == old.TotalSteps() && dir.Manifest.Status == rundir.Finished:
		return nil, fmt.Errorf("%s: %w, at step %d", dir.Path, ErrFinished, old.TotalSteps())
	}
	for _, warning := range warnings {
		if !slices.Contains(oldWarnings, warning) {
			warn(warning)
		}
	}
	return c, nil
}

func (r *run) restore(ctx context.Context, checkpoint rundir.Checkpoint, emptyReplay bool) error {
	lanes, err := r.loadCheckpoint(checkpoint)
	if err != nil {
		return fmt.Errorf("checkpoint %s: %w", checkpoint.Name, err)
	}
	if end := r.dir.Manifest.End; end != nil && end.Step == r.Step {
		r.elapsed = max(r.elapsed, end.Seconds)
	}
	if emptyReplay {
		clear(r.Playing)
		clear(r.scaler.Returns)
		r.LearnFrom = r.Step + r.config.WarmupSteps // the replay fills again before it is learnt from
		r.EmptiedAt, r.LoggedSteps = append(r.EmptiedAt, r.Step), 0
		return nil
	}
	err = r.playAgain(ctx, lanes)
	if errors.Is(err, replay.ErrDiverged) {
		return fmt.Errorf("%w; `dqn resume --empty-replay` goes on without the replay, though not exactly", err)
	}
	return err
}

// playAgain rebuilds the replay from its episodes, which also takes each actor back to where it was.
func (r *run) playAgain(ctx context.Context, lanes []replay.State) error {
	total := 0
	for _, lane := range lanes {
		for _, e := range lane.Episodes {
			total += len(e.Actions)
		}
	}
	var done atomic.Int64
	return r.actors.Each(func(i int, env *envwrap.Stacked) error {
		return r.replay.Restore(i, lanes[i], simulator{env, func() error {
			if n := int(done.Add(1)); n%1024 == 0 || n == total {
				r.host.Watcher.Progress(Restoring, n, total)
			}
			return context.Cause(ctx)
		}})
	})
}

type simulator struct {
	envwrap.Env
	beforeStep func() error
}

func (s simulator) Step(action int) (replay.Step, error) {
	if err := s.beforeStep(); err != nil {
		return replay.Step{}, err
	}
	step, err := s.Env.Step(action)
	return replayStep(action, 0, step), err
}
