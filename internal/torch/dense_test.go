//go:build libtorch

package torch

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dqn/dqn/tensor"
)

// inBF16 returns a worker whose layers are in bfloat16, on our kernels where the processor has them.
func inBF16(s *worker) *worker {
	return newWorker(placement{Options{Precision: "bf16"}, cpu}, s.shared)
}

// Small whole numbers are exact in bfloat16 too.
func TestOurProductsEqualLibtorchsOnRandomShapes(t *testing.T) {
	eachSeed(t, 200, func(s *worker, rng *rand.Rand) {
		size := func() int { return 1 + rng.IntN([]int{3, 40, 40, 150, 600}[rng.IntN(5)]) }
		n, in, out := size(), size(), size()
		if rng.IntN(10) == 0 {
			n, in, out = 1+rng.IntN(40), 1024+rng.IntN(600), 130+rng.IntN(200)
		}
		ours := s
		if fastBF16 && rng.IntN(2) == 0 {
			ours = inBF16(s)
			defer ours.close()
		}
		what := fmt.Sprint(ours.Precision, n, in, out)
		matrix := func(rows, columns int) tensor.Tensor {
			if rng.IntN(3) == 0 {
				return s.Permute(whole(s, rng, columns, rows), 1, 0)
			}
			return whole(s, rng, rows, columns)
		}
		x, weight, bias := s.Leaf(matrix(n, in)), s.Leaf(matrix(out, in)), s.Leaf(whole(s, rng, out))
		requireOurs(t, ours.canMultiply(x.Shape(), weight.Shape(), bias.Shape()), what)
		// A layer that is used twice adds to its own gradient.
		same(t, s, rng, "a linear layer "+what, s.Add(ours.LinearRelu(x, weight, bias), ours.Linear(x, weight, bias)),
			s.Add(s.Relu(s.stockLinear(x, weight, bias)), s.stockLinear(x, weight, bias)), x, weight, bias)

		a, b := matrix(n, in), matrix(in, out)
		requireOurs(t, ours.canMatMul(a, b), what)
		if !near(s, ours.RoughMatMul(a, b), s.Detach(s.MatMul(s.Leaf(a), b)), 0) {
			t.Errorf("the product %s differs", what)
		}
	})
}

func TestOurLinearLayerGivesARowOneResultInAnyBatch(t *testing.T) {
	eachSeed(t, 40, func(s *worker, rng *rand.Rand) {
		n, in, out := 2+rng.IntN(300), 1+rng.IntN(600), 1+rng.IntN(200)
		x, weight, bias, rough := normal(s, rng, n, in), normal(s, rng, out, in), normal(s, rng, out), inBF16(s)
		defer rough.close()
		for _, w := range []*worker{s, rough} {
			if w.kernelsApply() && !near(s, s.Narrow(w.Linear(x, weight, bias), 0, n-1, 1), w.Linear(s.Narrow(x, 0, n-1, 1), weight, bias), 0) {
				t.Errorf("%s %d %d %d differs", w.Precision, n, in, out)
			}
		}
	})
}

// Winograd's method makes bfloat16's errors of 0.2% about five times as large.
func TestBlocksInBFloat16AreCloseToLibtorchsInFloat32(t *testing.T) {
	if !fastBF16 {
		t.Skip("our kernels use bfloat16 only on AMD's processors that have it, so those go untested")
	}
	differed := false
	eachSeed(t, 300, func(s *worker, rng *rand.Rand) {
		x, b, leaves := randomBlock(s, rng)
		b.PoolKernel = 0 // whose winners rounding would change
		rough := inBF16(s)
		defer rough.close()
		ours, stock := rough.Convolve(x, b), stockBlock(s, x, b)
		differed = differed || !near(s, ours, stock, 1e-4)
		comparison{tolerance: 0.04, upstream: normal}.check(t, s, rng, fmt.Sprintf("%v %v %+v", x.Shape(), b.Weight.Shape(), b), ours, stock, leaves...)
		last := x.Shape()[0] - 1
		if b.Added == nil && !near(s, s.Narrow(ours, 0, last, 1), rough.Convolve(s.Narrow(x, 0, last, 1), b), 0) {
			t.Errorf("%v %v %+v depends on the batch", x.Shape(), b.Weight.Shape(), b)
		}
	})
	if !differed {
		t.Error("every block was in float32")
	}
}

func TestOurOptimizersAgreeWithLibtorchs(t *testing.T) {
	eachSeed(t, 20, func(s *worker, rng *rand.Rand) {
		stock := newWorker(placement{Options{LikeGPU: true}, cpu}, s.shared) // which has none of our kernels
		defer stock.close()
		n, rectified := 1+rng.IntN(40_000), rng.IntN(2) == 0
		start, gradient := []tensor.Tensor{normal(s, rng, n), normal(s, rng, n), s.Abs(normal(s, rng, n))}, normal(s, rng, n)
		scalars := &tensor.Constant{Values: []float32{float32(1 + rng.IntN(2000))}}
		if rectified {
			scalars.Values = []float32{rng.Float32(), rng.Float32()}
		}
		after := func(w *worker) []tensor.Tensor {
			own := func(x tensor.Tensor) tensor.Tensor { return s.AddScalar(x, 0) }
			run := Run{Weights: own(start[0]), Gradient: own(gradient), Means: own(start[1]), Squares: own(start[2]), Scalars: s.Constant(scalars)}
			w.adam(Step{Runs: []Run{run}, Beta1: 0.9, Beta2: 0.999, Epsilon: 0.01, Divisor: s.AddScalar(s.Zeros(1), 1.5), Rate: 0.3}, rectified)
			return []tensor.Tensor{run.Weights, run.Means, run.Squares}
		}
		if !slices.EqualFunc(after(s), after(stock), func(a, b tensor.Tensor) bool { return near(s, a, b, 1e-5) }) {
			t.Errorf("a step on %d weights differs, with rectified = %v", n, rectified)
		}
	})
}

func TestOurLinearLayerPassesOnNaN(t *testing.T) {
	eachSeed(t, 1, func(s *worker, rng *rand.Rand) {
		rough := inBF16(s)
		defer rough.close()
		x := s.Reshape(s.Constant(&tensor.Constant{Values: []float32{1, float32(math.NaN()), 2}}), 1, 3)
		for _, w := range []*worker{s, rough} {
			if y := values(s, w.LinearRelu(x, normal(s, rng, 1, 3), normal(s, rng, 1))); !math.IsNaN(float64(y[0])) {
				t.Errorf("%s gives %v", w.Precision, y)
			}
		}
	})
}
