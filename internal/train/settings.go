package train

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/plasticity"
	"github.com/dqn/dqn/internal/seed"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/levelsampler"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/setting"
)

// Settings are all that describes a run. Declare binds them to a set, package config fills that, and
// Prepare then makes them ready to run. Every count of steps and every period is in environment steps.
type Settings struct {
	Agent       agent.Definition
	Preset      string // only a label, once the settings are filled
	Out, Name   string
	InitFrom    string
	InitDigest  string // of the weights taken from there; empty until they have been
	Seed, Steps int
	StopAt      int // 0 for never
	Learner     learner.Options
	Env         environment.Settings // of the first task
	Course      Course
	Ending      Ending

	Gamma, ScaleGamma, RewardFactor float64
	Reward                          string
	NormalizeObservations           bool

	Resets      plasticity.Settings
	LevelChoice LevelChoice
	Watching    Watching
	Hooks       []string

	set       *setting.Set
	planAgent func(agent.Run) (agent.Plan, error)
	stack     int // the agent's own number of frames in an observation, if it has one
	newHook   agent.Constructors[agent.Hook]
}

// Watching says what is measured and saved, and how often. A period of 0 is off.
type Watching struct {
	EvalEvery, EvalEpisodes, FinalEpisodes int
	EvalEnvs                               int
	LogEvery, PlasticityEvery              int
	KeepCheckpoints                        []int
	ByLayer, EvalResets, TensorBoard       bool
	CheckpointEvery                        setting.Interval
}

// Declare declares the loop's settings, and among them those of the environment and of the agent.
func (s *Settings) Declare(set *setting.Set, definition agent.Definition, parts agent.Extensions) {
	s.Agent, s.set = definition, set
	run := set.Topic("Run")
	run.Int(&s.Seed, "seed", "1", 0, setting.MaxCount, "decides all randomness, but no list of levels")
	run.Int(&s.Steps, "steps", "1M", 1, setting.MaxCount, "environment steps, rounded up to a whole vector step").For(setting.Resume)
	run.String(&s.Out, "out", "", "DIR", "the run's folder (default: a new one under runs/)").In(setting.Process)
	run.String(&s.Name, "name", "", "TEXT", "a label for the run").In(setting.Process)
	run.Steps(&s.StopAt, "stop-at", "0", 0, "pause here with a checkpoint, leaving --steps and the schedules as they are; 0 for never").
		In(setting.Process).For(setting.Resume)
	// The log's Parents, and not this path, set such runs apart in a report.
	run.String(&s.InitFrom, "init-from", "", "RUN", "start from another run's latest weights").In(setting.Measuring)
	run.String(&s.InitDigest, "init-digest", "", "HEX", "take the weights with this digest, and no others; a run records that of its own").In(setting.Process).
		When(func() bool { return s.InitFrom != "" }, "without --init-from")
	s.Learner.Declare(run)
	s.Env.Declare(set)
	s.Course.declare(set.Topic("Several tasks"))

	rewards := set.Topic("Rewards and observations")
	rewards.Float(&s.Gamma, "gamma", "0.99", setting.Between(0, 1), "the discount from one action to the next")
	setting.Choice(rewards, &s.Reward, "reward", "clip", []string{"scale", "clip", "raw"},
		"what the learner sees: scaled by the return's deviation, clipped to ±1, or raw").With(setting.KeptByBranches)
	rewards.Float(&s.ScaleGamma, "reward-scale-gamma", "0", setting.Between(0, 1), "the discount of that return; 0 follows --gamma").
		When(func() bool { return s.Reward == "scale" }, "without --reward scale")
	rewards.Float(&s.RewardFactor, "reward-factor", "1", setting.Positive, "multiplies what the learner sees").With(setting.KeptByBranches)
	rewards.Bool(&s.NormalizeObservations, "normalize-observations", "false", "standardise each value of a vector by its running mean and deviation")

	s.planAgent = definition.Declare(set.Topic("Agent"), parts)
	s.Resets.Declare(set.Topic("Resets"))
	s.Learner.Remedies.Declare(set.Topic("Other remedies for lost plasticity"))
	s.LevelChoice.declare(set.Topic("Level choice"), parts)
	s.declareWatching(set.Topic("Watching (0 turns one off)"))
	s.Ending.declare(set.Topic("Ending early"), &s.Watching)
	s.declareHooks(set.Topic("Hooks"), parts.Hooks)
	set.SetDefaults(definition.Defaults)
}

