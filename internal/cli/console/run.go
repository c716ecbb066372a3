package console

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/host"
	"github.com/dqn/dqn/internal/report/published"
	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/logging"
)

// task is one of a run's, with what its test score is shown beside.
type task struct {
	env              *environment.Settings
	random, constant logging.Number
	ppoGame          string // the game, if the run plays it as OpenAI's PPO did
}

// Begin implements [train.Watcher].
func (c *Console) Begin(p train.Plan) {
	s := p.Settings
	preset := "preset " + s.Preset
	if s.Agent.Name != "dqn" {
		preset += " of agent " + s.Agent.Name
	}
	c.Note(fmt.Sprintf("%s, seed %d, %s, %s", describeCourse(s), s.Seed, counted(s.Clock().End, "step"), preset))
	c.recentReturns, c.course, c.tasks = slices.Clone(p.RecentReturns), &s.Course, map[string]*task{}
	c.trainsSeveral = len(s.Course.Trained()) > 1
	for i, t := range s.Course.Tasks {
		shown := &task{env: t.Env}
		if random, measured := p.Trivial[i].Baselines[logging.SplitTest]; measured {
			shown.random = logging.Num(random)
		}
		if constant := p.Trivial[i].Constant; constant != nil {
			shown.constant = logging.Num(constant.Return)
		}
		if i == 0 && !c.trainsSeveral && t.Env.IsProcgenBenchmark() {
			shown.ppoGame = t.Env.Name
		}
		c.tasks[t.Name], c.nameWidth = shown, max(c.nameWidth, len(t.Name))
	}
	c.tasks[""] = c.tasks[s.Course.Tasks[0].Name]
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

func describeCourse(s *train.Settings) string {
	env, course := &s.Env, &s.Course
	if tasks := len(course.Trained()); len(course.Stages) > 1 {
		return fmt.Sprintf("%s (%s in %s)", course.Games(), counted(tasks, "task"), counted(len(course.Stages), "stage"))
	} else if tasks > 1 {
		return fmt.Sprintf("%s (a mixture of %s)", course.Games(), counted(tasks, "task"))
	}
	levels := "unlimited levels"
	if !env.Unlimited() {
		levels = counted(env.Split(logging.SplitTrain).Len(), "level")
	}
	levels = cmp.Or(env.Repetition(), levels)
	if env.Family() == environment.Procgen {
		levels = env.Mode + ", " + levels
	}
	return fmt.Sprintf("%s (%s)", env.Name, levels)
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
	head := row.Head()
	t := c.tasks[head.Task]
	switch r := row.(type) {
	case *logging.Baseline:
		if r.Split == logging.SplitTest {
			t.random = r.ReturnMean
		}
		c.addSplit(c.label(head, "random policy"), r.Split, r.ReturnMean, "")
	case *logging.Constant:
		t.constant = r.ReturnMean
		number := t.env.GameAction(r.Action)
		action := fmt.Sprint("action ", number)
		if t.env.Family() == environment.Procgen {
			action = procgen.ActionName(number)
		}
		c.result("%s %s %6.2f   (always %s)", c.label(head, fmt.Sprintf("%-50s", "best constant action")), r.Split, r.ReturnMean.Float(), action)
	case *logging.Episode:
		if r.Phase == logging.PhaseTrain && !c.trainsSeveral {
			c.recentReturns = append(c.recentReturns, r.Return)
			c.recentReturns = c.recentReturns[max(len(c.recentReturns)-train.RecentEpisodes, 0):]
		}
	case *logging.EarlyEnd:
		c.result("--%s ends the run, at a validation score of %.2f", r.Cause, r.Score.Float())
	case *logging.Train:
		if c.trainsSeveral { // the run knows which episodes belong together
			c.recentReturns = slices.DeleteFunc([]float64{r.ReturnMean.Float()}, math.IsNaN)
		}
		if !math.IsNaN(r.Loss.Float()) { // a row without an update leaves the last loss standing
			c.loss = r.Loss
		}
	case *logging.Confusion:
		c.addConfusion(r)
	case *logging.Eval:
		c.best = c.best || r.Best != nil && *r.Best
		note := strings.TrimPrefix(r.Trigger, logging.TriggerPeriodic)
		switch {
		case c.best:
			note = "best"
		case r.Trigger == logging.TriggerStage:
			note = "end of stage"
		}
		c.addSplit(c.label(head, "step "+humanize.Comma(int64(r.Step))), r.Split, r.ReturnMean, t.references(r.Step)+note)
	}
}

// label begins a line about a row, with its task if it names one.
func (c *Console) label(head *logging.Header, text string) string {
	if head.Task == "" {
		return fmt.Sprintf("%-16s", text)
	}
	return fmt.Sprintf("%-*s  %-16s", c.nameWidth, head.Task, text)
}

// addConfusion prints a line once it has all three splits, with each measure as train/validation/test.
func (c *Console) addConfusion(row *logging.Confusion) {
	if c.confusion = append(c.confusion, row); row.Split != logging.SplitTest {
		return
	}
	line := strings.TrimSpace(c.label(row.Head(), fmt.Sprintf("ends %09d", row.Step)))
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
func (t *task) references(step int) string {
	var scores []string
	if random := t.random.Float(); !math.IsNaN(random) {
		scores = append(scores, fmt.Sprintf("random %.2f", random))
	}
	if constant := t.constant.Float(); !math.IsNaN(constant) {
		scores = append(scores, fmt.Sprintf("constant %.2f", constant))
	}
	if ppo := published.PPO(t.ppoGame, logging.SplitTest, step); !math.IsNaN(ppo) {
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
		c.result("%s", strings.TrimSpace(fmt.Sprintf("%s %s   %s", label, strings.Join(c.evaluation, "   "), note)))
		c.evaluation, c.best = nil, false
	}
}

func counted(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}
