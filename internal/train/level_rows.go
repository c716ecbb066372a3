package train

import (
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/levelsampler"
	"github.com/dqn/dqn/logging"
)

// largeSet is the most levels of which every one is logged every time.
const largeSet = 1000

// logLevels writes a row for each of the stage's levels that has been visited, and the sampler's row. At the run's end,
// the levels of earlier stages get a row too.
func (r *run) logLevels(atEnd bool) error {
	levels, unlimited := r.settings.Course.levels(r.Stage)
	distribution, held, num := r.sampler.Probabilities(), r.replay.LevelCounts(), logging.Num
	hasChances := r.curriculum == nil && !r.sharesSteps() // otherwise a draw is not the sampler's
	sampled := 0.0
	for _, count := range r.Samples {
		sampled += float64(count)
	}

	var samples, returns, gaps []float64 // of the stage's levels with an episode
	for i, level := range r.sampler.State().Levels {
		task, number := levelsampler.SplitKey(level.ID)
		row := r.levelRow(level)
		row.Level = number
		row.ReplayShare = num(stats.Ratio(float64(held[level.ID]), float64(r.replay.Len())))
		row.SampleShare = num(stats.Ratio(float64(r.Samples[level.ID]), sampled))
		if hasChances {
			row.Probability = num(distribution.Tracked[i])
		}
		if level.Episodes > 0 && r.trainsOn(task) {
			samples = append(samples, float64(r.Samples[level.ID]))
			returns, gaps = append(returns, row.ReturnMean.Float()), append(gaps, row.ValueGapMean.Float())
		}
		logged, ok := r.LoggedEpisodes[level.ID]
		if atEnd || r.trainsOn(task) && levels.Len() <= largeSet || !ok || logged != level.Episodes {
			r.LoggedEpisodes[level.ID] = level.Episodes
			if err := r.writeOf(task, row); err != nil {
				return err
			}
		}
	}
	if unlimited {
		return nil
	}
	row := &logging.Sampler{SeenFraction: num(distribution.Seen)}
	if hasChances {
		row.Entropy = num(distribution.Entropy)
	}
	if len(r.stage().Tasks) == 1 { // across games, a correlation would mostly show their scales
		row.SampleReturnCorrelation, row.SampleValueGapCorrelation = num(stats.Correlation(samples, returns)), num(stats.Correlation(samples, gaps))
	}
	return r.write(row)
}

// levelRow returns the part of a level's row that its episodes decide.
func (r *run) levelRow(level levelsampler.Level) *logging.Level {
	row, episodes, num := &logging.Level{Episodes: level.Episodes}, float64(level.Episodes), logging.Num
	if episodes == 0 {
		return row
	}
	row.ReturnMean, row.ReturnLast = num(level.ReturnSum/episodes), num(level.ReturnLast)
	if r.needs.Estimates.Values {
		row.ValueGapMean, row.ValueGapAlongMean = num(level.ValueGapSum/episodes), num(stats.Ratio(level.GapAlongSum, float64(level.GapAlongCount)))
	}
	if level.Seen() && r.settings.LevelChoice.scored(r.needs.Estimates) {
		row.Score = num(level.Score)
	}
	return row
}
