package train

import (
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/logging"
)

// largeSet is the most levels of which every one is logged every time.
const largeSet = 1000

// logLevels writes a row for each level visited, and the sampler's row.
func (r *run) logLevels(atEnd bool) error {
	if r.config.Unlimited() {
		return nil
	}
	all := atEnd || r.config.Split(logging.SplitTrain).Len() <= largeSet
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
			row.ValueGapMean, row.Score = num(level.ValueGapSum/episodes), num(level.Score)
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
