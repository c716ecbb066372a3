//go:build libtorch && gpu

package dqn_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/dqn/dqn/learner/testdata/pytorch"

	"github.com/dqn/dqn/internal/agents/dqn"
	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/nn"
)

func onGPU(t *testing.T, precision, graphs string) func(*dqn.Config) {
	open := pytorch.ExpectGraphs(t, graphs == "true", torch.Open)
	return func(c *dqn.Config) {
		c.OpenPool = open
		c.Device, c.Precision, c.Graphs, c.Warn = "cuda", precision, graphs, func(warning string) { t.Error(warning) }
	}
}

func TestGPUAgreesWithPyTorch(t *testing.T) {
	for _, graphs := range []string{"false", "true"} {
		t.Run(fmt.Sprint("graphs=", graphs), func(t *testing.T) { agreeWith(t, references(t), onGPU(t, "float32", graphs)) })
	}
}

// Every input changes from step to step, and the weights are replaced midway, as by a reset.
func TestGPUGraphsChangeNoResult(t *testing.T) {
	for k, r := range slices.Repeat(references(t), 3) {
		precision := []string{"float32", "tf32", "bf16"}[k/len(references(t))]
		var seen [2][]any
		for i := range seen {
			l, net := r.open(t, 2, onGPU(t, precision, fmt.Sprint(i == 1)))
			start := must(l.State())
			for step := range 30 {
				if step == 20 {
					check(l.Restore(start))
				}
				name := fmt.Sprint("acting", step)
				estimates := must(l.Values(pytorch.Images(name, 2, net.Input.ObservationBytes()), []nn.Noise{noise(name), nil}[step%2], fractions(name)))
				seen[i] = append(seen[i], estimates, must(l.Update(r.fill(l, step))).Loss)
				check(l.MoveTarget(0.5))
			}
			seen[i] = append(seen[i], must(l.State()))
		}
		if !reflect.DeepEqual(seen[0], seen[1]) {
			t.Errorf("%v differs in %s", r, precision)
		}
	}
}
