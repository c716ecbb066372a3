package sweep

import (
	"maps"
	"slices"
	"strings"

	"github.com/dqn/dqn/setting"
)

// Most settings that decide how an episode plays are part of the task. These are not: they say how the agent sees
// the game and acts in it, which is the agent's to tune, and they leave the returns on one scale.
var agentsChoices = []string{
	"action-repeat", "action-mask", "life-loss-terminal", "screen-size", "observations", "image-layout", "pixel-max",
	"only-actions", "fire-starts", "fresh-episodes", "isolate-envs",
}

// These are part of the task too, though no one episode depends on them: the training levels, the other
// tasks that are trained on, and the budget.
var protocol = []string{"num-levels", "start-level", "levels", "mix", "stages", "repeat-stages", "steps"}

// task returns the settings that say what a run is asked to do. Returns can be compared only where these are equal.
func (r *Run) task() identity {
	task := r.identityWith(r.Config)
	maps.DeleteFunc(task, func(name, _ string) bool {
		s := r.Config.Declared().Lookup(name)
		decidesPlay := s != nil && s.Scope == setting.Learning && s.Uses&setting.Play != 0
		return !slices.Contains(protocol, name) && (!decidesPlay || slices.Contains(agentsChoices, name))
	})
	return task
}

// tasks returns a text that is equal for two candidates whose runs have the same tasks.
func (c *candidate) tasks() string {
	var hashes []string
	for _, r := range c.runs {
		hashes = append(hashes, r.task().hash())
	}
	slices.Sort(hashes)
	return strings.Join(slices.Compact(hashes), " ")
}

// taskDifferences names the settings in which two candidates' tasks differ. Their runs are in the same order of games and seeds.
func (c *candidate) taskDifferences(other *candidate) []string {
	for i, r := range c.runs[:min(len(c.runs), len(other.runs))] {
		if names := r.task().differences(other.runs[i].task()); len(names) > 0 {
			return names
		}
	}
	return nil
}

// splitByTask returns a contest for each task among the candidates. Each is named by the words that its candidates'
// names share and some others lack, as in max-episode-steps=10.
func (c *contest) splitByTask() (parts []*contest) {
	byTasks := map[string]*contest{}
	for _, one := range c.candidates {
		tasks := one.tasks()
		if byTasks[tasks] == nil {
			byTasks[tasks] = &contest{}
			parts = append(parts, byTasks[tasks])
		}
		byTasks[tasks].candidates = append(byTasks[tasks].candidates, one)
	}
	for _, part := range parts {
		own := slices.DeleteFunc(part.sharedLabels(), func(label string) bool { return slices.Contains(c.sharedLabels(), label) })
		part.name = strings.TrimSpace(c.name + " " + strings.Join(own, " "))
	}
	return parts
}

func (c *contest) sharedLabels() []string {
	return slices.DeleteFunc(slices.Clone(c.candidates[0].labels), func(label string) bool {
		return slices.ContainsFunc(c.candidates, func(one *candidate) bool { return !slices.Contains(one.labels, label) })
	})
}
