//go:build libtorch

package torch

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func cpu(t *testing.T, options Options) *Pool {
	options.Device = CPU
	pool, err := NewPool(options, 1)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	return pool
}

// whole returns small whole numbers. Their sums are exact in any order, and they often tie.
func whole(s *Scope, rng *rand.Rand, shape ...int) Tensor {
	return s.Reshape(s.Tabulate(Size(shape), func(float64) float64 { return float64(rng.IntN(7) - 3) }), shape...)
}

func values(s *Scope, t Tensor) []float32 {
	read := make([]float32, Size(t.Shape()))
	s.Read(t, read)
	return read
}

// same checks that two layers give exactly the same result, and the same gradients for the leaves.
func same(t *testing.T, s *Scope, rng *rand.Rand, what string, ours, stock Tensor, leaves ...Tensor) {
	if !slices.Equal(ours.Shape(), stock.Shape()) || !slices.Equal(values(s, ours), values(s, stock)) {
		t.Errorf("%s: the results differ", what)
		return
	}
	upstream := whole(s, rng, stock.Shape()...)
	want := s.Gradients(s.Sum(s.Mul(stock, upstream)), leaves)
	for i, got := range s.Gradients(s.Sum(s.Mul(ours, upstream)), leaves) {
		if !slices.Equal(values(s, got), values(s, want[i])) {
			t.Errorf("%s: gradient %d differs", what, i)
		}
	}
}

// On a processor without AVX-512 both sides are libtorch's.
func TestOurLayersEqualLibtorchsOnRandomShapes(t *testing.T) {
	err := cpu(t, Options{}).Each(150, func(s *Scope, seed int) {
		rng := rand.New(rand.NewPCG(uint64(seed), 0))
		n, in, out := 1+rng.IntN(5), []int{1, 3, 4, 16, 32, 48, 80}[rng.IntN(7)], 16*(1+rng.IntN(5))
		kernel, stride := 1+rng.IntN(5), 1+rng.IntN(4)
		pad := rng.IntN(kernel/2 + 1)
		shape := []int{n, in, kernel + rng.IntN(12), kernel + rng.IntN(12)}
		what := fmt.Sprint(shape, out, kernel, stride, pad)

		x, weight, bias := whole(s, rng, shape...), s.Leaf(whole(s, rng, out, in, kernel, kernel)), s.Leaf(whole(s, rng, out))
		same(t, s, rng, "a first convolution "+what, s.Conv2D(x, weight, bias, stride, pad), s.stockConv2D(x, weight, bias, stride, pad), weight, bias)
		x = s.Leaf(x)
		same(t, s, rng, "a convolution "+what, s.Conv2D(x, weight, bias, stride, pad), s.stockConv2D(x, weight, bias, stride, pad), x, weight, bias)
		same(t, s, rng, "a max-pool "+what, s.MaxPool2D(x, kernel, stride, pad), s.stockMaxPool2D(x, kernel, stride, pad), x)

		n, in, out = 1+rng.IntN(150), 16*(1+rng.IntN(40)), 1+rng.IntN(200)
		x, weight, bias = s.Leaf(whole(s, rng, n, in)), s.Leaf(whole(s, rng, out, in)), s.Leaf(whole(s, rng, out))
		same(t, s, rng, fmt.Sprint("a linear layer ", n, in, out), s.Linear(x, weight, bias), s.stockLinear(x, weight, bias), x, weight, bias)
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestOurImagesEqualLibtorchs(t *testing.T) {
	shapes := [][]int{{2, 1, 5, 7, 3}, {3, 4, 9, 6, 1}, {2, 2, 4, 3, 3}, {1, 1, 1, 1, 1}}
	err := cpu(t, Options{}).Each(len(shapes), func(s *Scope, i int) {
		input := NewInput[byte](s, Size(shapes[i]))
		_, _ = rand.NewChaCha8([32]byte{}).Read(input.Data)
		bytes := s.Reshape(input.Upload(s, 0, len(input.Data)), shapes[i]...)
		near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-7 }
		if !slices.EqualFunc(values(s, s.Images(bytes)), values(s, s.stockImages(bytes)), near) {
			t.Errorf("%v differs", shapes[i])
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}

// Without the CUDA libraries no recording can succeed.
func TestWorkThatCannotBeRecordedIsDoneEachTime(t *testing.T) {
	var warnings []string
	done, pool := 0, cpu(t, Options{Graphs: true, Warn: func(warning string) { warnings = append(warnings, warning) }})
	err := pool.Each(10, func(s *Scope, _ int) { s.Replay("key", func() { done++ }) })
	if err != nil || done != 10 || len(warnings) != 1 {
		t.Errorf("done %d times, with %v and %q", done, err, warnings)
	}
}
