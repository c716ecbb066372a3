package train

import (
	"context"
	"math"
	"slices"

	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/evaluate"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/logging"
)

// evaluation is a block of all three splits of some tasks. The log gets none of it until all has been played.
type evaluation map[int]evaluate.Result

func (r *run) evaluate(ctx context.Context, tasks []int, trigger string, block, episodes int) (evaluation, error) {
	all, results := r.settings.Course.Tasks, evaluation{}
	for i, task := range tasks {
		request := evaluate.Request{Splits: environment.Splits(), Episodes: episodes, Block: block, Step: r.Step, Trigger: trigger}
		if same := slices.IndexFunc(tasks[:i], func(earlier int) bool { return all[earlier].Env.SameGame(all[task].Env) }); same >= 0 {
			request.Played = results[tasks[same]]
		}
		err := r.players.useOnly(task)
		if err == nil {
			results[task], err = r.evaluators[task].Evaluate(ctx, request)
		}
		if err != nil {
			return nil, orStop(ctx, gameFailure(err))
		}
	}
	return results, nil
}

func (r *run) logEvaluation(results evaluation) error {
	for _, task := range r.settings.Course.everyTask() {
		result := results[task]
		if err := r.writeOf(task, slices.Concat(asRows(result.Episodes), asRows(result.Splits), asRows(result.Confusions))...); err != nil {
			return err
		}
	}
	return nil
}

func asRows[R logging.Row](list []R) (rows []logging.Row) {
	for _, row := range list {
		rows = append(rows, row)
	}
	return rows
}

func (r *run) evaluatePeriodically(ctx context.Context) error {
	results, err := r.evaluate(ctx, r.settings.Course.everyTask(), logging.TriggerPeriodic, r.Evaluations, r.settings.Watching.EvalEpisodes)
	if err != nil {
		return err
	}
	score := r.judge(results)
	if err := r.logEvaluation(results); err != nil {
		return err
	}
	r.Evaluations++
	if r.Validation.BestStep == r.Step {
		if err := r.saveBest(); err != nil {
			return err
		}
	}
	if err := r.endIfDue(score); err != nil || r.ended() { // the end logs every level
		return err
	}
	return r.logLevels(false)
}

// judge returns a periodic evaluation's validation score, and marks its rows if that is the best. With several tasks
// to train on, the score is their mean, normalised if each has a scale.
func (r *run) judge(results evaluation) (score float64) {
	var rows []*logging.Eval
	var returns, normalized []float64
	for i, task := range r.settings.Course.Trained() {
		row := results[i].Split(logging.SplitValidation)
		rows, returns = append(rows, row), append(returns, row.ReturnMean.Float())
		normalized = append(normalized, task.Env.Normalized(row.ReturnMean.Float()))
	}
	if score = stats.Mean(normalized); len(rows) == 1 || math.IsNaN(score) {
		score = stats.Mean(returns)
	}
	best := r.Validation.add(r.Step, score)
	for _, row := range rows {
		row.Best = new(best)
	}
	if len(rows) == 1 {
		rows[0].ReturnSmoothed = logging.Num(r.Validation.Smoothed)
	}
	return score
}

// evaluateFirstBlock plays and logs the start of each list, which is the same every time.
func (r *run) evaluateFirstBlock(ctx context.Context, tasks []int, trigger string, episodes int) (evaluation, error) {
	results, err := r.evaluate(ctx, tasks, trigger, 0, episodes)
	if err != nil {
		return nil, err
	}
	return results, r.logEvaluation(results)
}

func (r *run) evaluateReset(ctx context.Context, trigger string) error {
	_, err := r.evaluateFirstBlock(ctx, r.settings.Course.everyTask(), trigger, r.settings.Watching.EvalEpisodes)
	return err
}

// evaluateStage plays the tasks of the stage that is ending, on the levels on which the run's end will play them.
func (r *run) evaluateStage(ctx context.Context) error {
	_, err := r.evaluateFirstBlock(ctx, r.stage().Tasks, logging.TriggerStage, r.settings.Watching.FinalEpisodes)
	return err
}

// validation follows the smoothed validation score, E ← 0.7E + 0.3R, from the first R.
type validation struct {
	Smoothed  float64 `json:"smoothed"`
	Best      float64 `json:"best"`
	BestStep  int     `json:"best_step"`            // 0 before the first evaluation
	SinceBest int     `json:"since_best,omitempty"` // evaluations
}

// add reports whether a score lifts E strictly above its best.
func (v *validation) add(step int, score float64) (best bool) {
	if v.BestStep == 0 {
		*v = validation{Smoothed: score, Best: score, BestStep: step}
		return true
	}
	v.Smoothed += 0.3 * (score - v.Smoothed) // in this form a steady return leaves E exactly as it is
	if v.Smoothed <= v.Best {
		v.SinceBest++
		return false
	}
	v.Best, v.BestStep, v.SinceBest = v.Smoothed, step, 0
	return true
}
