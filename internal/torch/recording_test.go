//go:build libtorch

package torch

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/internal/crew"
	"github.com/dqn/dqn/tensor"
)

// operations each make a tensor of the shape of a and b from them, through some of what a loss may call.
var operations = map[string]func(s Worker, a, b tensor.Tensor) tensor.Tensor{
	"add": Worker.Add, "sub": Worker.Sub, "mul": Worker.Mul, "minimum": Worker.Minimum, "huber": Worker.Huber,
	"div":     func(s Worker, a, b tensor.Tensor) tensor.Tensor { return s.Div(a, s.AddScalar(s.Abs(b), 1)) },
	"scalars": func(s Worker, a, _ tensor.Tensor) tensor.Tensor { return s.DivScalar(s.Neg(s.MulScalar(a, 3)), 7) },
	"clamp":   func(s Worker, a, b tensor.Tensor) tensor.Tensor { return s.Add(s.Clamp(a, -0.5, 0.25), s.Relu(b)) },
	"where": func(s Worker, a, b tensor.Tensor) tensor.Tensor {
		return s.Where(s.Less(a, b), s.Tanh(a), s.Sigmoid(b))
	},
	"log": func(s Worker, a, _ tensor.Tensor) tensor.Tensor {
		return s.Log(s.Sqrt(s.AddScalar(s.Exp(s.Tanh(a)), 1)))
	},
	"inPlace": func(s Worker, a, b tensor.Tensor) tensor.Tensor { return s.ReluInPlace(s.AddInPlace(s.Neg(a), b)) },
	"softmax": func(s Worker, a, b tensor.Tensor) tensor.Tensor { return s.Mul(s.Softmax(a), s.LogSoftmax(b)) },
	"gelu":    func(s Worker, a, b tensor.Tensor) tensor.Tensor { return s.Add(s.Gelu(a), s.Cos(s.Erf(b))) },
	"sums":    func(s Worker, a, b tensor.Tensor) tensor.Tensor { return s.Add(s.Mul(a, s.Mean(b, 0)), s.Mean(b, -1)) },
	"all":     func(s Worker, a, b tensor.Tensor) tensor.Tensor { return s.Add(a, s.Tanh(s.MulScalar(s.Sum(b), 1e-3))) },
	"max": func(s Worker, a, b tensor.Tensor) tensor.Tensor {
		return s.Add(a, s.Gather(b, -1, s.Argmax(s.Detach(b), -1)))
	},
	"norm": func(s Worker, a, b tensor.Tensor) tensor.Tensor {
		return s.Mul(s.Sub(a, s.Max(a, 0)), s.Tanh(s.MulScalar(s.Norm(b), 0.01)))
	},
	"matmul": func(s Worker, a, b tensor.Tensor) tensor.Tensor {
		rows := s.Reshape(b, -1, sizeOf(b, -1))
		return s.MatMul(a, s.DivScalar(s.MatMul(s.Permute(rows, 1, 0), rows), float64(tensor.Size(b.Shape()))))
	},
	"layerNorm": func(s Worker, a, b tensor.Tensor) tensor.Tensor {
		row := s.Reshape(s.Narrow(s.Reshape(b, -1, sizeOf(b, -1)), 0, 0, 1), -1)
		return s.Add(b, s.MulScalar(s.LayerNorm(a, row, row), 0.01))
	},
	"pad": func(s Worker, a, _ tensor.Tensor) tensor.Tensor {
		n := sizeOf(a, -1)
		padded := s.Pad2D(s.Reshape(a, 1, 1, -1, n), 1, 0, 0.5)
		return s.Reshape(s.Narrow(s.Narrow(padded, 3, 0, n), 2, 1, sizeOf(padded, 2)-1), a.Shape()...)
	},
	"stack": func(s Worker, a, b tensor.Tensor) tensor.Tensor {
		return s.Reshape(s.SumOver(s.Stack([]tensor.Tensor{a, b, a}), 0), a.Shape()...)
	},
	"concat": func(s Worker, a, b tensor.Tensor) tensor.Tensor {
		n := sizeOf(a, -1)
		return s.Narrow(s.Concat([]tensor.Tensor{a, b}, -1), -1, n/2, n)
	},
}

// inRandomLayout returns a leaf of some shape, and the flat tensor in which it lies in any order of its dimensions.
func inRandomLayout(s Worker, rng *rand.Rand, shape []int) (leaf, flat tensor.Tensor) {
	order, stored := rng.Perm(len(shape)), make([]int, len(shape))
	for dim, place := range order {
		stored[place] = shape[dim]
	}
	flat = s.Zeros(tensor.Size(shape))
	return s.Leaf(s.Permute(s.Reshape(flat, stored...), order...)), flat
}

