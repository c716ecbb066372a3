//go:build libtorch

package torch

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/tensor"
)

// onCPU returns a pool with options that Open would allow only on a GPU.
func onCPU(t *testing.T, options Options) Pool {
	p, err := newPool(placement{options, cpu})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

// whole returns small whole numbers. Their sums are exact in any order, and they often tie.
func whole(s Worker, rng *rand.Rand, shape ...int) tensor.Tensor {
	return s.Reshape(s.Constant(tensor.Tabulate(tensor.Size(shape), func(float64) float64 { return float64(rng.IntN(7) - 3) })), shape...)
}

func values(s Worker, t tensor.Tensor) []float32 {
	read := make([]float32, tensor.Size(t.Shape()))
	s.Read(t, read)
	return read
}

// gradients returns those of a scalar for some leaves.
func gradients(s Worker, loss tensor.Tensor, leaves ...tensor.Tensor) (sums []tensor.Tensor) {
	for _, leaf := range leaves {
		sums = append(sums, s.Reshape(s.AddScalar(s.Zeros(tensor.Size(leaf.Shape())), 7), leaf.Shape()...))
	}
	s.AddGradients(loss, leaves, sums, slices.Repeat([]bool{true}, len(leaves)))
	return sums
}

// near reports whether two tensors differ by at most a share of the second's largest value.
func near(s Worker, a, b tensor.Tensor, tolerance float64) bool {
	got, want := values(s, a), values(s, b)
	limit := tolerance * float64(max(slices.Max(want), -slices.Min(want)))
	return slices.Equal(a.Shape(), b.Shape()) && slices.EqualFunc(got, want, func(g, w float32) bool { return g == w || math.Abs(float64(g-w)) <= limit })
}

// comparison is a way to compare two layers.
type comparison struct {
	tolerance float64                                        // as a share of the largest value
	upstream  func(Worker, *rand.Rand, ...int) tensor.Tensor // draws the gradient of their results
}

var (
	same  = comparison{tolerance: 0, upstream: whole}.check
	agree = comparison{tolerance: 1e-4, upstream: normal}.check
)

// check compares two layers' results, and their gradients for the leaves.
func (c comparison) check(t *testing.T, s Worker, rng *rand.Rand, what string, ours, stock tensor.Tensor, leaves ...tensor.Tensor) {
	if !near(s, ours, stock, c.tolerance) {
		t.Errorf("%s: the results differ", what)
		return
	}
	upstream := c.upstream(s, rng, stock.Shape()...)
	want := gradients(s, s.Sum(s.Mul(stock, upstream)), leaves...)
	for i, got := range gradients(s, s.Sum(s.Mul(ours, upstream)), leaves...) {
		if !near(s, got, want[i], c.tolerance) {
			t.Errorf("%s: gradient %d differs", what, i)
		}
	}
}

// requireOurs fails a comparison whose own side would be left to libtorch, and so could not differ.
func requireOurs(t *testing.T, applies bool, what ...any) {
	t.Helper()
	if !applies {
		t.Error("this would compare libtorch with itself:", fmt.Sprint(what...))
	}
}

// skipWithout skips a test on a processor that lacks some instructions, which `make test` announces. If they are
// there but hidden, as by ATEN_CPU_CAPABILITY, nothing would say so, and the test fails.
func skipWithout(t *testing.T, instructions string) {
	t.Helper()
	processor, err := os.ReadFile("/proc/cpuinfo")
	if err != nil {
		t.Fatal(err)
	}
	if slices.Contains(strings.Fields(string(processor)), instructions) {
		t.Fatalf("this processor has %s, but those kernels would go untested; unset ATEN_CPU_CAPABILITY", instructions)
	}
	t.Skipf("this processor lacks %s, so those kernels go untested", instructions)
}

// The tests called TestOur… run at the widest width that the processor has. This one covers the other.
func TestBothWidthsOfOurKernelsAreTested(t *testing.T) {
	if vectorBits != 512 {
		skipWithout(t, "avx512f")
	}
	again := exec.Command(os.Args[0], "-test.v", "-test.run", "^TestOur")
	again.Env = append(os.Environ(), "ATEN_CPU_CAPABILITY=avx2")
	out, err := again.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "testing the kernels of 256 bits") {
		t.Errorf("held to AVX2: %v\n%s", err, out)
	}
}

