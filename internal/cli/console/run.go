package console

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/host"
	"github.com/dqn/dqn/internal/report/published"
	"github.com/dqn/dqn/internal/text/table"
	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/logging"
)

// Begin implements [train.Watcher].
func (c *Console) Begin(p train.Plan) {
	s, env := p.Settings, &p.Settings.Env
	levels := "unlimited levels"
	if !env.Unlimited() {
		levels = counted(env.Split(logging.SplitTrain).Len(), "level")
	}
	levels = cmp.Or(env.Repetition(), levels)
	if env.Family() == environment.Procgen {
		levels = env.Mode + ", " + levels
	}
	preset := "preset " + s.Preset
	if s.Agent.Name != "dqn" {
		preset += " of agent " + s.Agent.Name
	}
	c.Note(fmt.Sprintf("%s (%s), seed %d, %s, %s", env.Name, levels, s.Seed, counted(s.Clock().End, "step"), preset))
	if random, measured := p.Baselines[logging.SplitTest]; measured {
		c.random = logging.Num(random)
	}
	if p.Constant != nil {
		c.constant = logging.Num(p.Constant.Return)
	}
	c.recentReturns, c.env = slices.Clone(p.RecentReturns), env
	if env.IsProcgenBenchmark() {
		c.ppoGame = env.Name
	}
	c.Note(fmt.Sprintf("device %s, %s; the replay will likely need %s, at worst %s", p.Device, counted(p.Threads, "thread"),
		humanize.SIWithDigits(p.LikelyBytes, 1, "B"), humanize.SIWithDigits(p.WorstBytes, 1, "B")))
	for _, warning := range machineWarnings(p) {
		c.Warn(warning)
	}
	if p.Step == 0 && s.InitFrom != "" {
		c.Note(fmt.Sprintf("starting from the weights of %s at step %s", s.InitFrom, humanize.Comma(int64(p.Parents[len(p.Parents)-1].Step))))
	}
	if p.Step > 0 {
		c.Note(fmt.Sprintf("resuming %s at step %s", p.Folder, humanize.Comma(int64(p.Step))))
	} else {
		c.Note("writing to " + p.Folder)
	}
}

// machineWarnings says where the machine gives a run something other than the user may expect.
func machineWarnings(p train.Plan) (warnings []string) {
	if p.Settings.Learner.Device == "auto" && host.SlurmWithholdsGPUs() {
		warnings = append(warnings, "this node has a GPU, but Slurm did not grant it to this job, so the run takes the CPU; ask with --gres=gpu:1")
	}
	if library, _, err := torch.Inspect("cpu"); err == nil && host.LibraryWarning(library) != "" {
		warnings = append(warnings, host.LibraryWarning(library))
	}
	return warnings
}

// Row implements [train.Watcher]. It prints a line for each evaluation, with the splits side by side.
func (c *Console) Row(row logging.Row) {
	switch r := row.(type) {
	case *logging.Baseline:
		if r.Split == logging.SplitTest {
			c.random = r.ReturnMean
		}
		c.addSplit("random policy", r.Split, r.ReturnMean, "")
	case *logging.Constant:
		c.constant = r.ReturnMean
		number := c.env.GameAction(r.Action)
		action := fmt.Sprint("action ", number)
		if c.env.Family() == environment.Procgen {
			action = procgen.ActionName(number)
		}
		c.result("%-50s %s %6.2f   (always %s)", "best constant action", r.Split, r.ReturnMean.Float(), action)
	case *logging.Episode:
		if r.Phase == logging.PhaseTrain {
			c.recentReturns = append(c.recentReturns, r.Return)
			c.recentReturns = c.recentReturns[max(len(c.recentReturns)-train.RecentEpisodes, 0):]
		}
	case *logging.Train:
		if !math.IsNaN(r.Loss.Float()) { // a row without an update leaves the last loss standing
			c.loss = r.Loss
		}
	case *logging.Confusion:
		c.addConfusion(r)
	case *logging.Eval:
		c.best = c.best || r.Best != nil && *r.Best
		note := strings.TrimPrefix(r.Trigger, logging.TriggerPeriodic)
		if c.best {
			note = "best"
		}
		c.addSplit("step "+humanize.Comma(int64(r.Step)), r.Split, r.ReturnMean, c.references(r.Step)+note)
	}
}

// addConfusion prints a line once it has all three splits, with each measure as train/validation/test.
func (c *Console) addConfusion(row *logging.Confusion) {
	if c.confusion = append(c.confusion, row); row.Split != logging.SplitTest {
		return
	}
	line := fmt.Sprintf("ends %09d", row.Step)
	for i, name := range []string{"tp", "fp", "fn", "tn", "accuracy", "precision", "recall", "f1"} {
		var values []string
		for _, r := range c.confusion {
			measures := []logging.Number{r.TruePositives, r.FalsePositives, r.FalseNegatives, r.TrueNegatives, r.Accuracy, r.Precision, r.Recall, r.F1}
			values = append(values, strings.Replace(fmt.Sprintf("%.2f", measures[i].Float()), "NaN", "-", 1))
		}
		line += "  " + name + " " + strings.Join(values, "/")
	}
	c.result("%s", line)
	c.confusion = nil
}

// references returns the scores on unseen levels that tell whether a test score means anything.
func (c *Console) references(step int) string {
	var scores []string
	if random := c.random.Float(); !math.IsNaN(random) {
		scores = append(scores, fmt.Sprintf("random %.2f", random))
	}
	if constant := c.constant.Float(); !math.IsNaN(constant) {
		scores = append(scores, fmt.Sprintf("constant %.2f", constant))
	}
	if ppo := published.PPO(c.ppoGame, logging.SplitTest, step); !math.IsNaN(ppo) {
		scores = append(scores, fmt.Sprintf("PPO %.2f", ppo))
	}
	if scores == nil {
		return ""
	}
	return "(" + strings.Join(scores, ", ") + ")   "
}

func (c *Console) addSplit(label, split string, mean logging.Number, note string) {
	c.evaluation = append(c.evaluation, fmt.Sprintf("%s %6.2f", split, mean.Float()))
	if split == logging.SplitTest {
		c.result("%s", strings.TrimSpace(fmt.Sprintf("%-16s %s   %s", label, strings.Join(c.evaluation, "   "), note)))
		c.evaluation, c.best = nil, false
	}
}

// Summary prints a finished run's scores beside those of random play and the best constant action, and its folder.
func (c *Console) Summary(s train.Summary) error {
	took := time.Duration(s.Time * float64(time.Second)).Round(time.Second)
	c.result("\nfinished %s and %s in %v", counted(s.Step, "step"), counted(s.Updates, "update"), took)
	if mean := s.ReturnMean.Float(); !math.IsNaN(mean) {
		c.result("mean return of the last %s of training: %.2f", counted(min(s.Episodes, train.RecentEpisodes), "episode"), mean)
	}
	scores := table.Table{Columns: []string{"split", "episodes", "return", "random", "constant", "minmax_normalized", "ppo_normalized", "human_normalized"}}
	for _, split := range environment.Splits() {
		if row := s.Final[split]; row != nil {
			constant := math.NaN()
			if s.Constant != nil && split == logging.SplitTest {
				constant = s.Constant.Return
			}
			scores.Add(split, row.Episodes, row.ReturnMean.Float(), s.Random[split], constant, row.MinMax.Float(), row.PPO.Float(), row.Human.Float())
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

func counted(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}
