//go:build libtorch

package agent_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dqn/dqn/internal/agent"
	"github.com/dqn/dqn/replay"
)

const tolerance = 1e-4

func agree[T float32 | float64](t *testing.T, what string, got []T, want []float64, within float64) {
	t.Helper()
	wide := make([]float64, len(got))
	for i, x := range got {
		wide[i] = float64(x)
	}
	if len(got) != len(want) {
		t.Errorf("%s has %d values, want %d", what, len(got), len(want))
	} else if distance := floats.Distance(wide, want, 2); !(distance <= within*floats.Norm(want, 2)) {
		t.Errorf("%s is off by %.2g of its size", what, distance/floats.Norm(want, 2))
	}
}

func flatten(estimates []agent.Estimate) (q, sigma []float32) {
	for _, e := range estimates {
		q, sigma = append(q, e.Q...), append(sigma, e.Sigma...)
	}
	return q, sigma
}

func TestTenUpdatesAgreeWithPyTorch(t *testing.T) { agreeWith(t, references(t)) }

func TestTheOrderOfWorkOnAGPUAgreesToo(t *testing.T) {
	agreeWith(t, references(t)[3:], func(c *agent.Config) { c.Whole = true })
}

func TestBFloat16IsCloseToFloat32ButNotIt(t *testing.T) {
	r := references(t)[0]
	learner, net := r.open(t, 2, func(c *agent.Config) { c.Precision = "bf16" })
	u := must(learner.Update(r.batch(net, 0)))
	agree(t, "the loss and the gradient's norm", []float64{u.Loss, u.GradientNorm}, slices.Concat(r.Loss, r.Norm), 0.05)
	if math.Abs(u.GradientNorm/r.Norm[0]-1) < 1e-5 || learner.Device() != "cpu (bf16)" {
		t.Errorf("%s gave a norm of %v", learner.Device(), u.GradientNorm)
	}
}

func agreeWith(t *testing.T, references []reference, changes ...func(*agent.Config)) {
	for _, r := range references {
		t.Run(r.String(), func(t *testing.T) {
			learner, net := r.open(t, 2, changes...)
			if len(net.Tensors) != len(r.Shapes) {
				t.Fatalf("the net has %d tensors, and PyTorch's %d", len(net.Tensors), len(r.Shapes))
			}
			tensorsAgree := func(what string, flat []float32, scale float64, want map[string][]float64, within float64) {
				for name, got := range sketches(net, flat, scale) {
					agree(t, what+" "+name, got, want[name], within)
				}
			}
			observations := images("acting", 3, net.Input.ObservationBytes())
			q, sigma := flatten(must(learner.Values(observations, noise("acting"))))
			agree(t, "Q with noise", q, r.NoisyQ, tolerance)
			agree(t, "the uncertainty", sigma, r.Sigma, tolerance)
			q, _ = flatten(must(learner.Values(observations, nil)))
			agree(t, "Q", q, r.Q, tolerance)

			start, update := must(learner.State()), must(learner.Update(r.batch(net, 0)))
			agree(t, "the loss", []float64{update.Loss}, r.Loss, tolerance)
			agree(t, "the errors", update.Errors, r.Errors, tolerance)
			agree(t, "the gradient's norm", []float64{update.GradientNorm}, r.Norm, tolerance)
			// After one step, Adam's mean is a tenth of the clipped gradient.
			tensorsAgree("the gradient of", must(learner.State()).Means, 10, r.Gradients, tolerance)

			for step := 1; step < 10; step++ {
				must(learner.Update(r.batch(net, step)))
			}
			end := must(learner.State())
			tensorsAgree("the final", end.Online, 1, r.Weights, tolerance)
			// Ten steps move a weight little, so its change is held to PyTorch's as well.
			for i, w := range start.Online {
				end.Online[i] -= w
			}
			tensorsAgree("the change in", end.Online, 1, r.Changes, 0.01)
			if !slices.Equal(end.Target, start.Target) {
				t.Error("the updates moved the target")
			}
		})
	}
}

