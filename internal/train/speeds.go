package train

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/evaluate"
	"github.com/dqn/dqn/internal/host"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/logging"
)

// How long each part of a run is timed. Several stages or tasks share their time, and only the first few are timed at all.
const (
	warmupTime     = 300 * time.Millisecond
	learningTime   = 2 * time.Second
	blindTime      = 600 * time.Millisecond
	evaluationTime = 400 * time.Millisecond
	longestWait    = 15 * time.Second // for an agent's updates
	mostTimed      = 6
)

// Speeds are what the parts of a run take on this machine, in seconds and bytes. [Settings.Cost] adds them up.
type Speeds struct {
	Start     float64   // from the process's start to its first step
	Measuring float64   // all that the measurement took beside that
	Warmup    float64   // an environment step before learning begins
	Learning  []float64 // one after that, by stage
	Tasks     []TaskSpeeds

	Plasticity, Checkpoint float64 // one measurement of the network, and one checkpoint

	ProcessBytes    float64 // without the replay
	TransitionBytes float64 // in the replay
	CheckpointBytes float64 // without any frames
	SavesFrames     bool    // a checkpoint holds the replay's frames
	Capacity        int     // of the replay
}

// TaskSpeeds are those of playing a task outside training.
type TaskSpeeds struct {
	EpisodeActions float64 // the mean of random play
	// The seconds for an action: without a network, with the agent on all its games at once, and with it on one alone.
	Blind, Together, Alone float64
}

// MeasureSpeeds does a few seconds of each kind of a run's work. It writes nothing, and takes no weights from a parent.
func MeasureSpeeds(ctx context.Context, h Host, s *Settings) (v Speeds, err error) {
	s.InitFrom = ""
	defer abortWhenSlow(ctx, s.Course.Tasks)()
	r, err := assemble(h, s)
	if err != nil {
		return v, orStop(ctx, err)
	}
	defer func() { err = orStop(ctx, errors.Join(err, r.close())) }()
	r.dir, r.sinks = &rundir.Dir{}, []sink{logging.NewWriter(io.Discard)}
	if err := r.initialize(); err != nil {
		return v, err
	}
	if err := r.startEpisodes(); err != nil {
		return v, err
	}
	r.startClocks()
	if err := r.timeTraining(ctx, &v); err != nil {
		return v, err
	}
	if err := r.timeTasks(ctx, &v); err != nil {
		return v, err
	}
	if err := r.timeSaving(&v); err != nil {
		return v, err
	}
	v.Capacity, v.SavesFrames = r.needs.Capacity, !h.Repeatable(&s.Env)
	v.TransitionBytes = r.plan.LikelyBytes / float64(min(v.Capacity, r.clock.End/s.Env.ActionRepeat))
	v.ProcessBytes = float64(max(host.ResidentBytes()-r.replay.Bytes(), 0))
	v.Measuring = time.Since(r.started).Seconds()
	return v, nil
}

// timeTraining times the warm-up, and then jumps past it to time each stage's learning.
func (r *run) timeTraining(ctx context.Context, v *Speeds) error {
	began, warmup := time.Now(), r.clock.Boundary(r.settings.count("warmup-steps"))
	for r.Step < warmup && time.Since(began) < warmupTime {
		if err := r.bareStep(ctx); err != nil {
			return err
		}
	}
	v.Warmup = time.Since(began).Seconds() / float64(max(r.Step, 1))
	r.Step = warmup

	stages, timed := r.settings.Course.Stages, 0
	for i, stage := range stages {
		same := slices.IndexFunc(stages[:i], func(earlier Stage) bool { return slices.Equal(earlier.Tasks, stage.Tasks) })
		if same >= 0 || timed == mostTimed {
			v.Learning = append(v.Learning, v.Learning[max(same, 0)])
			continue
		}
		timed++
		r.Stage, r.StepsByTask = i, nil
		r.sampler.SetLevels(r.settings.Course.levels(i))
		seconds, err := r.timeLearning(ctx, learningTime/time.Duration(min(len(stages), 3)))
		if err != nil {
			return err
		}
		v.Learning = append(v.Learning, seconds)
	}
	return r.finishUpdates()
}

