//go:build libtorch

package learner_test

import (
	"math"
	"testing"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

// slope returns a learner whose first weight and bias have the given gradient in every update, with a rate of 1 and an ε of 10⁻⁵. The
// function takes a step from a bias of 0, and returns how far that fell.
func slope(t *testing.T, optimizer string, gradient float64) (*learner.Learner, func() float64) {
	spec := envwrap.Spec{Height: 1, Width: 1, Channels: 1, Stack: 1, Actions: 1, Float: true}
	net := must(nn.New(nn.Config{Trunk: nn.MLP(1), Input: spec, Atoms: 1, Members: 1}))
	weight, bias := net.Layers[0].Weight, net.Layers[0].Bias
	l := must(learner.Open(learner.Config{
		Options: learner.Options{Device: "cpu", Threads: 1, ShardSize: 1}, Network: net, Forward: learner.Forward{Actors: 1, Results: 1},
		Optimizer: learner.Optimizer{Name: optimizer, Rate: learner.Rate{Schedule: learner.Schedule{Start: 1}}, Epsilon: 1e-5},
		Objective: learner.Objective{Batches: 1, BatchSize: 1, Loss: func(s tensor.Scope, nets learner.Nets, _ learner.Shard) (tensor.Tensor, learner.Reports) {
			return s.MulScalar(s.Add(nets.Trained.Parameters[weight], nets.Trained.Parameters[bias]), gradient), nil
		}, Trains: func(_ learner.Shard, layer nn.Layer) bool { return layer.Bias == bias }},
	}))
	t.Cleanup(l.Close)
	return l, func() float64 {
		state := must(l.State())
		clear(state.Online)
		check(l.Restore(state))
		must(l.Update(learner.Samples{}))
		return -float64(net.Tensors[bias].Of(must(l.State()).Online)[0])
	}
}

// Under a constant gradient g, the mean square after t steps is 0.99ᵗ + (1 − 0.99ᵗ)·g². By the last step, ε is most of the divisor.
func TestTensorFlowsRMSPropStartsAtOneAlsoAfterAReset(t *testing.T) {
	const gradient = 1e-3
	l, step := slope(t, "rmsprop-tf", gradient)
	for _, steps := range []int{1500, 3} {
		for count := 1; count <= steps; count++ {
			left := math.Pow(0.99, float64(count))
			if got, want := step(), gradient/math.Sqrt(left+(1-left)*gradient*gradient+1e-5); !(math.Abs(got/want-1) < 1e-4) {
				t.Fatalf("step %d of %d is %v, want %v", count, steps, got, want)
			}
		}
		state := must(l.State())
		clear(state.Squares) // as ReDo and continual backprop do, which leave the count of steps
		check(l.Restore(state))
	}
}

// With a gradient equal to ε, every step of PyTorch's Adam is ½. TensorFlow's is r/(r + 1), where r is √(1 − 0.999ᵗ).
func TestTensorFlowsAdamAddsEpsilonBeforeItCorrectsTheBias(t *testing.T) {
	_, step := slope(t, "adam-tf", 1e-5)
	for count, want := range []float64{0.0306534, 0.0427967, 0.0519035} {
		if got := step(); !(math.Abs(got/want-1) < 1e-4) {
			t.Errorf("step %d is %v, want %v", count+1, got, want)
		}
	}
}