func (s *Settings) declareWatching(set *setting.Set) {
	const measuring, most = setting.Measuring, environment.HeldOutLevels
	w := &s.Watching
	set.Steps(&w.EvalEvery, "eval-every", "10%", 0, "steps between evaluations").In(measuring)
	set.Int(&w.EvalEpisodes, "eval-episodes", "32", 0, most, "episodes of each split in an evaluation").In(measuring)
	set.Int(&w.FinalEpisodes, "final-episodes", "200", 0, most, "episodes of each split at the end").In(measuring)
	set.Int(&w.EvalEnvs, "eval-envs", "16", 1, 4096, "games that an evaluation plays side by side, if that is more than --num-envs").
		In(setting.Process).For(setting.Resume | setting.Evaluate)
	set.Bool(&w.EvalResets, "eval-resets", "false", "also evaluate just before and after each reset").In(measuring).
		When(func() bool { return s.Resets.On() || s.Resets.InjectAt > 0 }, "without --reset-every or --reset-at").
		When(func() bool { return w.EvalEpisodes > 0 }, "with --eval-episodes 0")
	set.Steps(&w.LogEvery, "log-every", "10k", 0, "steps between train and perf rows").In(measuring)
	set.Steps(&w.PlasticityEvery, "plasticity-every", "10%", 0, "steps between plasticity rows").In(measuring)
	set.Bool(&w.ByLayer, "plasticity-by-layer", "false", "follow each plasticity row with a row for every layer").In(measuring).
		When(func() bool { return w.PlasticityEvery > 0 }, "with --plasticity-every 0")
	set.Interval(&w.CheckpointEvery, "checkpoint-every", "15m", "steps (2M) or time (90s, 15m, 2h) between checkpoints").
		In(setting.Process).For(setting.Resume)
	setting.List(set, &w.KeepCheckpoints, "keep-checkpoints", "STEPS,…", "steps whose checkpoints stay, for `dqn branch` and `dqn eval`",
		func(text string) (int, error) { return set.ParseSteps(text, 1) }).
		In(setting.Process).For(setting.Resume)
	set.Bool(&w.TensorBoard, "tensorboard", "false", "also write TensorBoard events into the run's folder").In(setting.Process)
}

func (s *Settings) declareHooks(set *setting.Set, hooks []agent.Component[agent.Hook]) {
	names := agent.Names(hooks)
	setting.List(set, &s.Hooks, "hooks", "NAME,…", "hooks to run between vector steps, in this order; this program has "+cmp.Or(setting.Text(names), "none"),
		func(word string) (string, error) { return setting.ParseChoice(word, names) })
	s.newHook = agent.DeclareAll(set, "hooks", hooks, func(name string) bool { return slices.Contains(s.Hooks, name) })
}

// PrepareEnv prepares the inspected environment, for these threads and this choice of levels.
func (s *Settings) PrepareEnv(warn func(string)) error {
	return s.Env.Prepare(s.Learner.Workers(), s.LevelChoice.followsOrder(), warn)
}

// Prepare checks what no setting can check alone. The course must have been filled, with every environment prepared.
func (s *Settings) Prepare(warn func(string)) error {
	if err := s.Course.check(s.Clock(), warn); err != nil {
		return err
	}
	if s.Ending.on() && len(s.Course.Stages) > 1 {
		return errors.New("a run with --stages cannot end early, since its validation return rises and falls with the task; " +
			"give --end-at-return '' and --end-patience 0")
	}
	run := s.run(s.Env.Spec(), warn)
	run.Low, run.High = s.Env.ActionBounds()
	plan, err := s.planAgent(run)
	if err != nil {
		return err
	}
	s.stack, run.Estimates = plan.Stack, plan.Estimates
	for _, warning := range plan.Warnings {
		warn(warning)
	}
	if err := s.checkNetwork(plan.Network, warn); err != nil {
		return err
	}
	s.warnOfIdleSettings(warn)
	if _, err := s.LevelChoice.open(&s.Course, run); err != nil {
		return err
	}
	if _, err := s.openHooks(run); err != nil {
		return err
	}
	return s.Resets.Prepare(plan, run, warn)
}

