//go:build libtorch

package dqn_test

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/dqn/dqn/learner/testdata/pytorch"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/internal/agents/dqn"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/replay"
)

// This file repeats the samples of scripts/reference/pytorch_losses.py, and reads what pytorch_updates.py printed.

const referenceBatch = 5

type reference struct {
	Net, Head                          string
	Dueling, Double, Noisy             bool
	Atoms, Members, Views, Stack, Side int
	Width, HeadWidth, FirstCosine      int
	LayerNorm, SpectralNorm            bool
	Fractions                          [3]int // online, target and acting
	Munchausen                         dqn.Munchausen
	Cell                               nn.Cell
	CellWidth                          int
	TDLoss, Optimizer                  string
	Schedule                           learner.Shape
	Clip, Rate, MuonFactor             float64

	pytorch.Outcome
	Q, NoisyQ, Sigma, Loss, Errors, Norm []float64
}

func (r reference) String() string {
	name := fmt.Sprintf("%s-%s-members=%d-views=%d", r.Net, r.Head, r.Members, r.Views)
	if r.Cell != "" {
		name += "-" + string(r.Cell)
	}
	if r.Munchausen.On {
		name += "-munchausen"
	}
	return name
}

func noise(names ...string) nn.Noise {
	return func(values []float32) {
		for i, u := range pytorch.Uniform(names[0], len(values)) {
			values[i] = float32(2*u - 1)
		}
		names = names[1:]
	}
}

func fractions(name string) learner.Draw {
	return func(sample int, values []float32) {
		for i, u := range pytorch.Uniform(fmt.Sprint(name, "-", sample), len(values)) {
			values[i] = float32(u)
		}
	}
}

func (r reference) head() agent.Head {
	return newHead(r.Head, map[string]map[string]any{
		"scalar":   {"td-loss": cmp.Or(r.TDLoss, "huber")},
		"c51":      {"c51-atoms": r.Atoms, "c51-min": -2, "c51-max": 10},
		"hl-gauss": {"hl-gauss-bins": r.Atoms, "hl-gauss-min": -2, "hl-gauss-max": 10},
		"qr":       {"qr-quantiles": r.Atoms},
		"iqn":      {"iqn-fractions": r.Fractions[0], "iqn-target-fractions": r.Fractions[1], "iqn-acting-fractions": r.Fractions[2]},
	}[r.Head])
}

// open returns the reference's learner at its start, with shards that do not divide the batch.
func (r reference) open(t *testing.T, threads int, changes ...func(*dqn.Config)) (dqn.Learner, *nn.Network) {
	spec := procgen.Spec()
	spec.Stack, spec.Height, spec.Width = r.Stack, r.Side, r.Side
	net := must(nn.New(nn.Config{
		Name: r.Net, Trunk: nn.Trunks()[r.Net], Input: spec, Width: r.Width, HeadWidth: r.HeadWidth, LayerNorm: r.LayerNorm, SpectralNorm: r.SpectralNorm,
		Dueling: r.Dueling, HeadInit: nn.Uniform, Atoms: r.Atoms, Members: r.Members, Noisy: r.Noisy, Implicit: r.Head == "iqn", FirstCosine: r.FirstCosine,
		Cell: r.Cell, CellWidth: r.CellWidth,
	}))
	rate := cmp.Or(r.Rate, 2.5e-4)
	config := dqn.Config{
		Options: learner.Options{Device: "cpu", Threads: threads, ShardSize: 2},
		Optimizer: learner.Optimizer{
			Name: r.Optimizer, Rate: learner.Rate{Schedule: learner.Schedule{Shape: r.Schedule, Start: rate, End: 0.2 * rate, Steps: 8}}, Epsilon: 1.5e-4, MaxGradientNorm: r.Clip,
			MuonFactor: r.MuonFactor,
		},
		Network: net, Actors: 2, Head: r.head(), Double: r.Double, Munchausen: r.Munchausen,
		Prioritized: true, Views: r.Views, BatchSize: referenceBatch,
	}
	for _, change := range changes {
		change(&config)
	}
	l := must(dqn.OpenLearner(config))
	t.Cleanup(l.Close)
	state := learner.StateOf(net, pytorch.Weights(net, r.Shapes, "online"))
	state.Target = pytorch.Weights(net, r.Shapes, "target")
	check(l.Restore(state))
	return l, net
}

// fill puts a step's transitions into the learner's batch.
func (r reference) fill(l dqn.Learner, step int) learner.Samples {
	n, size := referenceBatch*r.Members, l.Network().Input.ObservationBytes()
	name := func(what string) string { return fmt.Sprint(what, step) }
	observations, next := pytorch.Images(name("observations"), n, size), pytorch.Images(name("next"), n, size)
	actions, returns, discounts := pytorch.Uniform(name("actions"), n), pytorch.Uniform(name("returns"), n), pytorch.Uniform(name("discounts"), n)
	for i, weight := range pytorch.Uniform(name("weights"), n) {
		put(l, i, observations[i], next[i], replay.Transition{Action: int(actions[i] * 15), Return: float32(int(returns[i]*16) - 4), Discount: float32(int(discounts[i]*4)) / 4})
		l.Batch().Weights[i] = float32(weight)
	}
	for i, row := range l.Batch().Fractions {
		fractions(name("fractions"))(i, row)
	}
	return learner.Samples{Noise: noise(name("noise")+"-0", name("noise")+"-1"), Variant: step % r.Members, Step: step}
}

func references(t *testing.T) []reference { return pytorch.Recorded[reference](t) }