func TestOurLayersEqualLibtorchsOnRandomShapes(t *testing.T) {
	eachSeed(t, 150, func(s *worker, rng *rand.Rand) {
		n, in, out := 1+rng.IntN(5), []int{1, 3, 4, 16, 32, 48, 80}[rng.IntN(7)], 16*(1+rng.IntN(5))
		kernel, stride := 1+rng.IntN(5), 1+rng.IntN(4)
		pad := rng.IntN(kernel/2 + 1)
		shape := []int{n, in, kernel + rng.IntN(12), kernel + rng.IntN(12)}
		what := fmt.Sprint(shape, out, kernel, stride, pad)
		matches := same
		if kernel == 2*stride || kernel == 3*stride {
			matches = agree // Winograd's method has fractions, so it rounds even whole numbers
		}

		x, weight, bias := whole(s, rng, shape...), s.Leaf(whole(s, rng, out, in, kernel, kernel)), s.Leaf(whole(s, rng, out))
		requireOurs(t, s.canConvolve(x, weight, bias, stride, pad), what)
		matches(t, s, rng, "a first convolution "+what, s.Conv2D(x, weight, bias, stride, pad), s.stockConv2D(x, weight, bias, stride, pad), weight, bias)

		// Only a first convolution may have channels that do not fill whole vectors.
		shape[1] = (in + lanes - 1) / lanes * lanes
		what = fmt.Sprint(shape, out, kernel, stride, pad)
		x, weight = s.Leaf(whole(s, rng, shape...)), s.Leaf(whole(s, rng, out, shape[1], kernel, kernel))
		requireOurs(t, s.canConvolve(x, weight, bias, stride, pad) && s.canMaxPool(shape, kernel, stride, pad), what)
		matches(t, s, rng, "a convolution "+what, s.Conv2D(x, weight, bias, stride, pad), s.stockConv2D(x, weight, bias, stride, pad), x, weight, bias)
		same(t, s, rng, "a max-pool "+what, s.MaxPool2D(x, kernel, stride, pad), s.stockMaxPool2D(x, kernel, stride, pad), x)
		padded := func() tensor.Tensor { return s.Pad2D(x, 0, 1, math.Inf(-1)) }
		requireOurs(t, s.canMaxPool(padded().Shape(), 2, stride, 0), what)
		same(t, s, rng, "a max-pool over −∞ "+what, s.MaxPool2D(padded(), 2, stride, 0), s.stockMaxPool2D(padded(), 2, stride, 0), x)
	})
}

func TestOurImagesEqualLibtorchs(t *testing.T) {
	eachSeed(t, 1, func(s *worker, _ *rand.Rand) {
		for _, shape := range [][]int{{2, 1, 5, 7, 3}, {3, 4, 9, 6, 1}, {2, 2, 4, 3, 3}, {1, 1, 1, 1, 1}} {
			input := s.Bytes(tensor.Size(shape))
			_, _ = rand.NewChaCha8([32]byte{}).Read(input.Data())
			bytes := s.Reshape(input.Upload(s, 0, len(input.Data())), shape...)
			near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-7 }
			requireOurs(t, s.kernelsApply(), shape)
			if !slices.EqualFunc(values(s, s.Images(bytes)), values(s, s.stockImages(bytes)), near) {
				t.Errorf("%v differs", shape)
			}
		}
	})
}

// Without the CUDA libraries no recording can succeed.
func TestWorkThatCannotBeRecordedIsDoneEachTime(t *testing.T) {
	var warnings []string
	done, pool := 0, onCPU(t, Options{Graphs: "true", Warn: func(warning string) { warnings = append(warnings, warning) }})
	err := pool.Each(10, 1, func(s Worker, _ int) { s.RunAsGraph("key", func() { done++ }) })
	if err != nil || done != 10 || len(warnings) != 1 {
		t.Errorf("done %d times, with %v and %q", done, err, warnings)
	}
}

