package source

import (
	"cmp"
	"slices"

	"github.com/dqn/dqn/logging"
)

// Course is what a run plays, and when. A run with several tasks is read as a [Run] for each, and those share one Course.
type Course struct {
	// Games names the games that it trains on, with commas between them.
	Games  string
	Stages []logging.Stage
	// Trained lists the tasks of those stages. The first is the one whose settings are the run's own.
	Trained []logging.Task
}

// trains reports whether any stage trains on a task.
func (c *Course) trains(task string) bool {
	return slices.ContainsFunc(c.Stages, func(stage logging.Stage) bool { return slices.Contains(stage.Tasks, task) })
}

// Env returns the game whose constants normalise the run's scores. That is [Run.Game], unless it is a task's name.
func (r *Run) Env() string { return cmp.Or(Plain(r.Task.Env), r.Game) }

// Games names the games that the run trains on, over all its tasks.
func (r *Run) Games() string {
	if r.Course == nil {
		return r.Game
	}
	return r.Course.Games
}

// TrainsSeveral reports whether the run trains on more than one task.
func (r *Run) TrainsSeveral() bool { return r.Course != nil && len(r.Course.Trained) > 1 }

// SameRun reports whether the two are one run, on the same task or on two.
func (r *Run) SameRun(other *Run) bool {
	return r == other || r.Course != nil && r.Course == other.Course
}

// StageStarts lists the steps at which a stage follows another.
func (r *Run) StageStarts() (steps []int) {
	if r.Course == nil {
		return nil
	}
	for _, stage := range r.Course.Stages {
		if stage.Start > 0 {
			steps = append(steps, stage.Start)
		}
	}
	return steps
}

// Breaks lists the steps at which the run's curves may change abruptly, in order: those of its resets and its stages.
func (r *Run) Breaks() []int {
	return slices.Sorted(slices.Values(append(r.ResetSteps(), r.StageStarts()...)))
}
