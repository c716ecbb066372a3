package evaluate

import (
	"context"
	"math"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/logging"
)

// Random plays uniformly random actions on the first levels of some splits. If the agent has a world model, it also
// returns how well that predicts the ends of those episodes.
func (e *Evaluator) Random(ctx context.Context, splits []string, episodes int) ([]*logging.Baseline, []*logging.Confusion, error) {
	request := Request{Splits: splits, Episodes: episodes, Trigger: logging.TriggerBaseline}
	var rows []*logging.Baseline
	if e.Plan.PredictsEnds { // the model is asked about every step, so the games must step together
		result, err := e.evaluate(ctx, request, e.actRandomly)
		for _, row := range result.Splits {
			rows = append(rows, &logging.Baseline{Split: row.Split, Episodes: row.Episodes, ReturnMean: row.ReturnMean})
		}
		return rows, result.Confusions, err
	}

	bySplit := make([][]int, len(request.Splits))
	for i, split := range request.Splits {
		if e.levelsRepeat() { // nothing is chosen by this policy's score, so validation needs no episodes of its own either
			split = logging.SplitTest
		}
		bySplit[i] = e.levels(split, request)
	}
	returns, err := e.randomReturns(ctx, slices.Concat(bySplit...))
	if err != nil {
		return nil, nil, err
	}
	for i, levels := range bySplit {
		var own []float64
		for _, level := range levels {
			own = append(own, returns[level])
		}
		rows = append(rows, &logging.Baseline{Split: request.Splits[i], Episodes: len(own), ReturnMean: logging.Num(stats.Mean(own))})
	}
	return rows, nil, nil
}

// randomReturns plays each of some levels once, however often it is listed, and returns the returns by level.
func (e *Evaluator) randomReturns(ctx context.Context, levels []int) (map[int]float64, error) {
	var episodes []blindEpisode
	for _, level := range slices.Compact(slices.Sorted(slices.Values(levels))) {
		episodes = append(episodes, blindEpisode{level: level, newPolicy: func() blindPolicy {
			rng := e.trialStream(0, level, 0)
			return func(observation []byte) envwrap.Action {
				decision := e.randomDecision(agent.Actor{Observation: observation, Rand: rng})
				return envwrap.Action{Index: decision.Action, Vector: decision.Vector}
			}
		}})
	}
	if err := e.playBlind(ctx, episodes, math.MaxInt); err != nil {
		return nil, err
	}
	returns := map[int]float64{}
	for _, episode := range episodes {
		returns[episode.level] = episode.total
	}
	return returns, nil
}

func (e *Evaluator) actRandomly(actors []agent.Actor) ([]agent.Decision, error) {
	decisions := make([]agent.Decision, len(actors))
	for i, actor := range actors {
		decisions[i] = e.randomDecision(actor)
	}
	return decisions, nil
}

func (e *Evaluator) randomDecision(actor agent.Actor) agent.Decision {
	actor.Rand.Float64() // an ε-greedy agent draws this coin first, so at ε = 1 it plays these very episodes
	return e.Run.RandomDecision(actor)
}