func TestOurLayersTakeOperandsOfAnyLayout(t *testing.T) {
	eachSeed(t, 1, func(s *worker, rng *rand.Rand) {
		x, stored, pairs := s.Leaf(whole(s, rng, 5, 32)), s.Leaf(whole(s, rng, 32, 48)), s.Leaf(whole(s, rng, 48, 2))
		layers := func(layer func(x, weight, bias tensor.Tensor) tensor.Tensor, x tensor.Tensor) tensor.Tensor {
			everyOther := s.Reshape(s.Narrow(pairs, 1, 0, 1), 48)
			return layer(x, s.Permute(stored, 1, 0), everyOther)
		}
		requireOurs(t, s.canMultiply(x.Shape(), []int{48, 32}, []int{48}), "a transposed weight")
		same(t, s, rng, "a transposed weight and a strided bias", layers(s.Linear, x), layers(s.stockLinear, x), x, stored, pairs)
		for _, shape := range [][]int{{3, 32, 32}, {2, 3, 4, 32}} {
			x = s.Leaf(whole(s, rng, shape...))
			same(t, s, rng, fmt.Sprint("an input of ", shape), layers(s.Linear, x), layers(s.stockLinear, x), x, stored, pairs)
		}

		images, filters := whole(s, rng, 2, 3, 6, 6), s.Leaf(whole(s, rng, 48, 3, 5, 5))
		bias := func() tensor.Tensor { return s.Reshape(s.Narrow(pairs, 1, 0, 1), 48) }
		requireOurs(t, s.canConvolve(images, filters, bias(), 1, 1), "a strided bias")
		same(t, s, rng, "a convolution's strided bias", s.Conv2D(images, filters, bias(), 1, 1), s.stockConv2D(images, filters, bias(), 1, 1), filters, pairs)
	})
}

// Our kernel takes only rows, so this checks that a vector is left to libtorch.
func TestALinearLayerTakesAVector(t *testing.T) {
	err := onCPU(t, Options{}).Do(func(w Worker) {
		filled := func(value float64, shape ...int) tensor.Tensor {
			return w.Reshape(w.AddScalar(w.Zeros(tensor.Size(shape)), value), shape...)
		}
		y := w.Linear(filled(2, 16), filled(3, 2, 16), filled(1, 2))
		if got := values(w, y); !slices.Equal(y.Shape(), []int{2}) || !slices.Equal(got, []float32{97, 97}) {
			t.Errorf("got %v", got)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnotherPoolDoesNotChangeAPoolsPrecision(t *testing.T) {
	fast := onCPU(t, Options{Precision: "tf32"})
	holdTF32(false)() // as the pool does that tries a GPU, or any of float32
	err := fast.Do(func(Worker) {
		if !tf32Allowed() {
			t.Error("a job of a tf32 pool runs without TF32")
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}

// A graph repeats the very same call, so only a tensor can bring it a new rate. With a steady
// gradient, each step of Adam moves a weight by the rate.
func TestOneStepOfAdamRepeatedFollowsItsScheduledRate(t *testing.T) {
	err := onCPU(t, Options{}).Do(func(w Worker) {
		rate, count, one := w.Floats(1), w.Floats(1), w.AddScalar(w.Zeros(1), 1)
		run := Run{Weights: w.Zeros(1), Gradient: w.AddScalar(w.Zeros(1), 3), Means: w.Zeros(1), Squares: w.Zeros(1), Scalars: count.Upload(w, 0, 1)}
		step := Step{Runs: []Run{run}, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8, Divisor: one, Rate: 1, ScheduledRate: rate.Upload(w, 0, 1)}
		for i, r := range []float32{0.5, 0.25, 0.125} {
			rate.Data()[0], count.Data()[0] = r, float32(i+1)
			w.Adam(step)
		}
		if got := values(w, run.Weights)[0]; math.Abs(float64(got)+0.875) > 1e-5 {
			t.Errorf("the weight is %v, want −0.875", got)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}
