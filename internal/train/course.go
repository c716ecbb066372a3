package train

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/levelsampler"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// Course is what a run plays, and when. A plain run has one stage with one task.
type Course struct {
	// Tasks are in the order in which they are first trained on. Those that are only evaluated come last.
	Tasks []Task
	// Stages has every round of a list that repeats. The last lasts until the run ends.
	Stages []Stage

	// The settings from which package config works those out.
	MixText, StagesText, EvalOnText string
	Rounds                          int
}

// Task is a game with its settings and its training levels.
type Task struct {
	Name string
	Env  *environment.Settings
}

// Stage is a stretch of a run.
type Stage struct {
	Start   int       // the step at which it begins, once that is rounded up to a boundary
	Tasks   []int     // that it trains on, as indices of Course.Tasks
	Weights []float64 // of those
	// Reset and ClearReplay say what happens at its start.
	Reset, ClearReplay bool
}

// MaxStages is the most stages of a run, over all rounds.
const MaxStages = 10_000

func (c *Course) declare(set *setting.Set) {
	set.String(&c.MixText, "mix", "", "LIST", "tasks that are trained on together, as in '[{mode: easy, weight: 3}, {mode: hard}]'").Absent("")
	set.String(&c.StagesText, "stages", "", "LIST", "tasks in turn, as in '[{steps: 1M, env: starpilot}, {steps: 1M, env: bigfish}]'").Absent("")
	set.Int(&c.Rounds, "repeat-stages", "1", 1, MaxStages, "how many times the list of stages is played").
		When(func() bool { return c.StagesText != "" }, "without --stages")
	set.String(&c.EvalOnText, "eval-on", "", "LIST", "further tasks that are only evaluated, as in mode=hard or '[starpilot, {env: maze, mode: hard}]'").Absent("").In(setting.Measuring)
}

// Trained returns the tasks that some stage trains on.
func (c *Course) Trained() []Task {
	last := 0
	for _, stage := range c.Stages {
		last = max(last, slices.Max(stage.Tasks))
	}
	return c.Tasks[:last+1]
}

// everyTask returns the indices of all the tasks.
func (c *Course) everyTask() (tasks []int) {
	for task := range c.Tasks {
		tasks = append(tasks, task)
	}
	return tasks
}

// hasUnlimited reports whether some task is trained on unlimited levels.
func (c *Course) hasUnlimited() bool {
	return slices.ContainsFunc(c.Trained(), func(t Task) bool { return t.Env.Unlimited() })
}

// Games names the games that are trained on, with commas between them.
func (c *Course) Games() string {
	var names []string
	for _, task := range c.Trained() {
		if !slices.Contains(names, task.Env.Name) {
			names = append(names, task.Env.Name)
		}
	}
	return strings.Join(names, ",")
}

// StageAt returns the stage in which the vector step that begins at a boundary falls.
func (c *Course) StageAt(boundary int) int {
	index, _ := slices.BinarySearchFunc(c.Stages, boundary+1, func(s Stage, step int) int { return s.Start - step })
	return index - 1
}

// levels returns the keys of a stage's training levels, and whether they are too many to keep a record of each.
func (c *Course) levels(stage int) (keys levelsampler.Set, unlimited bool) {
	tasks := c.Stages[stage].Tasks
	keys = levelsampler.Union(tasks, func(task int) levelsampler.Set { return c.Tasks[task].Env.Split(logging.SplitTrain) })
	return keys, slices.ContainsFunc(tasks, func(task int) bool { return c.Tasks[task].Env.Unlimited() })
}

// longestEpisode returns the most actions in a training episode.
func (c *Course) longestEpisode() (longest int) {
	for _, task := range c.Trained() {
		longest = max(longest, task.Env.LongestEpisode())
	}
	return longest
}

// check looks at the stages on a run's clock.
func (c *Course) check(clock agent.Clock, warn func(string)) error {
	for i, stage := range c.Stages[1:] {
		if length := stage.Start - c.Stages[i].Start; length < clock.Stride {
			return fmt.Errorf("a stage of %d steps is shorter than one vector step, of %d", length, clock.Stride)
		}
	}
	if reached := c.StageAt(clock.End-clock.Stride) + 1; reached < len(c.Stages) {
		warn(fmt.Sprintf("the run ends in stage %d of %d; a larger --steps reaches the rest", reached, len(c.Stages)))
	}
	return nil
}

// clearedAndShorter returns the first stage that clears the replay and lasts no more than some steps of a run, or −1.
func (c *Course) clearedAndShorter(steps, runEnd int) int {
	for i, stage := range c.Stages {
		end := runEnd
		if i+1 < len(c.Stages) {
			end = min(end, c.Stages[i+1].Start)
		}
		if stage.ClearReplay && stage.Start < end && end-stage.Start <= steps {
			return i
		}
	}
	return -1
}

// describe adds the tasks and the stages to a config row, unless the run is a plain one.
func (c *Course) describe(clock agent.Clock, row *logging.Config) {
	if len(c.Tasks) == 1 && len(c.Stages) == 1 {
		return
	}
	for _, task := range c.Tasks {
		row.Tasks = append(row.Tasks, task.Logged())
	}
	for _, stage := range c.Stages[:c.StageAt(clock.End-clock.Stride)+1] {
		logged := logging.Stage{Start: clock.Boundary(stage.Start), Weights: stage.Weights, Reset: stage.Reset, ClearsReplay: stage.ClearReplay}
		for _, task := range stage.Tasks {
			logged.Tasks = append(logged.Tasks, c.Tasks[task].Name)
		}
		row.Stages = append(row.Stages, logged)
	}
}

// Logged returns the task as a config row lists it.
func (t Task) Logged() logging.Task {
	return logging.Task{Name: t.Name, Env: t.Env.Name, Settings: t.Env.TaskValues(), Repetition: t.Env.Repetition()}
}
