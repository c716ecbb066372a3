//go:build libtorch

package dqn_test

import (
	"math"
	"slices"
	"testing"

	"github.com/dqn/dqn/learner/testdata/pytorch"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/agents/dqn"
	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/replay"
	"github.com/dqn/dqn/tensor"
)

func TestHLGaussSpreadsATargetOverItsBins(t *testing.T) {
	head := newHead("hl-gauss", map[string]any{"hl-gauss-bins": 4, "hl-gauss-min": -1, "hl-gauss-max": 1})
	pool := must(torch.Open(torch.Options{Device: "cpu"}))
	defer pool.Close()
	masses := make([]float32, 3*4)
	check(pool.Do(func(w torch.Worker) {
		column := func(values ...float32) tensor.Tensor {
			x := w.Zeros(len(values))
			w.Write(x, values)
			return w.Reshape(x, -1, 1)
		}
		// The three targets are 0.1 + 0.5·0.4, the upper end of the bins, and far beyond it.
		next, returns, discounts := column(0.4, 0, 0), column(0.1, 1, 1000), column(0.5, 0, 0)
		w.Read(head.Target(w, next, returns, discounts), masses)
	}))
	pytorch.Agree(t, "the masses of 0.3", masses[:4], []float64{0.016707, 0.201708, 0.507083, 0.274502}, 2e-6)
	if !slices.Equal(masses[8:], masses[4:8]) {
		t.Errorf("beyond the bins the masses are %v, and at their end %v", masses[8:], masses[4:8])
	}
}

// munchausenTarget returns y for the second action and a return of 1, where the target network has
// q(s) = (1, 0.95) and q(s′) = (2, 1.97), and the online network is zero everywhere.
func munchausenTarget(t *testing.T, m dqn.Munchausen, discount float32) []float32 {
	// With no trunk, one-hot states and a hidden layer that copies them, the output layer is a table of q.
	spec := envwrap.Spec{Height: 1, Width: 1, Channels: 2, Stack: 1, Actions: 2}
	net := must(nn.New(nn.Config{Trunk: nn.Trunk{Build: func(*nn.Builder) {}, HeadWidth: 2}, Input: spec, Atoms: 1, Members: 1}))
	state := learner.StateOf(net, make([]float32, net.Size))
	copy(net.Tensors[net.Layers[0].Weight].Of(state.Target), []float32{1, 0, 0, 1})
	copy(net.Tensors[net.Layers[1].Weight].Of(state.Target), []float32{1, 2, 0.95, 1.97})

	l := must(dqn.OpenLearner(dqn.Config{
		Options: learner.Options{Device: "cpu", Threads: 1, ShardSize: 1}, Network: net, Optimizer: adam(1e-3, 1e-6),
		Actors: 1, Head: agent.ScalarHead{}, Munchausen: m, Views: 1, BatchSize: 1, Prioritized: true,
	}))
	t.Cleanup(l.Close)
	check(l.Restore(state))
	put(l, 0, []byte{255, 0}, []byte{0, 255}, replay.Transition{Action: 1, Return: 1, Discount: discount})
	// Since the online Q is zero, the error is y itself.
	return must(l.Update(learner.Samples{})).Reports[dqn.ReportErrors]
}

func TestMunchausenTargets(t *testing.T) {
	// At T = 0.03, the soft maxima are 1.005190 in s and 2.009398 in s′.
	for name, c := range map[string]struct {
		temperature, floor float64
		network            string
		discount           float32
		want               float64
	}{
		"the usual settings": {0.03, -1, "target", 0.99, 2.939633},
		"a terminal step":    {0.03, -1, "target", 0, 1 + 0.9*(0.95-1.005190)},
		"a clipped bonus":    {0.03, -0.01, "target", 0.99, 1 - 0.9*0.01 + 0.99*2.009398},
		"the online bonus":   {0.03, -1, "online", 0.99, 1 + 0.9*0.03*math.Log(0.5) + 0.99*2.009398},
		"no temperature":     {0, -1, "target", 0.99, 1 + 0.9*(0.95-1) + 0.99*2},
		"a tiny temperature": {1e-9, -1, "target", 0.99, 1 + 0.9*(0.95-1) + 0.99*2},
	} {
		m := dqn.Munchausen{On: true, Temperature: c.temperature, Alpha: 0.9, Floor: c.floor, BonusNetwork: c.network}
		pytorch.Agree(t, "y with "+name, munchausenTarget(t, m, c.discount), []float64{c.want}, 1e-6)
	}
}
