//go:build libtorch

package gym_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/envwrap/gym"
)

func TestManyOrMixedActionsAreVectorsThatBeginWithTheChoices(t *testing.T) {
	for kind, c := range map[string]struct {
		choices      int
		action       []float32
		bounds, want string
	}{
		"many":       {3, []float32{19, 3, 0}, "[0 0 0] [19 29 39]", "map[a:24 b:3 c:-7]"},
		"switches":   {16, slices.Repeat([]float32{0, 1}, 8), fmt.Sprint(make([]int, 16), slices.Repeat([]int{1}, 16)), "map[a:0 b:1 c:0]"},
		"mixed":      {2, []float32{2, 0, 32.5}, "[0 0 20] [2 1 80]", "map[a:32.5 b:3 c:-1]"},
		"mixed-dict": {1, []float32{1, 0.25, -1.5}, "[0 0 -2] [1 1 0]", "map[a:0.25 b:1 c:-1.5]"},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			pool := gym.NewPool(changed(taking(kind), reporting))
			env := must(pool.Open()).(envwrap.Continuous)
			defer env.Close()
			must(env.Start(0))
			if spec := env.Spec(); spec.Actions != 0 || spec.ActionDims != len(c.action) || spec.ChoiceDims != c.choices {
				t.Errorf("got %+v", spec)
			}
			if bounds, step := fmt.Sprint(env.Bounds()), must(env.StepVector(c.action)); bounds != c.bounds || fmt.Sprint(step.Info) != c.want {
				t.Errorf("got %s and %+v", bounds, step)
			}
			if err := envwrap.Conform(pool.Open, []int{0, 1}, 30); err != nil {
				t.Error(err)
			}
		})
	}
}
