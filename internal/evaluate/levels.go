package evaluate

import (
	"context"

	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// Measured is a level's means over several episodes. An error is a standard error, and NaN for one episode.
type Measured struct {
	Level, Episodes     int
	Return, ReturnError float64
	StartValue          float64
	Gap, GapError       float64 // at the first frame
	GapAlong            float64
}

// MeasureLevels plays every training level the given number of times, with the random streams of a step.
func (e *Evaluator) MeasureLevels(ctx context.Context, step, times int) ([]Measured, error) {
	const mostEpisodes = 1_000_000
	set := e.Env.Split(logging.SplitTrain)
	if e.Env.Unlimited() {
		return nil, setting.Errorf("--measure plays every training level, and this run's are unlimited")
	}
	if times > mostEpisodes/set.Len() {
		return nil, setting.Errorf("--measure %d on %d levels is more than the limit of a million episodes", times, set.Len())
	}
	levels := set.Block(0, set.Len())
	var trials []*trial
	for repeat := range times {
		trials = append(trials, e.trials(logging.SplitTrain, levels, step, repeat)...)
	}
	if err := e.play(ctx, trials, e.Agent.Evaluate); err != nil {
		return nil, err
	}
	measured := make([]Measured, len(levels))
	for i, level := range levels {
		var returns, starts, gaps, gapsAlong []float64
		for repeat := range times {
			row := e.EpisodeRow(&trials[repeat*len(levels)+i].Episode, logging.PhaseEval, logging.SplitTrain)
			returns, starts = append(returns, row.Return), append(starts, row.StartValue.Float())
			gaps, gapsAlong = append(gaps, row.ValueGap.Float()), append(gapsAlong, row.ValueGapAlong.Float())
		}
		measured[i] = Measured{
			Level: level, Episodes: times, Return: stats.Mean(returns), ReturnError: stats.StdErr(returns),
			StartValue: stats.Mean(starts), Gap: stats.Mean(gaps), GapError: stats.StdErr(gaps), GapAlong: stats.Mean(gapsAlong),
		}
	}
	return measured, nil
}
