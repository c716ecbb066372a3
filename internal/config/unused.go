package config

import (
	"slices"

	"github.com/dqn/dqn/internal/config/assign"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/setting"
)

// unused returns the assignments that a change has added, and that reach none of some tasks. If it is lenient, a task
// that is given the same value again counts as reached.
func unused(before, after assign.List, tasks []assign.List, lenient bool) (idle []Assignment) {
	for _, a := range after {
		reaches := func(task assign.List) bool { return task.Get(a.Key) == a || lenient && task.Get(a.Key).Text == a.Text }
		if a.Key == "gym-args" || a.Key == "env-reset-options" {
			if !everyNewPairReaches(before.Get(a.Key), a, tasks) {
				idle = append(idle, a)
			}
		} else if a != before.Get(a.Key) && !slices.ContainsFunc(tasks, reaches) {
			idle = append(idle, a)
		}
	}
	return idle
}

// everyNewPairReaches reports whether some task has each pair that a dict has gained.
func everyNewPairReaches(before, after Assignment, tasks []assign.List) bool {
	pairs := func(a Assignment) map[string]any {
		dict, _ := environment.ParseGymArgs(a.Text) // nil if there is none
		return dict
	}
	for key, value := range setting.Differences(pairs(after), pairs(before)) {
		has := func(task assign.List) bool {
			return setting.Text(pairs(task.Get(after.Key))[key]) == setting.Text(value)
		}
		if !slices.ContainsFunc(tasks, has) {
			return false
		}
	}
	return true
}
