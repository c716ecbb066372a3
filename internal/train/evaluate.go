package train

import (
	"context"
	"slices"

	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/evaluate"
	"github.com/dqn/dqn/logging"
)

// evaluate plays a block of all three splits and logs them. The log gets nothing until all has been played.
func (r *run) evaluate(ctx context.Context, trigger string, block, episodes int) ([]*logging.Eval, error) {
	result, err := r.evaluator.Evaluate(ctx, evaluate.Request{Splits: environment.Splits(), Episodes: episodes, Block: block, Step: r.Step, Trigger: trigger})
	if err != nil {
		return nil, gameFailure(err)
	}
	for _, row := range result.Splits {
		if trigger == logging.TriggerPeriodic && row.Split == logging.SplitValidation {
			row.Best = new(r.Validation.add(r.Step, row.ReturnMean.Float()))
			row.ReturnSmoothed = logging.Num(r.Validation.Smoothed)
		}
	}
	return result.Splits, r.write(slices.Concat(asRows(result.Episodes), asRows(result.Splits), asRows(result.Confusions))...)
}

func asRows[R logging.Row](list []R) (rows []logging.Row) {
	for _, row := range list {
		rows = append(rows, row)
	}
	return rows
}

func (r *run) evaluatePeriodically(ctx context.Context) error {
	if _, err := r.evaluate(ctx, logging.TriggerPeriodic, r.Evaluations, r.settings.Watching.EvalEpisodes); err != nil {
		return err
	}
	r.Evaluations++
	if r.Validation.BestStep == r.Step {
		if err := r.saveBest(); err != nil {
			return err
		}
	}
	if r.Step >= r.clock.End {
		return nil // the end logs every level
	}
	return r.logLevels(false)
}

func (r *run) evaluateReset(ctx context.Context, trigger string) error {
	_, err := r.evaluate(ctx, trigger, 0, r.settings.Watching.EvalEpisodes)
	return err
}

// baselineEpisodes returns the length of the longest lists that the run evaluates.
func (w Watching) baselineEpisodes() int {
	if w.EvalEvery > 0 || w.EvalResets {
		return max(w.FinalEpisodes, w.EvalEpisodes)
	}
	return w.FinalEpisodes
}

// measureBaseline plays a random policy on those lists.
func (r *run) measureBaseline(ctx context.Context) error {
	episodes := r.settings.Watching.baselineEpisodes()
	if episodes == 0 {
		return nil
	}
	baselines, confusions, err := r.evaluator.Random(ctx, episodes)
	if err != nil {
		return gameFailure(err)
	}
	for _, row := range baselines {
		r.Baselines[row.Split] = row.ReturnMean.Float()
	}
	return r.write(append(asRows(baselines), asRows(confusions)...)...)
}

// measureConstant plays the best constant action on the test list.
func (r *run) measureConstant(ctx context.Context) error {
	row, err := r.evaluator.BestConstant(ctx, r.settings.Watching.baselineEpisodes())
	if row == nil {
		r.Constant = nil // a branch may play fewer episodes than its parent
		return gameFailure(err)
	}
	r.Constant = &Constant{Action: row.Action, Return: row.ReturnMean.Float()}
	return r.write(row)
}

// Constant is the best constant action, with its mean return on test levels.
type Constant struct {
	Action int     `json:"action"`
	Return float64 `json:"return_mean"`
}

// validation follows the smoothed validation return, E ← 0.7E + 0.3R, from the first R.
type validation struct {
	Smoothed float64 `json:"smoothed"`
	Best     float64 `json:"best"`
	BestStep int     `json:"best_step"` // 0 before the first evaluation
}

// add reports whether a mean return lifts E strictly above its best.
func (v *validation) add(step int, mean float64) (best bool) {
	if v.BestStep == 0 {
		*v = validation{mean, mean, step}
		return true
	}
	v.Smoothed += 0.3 * (mean - v.Smoothed) // in this form a steady return leaves E exactly as it is
	if v.Smoothed <= v.Best {
		return false
	}
	v.Best, v.BestStep = v.Smoothed, step
	return true
}
