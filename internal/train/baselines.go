package train

import (
	"context"

	"github.com/dqn/dqn/internal/environment"
)

// Trivial holds what needs no learning scores on one task.
type Trivial struct {
	Baselines map[string]float64 `json:"baselines"` // a random policy's mean return, by split
	Constant  *Constant          `json:"constant,omitempty"`
}

// Constant is the best constant action, with its mean return on test levels.
type Constant struct {
	Action int     `json:"action"`
	Return float64 `json:"return_mean"`
}

// trivial returns a task's scores, which are empty until they have been measured.
func (r *run) trivial(task int) *Trivial {
	if task == 0 {
		return &r.Trivial
	}
	name := r.settings.Course.Tasks[task].Name
	if r.FurtherTrivial == nil {
		r.FurtherTrivial = map[string]*Trivial{}
	}
	if r.FurtherTrivial[name] == nil {
		r.FurtherTrivial[name] = &Trivial{Baselines: map[string]float64{}}
	}
	return r.FurtherTrivial[name]
}

// baselineEpisodes returns the length of the longest lists that the run evaluates.
func (w Watching) baselineEpisodes() int {
	if w.EvalEvery > 0 || w.EvalResets {
		return max(w.FinalEpisodes, w.EvalEpisodes)
	}
	return w.FinalEpisodes
}

// measureBaselines plays a random policy on those lists, for each task that has not had one.
func (r *run) measureBaselines(ctx context.Context) error {
	episodes := r.settings.Watching.baselineEpisodes()
	for _, task := range r.settings.Course.everyTask() {
		means := r.trivial(task).Baselines
		if episodes == 0 || len(means) > 0 {
			continue
		}
		if err := r.players.useOnly(task); err != nil {
			return orStop(ctx, gameFailure(err))
		}
		baselines, confusions, err := r.evaluators[task].Random(ctx, environment.Splits(), episodes)
		if err != nil {
			return gameFailure(err)
		}
		for _, row := range baselines {
			means[row.Split] = row.ReturnMean.Float()
		}
		if err := r.writeOf(task, append(asRows(baselines), asRows(confusions)...)...); err != nil {
			return err
		}
	}
	return nil
}

// measureConstants plays the best constant action on the test list, likewise.
func (r *run) measureConstants(ctx context.Context) error {
	for _, task := range r.settings.Course.everyTask() {
		if r.trivial(task).Constant != nil {
			continue
		}
		if err := r.players.useOnly(task); err != nil {
			return orStop(ctx, gameFailure(err))
		}
		row, err := r.evaluators[task].BestConstant(ctx, r.settings.Watching.baselineEpisodes())
		if row == nil { // then no task has one
			return gameFailure(err)
		}
		r.trivial(task).Constant = &Constant{Action: row.Action, Return: row.ReturnMean.Float()}
		if err := r.writeOf(task, row); err != nil {
			return err
		}
	}
	return nil
}
