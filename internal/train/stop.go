package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/learner"
)

// ErrPaused is the cause of a stop at the step that --stop-at names.
var ErrPaused = errors.New("paused")

// Stopped is the error of a run that was asked to stop, and did so with a checkpoint.
type Stopped struct {
	Cause           error
	Program, Folder string
	Step            int
}

func (s Stopped) Error() string {
	return fmt.Sprintf("%v: stopped at step %d with a checkpoint; `%s resume %s` continues", s.Cause, s.Step, s.Program, s.Folder)
}

func (s Stopped) Unwrap() error { return s.Cause }

// playError is an error that came while games were played, and has left the run's own state whole.
type playError struct{ error }

func (e playError) Unwrap() error { return e.error }

// gameFailure marks such an error, so that the run saves a checkpoint as it stops. That would be no use after a divergence.
func gameFailure(err error) error {
	if err == nil || errors.Is(err, learner.ErrDiverged) {
		return err
	}
	return playError{err}
}

// stop records why a run ends before its end, with a checkpoint if its state is whole, and returns the error to report.
func (r *run) stop(ctx context.Context, cause error) error {
	err := cause
	_, whole := errors.AsType[playError](cause)
	switch asked := errors.Is(cause, ErrPaused) || ctx.Err() != nil && errors.Is(cause, context.Cause(ctx)); {
	case asked:
		if err = r.saveCheckpoint(); err == nil {
			r.dir.Manifest.Status = rundir.Interrupted
			return cmp.Or[error](r.dir.SaveManifest(), Stopped{Cause: cause, Program: r.host.Program, Folder: r.dir.Path, Step: r.Step})
		}
	case whole:
		saveErr := r.saveCheckpoint()
		if saveErr == nil {
			r.recordFailure(cause)
			return fmt.Errorf("step %d: %w; the run has a checkpoint there, and `%s resume %s` continues once that is mended", r.Step, cause, r.host.Program, r.dir.Path)
		}
		err = fmt.Errorf("%w; %w", cause, saveErr)
	}
	r.recordFailure(err)
	if r.dir.Manifest.Checkpointed && !errors.Is(err, rundir.ErrRemoved) {
		return fmt.Errorf("step %d: %w; the last checkpoint in %s stands", r.Step, err, r.dir.Path)
	}
	return fmt.Errorf("step %d: %w", r.Step, err)
}

func (r *run) recordFailure(err error) {
	r.dir.Manifest.Status, r.dir.Manifest.Error = rundir.Failed, err.Error()
	_ = r.dir.SaveManifest() // on a full disk this fails too, and the first error says why
}

// patience is how long the games may take to answer once a run has been asked to stop.
const patience = 2 * time.Second

// abortWhenSlow makes every call into the games fail soon after ctx ends. It returns the function that calls that off.
func abortWhenSlow(ctx context.Context, tasks []Task) func() {
	done := make(chan struct{})
	release := context.AfterFunc(ctx, func() {
		select {
		case <-time.After(patience):
			for _, task := range tasks {
				task.Env.Abort()
			}
		case <-done:
		}
	})
	return func() {
		release()
		close(done)
	}
}

// orStop returns the cause of a stop in place of an error of the games, which that stop has brought about.
func orStop(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
