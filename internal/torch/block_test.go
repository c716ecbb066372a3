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

func normal(s Worker, rng *rand.Rand, shape ...int) tensor.Tensor {
	return s.Reshape(s.Constant(tensor.Tabulate(tensor.Size(shape), func(float64) float64 { return rng.NormFloat64() })), shape...)
}

// randomBlock returns images and a block, of which half have a kernel that Winograd's method takes.
func randomBlock(s Worker, rng *rand.Rand) (x tensor.Tensor, b tensor.ConvBlock, leaves []tensor.Tensor) {
	n, in, out := 1+rng.IntN(7), []int{1, 3, 4, 5, 16, 16, 17, 32, 48}[rng.IntN(9)], 16*(1+rng.IntN(3))
	b = tensor.ConvBlock{Relu: rng.IntN(2) == 0, Stride: []int{1, 1, 1, 2, 3, 4}[rng.IntN(6)], Pad: rng.IntN(3)}
	kernel := []int{1 + rng.IntN(5), 1 + rng.IntN(5), 2 * b.Stride, 3 * b.Stride}[rng.IntN(4)]
	x = normal(s, rng, n, in, kernel+rng.IntN(20), kernel+rng.IntN(20))
	b.Weight, b.Bias = s.Leaf(normal(s, rng, out, in, kernel, kernel)), s.Leaf(normal(s, rng, out))
	leaves = []tensor.Tensor{b.Weight, b.Bias}
	if rng.IntN(4) == 0 {
		b.Scale, b.Shift = 4, -1.4
	}
	if in >= 16 && rng.IntN(4) > 0 {
		x = s.Leaf(x)
		leaves = append(leaves, x)
	}
	shape := s.(*worker).stockConv2D(x, b.Weight, b.Bias, b.Stride, b.Pad).Shape()
	switch ending := rng.IntN(6); ending {
	case 0, 1:
		b.Added = s.Leaf(normal(s, rng, shape[ending:]...))
		leaves = append(leaves, b.Added)
	case 2, 3, 4:
		b.PoolKernel = 1 + rng.IntN(min(shape[2], shape[3]))
		b.PoolStride, b.PoolPad = 1+rng.IntN(b.PoolKernel), rng.IntN(b.PoolKernel/2+1)
	}
	return x, b, leaves
}

func stockBlock(s *worker, x tensor.Tensor, b tensor.ConvBlock) tensor.Tensor {
	if b.Scale != 0 {
		x = s.AddScalar(s.MulScalar(x, b.Scale), b.Shift)
	}
	if b.Relu {
		x = s.Relu(x)
	}
	x = s.stockConv2D(x, b.Weight, b.Bias, b.Stride, b.Pad)
	if b.Added != nil {
		x = s.Add(x, b.Added)
	}
	if b.PoolKernel > 0 {
		x = s.stockMaxPool2D(x, b.PoolKernel, b.PoolStride, b.PoolPad)
	}
	return x
}

// eachSeed runs a test of our kernels, at the width that this process uses.
func eachSeed(t *testing.T, seeds int, test func(s *worker, rng *rand.Rand)) {
	if vectorBits == 0 {
		skipWithout(t, "avx2")
	}
	t.Logf("testing the kernels of %d bits", vectorBits)
	err := onCPU(t, Options{}).Each(seeds, 1, func(w Worker, seed int) { test(w.(*worker), rand.New(rand.NewPCG(uint64(seed), 1))) })
	if err != nil {
		t.Fatal(err)
	}
}

func TestOurBlocksAgreeWithLibtorchOnRandomShapes(t *testing.T) {
	eachSeed(t, 400, func(s *worker, rng *rand.Rand) {
		x, b, leaves := randomBlock(s, rng)
		if b.PoolKernel > 0 && b.Relu {
			b.Shift, b.Scale = 9, 1 // or patches of zeros would tie, and rounding would choose the winner
		}
		what := fmt.Sprintf("%v %v %+v", x.Shape(), b.Weight.Shape(), b)
		requireOurs(t, s.canConvolve(s.Detach(x), b.Weight, b.Bias, b.Stride, b.Pad), what)
		agree(t, s, rng, what, s.Convolve(x, b), stockBlock(s, x, b), leaves...)
	})
}

