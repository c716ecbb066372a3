//go:build libtorch

package agent_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/agent"
	"github.com/dqn/dqn/internal/network"
	"github.com/dqn/dqn/replay"
)

// fitTwoPoints learns one state whose return is 8 a quarter of the time and otherwise 1, and returns
// the head's outputs for it.
func fitTwoPoints(head string, atoms int) []float64 {
	spec := envwrap.Spec{Height: 4, Width: 4, Channels: 1, Stack: 1, Actions: 1}
	net := must(network.New(network.Config{Net: "small", Input: spec, HeadInit: network.Uniform, Atoms: atoms, Members: 1}))
	learner := must(agent.Open(agent.Config{
		Network: net, Device: "cpu", Threads: 1, Actors: 1, Head: head, SupportMin: 0, SupportMax: 10, Views: 1,
		BatchSize: 4, ShardSize: 4, LearningRate: 1e-3, AdamEpsilon: 1e-6,
	}))
	defer learner.Close()
	check(learner.Restore(agent.NewState(net, 1)))
	frame := slices.Repeat([]byte{200}, spec.FrameBytes())
	for range 800 {
		must(learner.Update(agent.Batch{Weights: []float32{1, 1, 1, 1}, Read: func(i int, observation, _ []byte) replay.Transition {
			copy(observation, frame)
			return replay.Transition{Return: []float32{1, 1, 8, 1}[i]}
		}}))
	}

	weights, last, outputs := must(learner.State()).Online, net.Layers[len(net.Layers)-1], make([]float64, atoms)
	check(learner.Activations([][]byte{frame}, func(layer int, hidden []float32) {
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
	logits := fitTwoPoints("c51", 51)
	for atom, logit := range logits {
		if got, want := math.Exp(logit-floats.LogSumExp(logits)), map[int]float64{5: 0.75, 40: 0.25}[atom]; math.Abs(got-want) > 0.01 {
			t.Errorf("the return %.1f has probability %.3f, want %v", float64(atom)/5, got, want)
		}
	}
}

func TestQRRecoversATwoPointDistribution(t *testing.T) {
	for i, got := range fitTwoPoints("qr", 8) {
		// Within 1 of a point the Huber loss is quadratic, so its minimum lies a known way off the point.
		tau := (float64(i) + 0.5) / 8
		odds := 0.25 * tau / (0.75 * (1 - tau))
		want := 1 + odds
		if tau > 0.75 {
			want = 8 - 1/odds
		}
		if math.Abs(got-want) > 0.05 {
			t.Errorf("the quantile at %v is %.3f, want %.3f", tau, got, want)
		}
	}
}
