package config

import (
	"fmt"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/setting"
)

// taskResolver resolves one task, as a run of its own would be, of which only the environment is kept.
type taskResolver struct {
	*resolver
	config *Config
}

// takeFirstTask makes the first task's settings the run's own, and has the stages give it its length unless that is
// given.
func (r *resolver) takeFirstTask(d draft) {
	r.given = slices.Clone(d.tasks[0])
	// A branch with stages of its own does not keep its parent's length.
	restaged := r.continued != nil && r.given.Get("steps").Origin == r.continued.origin && r.given.Get("stages").Origin != r.continued.origin
	if total, known := d.totalSteps(r.given.Get("repeat-stages")); known && (!r.given.Has("steps") || restaged) {
		r.given.Set(Assignment{Key: "steps", Text: setting.Text(total), Origin: r.given.Get("stages").Origin})
	}
}

// settleCourse resolves a draft for the filled settings of its first task, and gives them the result.
func (r *resolver) settleCourse(d draft, named agent.Definition, c *Config) error {
	stages, err := d.schedule(c)
	if err != nil {
		return err
	}
	for _, stage := range stages {
		if stage.Reset {
			c.Resets.AtStages = append(c.Resets.AtStages, stage.Start)
		}
	}
	tasks, err := r.fillTasks(d, named, c)
	if err != nil {
		return err
	}
	if err := r.prepareTasks(tasks); err != nil {
		return err
	}
	if err := r.refuseReplaced(d, c); err != nil {
		return err
	}
	if err := c.setCourse(tasks, stages); err != nil {
		return err
	}
	c.storeCourse()
	return nil
}

// fillTasks fills the settings of each task of a draft. The run's own, c, are those of the first.
func (r *resolver) fillTasks(d draft, named agent.Definition, c *Config) ([]taskResolver, error) {
	tasks := []taskResolver{{r, c}}
	taskSettings := environment.TaskSettings()
	ofTask := func(a Assignment) bool { return slices.Contains(taskSettings, a.Key) }
	for _, given := range d.tasks[1:] {
		own := *r
		own.given = slices.Concat(slices.DeleteFunc(slices.Clone(r.given), ofTask), slices.DeleteFunc(slices.Clone(given), func(a Assignment) bool { return !ofTask(a) }))
		own.warnings, own.notes = nil, nil
		env, err := own.inspect(named)
		if err != nil {
			return nil, err
		}
		task := r.catalog.declare(c.Agent)
		task.Env.AdoptInspection(env)
		task.familyPreset, task.Preset, task.Resets.AtStages = c.familyPreset, c.Preset, c.Resets.AtStages
		if err := own.fill(task); err != nil {
			return nil, err
		}
		tasks = append(tasks, taskResolver{&own, task})
	}
	return tasks, nil
}

// prepareTasks reviews and prepares each task. A setting that they share is refused only if it acts in none.
func (r *resolver) prepareTasks(tasks []taskResolver) error {
	c, acting := tasks[0].config, map[Assignment]bool{}
	for _, task := range tasks {
		for _, a := range task.given {
			s := task.config.Declared().Lookup(a.Key)
			acting[a] = acting[a] || s != nil && s.Ineffective() == "" && (a.Key != "max-episode-steps" || task.config.Env.IdleTimeLimit() == "")
		}
	}
	for _, task := range tasks {
		task.acting = acting
		if err := task.prepareTask(task.config); err != nil {
			return err
		}
		if err := c.Env.CheckSpaces(&task.config.Env); err != nil {
			return err
		}
	}
	for _, task := range tasks[1:] {
		c.effects = append(c.effects, task.config.effects...)
		for _, warning := range task.warnings {
			if !slices.Contains(r.warnings, warning) {
				r.warnings = append(r.warnings, warning)
			}
		}
	}
	return nil
}

func (r *resolver) prepareTask(c *Config) error {
	if err := r.review(c); err != nil {
		return err
	}
	if err := c.PrepareEnv(r.warn); err != nil {
		return err
	}
	return r.avoidPitfalls(c)
}

// refuseReplaced refuses a setting for which every task has a value of its own.
func (r *resolver) refuseReplaced(d draft, c *Config) error {
	for _, a := range d.replaced {
		c.effects = append(c.effects, effect{key: a.Key, origin: a.Origin})
		if err := r.dropAssignment(c, a, "where the stages or the mix set it for every task (mix: null ends a mix)", false); err != nil {
			return err
		}
	}
	return nil
}

// setCourse gives the settings their distinct tasks, and stages that refer to those.
func (c *Config) setCourse(tasks []taskResolver, stages []train.Stage) error {
	distinct := make([]int, len(tasks))
	for i, task := range tasks {
		name := task.config.Env.TaskName()
		if distinct[i] = slices.IndexFunc(c.Course.Tasks, func(t train.Task) bool { return t.Name == name }); distinct[i] < 0 {
			distinct[i] = len(c.Course.Tasks)
			c.Course.Tasks = append(c.Course.Tasks, train.Task{Name: name, Env: &task.config.Env})
		}
	}
	for _, stage := range stages {
		drafted := stage.Tasks
		stage.Tasks = nil
		for _, i := range drafted {
			if slices.Contains(stage.Tasks, distinct[i]) {
				return fmt.Errorf("a mix has %s twice; give it a weight instead", c.Course.Tasks[distinct[i]].Name)
			}
			stage.Tasks = append(stage.Tasks, distinct[i])
		}
		if len(stage.Tasks) == 1 {
			stage.Weights = []float64{1}
		}
		c.Course.Stages = append(c.Course.Stages, stage)
	}
	return nil
}
