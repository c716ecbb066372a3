//go:build libtorch

package pqn

import (
	"testing"

	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/learner/testdata/pytorch"
)

const tolerance = pytorch.Tolerance

func TestTenUpdatesAgreeWithPyTorch(t *testing.T) {
	pytorch.Compare(t, agreeWith, "pytorch_updates.py", "pqn")
}

func agreeWith(t *testing.T, references []reference, options learner.Options) {
	for _, r := range references {
		t.Run(r.Net, func(t *testing.T) {
			l := r.open(t, options)
			net := l.Network()
			if len(net.Tensors) != len(r.Shapes) {
				t.Fatalf("the net has %d tensors, and PyTorch's %d", len(net.Tensors), len(r.Shapes))
			}
			valuesAgree := func(what string, got []float32, want []float64) {
				t.Logf("%s: off by %.1e", what, pytorch.Agree(t, what, got, want, pytorch.Tolerance))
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
			pytorch.TensorsAgree(t, "gradient", net, must(l.State()).Means, 10, r.Gradients, tolerance)

			for step := 1; step < 10; step++ {
				r.update(l, step)
			}
			end := must(l.State())
			r.EndAgrees(t, net, start.Online, end.Online)
		})
	}
}
