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
	// ReturnMean is that of the last 100 training episodes of the last stage, or null if that is a mixture.
	ReturnMean logging.Number `json:"return_mean"`
	BestStep   logging.Number `json:"best_step"`
	// EndedBy names the setting that ended the run before its --steps, if one did.
	EndedBy string `json:"ended_by,omitempty"`
	// Scores are those of the task that the run trains on. They are empty if it trains on several.
	Scores
	// Tasks holds every task's scores, by name, if there are several.
	Tasks map[string]Scores `json:"tasks,omitempty"`

	Folder         string `json:"-"`
	RecentEpisodes int    `json:"-"` // behind ReturnMean
}

// Scores are a task's at the end of a run.
type Scores struct {
	// Final holds the final eval rows, and Random a random policy's mean return, by split.
	Final    map[string]*logging.Eval `json:"final"`
	Random   map[string]float64       `json:"random"`
	Constant *Constant                `json:"constant"` // null where it is not measured
}

// finish makes the final evaluation, and closes the log and the folder.
func (r *run) finish(ctx context.Context) (_ Summary, err error) {
	course := &r.settings.Course
	s := Summary{
		Format: summaryFormat, Run: r.dir.Manifest.ID, Env: course.Games(), Seed: r.settings.Seed, Step: r.Step,
		Updates: r.agent.Updates(), Episodes: r.Episodes, ReturnMean: logging.Num(stats.Mean(r.RecentReturns)),
		EndedBy: r.EndedBy, Scores: Scores{Final: map[string]*logging.Eval{}, Random: map[string]float64{}}, Folder: r.dir.Path, RecentEpisodes: len(r.RecentReturns),
	}
	if s.Updates == 0 {
		r.host.Watcher.Warn("the run made no update, so its scores are those of an untrained network; it needs more --steps")
	}
	if best := r.Validation.BestStep; best > 0 {
		s.BestStep = logging.Num(float64(best))
	}
	var final evaluation
	if episodes := r.settings.Watching.FinalEpisodes; episodes > 0 {
		if final, err = r.evaluateFirstBlock(ctx, r.settings.Course.everyTask(), logging.TriggerFinal, episodes); err != nil {
			return s, err
		}
	}
	if len(course.Trained()) == 1 {
		s.Scores = r.scores(0, final)
	}
	if len(course.Tasks) > 1 {
		s.Tasks = map[string]Scores{}
		for i, task := range course.Tasks {
			s.Tasks[task.Name] = r.scores(i, final)
		}
	}
	if err := r.logLevels(true); err != nil {
		return s, err
	}
	s.Time = r.seconds()
	return s, r.dir.Finish(s.Step, s.Time, s)
}

func (r *run) scores(task int, final evaluation) Scores {
	scores := Scores{Final: map[string]*logging.Eval{}, Random: r.trivial(task).Baselines, Constant: r.trivial(task).Constant}
	for _, row := range final[task].Splits {
		scores.Final[row.Split] = row
	}
	return scores
}
