//go:build libtorch

package learner_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func near(got, want []float32) bool {
	return slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-5 })
}

// open returns a learner with every weight at 1, for images of one row of two grey pixels.
func open(t *testing.T, build func(*nn.Builder), objective learner.Objective, unsharded bool) *learner.Learner {
	spec := envwrap.Spec{Height: 1, Width: 2, Channels: 1, Stack: 1, Actions: 1}
	net := must(nn.New(nn.Config{Trunk: nn.Trunk{Build: build, HeadWidth: 1}, Input: spec, Atoms: 1, Members: 1}))
	q := func(s tensor.Scope, m nn.Model, observations, _ tensor.Tensor) tensor.Tensor {
		return m.Head(s, 0, m.Features(s, observations))
	}
	l := must(learner.Open(learner.Config{
		Options: learner.Options{Device: "cpu", Threads: 2, ShardSize: 2, Unsharded: unsharded},
		Network: net, Optimizer: learner.Optimizer{Rate: learner.Rate{Schedule: learner.Schedule{Start: 1e-3}}, Epsilon: 1e-8},
		Forward: learner.Forward{Actors: 2, Compute: q, Results: 1}, Objective: objective,
	}))
	t.Cleanup(l.Close)
	check(l.Restore(learner.StateOf(net, slices.Repeat([]float32{1}, net.Size))))
	return l
}

// The variants of the loss in [twoBatches].
const throughTheHead, trunkOnly = 0, 1

// twoBatches returns a function that gives the flat gradient of two batches of three, where sample i's
// loss is (i + 1) times the output of the head or of the trunk. The trunk is one linear unit. The first
// batch's images are (1, 0), and the second's (0, 1).
func twoBatches(t *testing.T, unsharded bool) func(variant int) []float32 {
	var inputs learner.Inputs
	observations, factors := inputs.Observations(), inputs.Floats(1)
	l := open(t, func(b *nn.Builder) { b.Dense("linear", 1, nn.Uniform) }, learner.Objective{
		Batches: 2, BatchSize: 3, Inputs: inputs,
		Loss: func(s tensor.Scope, nets learner.Nets, shard learner.Shard) (tensor.Tensor, learner.Reports) {
			output := nets.Trained.Features(s, observations.Of(shard))
			if shard.Variant == throughTheHead {
				output = s.Reshape(nets.Trained.Head(s, 0, output), -1, 1)
			}
			return s.Mul(factors.Of(shard), output), nil
		},
		Trains: func(shard learner.Shard, layer nn.Layer) bool {
			return shard.Variant == throughTheHead || layer.Member == nn.InTrunk
		},
	}, unsharded)
	start := must(l.State())
	return func(variant int) []float32 {
		check(l.Restore(start))
		l.Fill(func(i int) { observations.Row(i)[i/3], factors.Row(i)[0] = 255, float32(i+1) })
		must(l.Update(learner.Samples{Variant: variant}))
		// After one step, Adam's mean is a tenth of the gradient.
		gradient := must(l.State()).Means
		for i := range gradient {
			gradient[i] *= 10
		}
		return gradient
	}
}

func TestBatchesThatTrainOneLayerAddTheirGradients(t *testing.T) {
	// The batches' mean factors are 2 and 5. The trunk's output is 2, and the hidden layer's 3.
	want := []float32{2, 5, 7, 7 * 2, 7, 7 * 3, 7}
	for _, unsharded := range []bool{false, true} {
		gradient := twoBatches(t, unsharded)
		for update := range 2 { // nothing of the first may be left in the second
			if got := gradient(throughTheHead); !near(got, want) {
				t.Errorf("unsharded %v: gradient %d is %v, want %v", unsharded, update, got, want)
			}
		}
	}
}

func TestALayerThatNoShardTrainsHasAZeroGradient(t *testing.T) {
	for _, unsharded := range []bool{false, true} {
		gradient := twoBatches(t, unsharded)
		gradient(throughTheHead) // leaves a gradient in the head
		if got, want := gradient(trunkOnly), []float32{2, 5, 7, 0, 0, 0, 0}; !near(got, want) {
			t.Errorf("unsharded %v: the gradient is %v, want %v", unsharded, got, want)
		}
	}
}

func TestAReportThatIsLeftOutIsZerosAndAnUnknownOneAnError(t *testing.T) {
	var inputs learner.Inputs
	observations := inputs.Observations()
	l := open(t, func(b *nn.Builder) { b.Dense("linear", 1, nn.Uniform) }, learner.Objective{
		Batches: 1, BatchSize: 1, Inputs: inputs, Reports: []string{"first", "second"},
		Loss: func(s tensor.Scope, nets learner.Nets, shard learner.Shard) (tensor.Tensor, learner.Reports) {
			q := nets.Trained.Head(s, 0, nets.Trained.Features(s, observations.Of(shard)))
			return q, learner.Reports{[]string{"first", "second", "third"}[shard.Variant]: s.AddScalar(s.MulScalar(q, 0), 7)}
		},
	}, false)
	for variant, want := range [][]float32{{7, 0}, {0, 7}} {
		reports := must(l.Update(learner.Samples{Variant: variant})).Reports
		if !slices.Equal(slices.Concat(reports["first"], reports["second"]), want) {
			t.Errorf("variant %d reports %v", variant, reports)
		}
	}
	if _, err := l.Update(learner.Samples{Variant: 2}); err == nil || !strings.Contains(err.Error(), `"third"`) {
		t.Errorf("got %v", err)
	}
}

func TestAConvolutionIsProbedWithItsUnitsVaryingFastest(t *testing.T) {
	point := nn.Window{Kernel: 1, Stride: 1}
	for reader, add := range map[string]func(*nn.Builder){
		"a dense layer": func(b *nn.Builder) { b.Dense("dense", 1, nn.Uniform).Activate() },
		"a convolution": func(b *nn.Builder) { b.Conv("second", 1, point, nn.Uniform).Activate() },
		"the head":      func(*nn.Builder) {},
	} {
		l := open(t, func(b *nn.Builder) { add(b.Conv("first", 3, point, nn.Uniform).Activate()) }, learner.Objective{Batches: 1, BatchSize: 1}, false)
		net, state := l.Network(), must(l.State())
		copy(net.Tensors[net.Layers[0].Bias].Of(state.Online), []float32{10, 20, 30}) // each unit adds its own to the pixel
		check(l.Restore(state))
		var got []float32
		check(l.Activations([][]byte{{0, 255}, {255, 0}}, func(layer int, activations []float32) {
			if layer == 0 {
				got = append(got, activations...)
			}
		}))
		if want := []float32{10, 20, 30, 11, 21, 31, 11, 21, 31, 10, 20, 30}; !near(got, want) {
			t.Errorf("before %s the activations are %v, want %v", reader, got, want)
		}
	}
}
