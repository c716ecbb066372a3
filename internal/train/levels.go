package train

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/levelsampler"
	"github.com/dqn/dqn/setting"
)

// LevelChoice says how each training episode's level is chosen.
type LevelChoice struct {
	Strategy                               levelsampler.Strategy
	Score                                  agent.Choice[agent.LevelScore]
	Transform                              levelsampler.Transform
	Alpha, Temperature, Staleness, MinSeen float64
	Refresh                                string

	own agent.Constructors[agent.LevelSampler] // a researcher's samplers
}

// The values of --plr-refresh.
const byRollout, byEpisode = "rollout", "episode"

func (c *LevelChoice) declare(set *setting.Set, parts agent.Extensions) {
	strategies := []levelsampler.Strategy{levelsampler.Uniform, levelsampler.Sequential, levelsampler.Prioritized}
	for _, name := range agent.Names(parts.LevelSamplers) {
		strategies = append(strategies, levelsampler.Strategy(name))
	}
	setting.Choice(set, &c.Strategy, "level-sampler", "uniform", strategies, "how each training episode's level is chosen")
	c.own = agent.DeclareAll(set, "level-sampler", parts.LevelSamplers, func(name string) bool { return name == string(c.Strategy) })
	set = set.When(func() bool { return c.Strategy == levelsampler.Prioritized }, "without --level-sampler plr")
	c.Score.Declare(set, "plr-score", "value-l1", parts.LevelScores, "what makes a level worth replaying")
	set.Float(new(float64), "plr-lambda", "0.95", setting.Between(0, 1), "λ of the advantages in a score; by default the agent's own, if it has --lambda").
		When(func() bool { return slices.Contains([]string{"value-l1", "gae", "positive-value-loss"}, c.Score.Name) }, "with a --plr-score that has no advantages").
		Implied(func() string {
			if own := set.Lookup("lambda"); own != nil {
				return setting.Text(own.Value())
			}
			return ""
		})
	hasRollout := func() bool { return set.Lookup("rollout") != nil }
	setting.Choice(set, &c.Refresh, "plr-refresh", byRollout, []string{byRollout, byEpisode}, "new scores count from the end of the rollout, or of their episode").
		When(hasRollout, "for an agent without --rollout").ImpliedWhen(func() bool { return !hasRollout() }, byEpisode)
	set.Float(&c.Alpha, "plr-alpha", "1", setting.AboveZeroToOne, "the weight of the latest episode in a level's score")
	setting.Choice(set, &c.Transform, "plr-transform", "rank", levelsampler.Transforms(), "how scores become weights")
	set.Float(&c.Temperature, "plr-temperature", "0.1", setting.Positive, "lower favours the top scores more").
		When(func() bool { return c.Transform != levelsampler.Max }, "with --plr-transform max")
	set.Float(&c.Staleness, "plr-staleness", "0.1", setting.Between(0, 1), "the share of replays chosen by time since the last")
	set.Float(&c.MinSeen, "plr-min-seen", "1", setting.Between(0, 1), "the fraction of levels to see before any is replayed")
}

func (c *LevelChoice) scored(estimates agent.Estimates) bool {
	return estimates.Values || c.Strategy == levelsampler.Prioritized
}

// followsOrder reports whether the order of a list of levels may matter.
func (c *LevelChoice) followsOrder() bool {
	return c.Strategy != levelsampler.Uniform && c.Strategy != levelsampler.Prioritized
}

// chooser is what chooses a run's levels.
type chooser struct {
	sampler    *levelsampler.Sampler // keeps the levels' records, whoever chooses
	score      agent.LevelScore      // of an episode, for the sampler
	curriculum agent.LevelSampler    // nil unless a researcher's own sampler chooses
}

// open returns a chooser for the first stage.
func (c *LevelChoice) open(course *Course, run agent.Run) (ch chooser, err error) {
	if err := c.check(course); err != nil {
		return ch, err
	}
	// Without level replay the default score is only logged, and an agent without values has none.
	ch.score = func(*levelsampler.Trace) float64 { return 0 }
	if c.scored(run.Estimates) {
		if ch.score, err = c.Score.New(run); err != nil {
			return ch, err
		}
	}
	config := levelsampler.Config{
		Strategy: c.Strategy, Gamma: run.Gamma, Alpha: c.Alpha,
		Transform: c.Transform, Temperature: c.Temperature, Staleness: c.Staleness, MinSeen: c.MinSeen, Hold: c.holdsScores(),
	}
	config.Levels, config.Untracked = course.levels(0)
	if construct := c.own[string(c.Strategy)]; construct != nil {
		config.Strategy = levelsampler.Uniform
		if ch.curriculum, err = construct(run); err != nil {
			return ch, fmt.Errorf("--level-sampler %s: %w", c.Strategy, err)
		}
	}
	ch.sampler, err = levelsampler.New(config)
	return ch, err
}

// check refuses a course that this choice of levels would not follow.
func (c *LevelChoice) check(course *Course) error {
	unlimited := course.hasUnlimited()
	for _, stage := range course.Stages {
		switch {
		case unlimited && c.Strategy == levelsampler.Prioritized:
			return errors.New("--level-sampler plr replays levels, so it cannot work with --num-levels 0 (unlimited); give a number of levels")
		case unlimited && c.Strategy == levelsampler.Sequential && len(stage.Tasks) > 1:
			return errors.New("--level-sampler sequential would never get past a task's unlimited levels; give --num-levels")
		case c.Strategy != levelsampler.Uniform && slices.Min(stage.Weights) != slices.Max(stage.Weights):
			return fmt.Errorf("--level-sampler %s chooses among the tasks itself, so their weights would have no effect", c.Strategy)
		}
	}
	return nil
}

func (c *LevelChoice) holdsScores() bool {
	return c.Strategy == levelsampler.Prioritized && c.Refresh == byRollout
}

// releaseScores has level replay go by the scores that it has held back, if a rollout has just ended.
func (r *run) releaseScores() {
	began := slices.Max(append([]int{r.ClearedAt}, r.EmptiedAt...)) // the first rollout
	if r.settings.LevelChoice.holdsScores() && r.clock.Due(r.Step-began, r.clock.Stride*max(r.needs.Rollout, 1)) {
		r.sampler.Release()
	}
}
