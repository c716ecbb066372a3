//go:build libtorch

package pqn

import (
	"fmt"
	"testing"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/learner/testdata/pytorch"
	"github.com/dqn/dqn/nn"
)

// This file repeats the samples of scripts/reference/pytorch_losses.py, and reads what pytorch_updates.py printed.

const referenceBatch = 5

type reference struct {
	Net, Optimizer         string
	Side, Width, HeadWidth int
	LayerNorm              bool
	Schedule               learner.Shape
	Clip, Rate, Epsilon    float64

	pytorch.Outcome
	Q, Loss, Errors, Norm []float64
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// open returns the reference's learner at its start, with shards that do not divide the batch.
func (r reference) open(t *testing.T, options learner.Options) *qLearner {
	spec := envwrap.Spec{Height: r.Side, Width: r.Side, Channels: 3, Stack: 1, Actions: 15}
	net := must(nn.New(nn.Config{
		Name: r.Net, Trunk: nn.Trunks()[r.Net], Input: spec, Width: r.Width, HeadWidth: r.HeadWidth, LayerNorm: r.LayerNorm, Atoms: 1, Members: 1,
	}))
	rate := learner.Schedule{Shape: r.Schedule, Start: r.Rate, End: 0.2 * r.Rate, Steps: 8}
	options.Threads, options.ShardSize = 1, 2
	l := must(openLearner(agent.Run{Learner: options, Actors: 2}, net, learner.Optimizer{Name: r.Optimizer, Rate: learner.Rate{Schedule: rate}, Epsilon: r.Epsilon, MaxGradientNorm: r.Clip}, nil, referenceBatch))
	t.Cleanup(l.Close)
	check(l.Restore(learner.StateOf(net, pytorch.Weights(net, r.Shapes, "online"))))
	return l
}

// update takes a step on that step's batch, and also returns each sample's Q − G.
func (reference) update(l *qLearner, step int) (learner.Update, []float32) {
	name := func(what string) string { return fmt.Sprint(what, step) }
	observations, actions := pytorch.Images(name("observations"), referenceBatch, l.Network().Input.ObservationBytes()), pytorch.Uniform(name("actions"), referenceBatch)
	var returns, errors []float32
	for _, u := range pytorch.Uniform(name("returns"), referenceBatch) {
		returns = append(returns, float32(int(u*16)-4))
	}
	for i, observation := range observations {
		copy(l.observations.Row(i), observation)
		l.actions.Row(i)[0], l.returns.Row(i)[0] = int64(actions[i]*15), returns[i]
	}
	update := must(l.Update(learner.Samples{Step: step}))
	for i, q := range update.Reports["q"] {
		errors = append(errors, q-returns[i])
	}
	return update, errors
}
