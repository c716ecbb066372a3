//go:build libtorch

package dqn_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/internal/agents/dqn"
	"github.com/dqn/dqn/internal/plasticity"
	"github.com/dqn/dqn/internal/seed"
	"github.com/dqn/dqn/internal/torch/trace"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/learner/testdata/pytorch"
)

const tolerance = pytorch.Tolerance

func flatten(estimates []kit.QValues) (q, sigma []float32) {
	for _, e := range estimates {
		q, sigma = append(q, e.Q...), append(sigma, e.Sigma...)
	}
	return q, sigma
}

func TestTenUpdatesAgreeWithPyTorch(t *testing.T) { agreeWith(t, references(t)) }

func TestTheOrderOfWorkOnAGPUAgreesToo(t *testing.T) {
	open := pytorch.ExpectGraphs(t, true, new(trace.Tracer).Open)
	agreeWith(t, references(t)[3:], func(c *dqn.Config) { c.OpenPool = open })
}

// Just after a copy, double DQN need not run both networks. A learner that has been restored does not know that, and runs both.
func TestAFreshCopyOfTheTargetGivesTheSameUpdates(t *testing.T) {
	for _, r := range references(t) {
		if !r.Double {
			continue
		}
		knowing, _ := r.open(t, 2)
		restored, _ := r.open(t, 2)
		for _, l := range []dqn.Learner{knowing, restored} {
			check(l.MoveTarget(1))
			for step := range 3 {
				if l == restored {
					check(l.Restore(must(l.State())))
				}
				must(l.Update(r.fill(l, step)))
			}
		}
		if !slices.Equal(must(knowing.State()).Online, must(restored.State()).Online) {
			t.Errorf("%v: the weights differ", r)
		}
	}
}

func TestBFloat16IsCloseToFloat32ButNotIt(t *testing.T) {
	r := references(t)[0]
	l, _ := r.open(t, 2, func(c *dqn.Config) { c.Precision = "bf16" })
	u := must(l.Update(r.fill(l, 0)))
	pytorch.Agree(t, "the loss and the gradient's norm", []float64{u.Loss, u.GradientNorm}, slices.Concat(r.Loss, r.Norm), 0.05)
	if math.Abs(u.GradientNorm/r.Norm[0]-1) < 1e-5 || l.Device() != "cpu (bf16)" {
		t.Errorf("%s gave a norm of %v", l.Device(), u.GradientNorm)
	}
}

func agreeWith(t *testing.T, references []reference, changes ...func(*dqn.Config)) {
	for _, r := range references {
		t.Run(r.String(), func(t *testing.T) {
			l, net := r.open(t, 2, changes...)
			if len(net.Tensors) != len(r.Shapes) {
				t.Fatalf("the net has %d tensors, and PyTorch's %d", len(net.Tensors), len(r.Shapes))
			}
			valuesAgree := func(what string, got []float32, want []float64) {
				t.Logf("%s: off by %.1e", what, pytorch.Agree(t, what, got, want, pytorch.Tolerance))
			}
			observations := pytorch.Images("acting", 3, net.Input.ObservationBytes())
			q, sigma := flatten(must(l.Values(observations, noise("acting"), fractions("acting"))))
			valuesAgree("noisy Q", q, r.NoisyQ)
			valuesAgree("uncertainty", sigma, r.Sigma)
			q, _ = flatten(must(l.Values(observations, nil, fractions("acting"))))
			valuesAgree("Q", q, r.Q)

			start, update := must(l.State()), must(l.Update(r.fill(l, 0)))
			valuesAgree("loss", []float32{float32(update.Loss)}, r.Loss)
			valuesAgree("errors", update.Reports[dqn.ReportErrors], r.Errors)
			valuesAgree("gradient norm", []float32{float32(update.GradientNorm)}, r.Norm)
			// After one step, the optimiser's mean is a tenth of the clipped gradient.
			pytorch.TensorsAgree(t, "gradient", net, must(l.State()).Means, 10, r.Gradients, tolerance)

			for step := 1; step < 10; step++ {
				must(l.Update(r.fill(l, step)))
			}
			end := must(l.State())
			r.EndAgrees(t, net, start.Online, end.Online)
			if !slices.Equal(end.Target, start.Target) {
				t.Error("the updates moved the target")
			}
		})
	}
}

func TestThreadsNeverChangeAResult(t *testing.T) {
	for _, r := range slices.Concat(references(t)[2:5], references(t)[10:12]) {
		var states []learner.State
		for _, threads := range []int{1, 5} {
			l, _ := r.open(t, threads)
			for step := range 3 {
				must(l.Update(r.fill(l, step)))
			}
			states = append(states, must(l.State()))
		}
		if !reflect.DeepEqual(states[0], states[1]) {
			t.Errorf("%v differs between 1 and 5 threads", r)
		}
	}
}

