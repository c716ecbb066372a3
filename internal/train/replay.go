package train

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/klauspost/compress/s2"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/levelsampler"
	"github.com/dqn/dqn/replay"
)

// saveReplay returns each actor's part of the replay. Procgen and Atari are known to play an episode again exactly, so
// that needs no frames. For any other game it also returns the file that has them.
func (r *run) saveReplay() (actors []replay.State, files rundir.Files) {
	if r.host.Repeatable(&r.settings.Env) {
		for actor := range r.actors.Len() {
			actors = append(actors, r.replay.State(actor))
		}
		return actors, nil
	}
	var writers []func(io.Writer) error
	for actor := range r.actors.Len() {
		state, writeFrames := r.replay.WithFrames(actor)
		actors, writers = append(actors, state), append(writers, writeFrames)
	}
	return actors, rundir.Files{rundir.FramesFile: func(w io.Writer) error {
		compressed := s2.NewWriter(w, s2.WriterConcurrency(r.plan.Threads))
		for _, writeFrames := range writers {
			if err := writeFrames(compressed); err != nil {
				return errors.Join(err, compressed.Close())
			}
		}
		return compressed.Close()
	}}
}

// restoreReplay rebuilds the replay of a checkpoint, and takes each actor back to where it was.
func (r *run) restoreReplay(ctx context.Context, checkpoint rundir.Checkpoint, actors []replay.State) error {
	if !checkpoint.HasFrames() {
		return r.resimulate(ctx, actors)
	}
	file, err := checkpoint.OpenFrames()
	if err != nil {
		return err
	}
	defer file.Close()
	frames := s2.NewReader(file)
	for i, state := range actors {
		if err := r.replay.RestoreFrames(i, state, frames); err != nil {
			return fmt.Errorf("%s: %w", file.Name(), err)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		r.host.Watcher.Progress(Restoring, i+1, len(actors))
	}
	return r.rejoin(ctx)
}

// resimulate plays all the replay's episodes again.
func (r *run) resimulate(ctx context.Context, actors []replay.State) error {
	total := 0
	for _, actor := range actors {
		for _, e := range actor.Episodes {
			total += len(e.Actions)
		}
	}
	var done atomic.Int64
	return r.actors.Each(func(i int, _ *envwrap.Wrapped) error {
		return r.replay.Restore(i, actors[i], simulator{seats: r.actors, place: i, beforeStep: func() error {
			if n := int(done.Add(1)); n%1024 == 0 || n == total {
				r.host.Watcher.Progress(Restoring, n, total)
			}
			return context.Cause(ctx)
		}})
	})
}

// rejoin plays only the episodes in progress again. One that goes otherwise now is lost. But if a game cannot even
// start, it may yet be mended, so that is an error.
func (r *run) rejoin(ctx context.Context) error {
	return r.actors.Each(func(i int, _ *envwrap.Wrapped) error {
		stepped := false
		err := r.replay.Rejoin(i, simulator{seats: r.actors, place: i, beforeStep: func() error {
			stepped = true
			return context.Cause(ctx)
		}})
		if err == nil || ctx.Err() != nil || !stepped && !errors.Is(err, replay.ErrDiverged) {
			return err
		}
		r.replay.Observation(i, r.actors.At(i).Observation())
		r.lost[i] = fmt.Errorf("%w; %w", err, envwrap.ErrEpisodeLost)
		return nil
	})
}

// simulator is an actor's games as a [replay.Simulator].
type simulator struct {
	seats      *seats
	place      int
	beforeStep func() error
}

func (s simulator) Start(key int) ([]byte, error) {
	task, level := levelsampler.SplitKey(key)
	if err := s.seats.use(s.place, task); err != nil {
		return nil, err
	}
	return s.seats.At(s.place).Start(level)
}

func (s simulator) Step(index int, vector []float32) (replay.Step, error) {
	if err := s.beforeStep(); err != nil {
		return replay.Step{}, err
	}
	action := envwrap.Action{Index: index, Vector: vector}
	step, err := s.seats.At(s.place).Step(action)
	return replayStep(action, 0, step), err
}