// An on-policy agent relies on this, since it acts on some observations and then learns from them in other batches.
func TestOurBlocksGiveAnImageOneResultInAnyBatch(t *testing.T) {
	eachSeed(t, 100, func(s *worker, rng *rand.Rand) {
		x, b, _ := randomBlock(s, rng)
		x, b.Added = s.Detach(x), nil
		last := x.Shape()[0] - 1
		if !slices.Equal(values(s, s.Narrow(s.Convolve(x, b), 0, last, 1)), values(s, s.Convolve(s.Narrow(x, 0, last, 1), b))) {
			t.Errorf("%v %v %+v differs", x.Shape(), b.Weight.Shape(), b)
		}
	})
}

func TestOurBlocksReadBytesAsTheyReadFloats(t *testing.T) {
	eachSeed(t, 100, func(s *worker, rng *rand.Rand) {
		b := tensor.ConvBlock{Scale: 4, Shift: -1.4, Stride: 1 + rng.IntN(4), Pad: rng.IntN(3), PoolKernel: rng.IntN(2) * 2, PoolStride: 2, PoolPad: 1}
		kernel := []int{1 + rng.IntN(5), 2 * b.Stride}[rng.IntN(2)]
		shape := []int{1 + rng.IntN(7), []int{1, 2, 4}[rng.IntN(3)], kernel + rng.IntN(30), kernel + rng.IntN(90), 1 + 2*rng.IntN(2)}
		input := s.Bytes(tensor.Size(shape))
		for i := range input.Data() {
			input.Data()[i] = byte(rng.Uint32())
		}
		bytes := s.Reshape(input.Upload(s, 0, len(input.Data())), shape...)
		b.Weight, b.Bias = s.Leaf(normal(s, rng, 16, shape[1]*shape[4], kernel, kernel)), s.Leaf(normal(s, rng, 16))
		frames := s.Images(bytes)
		same(t, s, rng, fmt.Sprintf("%v %d %+v", shape, kernel, b), s.Convolve(frames, b), s.Convolve(s.Detach(s.Images(bytes)), b), b.Weight, b.Bias)
		if _, bytes := unconverted(frames); bytes == nil {
			t.Errorf("%v: the frames were converted", shape)
		}
	})
}

func TestOurBlocksPassOnNaN(t *testing.T) {
	eachSeed(t, 1, func(s *worker, rng *rand.Rand) {
		pixels := tensor.Tabulate(16*8*8, func(float64) float64 { return 1 })
		pixels.Values[100] = float32(math.NaN())
		x := s.Reshape(s.Constant(pixels), 1, 16, 8, 8)
		for _, kernel := range []int{1, 3} {
			b := tensor.ConvBlock{Relu: true, Weight: normal(s, rng, 16, 16, kernel, kernel), Bias: normal(s, rng, 16), Stride: 1, PoolKernel: 2, PoolStride: 2}
			if sum := values(s, s.Sum(s.Max(s.Convolve(x, b), 2)))[0]; !math.IsNaN(float64(sum)) {
				t.Errorf("with a kernel of %d, the results sum to %v", kernel, sum)
			}
		}
	})
}

func TestOurSmallKernelsAgreeWithLibtorchOnRandomShapes(t *testing.T) {
	eachSeed(t, 60, func(s *worker, rng *rand.Rand) {
		stock := newWorker(placement{Options{LikeGPU: true}, cpu}, s.shared) // which has none of our kernels
		defer stock.close()

		dim, x := 2+rng.IntN(2), s.Leaf(whole(s, rng, 1+rng.IntN(4), 16*(1+rng.IntN(3)), 1+rng.IntN(9), 1+rng.IntN(9)))
		requireOurs(t, s.canLineMax(x, dim), x.Shape(), dim)
		agree(t, s, rng, fmt.Sprint("the maxima of ", x.Shape(), dim), s.Max(x, dim), stock.Max(x, dim), x)

		vector, norm := normal(s, rng, 1+rng.IntN(100_000)), s.Zeros(1)
		s.Norms(norm, []tensor.Tensor{vector})
		if got, want := values(s, norm)[0], values(s, s.Norm(vector))[0]; math.Abs(float64(got/want)-1) > 1e-5 {
			t.Errorf("the norm of %v values is %v, want %v", vector.Shape(), got, want)
		}
	})
}
