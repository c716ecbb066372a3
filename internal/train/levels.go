package train

import (
	"errors"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/levelsampler"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// LevelChoice says how each training episode's level is chosen.
type LevelChoice struct {
	Strategy                               levelsampler.Strategy
	Score                                  agent.Choice[agent.LevelScore]
	Transform                              levelsampler.Transform
	Alpha, Temperature, Staleness, MinSeen float64
	Refresh                                string
}

// The values of --plr-refresh.
const byRollout, byEpisode = "rollout", "episode"

func (c *LevelChoice) declare(set *setting.Set, scores []agent.Component[agent.LevelScore]) {
	strategies := []levelsampler.Strategy{levelsampler.Uniform, levelsampler.Sequential, levelsampler.Prioritized}
	setting.Choice(set, &c.Strategy, "level-sampler", "uniform", strategies, "how each training episode's level is chosen")
	set = set.When(func() bool { return c.Strategy == levelsampler.Prioritized }, "without --level-sampler plr")
	c.Score.Declare(set, "plr-score", "value-l1", scores, "what makes a level worth replaying")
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

// open returns a sampler of the training levels, and the score to give it for each episode.
func (c *LevelChoice) open(env *environment.Settings, run agent.Run) (*levelsampler.Sampler, agent.LevelScore, error) {
	if env.Unlimited() && c.Strategy == levelsampler.Prioritized {
		return nil, nil, errors.New("--level-sampler plr replays levels, so it cannot work with --num-levels 0 (unlimited); give a number of levels")
	}
	// Without level replay the default score is only logged, and an agent without values has none.
	score := func(*levelsampler.Trace) float64 { return 0 }
	if c.scored(run.Estimates) {
		var err error
		if score, err = c.Score.New(run); err != nil {
			return nil, nil, err
		}
	}
	sampler, err := levelsampler.New(levelsampler.Config{
		Levels: env.Split(logging.SplitTrain), Strategy: c.Strategy, Untracked: env.Unlimited(), Gamma: run.Gamma, Alpha: c.Alpha,
		Transform: c.Transform, Temperature: c.Temperature, Staleness: c.Staleness, MinSeen: c.MinSeen, Hold: c.holdsScores(),
	})
	return sampler, score, err
}

func (c *LevelChoice) holdsScores() bool {
	return c.Strategy == levelsampler.Prioritized && c.Refresh == byRollout
}

// releaseScores has level replay go by the scores that it has held back, if a rollout has just ended.
func (r *run) releaseScores() {
	began := 0 // the first rollout
	if n := len(r.EmptiedAt); n > 0 {
		began = r.EmptiedAt[n-1]
	}
	if r.settings.LevelChoice.holdsScores() && r.clock.Due(r.Step-began, r.clock.Stride*max(r.needs.Rollout, 1)) {
		r.sampler.Release()
	}
}

// largeSet is the most levels of which every one is logged every time.
const largeSet = 1000

// logLevels writes a row for each level visited, and the sampler's row.
func (r *run) logLevels(atEnd bool) error {
	if r.settings.Env.Unlimited() {
		return nil
	}
	all := atEnd || r.settings.Env.Split(logging.SplitTrain).Len() <= largeSet
	distribution, held, num := r.sampler.Probabilities(), r.replay.LevelCounts(), logging.Num
	sampled := 0.0
	for _, count := range r.Samples {
		sampled += float64(count)
	}

	var rows []logging.Row
	var samples, returns, gaps []float64 // of the levels with an episode
	for i, level := range r.sampler.State().Levels {
		row := &logging.Level{
			Level: level.ID, Episodes: level.Episodes, Probability: num(distribution.Tracked[i]),
			ReplayShare: num(stats.Ratio(float64(held[level.ID]), float64(r.replay.Len()))),
			SampleShare: num(stats.Ratio(float64(r.Samples[level.ID]), sampled)),
		}
		if episodes := float64(level.Episodes); episodes > 0 {
			row.ReturnMean, row.ReturnLast = num(level.ReturnSum/episodes), num(level.ReturnLast)
			if r.needs.Estimates.Values {
				row.ValueGapMean, row.ValueGapAlongMean = num(level.ValueGapSum/episodes), num(stats.Ratio(level.GapAlongSum, float64(level.GapAlongCount)))
			}
			if level.Seen() && r.settings.LevelChoice.scored(r.needs.Estimates) {
				row.Score = num(level.Score)
			}
			samples = append(samples, float64(r.Samples[level.ID]))
			returns, gaps = append(returns, row.ReturnMean.Float()), append(gaps, row.ValueGapMean.Float())
		}
		if logged, ok := r.LoggedEpisodes[level.ID]; all || !ok || logged != level.Episodes {
			r.LoggedEpisodes[level.ID] = level.Episodes
			rows = append(rows, row)
		}
	}
	return r.write(append(rows, &logging.Sampler{
		Entropy: num(distribution.Entropy), SeenFraction: num(distribution.Seen),
		SampleReturnCorrelation:   num(stats.Correlation(samples, returns)),
		SampleValueGapCorrelation: num(stats.Correlation(samples, gaps)),
	})...)
}
