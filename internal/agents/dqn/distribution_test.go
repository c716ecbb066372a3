//go:build libtorch

package dqn_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/agents/dqn"
	"github.com/dqn/dqn/internal/seed"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/replay"
)

// fitTwoPoints learns one state whose return is 8 a quarter of the time and otherwise 1, and returns
// the learner with that state's frame.
func fitTwoPoints(t *testing.T, head agent.Head) (dqn.Learner, []byte) {
	spec := envwrap.Spec{Height: 4, Width: 4, Channels: 1, Stack: 1, Actions: 1}
	_, implicit := head.(dqn.ImplicitHead)
	net := must(nn.New(nn.Config{
		Trunk: nn.Trunks()["mlp"], Input: spec, HeadInit: nn.Uniform, Atoms: head.Atoms(), Members: 1, Implicit: implicit, FirstCosine: 1,
	}))
	const updates = 800
	optimizer := adam(1e-3, 1e-6)
	if implicit { // drawn fractions make the gradient noisy, so the steps must die away
		optimizer.Rate.Schedule = learner.Schedule{Shape: learner.Linear, Start: 3e-3, Steps: updates}
	}
	l := must(dqn.OpenLearner(dqn.Config{
		Options: learner.Options{Device: "cpu", Threads: 1, ShardSize: 4}, Network: net, Optimizer: optimizer,
		Actors: 1, Head: head, Views: 1, BatchSize: 4,
	}))
	t.Cleanup(l.Close)
	check(l.Restore(learner.NewState(net, seed.Seed(1).Stream)))
	frame := slices.Repeat([]byte{200}, spec.FrameBytes())
	for i, g := range []float32{1, 1, 8, 1} {
		put(l, i, frame, frame, replay.Transition{Return: g})
	}
	for step := range updates {
		// The samples share their fractions, so that each quantile sees both returns in their true proportion.
		for _, row := range l.Batch().Fractions {
			fractions(fmt.Sprint(step))(0, row)
		}
		must(l.Update(learner.Samples{Step: step}))
	}
	return l, frame
}

// rawOutputs returns the head's outputs for a frame, from its hidden layer's activations.
func rawOutputs(l dqn.Learner, frame []byte) []float64 {
	net := l.Network()
	weights, last, outputs := must(l.State()).Online, net.Layers[len(net.Layers)-1], make([]float64, net.Atoms)
	check(l.Activations([][]byte{frame}, func(layer int, hidden []float32) {
		for i := range outputs {
			if layer == net.FeatureLayer() {
				outputs[i] = float64(net.Tensors[last.Bias].Of(weights)[i])
				for j, h := range hidden {
					outputs[i] += float64(h * net.Tensors[last.Weight].Of(weights)[i*len(hidden)+j])
				}
			}
		}
	}))
	return outputs
}

func TestC51RecoversATwoPointDistribution(t *testing.T) {
	logits := rawOutputs(fitTwoPoints(t, newHead("c51", map[string]any{"c51-min": 0})))
	for atom, logit := range logits {
		if got, want := math.Exp(logit-floats.LogSumExp(logits)), map[int]float64{5: 0.75, 40: 0.25}[atom]; math.Abs(got-want) > 0.01 {
			t.Errorf("the return %.1f has probability %.3f, want %v", float64(atom)/5, got, want)
		}
	}
}

// twoPointQuantile is the minimum of the quantile Huber loss. Within 1 of a point that loss is
// quadratic, so its minimum lies a known way off the point.
func twoPointQuantile(tau float64) float64 {
	odds := 0.25 * tau / (0.75 * (1 - tau))
	if tau > 0.75 {
		return 8 - 1/odds
	}
	return 1 + odds
}

func TestQRRecoversATwoPointDistribution(t *testing.T) {
	for i, got := range rawOutputs(fitTwoPoints(t, newHead("qr", map[string]any{"qr-quantiles": 8}))) {
		tau := (float64(i) + 0.5) / 8
		want := twoPointQuantile(tau)
		if math.Abs(got-want) > 0.05 {
			t.Errorf("the quantile at %v is %.3f, want %.3f", tau, got, want)
		}
	}
}

func TestIQNRecoversATwoPointDistribution(t *testing.T) {
	l, frame := fitTwoPoints(t, newHead("iqn", map[string]any{"iqn-fractions": 64, "iqn-target-fractions": 1, "iqn-acting-fractions": 1}))
	for _, tau := range []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9} {
		// Q is the mean over the acting fractions, so with only one it is that quantile.
		got := must(l.Values([][]byte{frame}, nil, func(_ int, values []float32) { values[0] = float32(tau) }))[0].Q[0]
		if want := twoPointQuantile(tau); math.Abs(float64(got)-want) > 0.1 {
			t.Errorf("the quantile at %v is %.3f, want %.3f", tau, got, want)
		}
	}
}
