package train

import (
	"context"

	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/logging"
)

const summaryFormat = 1

// Summary is summary.json: the final scores, by the last weights.
type Summary struct {
	Format   int     `json:"format"`
	Run      string  `json:"run"`
	Env      string  `json:"env"`
	Seed     int     `json:"seed"`
	Step     int     `json:"step"`
	Time     float64 `json:"time"`
	Updates  int     `json:"updates"`
	Episodes int     `json:"episodes"`
	// ReturnMean is that of the last 100 training episodes.
	ReturnMean logging.Number `json:"return_mean"`
	BestStep   logging.Number `json:"best_step"`
	// Final holds the final eval rows, and Random a random policy's mean return, by split.
	Final    map[string]*logging.Eval `json:"final"`
	Random   map[string]float64       `json:"random"`
	Constant *Constant                `json:"constant"` // null where it is not measured

	Folder string `json:"-"`
}

// finish makes the final evaluation, and closes the log and the folder.
func (r *run) finish(ctx context.Context) (Summary, error) {
	s := Summary{
		Format: summaryFormat, Run: r.dir.Manifest.ID, Env: r.settings.Env.Name, Seed: r.settings.Seed, Step: r.Step,
		Updates: r.agent.Updates(), Episodes: r.Episodes, ReturnMean: logging.Num(stats.Mean(r.RecentReturns)),
		Final: map[string]*logging.Eval{}, Random: r.Baselines, Constant: r.Constant, Folder: r.dir.Path,
	}
	if s.Updates == 0 {
		r.host.Watcher.Warn("the run made no update, so its scores are those of an untrained network; it needs more --steps")
	}
	if best := r.Validation.BestStep; best > 0 {
		s.BestStep = logging.Num(float64(best))
	}
	if r.settings.Watching.FinalEpisodes > 0 {
		rows, err := r.evaluate(ctx, logging.TriggerFinal, 0, r.settings.Watching.FinalEpisodes)
		if err != nil {
			return s, err
		}
		for _, row := range rows {
			s.Final[row.Split] = row
		}
	}
	if err := r.logLevels(true); err != nil {
		return s, err
	}
	s.Time = r.seconds()
	return s, r.dir.Finish(s.Step, s.Time, s)
}
