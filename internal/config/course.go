package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/config/assign"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/setting"
)

// draft is a run's stages and tasks as assignments, before any is resolved.
type draft struct {
	tasks  []assign.List // all that is given to each, with repeats
	stages []draftStage
	// trained counts the tasks that the stages train on. The rest are those of --eval-on.
	trained int
	// replaced are the assignments of the run, or of a stage, for which every task has a value of its own.
	replaced []Assignment
}

type draftStage struct {
	steps              Assignment // the zero value if it lasts until the run ends
	tasks              []int
	weights            []float64
	reset, clearReplay bool
}

// maxTasks is the most tasks that a run's settings may list, with repeats.
const maxTasks = 1000

// readCourse works out what is given to each task. A stage changes the one before it, and an item of a mix changes
// its stage.
func (r *resolver) readCourse() (d draft, err error) {
	stages, err := readChanges(r.given.Get("stages"), "stage", "steps", "reset", "clear-replay", "mix")
	if err != nil {
		return d, err
	}
	if stages == nil {
		stages = []change{{}}
	}
	given := r.given
	layers := []assign.List{given} // what is given to the run, and then to each stage
	for _, stage := range stages {
		if given, err = r.changed(given, stage); err != nil {
			return d, err
		}
		layers = append(layers, given)
		if err := r.addStage(&d, given, stage); err != nil {
			return d, err
		}
	}
	d.trained = len(d.tasks)
	for i, stage := range d.stages {
		newMix := layers[i+1].Get("mix") != layers[i].Get("mix")
		d.replaced = append(d.replaced, unused(layers[i], layers[i+1], d.tasks[stage.tasks[0]:], newMix)...)
	}

	if err := r.addEvaluated(&d, layers[1]); err != nil {
		return d, err
	}
	for _, a := range unused(nil, r.given, d.tasks, true) {
		if !r.stored || a.Origin == "" { // a branch's stages may replace what was stored
			d.replaced = append(d.replaced, a)
		}
	}
	d.shareAtariActions()
	return d, nil
}

// addEvaluated adds the tasks of --eval-on. Each changes the first stage's game, on the levels that are given outside the stages.
func (r *resolver) addEvaluated(d *draft, firstStage assign.List) error {
	items, err := readChanges(r.given.Get("eval-on"), "task", "mix")
	if err != nil {
		return err
	}
	base := slices.Clone(firstStage)
	base.Delete(environment.LevelSettings...)
	for _, a := range r.given {
		if slices.Contains(environment.LevelSettings, a.Key) {
			base.Set(a)
		}
	}
	for _, item := range items {
		given, err := r.changed(base, item)
		if err != nil {
			return err
		}
		tasks, _, err := r.addTasks(d, given)
		if err != nil {
			return err
		}
		d.replaced = append(d.replaced, unused(base, given, d.tasks[tasks[0]:], given.Get("mix") != base.Get("mix"))...)
	}
	return nil
}

func (r *resolver) addStage(d *draft, given assign.List, c change) (err error) {
	stage := draftStage{steps: c.own.Get("steps")}
	if stage.reset, err = switchValue(c.own.Get("reset")); err != nil {
		return err
	}
	if stage.clearReplay, err = switchValue(c.own.Get("clear-replay")); err != nil {
		return err
	}
	stage.tasks, stage.weights, err = r.addTasks(d, given)
	d.stages = append(d.stages, stage)
	return err
}

// switchValue reads a switch, which is off unless it is assigned.
func switchValue(a Assignment) (on bool, err error) {
	if a.Key == "" {
		return false, nil
	}
	if on, err = setting.ParseBool(a.Text); err != nil {
		err = fmt.Errorf("%s %w", a.Describe(), err)
	}
	return on, err
}

// addTasks adds the task that some assignments describe, or each of those in their mix.
func (r *resolver) addTasks(d *draft, given assign.List) (tasks []int, weights []float64, err error) {
	items, err := readChanges(given.Get("mix"), "task", "weight")
	if err != nil {
		return nil, nil, err
	}
	if items == nil {
		items = []change{{}}
	}
	if len(d.tasks)+len(items) > maxTasks {
		return nil, nil, fmt.Errorf("the stages, their mixes and --eval-on list more than the limit of %d tasks", maxTasks)
	}
	for _, item := range items {
		if env := item.settings.Get("env"); strings.Contains(env.Text, ",") {
			return nil, nil, fmt.Errorf("%s must be one game, since it is a part of a mix already", env.Describe())
		}
		own, err := r.changed(given, item)
		if err != nil {
			return nil, nil, err
		}
		if given.Has("mix") { // which the item's game has not replaced, but is a part of
			own.Set(given.Get("mix"))
		}
		weight, err := weightOf(item.own.Get("weight"))
		if err != nil {
			return nil, nil, err
		}
		tasks, weights, d.tasks = append(tasks, len(d.tasks)), append(weights, weight), append(d.tasks, own)
	}
	return tasks, weights, nil
}

