package config

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dqn/dqn/internal/config/assign"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/text/yamlfile"
	"github.com/dqn/dqn/setting"
)

// ForBranches reports whether a branch may be given a setting. Its parent's stored settings would overrule a preset or a file.
func ForBranches(s *setting.Setting) bool {
	return !slices.Contains([]string{"preset", "config", "init-from", "repeat-stages"}, s.Name)
}

// Branching is the settings of a run, and those of a branch of it.
type Branching struct {
	Parent, Branch *Config
	Step           int // at which they part, rounded up to a boundary as --keep-checkpoints rounds it
}

// ForBranch returns a run's settings, and those of a branch at a step: with changes, and without its folder and its name.
// A change of the task begins a new stage there. Only warnings that the changes cause are given.
func (k *Catalog) ForBranch(path string, m rundir.Manifest, at int, changes []Assignment, warn func(string)) (Branching, error) {
	parent, err := k.open(path, m)
	if err != nil {
		return Branching{}, err
	}
	b := Branching{Parent: parent.config, Step: parent.config.Clock().Boundary(at)}
	others := []Assignment{{Key: "out"}, {Key: "name"}}
	otherMethod := func(a Assignment) bool {
		return a.Key == "reset-method" && setting.Key(a.Text) != parent.config.Resets.Method
	}
	if slices.ContainsFunc(changes, otherMethod) { // which has layers of its own by default
		others = append(others, Assignment{Key: "reset-layers"})
	}
	var ofTask []Assignment
	taskSettings := append(environment.TaskSettings(), "mix", "stages")
	for _, a := range changes {
		if slices.Contains(taskSettings, a.Key) {
			ofTask = append(ofTask, a)
		} else {
			others = append(others, a)
		}
	}
	course, err := b.changeCourse(ofTask)
	if err != nil {
		return b, setting.Errorf("%w", err)
	}
	var warnings []string
	b.Branch, warnings, err = k.goOn(parent, slices.Concat(others, course))
	if err == nil && course != nil && !assign.List(ofTask).Has("stages") && b.changesNothing() {
		b.Branch, warnings, err = k.goOn(parent, others)
	}
	for _, warning := range warnings {
		warn(warning)
	}
	return b, err
}

// changesNothing reports whether the branch's one new stage only goes on with its parent's last, which has begun.
func (b Branching) changesNothing() bool {
	theirs, ours := b.Parent.Course.Stages, b.Branch.Course.Stages
	last, next := theirs[len(theirs)-1], ours[len(ours)-1]
	return len(ours) == len(theirs)+1 && slices.Equal(last.Tasks, next.Tasks) && slices.Equal(last.Weights, next.Weights)
}

// changeCourse returns the settings of a course that is the parent's up to the branch. What follows is a list of stages,
// or one stage with the given settings.
func (b Branching) changeCourse(given []Assignment) ([]Assignment, error) {
	if given == nil {
		return nil, nil
	}
	if b.Step == 0 {
		return nil, errors.New("a branch at step 0 has nothing of its parent's task to keep; start a run on the new one")
	}
	course := &b.Parent.Course
	played := course.Stages[:course.StageAt(b.Step-b.Parent.Clock().Stride)+1]
	stages := stageChanges(course, played)
	stages[len(stages)-1]["steps"] = b.Step - played[len(played)-1].Start

	list := given[len(given)-1].Text
	switch isList := func(a Assignment) bool { return a.Key == "stages" }; {
	case !slices.ContainsFunc(given, isList):
		list = listText([]values{stageOf(given)})
	case len(given) > 1:
		return nil, errors.New("a branch takes either --stages or the settings of one task; name those in its first stage")
	}
	text, err := yamlfile.JoinLists(listText(stages), list)
	if err != nil {
		return nil, fmt.Errorf("--stages: %w", err)
	}
	return []Assignment{{Key: "stages", Text: text}, {Key: "repeat-stages", Text: "1"}}, nil
}

// stageOf returns flags as an item of --stages.
func stageOf(flags []Assignment) values {
	stage := values{}
	for _, a := range flags {
		if repeats := a.Key == "env-arg" || a.Key == "env-reset-options" && !isDict(a.Text); repeats {
			earlier, _ := stage[a.Key].([]string)
			stage[a.Key] = append(earlier, a.Text)
		} else {
			stage[a.Key] = a.Text
		}
	}
	return stage
}
