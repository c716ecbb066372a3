// Package evaluate plays a policy without changing it, and sums up its episodes as rows of the log. It also plays
// the two policies that a score must beat to mean anything: random play, and the best constant action.
package evaluate

import (
	"context"
	"math"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/levelsampler"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/normalize"
)

// Listed is the split of the levels that an evaluation's own --levels names, in place of the training levels.
const Listed = "listed"

// Evaluator is an agent with games of its own, so that the actors' episodes are left alone.
type Evaluator struct {
	Agent agent.Agent
	Plan  agent.Plan
	Run   agent.Run
	Env   *environment.Settings
	Games *envwrap.Vector
	// LearnerReward turns a game's reward into the units of the agent's values.
	LearnerReward func(reward float64) float32
	// Progress is told how many episodes have ended. It may be called from several goroutines.
	Progress func(done, total int)
}

// Request says what an evaluation plays.
type Request struct {
	Splits   []string
	Episodes int // of each split
	// Block chooses which stretch of the train and test levels is played. Validation always plays the start of its
	// list, so that its means can be compared.
	Block int
	// Step names the random streams. Evaluations at one step, as around a reset, share their random numbers.
	Step    int
	Trigger string // for the rows
	// Played may be the result of this very request on other training levels of the same game. Its episodes serve again.
	Played Result
}

// Result is an evaluation that has been played.
type Result struct {
	Episodes   []*logging.Episode
	Splits     []*logging.Eval
	Confusions []*logging.Confusion // none without a world model

	trials []*trial // one for each of Episodes
}

// Split returns the row of one of the splits that were played.
func (r Result) Split(split string) *logging.Eval {
	return r.Splits[slices.IndexFunc(r.Splits, func(row *logging.Eval) bool { return row.Split == split })]
}

// Evaluate plays the agent.
func (e *Evaluator) Evaluate(ctx context.Context, request Request) (Result, error) {
	return e.evaluate(ctx, request, e.Agent.Evaluate)
}

func (e *Evaluator) evaluate(ctx context.Context, request Request, decide decider) (Result, error) {
	var bySplit [][]*trial
	var distinct []*trial
	byLevel := map[int]*trial{} // two splits that list one level share its episode
	for _, t := range request.Played.trials {
		byLevel[t.Level] = t
	}
	for _, split := range request.Splits {
		var trials []*trial
		for _, level := range e.levels(split, request) {
			if byLevel[level] == nil {
				byLevel[level] = new(e.newTrial(level, request.Step, 0))
				distinct = append(distinct, byLevel[level])
			}
			trials = append(trials, byLevel[level])
		}
		bySplit = append(bySplit, trials)
	}
	if err := e.play(ctx, distinct, decide); err != nil {
		return Result{}, err
	}
	result := Result{trials: slices.Concat(bySplit...)}
	trainMean := math.NaN()
	for i, split := range request.Splits {
		var episodes []*logging.Episode
		for _, t := range bySplit[i] {
			row := e.EpisodeRow(&t.Episode, logging.PhaseEval, split)
			row.Trigger = request.Trigger
			episodes = append(episodes, row)
		}
		row := e.summarize(episodes)
		row.TDError = e.ifValued(meanTDError(bySplit[i], e.Run.Gamma))
		switch split {
		case logging.SplitTrain:
			trainMean = row.ReturnMean.Float()
		case logging.SplitTest:
			row.GeneralizationGap = logging.Num(trainMean - row.ReturnMean.Float())
		}
		result.Episodes, result.Splits = append(result.Episodes, episodes...), append(result.Splits, row)
		if e.Plan.PredictsEnds {
			result.Confusions = append(result.Confusions, confusionOf(bySplit[i]).row(split, request.Trigger))
		}
	}
	return result, nil
}

// levels returns those that a request plays for one of its splits.
func (e *Evaluator) levels(split string, request Request) []int {
	switch {
	case split == logging.SplitValidation:
		return e.Env.Split(split).Block(0, request.Episodes)
	case split == Listed:
		split = logging.SplitTrain
	case split == logging.SplitTrain && e.levelsRepeat():
		split = logging.SplitTest
	}
	return e.Env.Split(split).Block(request.Block, request.Episodes)
}

// levelsRepeat reports whether every split is made of the same few starts, as on Atari without sticky actions. The test
// levels are then training levels too, so their episodes serve for both.
func (e *Evaluator) levelsRepeat() bool { return e.Env.Repetition() != "" && e.Env.Unlimited() }

// summarize sums up the episodes of one split.
func (e *Evaluator) summarize(episodes []*logging.Episode) *logging.Eval {
	var returns, lengths, gaps, gapsAlong []float64
	for _, row := range episodes {
		returns, lengths = append(returns, row.Return), append(lengths, float64(row.Length))
		gaps, gapsAlong = append(gaps, row.ValueGap.Float()), append(gapsAlong, row.ValueGapAlong.Float())
	}
	split, mean, num := episodes[0].Split, stats.Mean(returns), logging.Num
	return &logging.Eval{
		Split: split, Trigger: episodes[0].Trigger, Episodes: len(episodes),
		ReturnMean: num(mean), ReturnMedian: num(stats.Quantile(returns, 0.5)), ReturnStd: num(stats.Std(returns)),
		ReturnMin: num(slices.Min(returns)), ReturnMax: num(slices.Max(returns)), LengthMean: num(stats.Mean(lengths)),
		ValueGapMean: num(stats.Mean(gaps)), ValueGapAlongMean: num(stats.Mean(gapsAlong)),
		Normalized: e.normalized(split, mean), Info: meanInfo(episodes),
	}
}

// meanTDError returns the mean |δ| over all the steps of some trials.
func meanTDError(trials []*trial, gamma float64) float64 {
	var sum, steps float64
	for _, t := range trials {
		sum += float64(t.decisions()) * t.Trace.Score(levelsampler.TDError, gamma)
		steps += float64(t.decisions())
	}
	return sum / steps
}

// meanInfo returns the mean of each number that the game reported, over the episodes that have it.
func meanInfo(episodes []*logging.Episode) logging.Fields {
	values, means := map[string][]float64{}, logging.Fields{}
	for _, row := range episodes {
		for key, value := range row.Info {
			values[key] = append(values[key], value.Float())
		}
	}
	for key := range values {
		means[key] = logging.Num(stats.Mean(values[key]))
	}
	return means
}

func (e *Evaluator) normalized(split string, score float64) logging.Normalized {
	scales := logging.Normalized{
		PPO:    logging.Num(normalize.PPO(e.Env.Name, e.Env.Mode, split, score)),
		MinMax: logging.Num(normalize.MinMax(e.Env.Name, e.Env.Mode, score)),
	}
	if e.Env.Family() == environment.Atari {
		scales.Human = logging.Num(normalize.Human(e.Env.Game(), score))
	}
	return scales
}
