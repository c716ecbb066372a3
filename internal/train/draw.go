package train

import (
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/evaluate"
	"github.com/dqn/dqn/levelsampler"
	"github.com/dqn/dqn/logging"
)

// drawEpisode chooses the task and the level of an actor's next episode.
func (r *run) drawEpisode(actor int) (task, level int, err error) {
	rng := r.seed.Stream("levels", actor, r.Step)
	switch {
	case r.curriculum != nil:
		if task, level, err = r.askCurriculum(rng); err != nil {
			return 0, 0, err
		}
	case r.sharesSteps():
		task = r.taskMostBehind()
		levels := r.settings.Course.Tasks[task].Env.Split(logging.SplitTrain)
		level = levels.At(rng.IntN(levels.Len()))
	default:
		task, level = levelsampler.SplitKey(r.sampler.Draw(rng))
		return task, level, nil
	}
	r.sampler.Count(levelsampler.Key(task, level))
	return task, level, nil
}

// sharesSteps reports whether the stage is a mixture whose weights decide each task's share of the steps.
func (r *run) sharesSteps() bool {
	return len(r.stage().Tasks) > 1 && r.settings.LevelChoice.Strategy == levelsampler.Uniform
}

// expectedActions is how many more actions an episode in progress is taken to have. It spreads the actors over the
// tasks at any one time, and has no effect on the shares in the long run.
const expectedActions = 100

// taskMostBehind returns the task that has had the fewest steps of this stage for its weight. Drawing episodes at
// random would instead give most steps to the game with the longest episodes.
func (r *run) taskMostBehind() int {
	stage := r.stage()
	progress := make([]float64, len(stage.Tasks))
	for i, task := range stage.Tasks {
		actions := r.StepsByTask[task]
		for _, e := range r.Playing {
			if e != nil && e.Task == task {
				actions += expectedActions
			}
		}
		progress[i] = float64(actions+expectedActions/2) / stage.Weights[i]
	}
	return stage.Tasks[floats.MinIdx(progress)]
}

// countSteps adds a vector step to the tasks' shares.
func (r *run) countSteps() {
	if !r.sharesSteps() {
		return
	}
	if r.StepsByTask == nil {
		r.StepsByTask = map[int]int{}
	}
	for _, e := range r.Playing {
		r.StepsByTask[e.Task]++
	}
}

// askCurriculum has a researcher's sampler choose. It is held to the training levels, or the test levels could leak.
func (r *run) askCurriculum(rng *rand.Rand) (task, level int, err error) {
	var tasks []agent.Task
	for _, index := range r.stage().Tasks {
		t := r.settings.Course.Tasks[index]
		tasks = append(tasks, agent.Task{Name: t.Name, Levels: t.Env.Split(logging.SplitTrain)})
	}
	choice, level := r.curriculum.Choose(r.Step, tasks, rng)
	switch name := r.settings.LevelChoice.Strategy; {
	case choice < 0 || choice >= len(tasks):
		return 0, 0, fmt.Errorf("--level-sampler %s chose task %d, and those that it was given are 0 to %d", name, choice, len(tasks)-1)
	case !tasks[choice].Levels.Has(level):
		return 0, 0, fmt.Errorf("--level-sampler %s chose level %d, which is no training level of %s", name, level, tasks[choice].Name)
	}
	return r.stage().Tasks[choice], level, nil
}

// tellCurriculum shows a researcher's sampler an episode that has ended.
func (r *run) tellCurriculum(e *evaluate.Episode) {
	if r.curriculum == nil {
		return
	}
	task := r.settings.Course.Tasks[e.Task]
	r.curriculum.Observe(r.Step, agent.Episode{
		Task: task.Name, Level: e.Level, Return: e.Return, Normalized: task.Env.Normalized(e.Return),
		Length: e.Length(), TimedOut: e.End == envwrap.Timeout, Trace: &e.Trace,
	})
}

// logCurriculum writes what a researcher's sampler has to report.
func (r *run) logCurriculum() error {
	if reporter, ok := r.curriculum.(interface{ Report() map[string]float64 }); ok {
		return r.writeHook(string(r.settings.LevelChoice.Strategy), reporter.Report())
	}
	return nil
}
