package config

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/setting"
)

// values are settings by name. In a change, nil stands for a setting that is dropped.
type values = map[string]any

// storeCourse rewrites the lists of a resolved course in one spelling. Each task is then stated in full, by how it
// differs from one before it, so that neither a later default nor what another game implied can change it.
func (c *Config) storeCourse() {
	course := &c.Course
	first := stageValues(course, course.Stages[0])
	course.MixText, _ = first["mix"].(string)

	course.StagesText = ""
	if len(course.Stages) > 1 {
		perRound := len(course.Stages) / course.Rounds
		changes := stageChanges(course, course.Stages[:perRound])
		if course.Rounds > 1 { // the first stage of the next round says how this one ends, and how the first begins
			next := course.Stages[perRound]
			changes[perRound-1]["steps"] = next.Start - course.Stages[perRound-1].Start
			addStart(changes[0], next)
		}
		course.StagesText = listText(changes)
	}

	var evaluated []values
	for _, task := range course.Tasks[len(course.Trained()):] {
		evaluated = append(evaluated, changeTo(task.Env.TaskValues(), first))
	}
	course.EvalOnText = listText(evaluated)
}

// changeTo returns the change that makes a task of another.
func changeTo(task, from values) values {
	change := setting.Differences(task, from)
	if limit := task["max-episode-steps"]; change["env"] != nil && isStandInLimit(limit) { // which is never inherited
		change["max-episode-steps"] = limit
	}
	return change
}

// stageChanges returns a run's first stages as --stages lists them, without the steps of the last.
func stageChanges(course *train.Course, stages []train.Stage) (changes []values) {
	for i, stage := range stages {
		change := changeTo(stageValues(course, stage), stageValues(course, stages[max(i-1, 0)]))
		if mix, ok := stageValues(course, stage)["mix"]; ok && len(change) > 0 { // which the change could end, or lose against
			change["mix"] = mix
		}
		if i+1 < len(stages) {
			change["steps"] = stages[i+1].Start - stage.Start
		}
		addStart(change, stage)
		changes = append(changes, change)
	}
	return changes
}

// addStart adds what happens at a stage's start to its item of the list.
func addStart(change values, stage train.Stage) {
	if stage.Reset {
		change["reset"] = true
	}
	if stage.ClearReplay {
		change["clear-replay"] = true
	}
}

// stageValues returns the settings of a stage's first task, and a mix if it has others.
func stageValues(course *train.Course, stage train.Stage) values {
	first := course.Tasks[stage.Tasks[0]].Env.TaskValues()
	if len(stage.Tasks) == 1 {
		return first
	}
	varied := values{}
	for _, task := range stage.Tasks {
		maps.Copy(varied, changeTo(course.Tasks[task].Env.TaskValues(), first))
	}
	var items []values
	for i, task := range stage.Tasks {
		item, own := values{}, course.Tasks[task].Env.TaskValues()
		for name := range varied {
			item[name] = own[name]
		}
		if slices.Min(stage.Weights) != slices.Max(stage.Weights) {
			item["weight"] = stage.Weights[i]
		}
		items = append(items, item)
	}
	first["mix"] = listText(items)
	return first
}

// listText returns the text of a list of changes, which is empty for none.
func listText(changes []values) string {
	if changes == nil {
		return ""
	}
	text, _ := json.Marshal(changes) // of settings' values, which a manifest holds too
	return string(text)
}