func weightOf(a Assignment) (weight float64, err error) {
	if a.Key == "" {
		return 1, nil
	}
	err = parseInto(setting.NewSet(nil).Float(&weight, a.Key, "1", setting.Positive, ""), a)
	return weight, err
}

// changed returns what is given to a task that differs from another by a change.
func (r *resolver) changed(given assign.List, c change) (assign.List, error) {
	next := resolver{catalog: r.catalog, given: slices.Clone(given)}
	next.given.Delete(c.dropped...)
	if r.stored && c.settings.Has("env") && isStandInLimit(given.Get("max-episode-steps").Text) {
		next.given.Delete("max-episode-steps")
	}
	for _, whole := range []string{"gym-args", "env-reset-options"} { // a whole dict replaces the last, so that a key can go
		if isDict(c.settings.Get(whole).Text) {
			next.given.Delete(whole)
		}
	}
	err := next.giveOver(c.settings)
	return next.given, err
}

// isStandInLimit reports whether a stored --max-episode-steps is what a game gets for want of a limit of its own. Another
// game must not inherit it, or it would lengthen that one's episodes.
func isStandInLimit(stored any) bool {
	return setting.Text(stored) == setting.Text(environment.StandardTimeLimit)
}

// shareAtariActions gives Atari games all 18 actions by default if several are trained on. Their minimal sets differ.
func (d *draft) shareAtariActions() {
	game := func(task assign.List) string { return setting.Fold(task.Get("env").Text) }
	first := game(d.tasks[0])
	if environment.FamilyOf(first) != environment.Atari || !slices.ContainsFunc(d.tasks[:d.trained], func(t assign.List) bool { return game(t) != first }) {
		return
	}
	for i, task := range d.tasks {
		if !task.Has("full-action-space") {
			d.tasks[i].Set(Assignment{Key: "full-action-space", Text: "true"})
		}
	}
}

// totalSteps returns the length of all rounds of the stages, or false if that depends on --steps.
func (d *draft) totalSteps(rounds Assignment) (total int, known bool) {
	for _, stage := range d.stages {
		steps, err := setting.ParseCount(stage.steps.Text, 1, setting.MaxCount)
		if err != nil { // a share of the run, or a mistake that [draft.schedule] reports
			return 0, false
		}
		total += steps
	}
	if count, err := setting.ParseCount(rounds.Text, 1, train.MaxStages); err == nil {
		total *= count
	}
	return total, true
}

// schedule returns every round of the stages, for filled settings. Their tasks are still the draft's.
func (d *draft) schedule(c *Config) (stages []train.Stage, err error) {
	rounds := c.Course.Rounds
	if c.Course.StagesText == "" {
		rounds = 1
	}
	if first := d.stages[0]; rounds == 1 && (first.reset || first.clearReplay) {
		return nil, errors.New("reset and clear-replay have no effect in the first stage, unless --repeat-stages comes back to it")
	}
	if rounds*len(d.stages) > train.MaxStages {
		return nil, fmt.Errorf("%d rounds of %d stages are more than the limit of %d", rounds, len(d.stages), train.MaxStages)
	}
	start := 0
	for i := range rounds * len(d.stages) {
		stage := d.stages[i%len(d.stages)]
		stages = append(stages, train.Stage{Start: start, Tasks: stage.tasks, Weights: stage.weights, Reset: stage.reset && i > 0, ClearReplay: stage.clearReplay && i > 0})
		if stage.steps.Key == "" {
			if rounds > 1 || i < len(d.stages)-1 {
				return nil, fmt.Errorf("stage %d needs steps, since another follows it", i+1)
			}
			break
		}
		steps, err := c.Declared().ParseSteps(stage.steps.Text, 1)
		if err != nil {
			return nil, fmt.Errorf("%s %w", stage.steps.Describe(), err)
		}
		start += steps
	}
	return stages, nil
}