func TestOurReplaysAgreeWithLibtorchOnRandomWork(t *testing.T) {
	names := slices.Sorted(maps.Keys(operations))
	eachSeed(t, 300, func(s *worker, rng *rand.Rand) {
		shape := make([]int, 1+rng.IntN(4))
		for i := range shape {
			shape[i] = []int{1, 2, 3, 7, 16, 33}[rng.IntN(6)]
		}
		if len(shape) < 3 && rng.IntN(3) == 0 {
			shape[0] = 500 + rng.IntN(1000)
		}
		first, second := names[rng.IntN(len(names))], names[rng.IntN(len(names))]
		a, flatA := inRandomLayout(s, rng, shape)
		b, flatB := inRandomLayout(s, rng, shape)
		upstream := normal(s, rng, shape...)
		outputs := func() []tensor.Tensor {
			return []tensor.Tensor{s.Reshape(s.Zeros(tensor.Size(shape)), shape...), s.Neg(s.Detach(a)), s.Neg(s.Detach(b))}
		}
		work := func(into []tensor.Tensor) {
			y := s.Add(operations[second](s, operations[first](s, a, b), b), s.MulScalar(s.Mul(a, b), 0.1))
			s.Copy(into[0], s.Detach(y))
			s.AddGradients(s.Sum(s.Mul(y, upstream)), []tensor.Tensor{a, b}, into[1:], []bool{true, true})
		}
		replayed, stock, key, runs := outputs(), outputs(), new(int), 0
		for range 3 {
			s.Copy(flatA, normal(s, rng, tensor.Size(shape)))
			s.Copy(flatB, normal(s, rng, tensor.Size(shape)))
			s.RunAsGraph(key, func() {
				runs++
				work(replayed)
			})
			work(stock)
			for i := range stock {
				if !near(s, replayed[i], stock[i], 1e-4) || runs != 1 {
					t.Fatalf("%s and then %s on %v: output %d differs after %d runs in Go", first, second, shape, i, runs)
				}
			}
		}
	})
}

func TestOurReplaysPassOnNaNAndInfinityAsLibtorchDoes(t *testing.T) {
	eachSeed(t, 1, func(s *worker, _ *rand.Rand) {
		odd := []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, -2, 200}
		n := len(odd) * len(odd)
		a := s.Constant(tensor.Tabulate(n, func(i float64) float64 { return odd[int(i)/len(odd)] }))
		b := s.Constant(tensor.Tabulate(n, func(i float64) float64 { return odd[int(i)%len(odd)] }))
		alike := func(x, y float32) bool {
			return x == y || math.IsNaN(float64(x)) && math.IsNaN(float64(y)) || math.Abs(float64(x/y-1)) < 1e-5
		}
		for name, operation := range operations {
			result := s.Zeros(n)
			s.RunAsGraph(nil, func() { s.Copy(result, operation(s, a, b)) })
			if got, want := values(s, result), values(s, operation(s, a, b)); !slices.EqualFunc(got, want, alike) {
				t.Errorf("%s gives %v, want %v", name, got, want)
			}
		}
	})
}

func TestWorkThatFailsIsNotReplayed(t *testing.T) {
	pool := onCPU(t, Options{})
	for range 2 {
		err := pool.Do(func(w Worker) { w.RunAsGraph("key", func() { w.Add(w.Zeros(2), w.Zeros(3)) }) })
		if !strings.Contains(fmt.Sprint(err), "must match the size") {
			t.Errorf("got the error %v", err)
		}
	}
}

// Each of these kernels is large enough to be cut into several tasks.
func TestOurKernelsGiveOneResultOnAnyNumberOfThreads(t *testing.T) {
	run := func(precision string, threads int) (all []float32) {
		err := onCPU(t, Options{Crew: crew.New(threads), Precision: precision}).Each(1, threads, func(s Worker, _ int) {
			rng := rand.New(rand.NewPCG(1, 2))
			leaves := []tensor.Tensor{
				s.Leaf(normal(s, rng, 16, 3, 4, 4)), s.Leaf(normal(s, rng, 16)), s.Leaf(normal(s, rng, 32, 16, 3, 3)), s.Leaf(normal(s, rng, 32)),
				s.Leaf(normal(s, rng, 100, 32*8*8)), s.Leaf(normal(s, rng, 100)),
			}
			images, norms := normal(s, rng, 50, 3, 64, 64), s.Zeros(len(leaves))
			var sums, flat []tensor.Tensor
			for _, leaf := range leaves {
				flat = append(flat, s.Zeros(tensor.Size(leaf.Shape())))
				sums = append(sums, s.Reshape(flat[len(flat)-1], leaf.Shape()...))
			}
			for range 5 {
				s.RunAsGraph("key", func() {
					x := s.Convolve(images, tensor.ConvBlock{Weight: leaves[0], Bias: leaves[1], Stride: 2, PoolKernel: 2, PoolStride: 2, PoolPad: 1})
					x = s.MaxPool2D(s.Convolve(x, tensor.ConvBlock{Relu: true, Weight: leaves[2], Bias: leaves[3], Stride: 1, Pad: 1}), 2, 2, 0)
					x = s.LinearRelu(s.Reshape(s.Add(x, s.Max(x, 2)), 50, -1), leaves[4], leaves[5])
					s.AddGradients(s.Sum(x), leaves, sums, make([]bool, len(leaves)))
					s.Norms(norms, flat)
				})
			}
			for _, sum := range append(sums, norms) {
				all = append(all, values(s, sum)...)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		return all
	}
	for _, precision := range []string{"float32", "bf16"} {
		if one := run(precision, 1); one[0] == 0 || !slices.Equal(run(precision, 2), one) || !slices.Equal(run(precision, 5), one) {
			t.Errorf("in %s, the gradients depend on the threads", precision)
		}
	}
}
