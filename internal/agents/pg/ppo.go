package pg

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/setting"
)

// The values of --standardize-advantages.
const (
	byMinibatch = "minibatch"
	byRollout   = "rollout"
	never       = "never"
)

// rollouts is the schedule of PPO and A2C. Every actor plays a fixed number of actions, and the agent makes
// some passes over those in shuffled minibatches.
type rollouts struct {
	kit.RolloutSettings
	standardize string
	klLimit     float64
	clipShape   learner.Shape // of PPO's c through the run
}

// PPO returns --agent ppo, proximal policy optimisation (Schulman et al. 2017).
func PPO() agent.Definition {
	return agent.Definition{
		Name: "ppo", Summary: "a clipped policy gradient, for several epochs on each rollout", Defaults: sharedDefaults, Presets: ppoPresets,
		Actions: agent.AnyOrMixedActions, Fields: slices.Concat(ratioFields, fields, agent.SpreadFields()),
		Declare: func(set *setting.Set, parts agent.Extensions) func(agent.Run) (agent.Plan, error) {
			s, r, learning := &settings{}, &rollouts{}, set.Topic("Learning")
			r.Declare(learning, "64", "3", "8")
			learning.Float(&s.loss.Clip, "ppo-clip", "0.2", setting.Positive, "c: the gradient stops once an action's probability has changed by this share")
			setting.Choice(learning, &r.clipShape, "ppo-clip-schedule", "constant", []learner.Shape{learner.Constant, learner.Linear},
				"linear lowers c in proportion to a linear learning rate")
			learning.Bool(&s.loss.ClipValues, "ppo-clip-values", "true", "also stop the critic's gradient once a value has changed by --ppo-clip")
			learning.Float(&r.klLimit, "kl-limit", "0", setting.NonNegative, "an epoch whose approx_kl exceeds this is the rollout's last; 0 for no limit").
				When(func() bool { return r.Epochs > 1 }, "with --epochs 1")
			return r.declare(s, set, parts, "0.95", byMinibatch)
		},
	}
}

// A2C returns --agent a2c, the synchronous form of the advantage actor-critic (Mnih et al. 2016).
func A2C() agent.Definition {
	return agent.Definition{
		Name: "a2c", Summary: "one step of the policy gradient on each short rollout", Defaults: a2cDefaults, Presets: a2cPresets,
		Actions: agent.AnyOrMixedActions, Fields: slices.Concat(fields, agent.SpreadFields()),
		Declare: func(set *setting.Set, parts agent.Extensions) func(agent.Run) (agent.Plan, error) {
			r := &rollouts{RolloutSettings: kit.RolloutSettings{Epochs: 1, Minibatches: 1}}
			r.DeclareLength(set.Topic("Learning"), "5")
			return r.declare(&settings{}, set, parts, "1", never)
		},
	}
}

// declare declares what PPO and A2C share, with the given defaults.
func (r *rollouts) declare(s *settings, set *setting.Set, parts agent.Extensions, lambda, standardize string) func(agent.Run) (agent.Plan, error) {
	learning, network := set.Topic("Learning"), set.Topic("Network and loss")
	learning.Float(&s.lambda, "lambda", lambda, setting.Between(0, 1), "λ of the advantage estimate: 0 gives one-step returns, and 1 the rollout's whole return")
	setting.Choice(learning, &r.standardize, "standardize-advantages", standardize, []string{byMinibatch, byRollout, never}, "where advantages are given mean 0 and deviation 1")
	s.declare(learning, network, parts)
	setting.Choice(network, &s.critic, "critic", "shared", []nn.Critic{nn.SharedCritic, nn.SeparateCritic}, "whether the critic reads the actor's layers, or has its own")
	s.network.DeclareRecurrent(network, "a recurrent layer before the outputs, whose memory lasts through an episode")

	return func(run agent.Run) (agent.Plan, error) {
		plan, err := r.Plan(run)
		if err != nil {
			return plan, err
		}
		if r.clipShape == learner.Linear && s.optimizer.Rate.Shape != learner.Linear {
			return plan, errors.New("--ppo-clip-schedule linear follows the learning rate, so it needs --learning-rate-schedule linear")
		}
		sequence := 1
		if s.network.Recurrent() {
			sequence = r.Length
			if run.Actors%r.Minibatches != 0 {
				return plan, fmt.Errorf("with --recurrent a minibatch is whole actors, so --minibatches %d must divide --num-envs %d", r.Minibatches, run.Actors)
			}
		}
		if r.standardize == byMinibatch && r.BatchSize(run) == 1 {
			return plan, fmt.Errorf("a minibatch of one transition has no advantage left once that is standardised; lower --minibatches %d", r.Minibatches)
		}
		return s.plan(run, plan, r.BatchSize(run), sequence, r)
	}
}

func (r *rollouts) due(collected *collection) bool { return collected.Transitions.Len() == r.Length }

// learn keeps the advantages and the returns fixed through all epochs.
func (r *rollouts) learn(a *policyAgent, began int, buffer agent.Replay) error {
	samples, updatesBefore := slices.Concat(a.samples(buffer)...), a.state.Updates
	a.measureBatch(samples)
	if r.clipShape == learner.Linear {
		a.learner.clip = a.loss.Clip * a.learner.RateShare(began)
	}
	if r.standardize == byRollout {
		standardize(samples)
	}
	for epoch := range r.Epochs {
		var kl kit.Summary
		for _, indices := range r.Shuffle(a.run, a.state.Rollouts, epoch, a.learner.config.Sequence) {
			minibatch := make([]sample, len(indices))
			for i, index := range indices {
				minibatch[i] = samples[index]
			}
			if r.standardize == byMinibatch {
				standardize(minibatch)
			}
			update, err := a.update(learner.Samples{Step: began}, minibatch, 0, buffer)
			if err != nil {
				return err
			}
			for _, logRatio := range update.Reports["log_ratio"] {
				kl.Add(approximateKL(float64(logRatio)))
			}
		}
		if r.klLimit > 0 && kl.Mean() > r.klLimit {
			break
		}
	}
	a.state.Meter.Add("minibatch_updates", float64(a.state.Updates-updatesBefore))
	return nil
}

// standardize subtracts the advantages' mean, and divides by their population deviation plus 1e-8.
func standardize(samples []sample) {
	var all kit.Summary
	for _, s := range samples {
		all.Add(s.advantage)
	}
	for i := range samples {
		samples[i].advantage = (samples[i].advantage - all.Mean()) / (math.Sqrt(all.Variance()) + 1e-8)
	}
}
