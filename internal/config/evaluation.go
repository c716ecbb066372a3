package config

import (
	"maps"
	"slices"

	"github.com/dqn/dqn/internal/config/assign"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// ForEvaluations reports whether saved weights may play with another value of a setting: one that decides how they act
// on this machine, which game they play, or on which levels.
func ForEvaluations(s *setting.Setting) bool {
	if s.Name == "levels" || s.Name == "levels-file" {
		return true
	}
	return s.Uses&(setting.Evaluate|setting.Play) != 0 && ForBranches(s)
}

// Evaluation is the settings with which a run's saved weights play one task.
type Evaluation struct {
	*Config
	// Task is named for the changes to how the agent acts, too, so that its scores are never taken for the run's own.
	Task logging.Task
	// OneOfSeveral says that the run has other tasks, and Trained that it trains on the one that this is made from.
	OneOfSeveral, Trained bool
	// OtherGame says that the changes reach the game, so that the run's own baselines do not hold.
	OtherGame bool
}

// ForEvaluation returns the settings with which a run's saved weights play each of its tasks, with changes. If those name
// a game that the run has, only its tasks are played, and if another, that takes the first task's place. Settings that
// were chosen for the machine that trained go back to their defaults. Only warnings about the changes are given.
func (k *Catalog) ForEvaluation(path string, m rundir.Manifest, changes []Assignment, warn func(string)) (all []Evaluation, err error) {
	run := newStoredRun(path, m)
	tasks, err := k.tasksAlone(run, changes)
	if err != nil {
		return nil, err
	}
	for _, task := range tasks {
		here := slices.Concat(k.forThisMachine(run), dropStandInLimit(task.manifest, changes, run.origin))
		c, warnings, err := newStoredRun(path, task.manifest).resolve(resolver{catalog: k}, append(here, changes...))
		if err != nil {
			return nil, err
		}
		if len(c.Course.Tasks) > 1 {
			return nil, setting.Errorf("saved weights play one --env at a time")
		}
		e := Evaluation{Config: c, Task: describeEvaluation(m, c, changes), OneOfSeveral: task.oneOfSeveral, Trained: task.trained}
		e.OtherGame = slices.ContainsFunc(changes, func(a Assignment) bool { return slices.Contains(environment.TaskSettings(), a.Key) })
		if slices.ContainsFunc(all, func(other Evaluation) bool { return other.Task.Name == e.Task.Name }) {
			continue
		}
		all = append(all, e)
		for _, warning := range warnings {
			if warning.About.Key != "" && warning.About.Origin != run.origin {
				warn(warning.Text)
			}
		}
	}
	return all, nil
}

func (k *Catalog) forThisMachine(run *storedRun) (here []Assignment) {
	for _, s := range k.settings() {
		if s.Uses&setting.Machine != 0 {
			here = append(here, Assignment{Key: s.Name, Text: s.Default, Origin: run.origin})
		}
	}
	if run.manifest.Config["precision"] == "tf32" { // which only a GPU has
		here = append(here, Assignment{Key: "precision", Text: "auto", Origin: run.origin})
	}
	return here
}

// dropStandInLimit returns what takes such a limit away, if the changes name another game.
func dropStandInLimit(m rundir.Manifest, changes assign.List, origin string) []Assignment {
	env := changes.Get("env")
	if env.Key == "" || env.Text == m.Config["env"] || !isStandInLimit(m.Config["max-episode-steps"]) {
		return nil
	}
	return []Assignment{{Key: "max-episode-steps", Text: "0", Origin: origin}}
}

// taskAlone is a run as it would be if it had only one of its tasks.
type taskAlone struct {
	manifest              rundir.Manifest
	oneOfSeveral, trained bool
}

func (k *Catalog) tasksAlone(run *storedRun, changes assign.List) (tasks []taskAlone, err error) {
	if !slices.ContainsFunc(listSettings, func(name string) bool { return run.manifest.Config[name] != nil }) {
		return []taskAlone{{manifest: run.manifest, trained: true}}, nil // whose own game need not even open
	}
	here := k.forThisMachine(run)
	if python := changes.Get("python"); python.Key != "" {
		here = append(here, python)
	}
	whole, _, err := run.resolve(resolver{catalog: k}, here)
	if err != nil {
		return nil, err
	}
	for _, task := range tasksToPlay(whole.Course.Tasks, changes.Get("env").Text) {
		m := run.manifest
		m.Config = maps.Clone(m.Config)
		for _, name := range slices.Concat(environment.TaskSettings(), listSettings, []string{"repeat-stages"}) {
			delete(m.Config, name)
		}
		maps.Copy(m.Config, task.Env.TaskValues())
		tasks = append(tasks, taskAlone{manifest: m, oneOfSeveral: len(whole.Course.Tasks) > 1, trained: slices.Contains(whole.Course.Trained(), task)})
	}
	return tasks, nil
}

// tasksToPlay returns the tasks of a game, or the first if it has none. If no game is named, it returns all.
func tasksToPlay(tasks []train.Task, game string) []train.Task {
	if game == "" {
		return tasks
	}
	ofGame := slices.DeleteFunc(slices.Clone(tasks), func(t train.Task) bool { return setting.Fold(t.Env.Name) != setting.Fold(game) })
	if len(ofGame) == 0 {
		return tasks[:1]
	}
	return ofGame
}

// describeEvaluation returns the task of some settings, with the changes by which they act otherwise than the run does.
func describeEvaluation(run rundir.Manifest, c *Config, changes []Assignment) logging.Task {
	task, ours := c.Course.Tasks[0].Logged(), c.Learning()
	for _, name := range slices.Sorted(maps.Keys(setting.Differences(ours, run.Config))) {
		if declared := c.Declared().Lookup(name); assign.List(changes).Has(name) && declared.Scope == setting.Learning && !slices.Contains(environment.TaskSettings(), name) {
			value := declared.Value()
			task.Name, task.Settings[name] = task.Name+" "+name+"="+setting.Text(value), value
		}
	}
	return task
}
