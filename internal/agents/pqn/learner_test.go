//go:build libtorch

package pqn

import (
	"maps"
	"slices"
	"testing"

	"github.com/dqn/dqn/learner/testdata/pytorch"

	"github.com/dqn/dqn/learner"
)

const tolerance = pytorch.Tolerance

func TestTenUpdatesAgreeWithPyTorch(t *testing.T) {
	agreeWith(t, references(t), learner.Options{Device: "cpu"})
}

func TestTheOrderOfWorkOnAGPUAgreesToo(t *testing.T) {
	agreeWith(t, references(t), learner.Options{Device: "cpu", Unsharded: true})
}

func agreeWith(t *testing.T, references []reference, options learner.Options) {
	for _, r := range references {
		t.Run(r.Net, func(t *testing.T) {
			l := r.open(t, options)
			net := l.Network()
			if len(net.Tensors) != len(r.Shapes) {
				t.Fatalf("the net has %d tensors, and PyTorch's %d", len(net.Tensors), len(r.Shapes))
			}
			largest := map[string]float64{}
			valuesAgree := func(what string, got []float32, want []float64) {
				largest[what] = pytorch.Agree(t, what, got, want, tolerance)
			}
			tensorsAgree := func(what string, flat []float32, scale float64, want map[string][]float64, within float64) {
				for name, got := range pytorch.Sketches(net, flat, scale) {
					largest[what] = max(largest[what], pytorch.Agree(t, what+" of "+name, got, want[name], within))
				}
			}
			var q []float32
			for _, estimate := range must(l.estimate(pytorch.Images("acting", 3, net.Input.ObservationBytes()))) {
				q = append(q, estimate.Q...)
			}
			valuesAgree("Q", q, r.Q)

			start := must(l.State())
			update, errors := r.update(l, 0)
			valuesAgree("loss", []float32{float32(update.Loss)}, r.Loss)
			valuesAgree("errors", errors, r.Errors)
			valuesAgree("gradient norm", []float32{float32(update.GradientNorm)}, r.Norm)
			// After one step, the optimiser's mean is a tenth of the clipped gradient.
			tensorsAgree("gradient", must(l.State()).Means, 10, r.Gradients, tolerance)

			for step := 1; step < 10; step++ {
				r.update(l, step)
			}
			end := must(l.State())
			tensorsAgree("final value", end.Online, 1, r.Weights, tolerance)
			// Ten steps move a weight little, so its change is held to PyTorch's as well.
			for i, w := range start.Online {
				end.Online[i] -= w
			}
			tensorsAgree("change", end.Online, 1, r.Changes, 0.01)
			for _, what := range slices.Sorted(maps.Keys(largest)) {
				t.Logf("%s: off by at most %.1e", what, largest[what])
			}
		})
	}
}
