package evaluate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/logging"
)

const (
	// mostConstantActions is as many as Atari has.
	mostConstantActions = 18
	// fewestConstantEpisodes keeps a run that evaluates very little from spending more than that on this.
	fewestConstantEpisodes = 20
	// choosingSteps cuts the episodes that only choose the action, since one that does nothing may last for ever.
	choosingSteps = 1000
)

// constantPolicy always takes one action. It has the sums over the episodes that it has played.
type constantPolicy struct {
	action, steps int
	total         float64
}

// BestConstant finds the action that does best when it is all that is ever done, and scores it on the given number of
// test levels, or on fewer if levels repeat. It returns nil where that means nothing or costs too much: with
// continuous, masked or many actions.
//
// The action is chosen on validation levels by successive halving: every round drops the worse half of the actions,
// and doubles the levels that the rest have played.
func (e *Evaluator) BestConstant(ctx context.Context, episodes int) (*logging.Constant, error) {
	spec := e.Run.Spec
	if spec.Actions < 2 || spec.Actions > mostConstantActions || spec.MaskChannels > 0 || episodes < fewestConstantEpisodes {
		return nil, nil
	}
	if e.levelsRepeat() { // one action plays a start alike every time
		episodes = fewestConstantEpisodes
	}
	policies := make([]constantPolicy, spec.Actions)
	for action := range policies {
		policies[action].action = action
	}
	played, wanted := 0, min(episodes/10, 8)
	for len(policies) > 1 {
		levels := e.Env.Split(logging.SplitValidation).Block(0, wanted)[played:]
		if err := e.playConstants(ctx, policies, levels, choosingSteps); err != nil {
			return nil, err
		}
		// Of two that earn the same, the one with shorter episodes is cheaper to score.
		slices.SortStableFunc(policies, func(a, b constantPolicy) int {
			return cmp.Or(cmp.Compare(b.total, a.total), cmp.Compare(a.steps, b.steps))
		})
		policies, played, wanted = policies[:(len(policies)+1)/2], wanted, 2*wanted
	}
	best, levels := []constantPolicy{{action: policies[0].action}}, e.Env.Split(logging.SplitTest).Block(0, episodes)
	if err := e.playConstants(ctx, best, levels, math.MaxInt); err != nil {
		return nil, err
	}
	mean := best[0].total / float64(len(levels))
	return &logging.Constant{Split: logging.SplitTest, Action: best[0].action, Episodes: len(levels), ReturnMean: logging.Num(mean)}, nil
}

// playConstants has each policy play each level for at most some steps.
func (e *Evaluator) playConstants(ctx context.Context, policies []constantPolicy, levels []int, mostSteps int) error {
	var episodes []blindEpisode // by policy, and then by level
	for _, policy := range policies {
		hold := func([]byte) envwrap.Action { return envwrap.Action{Index: policy.action} }
		for _, level := range levels {
			episodes = append(episodes, blindEpisode{level: level, newPolicy: func() blindPolicy { return hold }})
		}
	}
	if err := e.playBlind(ctx, episodes, mostSteps); err != nil {
		return err
	}
	for i, episode := range episodes {
		policies[i/len(levels)].total += episode.total
		policies[i/len(levels)].steps += episode.steps
	}
	return nil
}
