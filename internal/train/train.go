// Package train runs an experiment: the loop, its evaluations, its checkpoints and its resume.
// Start reading at loop.go.
//
// It knows an agent only as an [agent.Agent], and a game only as an [envwrap.Env].
package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/host"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/logging"
)

// Host is what a run takes from the world around it.
type Host struct {
	Program string // the command that runs dqn, for messages
	OpenEnv func(*environment.Settings) (envwrap.Env, error)
	// Repeatable reports whether a game is known to play an episode again exactly, from its level and its actions.
	Repeatable  func(*environment.Settings) bool
	MemoryLimit int // bytes; 0 if unknown
	Watcher     Watcher
}

// RealHost returns the real environments and machine.
func RealHost(program string, watcher Watcher) Host {
	return Host{
		Program: program, OpenEnv: (*environment.Settings).OpenGame, MemoryLimit: host.MemoryLimit(), Watcher: watcher,
		Repeatable: func(env *environment.Settings) bool { return env.Family() != environment.Gymnasium },
	}
}

// Watcher follows a run, as a console does.
type Watcher interface {
	Begin(Plan)
	Row(logging.Row)
	// Progress may be called from several goroutines.
	Progress(task string, done, total int)
	Warn(message string)
}

// The tasks whose progress a [Watcher] is told.
const (
	Training   = "training"
	Evaluating = "evaluating"
	Restoring  = "restoring the replay"
)

// Plan is what a run is about to do.
type Plan struct {
	Settings                *Settings
	Folder, Device          string
	Threads, Step           int
	LikelyBytes, WorstBytes float64 // of the replay, once it is as full as it will be

	// What a resumed run has measured already.
	Trivial       []Trivial // by task
	RecentReturns []float64

	Parents []logging.Parent
}

// Start trains a new run to its end. It makes the run's folder only once everything else is in place.
func Start(ctx context.Context, host Host, s *Settings, command []string) (summary Summary, err error) {
	defer abortWhenSlow(ctx, s.Course.Tasks)()
	r, err := assemble(host, s)
	if err != nil {
		return summary, orStop(ctx, err)
	}
	defer func() { err = errors.Join(err, r.close()) }()
	if err := r.initialize(); err != nil {
		return summary, err
	}
	manifest := rundir.NewManifest(s.Stored(), command, r.platform())
	if r.dir, err = rundir.Create(s.Out, cmp.Or(s.Name, s.Course.Games()), manifest, host.Watcher.Warn); err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, r.dir.Close()) }()
	return r.proceed(ctx, nil, nil)
}

// proceed takes the folder back to the checkpoint that the run stands at, trains to the end, and
// records how that went. If prepare is not nil, it runs in between, as to fill a new folder with what a parent left.
func (r *run) proceed(ctx context.Context, from *rundir.Checkpoint, prepare func() error) (Summary, error) {
	if err := r.dir.Rewind(from); err != nil {
		return Summary{}, err
	}
	if prepare != nil {
		if err := prepare(); err != nil {
			r.recordFailure(err)
			return Summary{}, err
		}
	}
	r.sinks = []sink{logging.NewWriter(r.dir.Log)}
	if r.settings.Watching.TensorBoard {
		events, err := r.openBoard()
		if err != nil {
			return Summary{}, fmt.Errorf("--tensorboard: %w", err)
		}
		defer events.Close()
	}
	r.startClocks()
	r.plan.Folder, r.plan.Step, r.plan.Parents = r.dir.Path, r.Step, r.Parents
	r.plan.RecentReturns = r.RecentReturns
	for _, task := range r.settings.Course.everyTask() {
		r.plan.Trivial = append(r.plan.Trivial, *r.trivial(task))
	}
	r.host.Watcher.Begin(r.plan)

	summary, err := r.complete(ctx)
	if err != nil {
		return summary, r.stop(ctx, err)
	}
	return summary, nil
}

func (r *run) complete(ctx context.Context) (Summary, error) {
	if err := r.writeConfig(); err != nil {
		return Summary{}, err
	}
	if err := r.startEpisodes(); err != nil {
		return Summary{}, orStop(ctx, err)
	}
	if err := r.loop(ctx); err != nil {
		return Summary{}, err
	}
	return r.finish(ctx)
}