// With the first sample's weight at zero, the loss is that of the others alone.
func TestChangingOneSampleChangesOnlyItsOwnLoss(t *testing.T) {
	for _, r := range references(t)[3:] {
		l, _ := r.open(t, 2)
		start := must(l.State())
		update := func(extraReturn, weightScale float32) (loss float64, errors []float32) {
			check(l.Restore(start))
			samples, batch := r.fill(l, 0), l.Batch()
			batch.Returns[0], batch.Weights[0] = extraReturn, 0
			batch.Weights[1] *= weightScale
			u := must(l.Update(samples))
			return u.Loss, slices.Clone(u.Reports[dqn.ReportErrors])
		}
		loss, errors := update(0, 1)
		otherLoss, otherErrors := update(3, 1)
		if otherLoss != loss || otherErrors[0] == errors[0] || !slices.Equal(otherErrors[1:], errors[1:]) {
			t.Errorf("%v: loss %v and errors %v became %v and %v", r, loss, errors, otherLoss, otherErrors)
		}
		if weightedLoss, weightedErrors := update(0, 0.5); weightedLoss >= loss || !slices.Equal(weightedErrors, errors) {
			t.Errorf("%v: an importance weight must lower the loss and leave the errors", r)
		}
	}
}

func TestTheTargetMovesByTau(t *testing.T) {
	l, _ := references(t)[0].open(t, 1)
	start := must(l.State())
	check(l.MoveTarget(0.25))
	for i, w := range must(l.State()).Target {
		if want := 0.75*start.Target[i] + 0.25*start.Online[i]; math.Abs(float64(w-want)) > 1e-7 {
			t.Fatalf("weight %d is %v, want %v", i, w, want)
		}
	}
	check(l.MoveTarget(1))
	if end := must(l.State()); !slices.Equal(end.Target, start.Online) || !slices.Equal(end.Online, start.Online) {
		t.Error("a hard copy is not exact")
	}
}

// A first step of Adam is rate·g/(|g| + ε), but only if the tensor's count starts again with its moments.
func TestAResetLayerTakesAFirstStepOfAdam(t *testing.T) {
	r := references(t)[0]
	l, net := r.open(t, 1)
	for step := range 3 {
		must(l.Update(r.fill(l, step)))
	}
	state := must(l.State())
	plasticity.Reset{Network: net, Layers: must(net.Match([]string{"head.value"}))}.ShrinkAndPerturb(state, seed.Seed(1).Stream("reset"))
	check(l.Restore(state))
	must(l.Update(r.fill(l, 3)))
	after, bias := must(l.State()), net.Tensors[net.Layers[must(net.Match([]string{"head.value"}))[0]].Bias].Offset
	g := 10 * float64(after.Means[bias])
	pytorch.Agree(t, "the step", []float32{state.Online[bias] - after.Online[bias]}, []float64{2.5e-4 * g / (math.Abs(g) + 1.5e-4)}, tolerance)
}

// Silencing a unit must show in that very unit of what is probed.
func TestActivationsBelongToTheirUnits(t *testing.T) {
	for _, r := range references(t)[:3] {
		l, net := r.open(t, 1)
		state := must(l.State())
		for _, layer := range net.Layers {
			if layer.Recyclable() {
				net.Tensors[layer.Bias].Of(state.Online)[3] = -1e6
			}
		}
		check(l.Restore(state))
		seen := map[int]bool{}
		check(l.Activations(pytorch.Images("acting", 3, net.Input.ObservationBytes()), func(layer int, activations []float32) {
			seen[layer] = true
			l := net.Layers[layer]
			for i := 3; l.Recyclable() && i < len(activations); i += l.Units {
				if activations[i] != 0 {
					t.Errorf("%v: the silenced unit of %s is active", r, l.Name)
					return
				}
			}
		}))
		for i, layer := range net.Layers {
			if seen[i] == strings.HasSuffix(layer.Name, "output") {
				t.Errorf("%v: %s is probed: %v", r, layer.Name, seen[i])
			}
		}
	}
}

func TestALibtorchErrorIsOneLine(t *testing.T) {
	r := references(t)[0]
	l, _ := r.open(t, 2)
	samples := r.fill(l, 0)
	l.Batch().Actions[0] = 99
	if _, err := l.Update(samples); err == nil || !strings.Contains(err.Error(), "out of bounds") || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v", err)
	}
	if _, err := l.Update(r.fill(l, 0)); err != nil {
		t.Errorf("the next update failed too: %v", err)
	}
}
