package train

import (
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/crew"
	"github.com/dqn/dqn/internal/evaluate"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/replay"
	"github.com/dqn/dqn/setting"
)

// state is what the loop itself must remember. A checkpoint holds it as JSON.
type state struct {
	Step     int                 `json:"step"` // environment steps
	Episodes int                 `json:"episodes"`
	Playing  []*evaluate.Episode `json:"playing"` // by actor; nil between episodes

	// Pending holds the actions of a vector step that was given up, because the games failed or were slow to answer a
	// stop. The agent has acted and learnt in it, so a resume only plays them.
	Pending []agent.Decision `json:"pending,omitempty"`

	// What is still due at this boundary. Closing belongs to the vector step that has ended, and
	// Opening to the next, so a run that ends here leaves it for an extension.
	Closing []task `json:"closing"`
	Opening []task `json:"opening"`

	Stage       int         `json:"stage,omitempty"`         // its index
	StepsByTask map[int]int `json:"steps_by_task,omitempty"` // the actions of this stage, if it is a mixture
	ClearedAt   int         `json:"cleared_at,omitempty"`    // the step at which a stage last cleared the replay
	EndedBy     string      `json:"ended_by,omitempty"`      // the setting that has ended the run early

	Frames frameStatistics `json:"frames,omitzero"`

	// The rest only observes.
	Meter          meter               `json:"meter"`
	RecentReturns  []float64           `json:"recent_returns"`
	Samples        map[int]int         `json:"samples"`         // transitions learnt from, by the level's key
	LoggedEpisodes map[int]int         `json:"logged_episodes"` // likewise, at its last row
	Trivial                            // of the first task
	FurtherTrivial map[string]*Trivial `json:"further_trivial,omitempty"` // of the others, by name
	Evaluations    int                 `json:"evaluations"`               // periodic ones
	Validation     validation          `json:"validation"`

	LoggedSteps int              `json:"logged_steps"` // --steps in the last config row; 0 if a row is due
	EmptiedAt   []int            `json:"emptied_at"`   // the steps at which the replay was given up
	Parents     []logging.Parent `json:"parents,omitempty"`
}

// sink is where rows go.
type sink interface{ Write(logging.Row) error }

// run is a run in progress.
type run struct {
	state
	*policy
	chooser

	clock  agent.Clock
	actors *seats
	lost   []error // by actor: why its episode cannot go on, until the next vector step has ended it
	replay *replay.Buffer
	hooks  map[string]agent.Hook
	plan   Plan
	dir    *rundir.Dir
	sinks  []sink

	countsSamples bool // by level, which it does unless there are too many levels

	// stepping has the games step while the agent learns. It is the run's threads, unless that would leave a GPU waiting.
	stepping *crew.Crew

	elapsed               float64 // seconds that earlier processes spent on the run
	started, checkpointed time.Time
	perf                  stopwatch
}

// assemble opens a run's parts, with nothing in them yet.
func assemble(host Host, s *Settings) (_ *run, err error) {
	r := &run{clock: s.Clock(), lost: make([]error, s.Env.Actors), countsSamples: !s.Course.hasUnlimited()}
	if r.policy, err = openPolicy(host, s); err != nil {
		return nil, err
	}
	r.plan = Plan{Settings: s, Device: r.agent.Model().Device(), Threads: s.Learner.Workers()}
	r.stepping = r.threads
	if r.threads.Size() == 1 && !strings.HasPrefix(r.plan.Device, "cpu") {
		r.stepping = crew.New(2)
	}
	if r.chooser, err = s.LevelChoice.open(&s.Course, r.describe()); err != nil {
		return nil, errors.Join(err, r.policy.close())
	}
	if r.hooks, err = s.openHooks(r.describe()); err != nil {
		return nil, errors.Join(err, r.policy.close())
	}
	if r.actors, err = r.openSeats(s.Env.Actors); err != nil {
		return nil, errors.Join(err, r.policy.close())
	}
	if r.plan.LikelyBytes, r.plan.WorstBytes, err = r.checkMemory(); err == nil {
		r.replay, err = replay.New(r.replayConfig())
	}
	if err != nil {
		return nil, errors.Join(err, r.actors.Close(), r.policy.close())
	}
	return r, nil
}

// initialize puts the run at step 0.
func (r *run) initialize() error {
	r.state = state{
		Playing: make([]*evaluate.Episode, r.actors.Len()),
		Closing: []task{baselineTask, constantTask},
		Samples: map[int]int{}, LoggedEpisodes: map[int]int{}, Trivial: Trivial{Baselines: map[string]float64{}},
	}
	if r.settings.InitFrom != "" {
		if err := r.takeWeights(); err != nil {
			return setting.Errorf("--init-from: %w", err)
		}
	}
	state := learner.StateOf(r.net, slices.Clone(r.startWeights()))
	state.Start = r.start
	return r.agent.Model().Restore(state)
}

func (r *run) close() error {
	r.replay.Close()
	return errors.Join(r.actors.Close(), r.policy.close())
}

func (r *run) platform() rundir.Platform {
	p := rundir.ThisPlatform(r.agent.Model().Device())
	p.Versions.Python = r.settings.Env.PythonVersions()
	return p
}

func (r *run) startClocks() {
	r.started, r.checkpointed = time.Now(), time.Now()
	r.perf.restart(r.Step)
}

func (r *run) seconds() float64 {
	return math.Round(1000*(r.elapsed+time.Since(r.started).Seconds())) / 1000
}

// write logs rows about the whole run, at the current step.
func (r *run) write(rows ...logging.Row) error { return r.writeAs(r.settings.Course.Games(), "", rows) }

// writeOf logs rows about one task. They name it only if the run has several.
func (r *run) writeOf(task int, rows ...logging.Row) error {
	tasks := r.settings.Course.Tasks
	if len(tasks) == 1 {
		return r.writeAs(tasks[0].Env.Name, "", rows)
	}
	return r.writeAs(tasks[task].Env.Name, tasks[task].Name, rows)
}

func (r *run) writeAs(env, task string, rows []logging.Row) error {
	for _, row := range rows {
		*row.Head() = logging.Header{Run: r.dir.Manifest.ID, Env: env, Task: task, Seed: r.settings.Seed, Step: r.Step, Time: r.seconds()}
		for _, sink := range r.sinks {
			if err := sink.Write(row); err != nil {
				return err
			}
		}
		r.host.Watcher.Row(row)
	}
	return nil
}

// writeConfig logs the settings at the start, and again if a resume has changed the run.
func (r *run) writeConfig() error {
	if r.LoggedSteps == r.settings.Steps {
		return nil
	}
	r.LoggedSteps = r.settings.Steps
	row := &logging.Config{
		Format: logging.Format, Build: r.dir.Manifest.LatestPlatform().Build,
		Settings: r.settings.Learning(), ReplayEmptiedAt: r.EmptiedAt, Name: r.settings.Name, Parents: r.Parents,
		Repetition: r.settings.Env.Repetition(),
	}
	r.settings.Course.describe(r.clock, row)
	return r.write(row)
}