// warnOfIdleSettings names those whose values keep them from ever acting.
func (s *Settings) warnOfIdleSettings(warn func(string)) {
	for _, given := range []struct {
		flag string
		step int
	}{{"keep-checkpoints", slices.Max(append([]int{0}, s.Watching.KeepCheckpoints...))}, {"stop-at", s.StopAt}} {
		if given.step > s.Clock().End {
			warn(fmt.Sprintf("--%s %d is past the run's end", given.flag, given.step))
		}
	}
	warmup := s.count("warmup-steps")
	if stage := s.Course.clearedAndShorter(warmup, s.Clock().End); stage >= 0 {
		warn(fmt.Sprintf("stage %d clears the replay and ends within the warm-up of %d steps, so it learns nothing; lower --warmup-steps", stage+1, warmup))
	}
	if s.LevelChoice.Strategy == levelsampler.Prioritized && len(s.Course.Trained()) == 1 && s.Env.Split(logging.SplitTrain).Len() == 1 {
		warn("--level-sampler plr has only one level to choose from")
	}
}

// checkNetwork says what the agent's network does not do of what was asked, or does not see.
func (s *Settings) checkNetwork(net *nn.Network, warn func(string)) error {
	if unseen := net.Unseen; unseen.Rows > 0 || unseen.Columns > 0 {
		warn(fmt.Sprintf("the %s net never sees the last %d rows and %d columns of these %d×%d frames, since its strides do not fit; "+
			"--net grid sees all of a small frame, and impala of a large one", net.Name, unseen.Rows, unseen.Columns, net.Input.Height, net.Input.Width))
	}
	if s.NormalizeObservations && !net.Normalize {
		return errors.New("--normalize-observations needs a network that kit.NetworkSettings laid out, and this agent's is another")
	}
	return nil
}

// Clock returns the run's clock.
func (s *Settings) Clock() agent.Clock {
	clock := agent.Clock{Stride: s.Env.Actors * s.Env.ActionRepeat}
	clock.End = clock.Boundary(s.Steps)
	return clock
}

// players returns how many episodes an evaluation plays side by side.
func (s *Settings) players() int { return max(s.Env.Actors, s.Watching.EvalEnvs) }

// run returns what the components are told of the run.
func (s *Settings) run(spec envwrap.Spec, warn func(string)) agent.Run {
	options := s.Learner
	options.Warn, options.Rand = warn, seed.Seed(s.Seed).Stream
	return agent.Run{
		Spec: spec, Actors: s.Env.Actors, Players: s.players(), Clock: s.Clock(), Gamma: s.Gamma, ResetGap: s.Resets.Gap(s.Clock()),
		LongestEpisode: s.Course.longestEpisode(), Learner: options, Rand: options.Rand,
		Normalize: s.NormalizeObservations, Injectable: s.Resets.InjectAt > 0,
	}
}

func (s *Settings) openHooks(run agent.Run) (map[string]agent.Hook, error) {
	hooks := map[string]agent.Hook{}
	for _, name := range s.Hooks {
		if hooks[name] != nil {
			return nil, fmt.Errorf("--hooks names %s twice", name)
		}
		hook, err := s.newHook[name](run)
		if err != nil {
			return nil, fmt.Errorf("the hook %s: %w", name, err)
		}
		hooks[name] = hook
	}
	return hooks, nil
}

// Declared returns the settings with their declarations.
func (s *Settings) Declared() *setting.Set { return s.set }

// Stored returns every setting that has an effect, as run.json holds them.
func (s *Settings) Stored() map[string]any {
	stored := s.set.Stored(setting.Learning, setting.Measuring, setting.Process)
	delete(stored, "stop-at") // or a resume would pause again at once
	return stored
}

// Learning returns the stored settings that decide what a run learns, as the log's config row holds them.
func (s *Settings) Learning() map[string]any { return s.set.Stored(setting.Learning) }
