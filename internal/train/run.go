package train

import (
	"errors"
	"math"
	"time"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/agent"
	"github.com/dqn/dqn/internal/augment"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/network"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/seed"
	"github.com/dqn/dqn/levelsampler"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/normalize"
	"github.com/dqn/dqn/replay"
)

// state is what the loop itself must remember. A checkpoint holds it as JSON, so its names are part
// of that format.
type state struct {
	Step                            int // environment steps
	Updates, TargetCopies, Episodes int
	LearnFrom                       int             // the step at which updates begin
	Bandit                          *augment.Bandit // nil without automatic augmentation
	Playing                         []*episode      // by actor; nil between episodes

	// What is still due at this boundary. Closing belongs to the vector step that has ended, and
	// Opening to the next, so a run that ends here leaves it for an extension.
	Closing, Opening []task

	// The rest only observes.
	Meter          meter
	RecentReturns  []float64
	Samples        map[int]int // transitions learnt from, by level
	LoggedEpisodes map[int]int // by level, at its last row
	Baselines      map[string]float64
	Evaluations    int // periodic ones
	Validation     validation

	LoggedSteps int   // --steps in the last config row; 0 if a row is due
	EmptiedAt   []int // the steps at which the replay was given up
}

// policy is a network that can play: all that an evaluation needs.
type policy struct {
	host    Host
	config  *config.Config
	seed    seed.Seed
	net     *network.Network
	learner agent.Learner
	scaler  *normalize.RewardScaler
	players *envwrap.Vector // for evaluations, so that the actors' episodes are left alone
}

// sink is where rows go.
type sink interface{ Write(logging.Row) error }

type run struct {
	state
	*policy

	actors  *envwrap.Vector
	replay  *replay.Buffer
	sampler *levelsampler.Sampler
	plan    Plan
	dir     *rundir.Dir
	sinks   []sink

	// The vector step in progress, by actor.
	actions []int
	values  []float64
	steps   []envwrap.Step

	elapsed               float64 // seconds that earlier processes spent on the run
	started, checkpointed time.Time
	perf                  stopwatch
}

func openPolicy(host Host, c *config.Config) (_ *policy, err error) {
	p := &policy{host: host, config: c, seed: seed.Seed(c.Seed), scaler: normalize.NewRewardScaler(c.NumEnvs, c.Gamma)}
	if p.players, err = p.openVector(); err != nil {
		return nil, err
	}
	if p.net, err = c.Network(p.players.At(0).Spec()); err == nil {
		p.learner, err = host.OpenLearner(c.Learner(p.net, host.Watcher.Warn))
	}
	if err != nil {
		return nil, errors.Join(err, p.players.Close())
	}
	if c.Check {
		p.learner = agent.Checked(p.learner, p.net, host.Watcher.Warn)
	}
	return p, nil
}

func (p *policy) openVector() (*envwrap.Vector, error) {
	open := func() (envwrap.Env, error) { return p.host.OpenEnv(p.config) }
	return envwrap.NewVector(open, p.config.NumEnvs, p.config.SteppedAtOnce())
}

func (p *policy) close() error {
	p.learner.Close()
	return p.players.Close()
}

// assemble opens a run's parts, with nothing in them yet.
func assemble(host Host, c *config.Config) (_ *run, err error) {
	r := &run{actions: make([]int, c.NumEnvs), values: make([]float64, c.NumEnvs), steps: make([]envwrap.Step, c.NumEnvs)}
	if r.sampler, err = levelsampler.New(c.Sampler()); err != nil {
		return nil, err
	}
	if r.policy, err = openPolicy(host, c); err != nil {
		return nil, err
	}
	r.plan = Plan{Config: c, Device: r.learner.Device(), Threads: c.Workers()}
	if r.actors, err = r.openVector(); err != nil {
		return nil, errors.Join(err, r.policy.close())
	}
	if r.replay, err = replay.New(c.Replay(r.net.Input)); err != nil {
		return nil, errors.Join(err, r.actors.Close(), r.policy.close())
	}
	if err := r.checkMemory(); err != nil {
		return nil, errors.Join(err, r.close())
	}
	return r, nil
}

// initialize puts the run at step 0.
func (r *run) initialize() error {
	r.state = state{
		LearnFrom: r.config.WarmupSteps,
		Playing:   make([]*episode, r.config.NumEnvs),
		Closing:   []task{baselineTask},
		Samples:   map[int]int{}, LoggedEpisodes: map[int]int{}, Baselines: map[string]float64{},
	}
	if r.config.Augment == augment.Auto {
		r.Bandit = augment.NewBandit()
	}
	return r.learner.Restore(agent.NewState(r.net, r.seed))
}

func (r *run) close() error {
	r.replay.Close()
	return errors.Join(r.actors.Close(), r.policy.close())
}

func (r *run) platform() rundir.Platform {
	p := rundir.ThisPlatform(r.learner.Device())
	p.Versions.Python = r.config.PythonVersions()
	return p
}

func (r *run) startClocks() {
	r.started, r.checkpointed = time.Now(), time.Now()
	r.perf.restart(r.Step)
}

func (r *run) seconds() float64 {
	return math.Round(1000*(r.elapsed+time.Since(r.started).Seconds())) / 1000
}

// write logs rows at the current step.
func (r *run) write(rows ...logging.Row) error {
	for _, row := range rows {
		*row.Head() = logging.Header{Run: r.dir.Manifest.ID, Env: r.config.Env, Seed: r.config.Seed, Step: r.Step, Time: r.seconds()}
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
	if r.LoggedSteps == r.config.Steps {
		return nil
	}
	r.LoggedSteps = r.config.Steps
	return r.write(&logging.Config{
		Format: logging.Format, Build: r.dir.Manifest.LatestPlatform().Build,
		Settings: r.config.Learning(), ReplayEmptiedAt: r.EmptiedAt,
	})
}