// bareStep makes a vector step without what is due at its end.
func (r *run) bareStep(ctx context.Context) error {
	if err := r.vectorStep(ctx); err != nil {
		return err
	}
	if err := r.startEpisodes(); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// timeLearning returns the seconds for an environment step. It times whole cycles, from one round of updates to another,
// and leaves out the first, in which the updates are recorded.
func (r *run) timeLearning(ctx context.Context, window time.Duration) (float64, error) {
	type mark struct {
		time time.Time
		step int
	}
	began := mark{time: time.Now(), step: r.Step}
	var cycles []mark
	for time.Since(began.time) < longestWait || len(cycles) == 1 {
		updates := r.agent.Updates()
		if err := r.bareStep(ctx); err != nil {
			return 0, err
		}
		if r.agent.Updates() > updates {
			cycles = append(cycles, mark{time: time.Now(), step: r.Step})
		}
		asLongAsTheRun := r.Step-began.step >= r.clock.End && len(cycles) != 1
		if asLongAsTheRun || len(cycles) > 1 && time.Since(cycles[0].time) >= window {
			break
		}
	}
	from, to := began, mark{time: time.Now(), step: r.Step}
	if len(cycles) > 1 {
		from, to = cycles[(len(cycles)-1)/4], cycles[len(cycles)-1]
	}
	return to.time.Sub(from.time).Seconds() / float64(to.step-from.step), nil
}

func (r *run) timeTasks(ctx context.Context, v *Speeds) error {
	tasks, timed := r.settings.Course.Tasks, 0
	share := time.Duration(min(len(tasks), 2))
	for i, task := range tasks {
		same := slices.IndexFunc(tasks[:i], func(earlier Task) bool { return earlier.Env.SameGame(task.Env) })
		if same >= 0 || timed == mostTimed {
			v.Tasks = append(v.Tasks, v.Tasks[max(same, 0)])
			continue
		}
		timed++
		if err := r.players.useOnly(i); err != nil {
			return err
		}
		speeds, err := r.timeRandomPlay(task.Env, blindTime/share)
		if err != nil {
			return err
		}
		if episodes := r.settings.Watching.baselineEpisodes(); episodes > 0 {
			if speeds.Together, err = r.timeEvaluation(ctx, i, len(environment.Splits())*episodes, evaluationTime/share); err != nil {
				return err
			}
			if speeds.Alone, err = r.timeEvaluation(ctx, i, 1, evaluationTime/4/share); err != nil {
				return err
			}
		}
		v.Tasks = append(v.Tasks, speeds)
	}
	return nil
}

// timeRandomPlay plays random episodes for some time, and for a while longer to end them, so that long ones count too.
func (r *run) timeRandomPlay(env *environment.Settings, window time.Duration) (TaskSpeeds, error) {
	const mostEpisodes = 256
	games := r.players.Len()
	if env.Family() != environment.Procgen && !env.Spec().Float { // all at once, they would be too slow to end any
		games = min(games, r.plan.Threads)
	}
	var actions, ended atomic.Int64
	began := time.Now()
	err := r.players.Each(func(place int, game *envwrap.Wrapped) error {
		levels, rng := env.Split(logging.SplitValidation), r.seed.Stream("speeds", place)
		low, high := game.Bounds()
		for k := place; place < games && k < mostEpisodes && time.Since(began) < window; k += games {
			if _, err := game.Start(levels.At(k % levels.Len())); err != nil {
				return err
			}
			for step := (envwrap.Step{}); !step.Ended(); actions.Add(1) {
				if time.Since(began) > 3*window {
					return nil
				}
				var err error
				if step, err = game.Step(envwrap.RandomAction(game.Spec(), low, high, game.Observation(), rng)); err != nil {
					return err
				}
			}
			ended.Add(1)
		}
		return nil
	})
	played := float64(max(actions.Load(), 1))
	return TaskSpeeds{
		EpisodeActions: min(played/float64(max(ended.Load(), 1)), float64(env.LongestEpisode())),
		Blind:          time.Since(began).Seconds() / played,
	}, err
}

// countingAgent counts an evaluation's actions after its first step, and stops it after some time.
type countingAgent struct {
	agent.Agent
	window time.Duration
	stop   func()

	first, last time.Time
	actions     int
}

func (a *countingAgent) Evaluate(actors []agent.Actor) ([]agent.Decision, error) {
	decisions, err := a.Agent.Evaluate(actors)
	if a.last = time.Now(); a.first.IsZero() {
		a.first = a.last
		return decisions, err
	}
	a.actions += len(actors)
	if a.last.Sub(a.first) >= a.window {
		a.stop()
	}
	return decisions, err
}

// timeEvaluation returns the seconds for an action in an evaluation of some episodes.
func (r *run) timeEvaluation(ctx context.Context, task, episodes int, window time.Duration) (float64, error) {
	limited, stop := context.WithCancel(ctx)
	defer stop()
	counter := &countingAgent{Agent: r.agent, window: window, stop: stop}
	evaluator := *r.evaluators[task]
	evaluator.Agent = counter
	_, err := evaluator.Evaluate(limited, evaluate.Request{Splits: []string{logging.SplitValidation}, Episodes: min(episodes, environment.HeldOutLevels)})
	if limited.Err() != nil {
		err = context.Cause(ctx)
	}
	return counter.last.Sub(counter.first).Seconds() / float64(max(counter.actions, 1)), err
}

// byteCount is a writer that only counts.
type byteCount int

func (n *byteCount) Write(p []byte) (int, error) {
	*n += byteCount(len(p))
	return len(p), nil
}

// timeSaving times a measurement of the network, and a checkpoint that goes nowhere.
func (r *run) timeSaving(v *Speeds) error {
	began := time.Now()
	if r.settings.Watching.PlasticityEvery > 0 {
		if err := r.logPlasticity(); err != nil {
			return err
		}
	}
	v.Plasticity, began = time.Since(began).Seconds(), time.Now()
	var size byteCount
	err := r.save(func(_ int, files rundir.Files) (err error) {
		delete(files, rundir.FramesFile)
		for _, write := range files {
			err = errors.Join(err, write(&size))
		}
		return err
	})
	v.Checkpoint, v.CheckpointBytes = time.Since(began).Seconds(), float64(size)
	return err
}