func TestThreadsNeverChangeAResult(t *testing.T) {
	for _, r := range references(t)[2:5] {
		var states []agent.State
		for _, threads := range []int{1, 5} {
			learner, net := r.open(t, threads)
			for step := range 3 {
				must(learner.Update(r.batch(net, step)))
			}
			states = append(states, must(learner.State()))
		}
		if !reflect.DeepEqual(states[0], states[1]) {
			t.Errorf("%v differs between 1 and 5 threads", r)
		}
	}
}

// With the first sample's weight at zero, the loss is that of the others alone.
func TestChangingOneSampleChangesOnlyItsOwnLoss(t *testing.T) {
	for _, r := range references(t)[3:] {
		learner, net := r.open(t, 2)
		start := must(learner.State())
		update := func(extraReturn, weightScale float32) (loss float64, errors []float32) {
			check(learner.Restore(start))
			batch := r.batch(net, 0)
			read := batch.Read
			batch.Read = func(i int, observation, next []byte) replay.Transition {
				transition := read(i, observation, next)
				if i == 0 {
					transition.Return = extraReturn
				}
				return transition
			}
			batch.Weights[0] = 0
			batch.Weights[1] *= weightScale
			u := must(learner.Update(batch))
			return u.Loss, slices.Clone(u.Errors)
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
	learner, _ := references(t)[0].open(t, 1)
	start := must(learner.State())
	check(learner.MoveTarget(0.25))
	for i, w := range must(learner.State()).Target {
		if want := 0.75*start.Target[i] + 0.25*start.Online[i]; math.Abs(float64(w-want)) > 1e-7 {
			t.Fatalf("weight %d is %v, want %v", i, w, want)
		}
	}
	check(learner.MoveTarget(1))
	if end := must(learner.State()); !slices.Equal(end.Target, start.Online) || !slices.Equal(end.Online, start.Online) {
		t.Error("a hard copy is not exact")
	}
}

// A first step of Adam is rate·g/(|g| + ε), but only if the tensor's count starts again with its moments.
func TestAResetLayerTakesAFirstStepOfAdam(t *testing.T) {
	r := references(t)[0]
	learner, net := r.open(t, 1)
	for step := range 3 {
		must(learner.Update(r.batch(net, step)))
	}
	state := must(learner.State())
	agent.Reset{Network: net, Layers: must(net.Match([]string{"head.value"}))}.Whole(state, stream())
	check(learner.Restore(state))
	must(learner.Update(r.batch(net, 3)))
	after, bias := must(learner.State()), net.Tensors[net.Layers[must(net.Match([]string{"head.value"}))[0]].Bias].Offset
	g := 10 * float64(after.Means[bias])
	agree(t, "the step", []float32{state.Online[bias] - after.Online[bias]}, []float64{2.5e-4 * g / (math.Abs(g) + 1.5e-4)}, tolerance)
}

// Silencing a unit must show in that very unit of what is probed.
func TestActivationsBelongToTheirUnits(t *testing.T) {
	for _, r := range references(t)[:3] {
		learner, net := r.open(t, 1)
		state := must(learner.State())
		for _, layer := range net.Layers {
			if agent.Recyclable(layer) {
				net.Tensors[layer.Bias].Of(state.Online)[3] = -1e6
			}
		}
		check(learner.Restore(state))
		seen := map[int]bool{}
		check(learner.Activations(images("acting", 3, net.Input.ObservationBytes()), func(layer int, activations []float32) {
			seen[layer] = true
			l := net.Layers[layer]
			for i := 3; agent.Recyclable(l) && i < len(activations); i += l.Units {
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
	learner, net := r.open(t, 2)
	batch := r.batch(net, 0)
	batch.Read = func(int, []byte, []byte) replay.Transition { return replay.Transition{Action: 99} }
	if _, err := learner.Update(batch); err == nil || !strings.Contains(err.Error(), "out of bounds") || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v", err)
	}
	if _, err := learner.Update(r.batch(net, 0)); err != nil {
		t.Errorf("the next update failed too: %v", err)
	}
}
