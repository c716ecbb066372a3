package console

import (
	"math"
	"time"

	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/text/table"
	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/logging"
)

// Summary prints a finished run's scores beside those of random play and the best constant action, and its folder.
func (c *Console) Summary(s train.Summary) error {
	took := time.Duration(s.Time * float64(time.Second)).Round(time.Second)
	c.result("\nfinished %s and %s in %v", counted(s.Step, "step"), counted(s.Updates, "update"), took)
	if mean := s.ReturnMean.Float(); !math.IsNaN(mean) {
		c.result("mean return of the last %s of training: %.2f", counted(s.RecentEpisodes, "episode"), mean)
	}
	scores := scoresTable(s.Scores)
	if s.Tasks != nil {
		scores.Rows = nil
		scores.Prepend("task", nil)
		for _, task := range c.course.Tasks {
			own := scoresTable(s.Tasks[task.Name])
			own.Prepend("task", task.Name)
			scores.Rows = append(scores.Rows, own.Rows...)
		}
	}
	scores.DropUndefined()
	if len(scores.Rows) > 0 {
		if err := scores.Write(c.out, table.Text); err != nil {
			return err
		}
	}
	c.result("run: %s", s.Folder)
	return nil
}

func scoresTable(s train.Scores) *table.Table {
	scores := &table.Table{Columns: []string{"split", "episodes", "return", "random", "constant", "minmax_normalized", "ppo_normalized", "human_normalized"}}
	for _, split := range environment.Splits() {
		if row := s.Final[split]; row != nil {
			constant := math.NaN()
			if s.Constant != nil && split == logging.SplitTest {
				constant = s.Constant.Return
			}
			scores.Add(split, row.Episodes, row.ReturnMean.Float(), s.Random[split], constant, row.MinMax.Float(), row.PPO.Float(), row.Human.Float())
		}
	}
	return scores
}
