package evaluate

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"math"
	"slices"

	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// Measured is a level's means over several episodes. An error is a standard error. It is NaN where the episodes do not
// differ, since a few that agree say nothing of how much others would.
type Measured struct {
	Level, Episodes int
	// Distinct counts the episodes that differ in their actions or rewards. A near-greedy policy repeats itself.
	Distinct            int
	Return, ReturnError float64
	StartValue          float64
	Gap, GapError       float64 // at the first frame
	GapAlong            float64
}

// MeasureLevels plays the first levels of a request's one split the given number of times. If it asks for no Episodes,
// those are all the training levels.
func (e *Evaluator) MeasureLevels(ctx context.Context, request Request, times int) ([]Measured, error) {
	const mostEpisodes = 1_000_000
	if request.Episodes == 0 && e.Env.Unlimited() {
		return nil, setting.Errorf("--measure plays every training level, and this run's are unlimited; give --count")
	}
	request.Episodes = cmp.Or(request.Episodes, e.Env.Split(logging.SplitTrain).Len())
	levels, step := e.levels(request.Splits[0], Request{Episodes: min(request.Episodes, mostEpisodes+1)}), request.Step
	if times > mostEpisodes/len(levels) {
		return nil, setting.Errorf("--measure %d on %d levels is more than the limit of a million episodes", times, request.Episodes)
	}
	var trials []*trial
	for repeat := range times {
		for _, level := range levels {
			trials = append(trials, new(e.newTrial(level, step, repeat)))
		}
	}
	if err := e.play(ctx, trials, e.Agent.Evaluate); err != nil {
		return nil, err
	}
	measured := make([]Measured, len(levels))
	for i, level := range levels {
		var returns, starts, gaps, gapsAlong []float64
		courses := map[uint64]bool{}
		for repeat := range times {
			t := trials[repeat*len(levels)+i]
			courses[t.course()] = true
			row := e.EpisodeRow(&t.Episode, logging.PhaseEval, logging.SplitTrain)
			returns, starts = append(returns, row.Return), append(starts, row.StartValue.Float())
			gaps, gapsAlong = append(gaps, row.ValueGap.Float()), append(gapsAlong, row.ValueGapAlong.Float())
		}
		stdErr := func(xs []float64) float64 {
			// One episode's values may differ in rounding, with the batch that they were computed in.
			if len(courses) == 1 || slices.Min(xs) == slices.Max(xs) {
				return math.NaN()
			}
			return stats.StdErr(xs)
		}
		measured[i] = Measured{
			Level: level, Episodes: times, Distinct: len(courses), Return: stats.Mean(returns), ReturnError: stdErr(returns),
			StartValue: stats.Mean(starts), Gap: stats.Mean(gaps), GapError: stdErr(gaps), GapAlong: stats.Mean(gapsAlong),
		}
	}
	return measured, nil
}

// course returns a hash of a trial's actions and rewards.
func (t *trial) course() uint64 {
	hash := fnv.New64a()
	fmt.Fprint(hash, t.actions, t.rewards)
	return hash.Sum64()
}
