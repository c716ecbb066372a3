//go:build libtorch

package torch

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/tensor"
)

// equalsStock checks that an operation on a GPU repeats, and has the results and the gradient of libtorch's own.
// Its operand is small whole numbers, so maxima often tie.
func equalsStock(t *testing.T, shape []int, ours, stock func(s *worker, x tensor.Tensor) tensor.Tensor) (stockErr error) {
	t.Helper()
	pool := onCPU(t, Options{LikeGPU: true})
	run := func(operation func(*worker, tensor.Tensor) tensor.Tensor) (numbers []float32, err error) {
		err = pool.Do(func(w Worker) {
			rng := rand.New(rand.NewPCG(1, 2))
			x := w.Leaf(whole(w, rng, shape...))
			y := operation(w.(*worker), x)
			gradient := gradients(w, w.Sum(w.Mul(y, whole(w, rng, y.Shape()...))), x)[0]
			numbers = append(values(w, y), values(w, gradient)...)
		})
		return numbers, err
	}
	want, stockErr := run(stock)
	if got, err := run(ours); err != nil || !slices.Equal(got, want) || len(got) == 0 {
		t.Errorf("%v differs from libtorch, with the error %v", shape, err)
	}
	return stockErr
}

func TestAdaptivePoolingRepeatsOnAGPUAndEqualsLibtorchs(t *testing.T) {
	// The first two are those of btr on Atari and on Procgen.
	for _, c := range []struct{ height, width, side int }{{11, 11, 6}, {8, 8, 6}, {1, 1, 6}, {4, 13, 6}, {7, 5, 1}, {12, 6, 3}, {9, 9, 2}} {
		err := equalsStock(t, []int{3, 5, c.height, c.width},
			func(s *worker, x tensor.Tensor) tensor.Tensor { return s.AdaptiveMaxPool2D(x, c.side) },
			func(s *worker, x tensor.Tensor) tensor.Tensor { return s.stockAdaptiveMaxPool2D(x, c.side) })
		if !strings.Contains(fmt.Sprint(err), "adaptive_max_pool2d_backward does not give the same result twice") {
			t.Errorf("libtorch's own pool gave the error %v", err)
		}
	}
}

func TestAGatherOfSeveralIndicesRepeatsOnAGPUAndEqualsLibtorchs(t *testing.T) {
	for _, dim := range []int{1, -1} {
		thrice := func(s *worker, x tensor.Tensor) tensor.Tensor {
			best, worst := s.Argmax(x, 1), s.Argmax(s.Neg(x), 1)
			return s.Concat([]tensor.Tensor{best, worst, best, best}, 1)
		}
		err := equalsStock(t, []int{6, 5},
			func(s *worker, x tensor.Tensor) tensor.Tensor { return s.Gather(x, dim, thrice(s, x)) },
			func(s *worker, x tensor.Tensor) tensor.Tensor { return s.stockGather(x, dim, thrice(s, x)) })
		if !strings.Contains(fmt.Sprint(err), "scatter_add_ does not give the same result twice") {
			t.Errorf("libtorch's own gather gave the error %v", err)
		}
	}
}

func TestAGPUHasGraphsUnlessToldNotAndNamesOnlyAPrecisionThatItHas(t *testing.T) {
	for asked, want := range map[string]string{"": "true", "auto": "true", "true": "true", "false": "false"} {
		if got := (Options{Graphs: asked}).forGPU(true).Graphs; got != want {
			t.Errorf("graphs %q became %q", asked, got)
		}
	}
	for asked, want := range map[string][2]string{
		"auto": {"tf32", "float32"}, "tf32": {"tf32", "float32"}, "float32": {"float32", "float32"}, "bf16": {"bf16", "bf16"},
	} {
		options := Options{Precision: asked}
		if got := [2]string{options.forGPU(true).Precision, options.forGPU(false).Precision}; got != want {
			t.Errorf("%s became %v, with TF32 and without", asked, got)
		}
	}
}

func TestProgressIsTheShareOfSomeStepsThatHasPassed(t *testing.T) {
	for _, options := range []Options{{}, {LikeGPU: true}} {
		pool := onCPU(t, options)
		for step, want := range map[int]float32{0: 0, 100: 0.25, 400: 1, 2_000_000_000: 1} {
			pool.SetStep(step)
			var got []float32
			if err := pool.Do(func(w Worker) { got = values(w, w.Progress(400)) }); err != nil || !slices.Equal(got, []float32{want}) {
				t.Errorf("at step %d it is %v, want %v (%v)", step, got, want, err)
			}
		}
		if err := pool.Do(func(w Worker) { w.Progress(0) }); !strings.Contains(fmt.Sprint(err), "1 step or more") {
			t.Errorf("no steps gave the error %v", err)
		}
	}
}

func TestAConstantThatChangesIsRefused(t *testing.T) {
	pool, weight := onCPU(t, Options{}), &tensor.Constant{Values: []float32{1}}
	use := func(w Worker) { w.Constant(weight) }
	if err := pool.Do(use); err != nil {
		t.Fatal(err)
	}
	weight.Values[0] = 0.5
	if err := pool.Do(use); !strings.Contains(fmt.Sprint(err), "a tensor.Constant has changed") {
		t.Errorf("got the error %v", err)
	}
}
