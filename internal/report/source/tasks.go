package source

import (
	"maps"
	"math"
	"slices"

	"github.com/dqn/dqn/logging"
)

// taskBuilder gathers the rows that are about one task of a run.
type taskBuilder struct {
	logging.Task // without a name if the log gives it none

	finals                          map[string]*logging.Eval // the last of each split, which may predate an extension
	curves, milestones              map[string]Series
	beforeReset, afterReset, metric map[string]Series
	random                          map[string]float64
	played                          map[int]levelTally // by training level
	levels                          map[int]Level
	levelHistory                    []Level
	saved                           []Saved
}

func newTaskBuilder(task logging.Task) *taskBuilder {
	return &taskBuilder{
		Task:        task,
		finals:      map[string]*logging.Eval{},
		curves:      map[string]Series{},
		milestones:  map[string]Series{},
		beforeReset: map[string]Series{},
		afterReset:  map[string]Series{},
		metric:      map[string]Series{},
		random:      map[string]float64{},
		played:      map[int]levelTally{},
		levels:      map[int]Level{},
	}
}

// taskNamed returns the task that a row names. A row that names none is about the first.
func (r *runBuilder) taskNamed(name string) *taskBuilder {
	first := r.tasks[0]
	if first.Name == "" { // a branch names the task in the rows that it copies, though its parent's config row lists none
		first.Name = name
	}
	if name == "" {
		return first
	}
	i := slices.IndexFunc(r.tasks, func(t *taskBuilder) bool { return t.Name == name })
	if i < 0 {
		i, r.tasks = len(r.tasks), append(r.tasks, newTaskBuilder(logging.Task{Name: name}))
	}
	return r.tasks[i]
}

// listTasks takes the tasks and the stages from a config row.
func (r *runBuilder) listTasks(row *logging.Config) {
	r.stages = row.Stages
	first := r.tasks[0]
	first.Env, first.Settings, first.Repetition = row.Env, row.Settings, row.Repetition
	for _, task := range row.Tasks {
		r.taskNamed(task.Name).Task = task
	}
}

func (t *taskBuilder) addEval(row *logging.Eval) {
	point := Point{row.Step, row.ReturnMean.Float()}
	switch row.Trigger {
	case logging.TriggerPeriodic:
		t.curves[row.Split] = append(t.curves[row.Split], point)
	case logging.TriggerBeforeReset:
		t.beforeReset[row.Split] = append(t.beforeReset[row.Split], point)
	case logging.TriggerAfterReset:
		t.afterReset[row.Split] = append(t.afterReset[row.Split], point)
	case logging.TriggerStage:
		t.milestones[row.Split] = append(t.milestones[row.Split], point)
	case logging.TriggerFinal:
		t.milestones[row.Split] = append(t.milestones[row.Split], point)
		t.finals[row.Split] = row
	}
}

// runs returns a [Run] for each task, the first task's first. It warns of a task that no config row describes.
func (r *runBuilder) runs(warn func(format string, args ...any)) (runs []*Run) {
	if len(r.tasks) > 1 || len(r.stages) > 1 {
		r.Course = &Course{Games: r.Game, Stages: r.stages}
	}
	for i, task := range r.tasks {
		if i > 0 && task.Settings == nil {
			warn("%s has rows of the task %s, which its config row does not list; they are left out", r.Where, task.Name)
			continue
		}
		run := r.runOn(task)
		if r.Course != nil {
			run.OnlyEvaluated = i > 0 && !r.Course.trains(task.Name)
			if !run.OnlyEvaluated {
				r.Course.Trained = append(r.Course.Trained, task.Task)
			}
		}
		runs = append(runs, run)
	}
	// A run that trains on one task is a run on that game, whatever else it is evaluated on.
	if first := runs[0]; r.Course != nil && !first.TrainsSeveral() {
		first.Game, r.Course.Games = first.Env(), first.Env()
	}
	return runs
}

// runOn returns the run with its results on one task.
func (r *runBuilder) runOn(t *taskBuilder) *Run {
	run := *r.Run
	mode, _ := t.Settings["mode"].(string)
	run.Task, run.Mode, run.Repeats = t.Task, Plain(mode), t.Repetition != ""
	if r.Course != nil {
		run.Game = Plain(t.Name)
	}
	run.Curves, run.Milestones, run.BeforeReset, run.AfterReset = t.curves, t.milestones, t.beforeReset, t.afterReset
	for _, all := range []map[string]Series{t.curves, t.milestones, t.beforeReset, t.afterReset} {
		sortEach(all)
	}
	run.Random, run.Levels, run.LevelHistory = t.random, t.levels, t.levelHistory
	run.Metrics = maps.Clone(r.Metrics)
	for tag, points := range t.metric {
		run.Metrics[tag] = AveragedSeries(points)
	}
	run.Final = map[string]float64{}
	for split, row := range t.finals {
		if row.Step == r.End && !math.IsNaN(row.ReturnMean.Float()) {
			run.Final[split] = row.ReturnMean.Float()
			run.FinalEpisodes = max(run.FinalEpisodes, row.Episodes)
		}
	}
	run.fillFromSaved(t.saved)
	return &run
}

func sortEach(all map[string]Series) {
	for name, points := range all {
		all[name] = SortedSeries(points)
	}
}
