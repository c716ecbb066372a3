package sac

import (
	"math"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/nn"
)

// ownFields are both agents' fields of a train row, and temperatureFields SAC's further ones. Each is a mean since
// the last row.
var (
	ownFields = []agent.Field{
		{Name: "q1_mean", Meaning: "the first critic's value of the replayed actions"},
		{Name: "q2_mean", Meaning: "the second's"},
		{Name: "q1_loss", Meaning: "the first critic's squared error; `loss` is the mean of this and the next"},
		{Name: "q2_loss", Meaning: "the second's"},
		{Name: "actor_loss", Meaning: "α·ln π − min Q, or for TD3 −Q₁"},
		{Name: "actor_grad_norm", Meaning: "before clipping; `grad_norm` is the critics'"},
	}
	temperatureFields = []agent.Field{
		{Name: "entropy", Meaning: "of the policy, in nats, with continuous actions in the networks' units"},
		{Name: "alpha", Meaning: "α, the entropy's weight"},
		{Name: "alpha_loss", Meaning: "α·(entropy − target entropy); null without `--sac-tune-alpha`"},
	}
)

func criticFields() []agent.Field { return slices.Concat(ownFields, agent.SpreadFields()) }

func (a *actorCritic) measureCritics(update learner.Update, weights []float32) {
	m := a.state.Meter
	for _, field := range []string{"q1_mean", "q2_mean", "q1_loss", "q2_loss"} {
		m.AddMean(field, update.Reports[field])
	}
	m.AddMean("weight", weights)
	m.Add("grad_norm", update.GradientNorm)
}

func (a *actorCritic) measureActor(update learner.Update) {
	m := a.state.Meter
	m.AddMean("actor_loss", update.Reports["actor_loss"])
	m.AddMean("entropy", update.Reports["entropy"])
	m.AddMean("alpha", update.Reports["alpha"])
	if a.temperature.tuned {
		m.AddMean("alpha_loss", update.Reports["alpha_loss"])
	}
	net, norm := a.learner.Network(), 0.0
	for i, t := range net.Tensors {
		if layer := net.Layers[t.Layer]; layer.Role == nn.ActorOnly && layer.Part == nn.Main {
			norm = math.Hypot(norm, float64(update.TensorNorms[i]))
		}
	}
	m.Add("actor_grad_norm", norm)
	a.learner.auxiliaries.Measure(net, update, a.BatchSize)
}

func (a *actorCritic) Report(step int, row *logging.Train) error {
	m, num := a.state.Meter, logging.Num
	defer clear(m)
	m.Report(row, ownFields)
	if a.temperature.start > 0 {
		m.Report(row, temperatureFields)
	}
	row.TargetCopies, row.GradNorm = a.state.TargetCopies, m.Mean("grad_norm")
	row.Loss, row.QMean = num((m["q1_loss"].Mean()+m["q2_loss"].Mean())/2), num((m["q1_mean"].Mean()+m["q2_mean"].Mean())/2)
	if a.Prioritized {
		row.Beta, row.WeightMean = num(a.Beta(step)), m.Mean("weight")
	}
	return nil
}
