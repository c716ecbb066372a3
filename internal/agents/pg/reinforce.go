package pg

import (
	"fmt"
	"math"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/setting"
)

// The values of --baseline.
const (
	noBaseline     = "none"
	meanBaseline   = "mean"
	learntBaseline = "learnt"
)

// partSize is how many samples the learner takes at a time. A batch of episodes has any length, so its
// gradient is added up over parts.
const partSize = 256

// episodes is the schedule of REINFORCE. It makes one update once every actor has played some whole episodes
// by the present policy. An episode that an older policy began is not learnt from, and neither is what an
// actor plays while it waits for the others; with one actor there are no such steps.
type episodes struct {
	count         int
	baseline      string
	discountSteps bool
}

// REINFORCE returns --agent reinforce (Williams 1992).
func REINFORCE() agent.Definition {
	return agent.Definition{
		Name: "reinforce", Summary: "the policy gradient of whole episodes' returns", Defaults: reinforceDefaults, Presets: reinforcePresets,
		Actions: agent.AnyOrMixedActions, Fields: slices.Concat(fields, agent.SpreadFields()), Declare: declareREINFORCE,
	}
}

func declareREINFORCE(set *setting.Set, parts agent.Extensions) func(agent.Run) (agent.Plan, error) {
	s, e, learning := &settings{lambda: 1}, &episodes{}, set.Topic("Learning")
	learning.Int(&e.count, "episodes", "4", 1, 10_000, "each actor's whole episodes in an update").With(setting.KeptByBranches)
	setting.Choice(learning, &e.baseline, "baseline", learntBaseline, []string{noBaseline, meanBaseline, learntBaseline},
		"what is subtracted from a return: nothing, the batch's mean, or a separate critic's value")
	learning.Bool(&e.discountSteps, "discount-steps", "false", "weight an episode's step t by γᵗ, as the textbook does")
	s.declare(learning, set.Topic("Network and loss"), parts)
	set.Lookup("value-weight").When(func() bool { return e.baseline == learntBaseline }, "without --baseline learnt")
	return func(run agent.Run) (agent.Plan, error) {
		s.critic = nn.NoCritic
		if e.baseline == learntBaseline {
			s.critic = nn.SeparateCritic
		}
		// An actor may have to finish an older episode first.
		plan := agent.Plan{Capacity: run.Actors * (e.count + 1) * run.LongestEpisode, Window: 1}
		if actions, longest := run.End/run.Stride, e.count*run.LongestEpisode; actions < longest {
			plan.Warnings = []string{fmt.Sprintf("the run may end before its first update: each actor takes %d actions, and %d episodes can last %d; "+
				"raise --steps, or lower --episodes or --max-episode-steps", actions, e.count, longest)}
		}
		return s.plan(run, plan, partSize, 1, e)
	}
}

// span returns where an actor's whole episodes lie among its transitions, and whether it has enough of them.
func (e *episodes) span(collected *collection, actor int) (from, to int, complete bool) {
	skip, left := collected.Midway != nil && collected.Midway[actor], e.count
	for t, now := range collected.Transitions[actor] {
		switch {
		case !now.Ended:
		case skip:
			from, skip = t+1, false
		case left == 1:
			return from, t + 1, true
		default:
			left--
		}
	}
	return 0, 0, false
}

func (e *episodes) due(collected *collection) bool {
	justEnded := func(transitions []kit.Transition) bool { return transitions[len(transitions)-1].Ended }
	if !slices.ContainsFunc(collected.Transitions, justEnded) {
		return false
	}
	for actor := range collected.Transitions {
		if _, _, complete := e.span(collected, actor); !complete {
			return false
		}
	}
	return true
}

func (e *episodes) learn(a *policyAgent, began int, buffer agent.Replay) error {
	var samples []sample
	for actor, own := range a.samples(buffer) {
		from, to, _ := e.span(&a.state.Collected, actor)
		samples = append(samples, own[from:to]...)
		samples[len(samples)-(to-from)].startEpisode = true
	}
	e.subtractBaseline(samples)
	a.measureBatch(samples)
	a.state.Meter.Add("minibatch_updates", 1)

	// The learner takes the mean over a part, so these weights make the sum over the parts the batch's mean.
	t := 0
	for i := range samples {
		t++
		if samples[i].startEpisode {
			t = 0
		}
		if e.discountSteps {
			samples[i].advantage *= math.Pow(a.run.Gamma, float64(t))
		}
		samples[i].weight = partSize / float32(len(samples))
	}
	for from := 0; from < len(samples); from += partSize {
		part := slices.Clone(samples[from:min(from+partSize, len(samples))])
		padding := part[0]
		padding.weight = 0
		part = append(part, slices.Repeat([]sample{padding}, partSize-len(part))...)
		if _, err := a.update(learner.Samples{Step: began, Continues: from > 0, Partial: from+partSize < len(samples)}, part, from, buffer); err != nil {
			return err
		}
	}
	return nil
}

// subtractBaseline subtracts the mean return. A learnt baseline is in the advantages already.
func (e *episodes) subtractBaseline(samples []sample) {
	if e.baseline != meanBaseline {
		return
	}
	var returns kit.Summary
	for _, s := range samples {
		returns.Add(s.advantage)
	}
	for i := range samples {
		samples[i].advantage -= returns.Mean()
	}
}
