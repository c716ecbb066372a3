package pg

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/nn"
)

// ratioFields are PPO's own fields of a train row, and fields those of all three agents. Each but the count of
// rollouts is a mean since the last row.
var (
	ratioFields = []agent.Field{
		{Name: "approx_kl", Meaning: "(ρ − 1) − ln ρ, where ρ is the action's probability now over that when it was chosen"},
		{Name: "approx_kl_squared", Meaning: "½(ln ρ)², which OpenAI's logs call `approxkl`"},
		{Name: "clip_fraction", Meaning: "the share of samples, over all epochs, whose ρ is further than c from 1"},
	}
	fields = []agent.Field{
		{Name: "rollouts", Meaning: "rollouts, or batches of episodes, learnt from so far"},
		{Name: "rollout_size", Meaning: "the transitions in one"},
		{Name: "minibatch_updates", Meaning: "the updates made on one"},
		{Name: "entropy", Meaning: "of the policy, in nats, with continuous actions in the networks' units"},
		{Name: "action_deviation", Meaning: "the mean σ of a Gaussian policy, in those units; null for discrete actions"},
		{Name: "policy_loss", Meaning: "without its weight, like the next two"},
		{Name: "value_loss", Meaning: "null without a critic"},
		{Name: "augmentation_loss", Meaning: "null without `--augment`"},
		{Name: "actor_grad_norm", Meaning: "of the whole loss, over the layers that the policy depends on, before clipping"},
		{Name: "critic_grad_norm", Meaning: "the same for the value"},
		{Name: "value_mean", Meaning: "of V, when the actions were chosen"},
		{Name: "explained_variance", Meaning: "1 − Var(G − V)/Var(G) over a rollout, with that V"},
		{Name: "advantage_return_correlation", Meaning: "Pearson's, of Â and G over a rollout"},
	}
)

// approximateKL is Schulman's estimate of the KL divergence from the old policy, which is never negative.
func approximateKL(logRatio float64) float64 { return math.Expm1(logRatio) - logRatio }

// measureBatch measures the samples before they are learnt from.
func (a *policyAgent) measureBatch(samples []sample) {
	var values, advantages, returns []float64
	for _, s := range samples {
		values, advantages, returns = append(values, float64(s.value)), append(advantages, s.advantage), append(returns, s.valueTarget)
	}
	m := a.state.Meter
	m.Add("rollout_size", float64(len(samples)))
	if slices.Min(advantages) < slices.Max(advantages) && slices.Min(returns) < slices.Max(returns) {
		m.Add("advantage_return_correlation", stat.Correlation(advantages, returns, nil))
	}
	if a.critic != nn.NoCritic {
		m.Add("value_mean", stat.Mean(values, nil))
		m.Add("explained_variance", 1-stat.Variance(advantages, nil)/stat.Variance(returns, nil))
	}
}

// measureSamples measures what the loss reported of the first so many samples.
func (a *policyAgent) measureSamples(update learner.Update, samples int) {
	m := a.state.Meter
	m.AddEach("entropy", update.Reports["entropy"][:samples])
	m.AddEach("policy_loss", update.Reports["policy_loss"][:samples])
	if a.critic != nn.NoCritic {
		m.AddEach("value_loss", update.Reports["value_loss"][:samples])
	}
	if a.augmentation.On() {
		m.AddEach("augmentation_loss", update.Reports["augmentation_loss"][:samples])
	}
	if a.loss.Clip == 0 {
		return
	}
	for _, reported := range update.Reports["log_ratio"][:samples] {
		logRatio, clipped := float64(reported), 0.0
		if math.Abs(math.Expm1(logRatio)) > a.learner.clip {
			clipped = 1
		}
		m.Add("approx_kl", approximateKL(logRatio))
		m.Add("approx_kl_squared", logRatio*logRatio/2)
		m.Add("clip_fraction", clipped)
	}
}

func (a *policyAgent) measureGradient(update learner.Update) {
	net := a.learner.Network()
	var actor, critic float64
	for i, norm := range update.TensorNorms {
		role := net.Layers[net.Tensors[i].Layer].Role
		if role != nn.CriticOnly {
			actor = math.Hypot(actor, float64(norm))
		}
		if role != nn.ActorOnly {
			critic = math.Hypot(critic, float64(norm))
		}
	}
	m := a.state.Meter
	m.Add("grad_norm", update.GradientNorm)
	m.Add("actor_grad_norm", actor)
	if a.critic != nn.NoCritic {
		m.Add("critic_grad_norm", critic)
	}
}

func (a *policyAgent) Report(_ int, row *logging.Train) error {
	m, c := a.state.Meter, a.loss
	defer clear(m)
	m.Report(row, fields)
	if c.Clip > 0 {
		m.Report(row, ratioFields)
	}
	row.Extra["rollouts"] = logging.Num(float64(a.state.Rollouts))
	// The centre of a term that the loss lacks is 0.
	row.Loss = logging.Num(m["policy_loss"].Mean() - c.EntropyWeight*m["entropy"].Center +
		c.ValueWeight*m["value_loss"].Center + c.AugmentWeight*m["augmentation_loss"].Center)
	row.GradNorm = m.Mean("grad_norm")
	a.state.Augmenter.Report(row)
	return nil
}
