//go:build libtorch

package plasticity_test

import (
	"encoding/binary"
	"flag"
	"slices"
	"testing"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/plasticity"
	"github.com/dqn/dqn/internal/seed"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

var figure = flag.String("figure", "", "draw the loss of plasticity into this `FILE.svg`")

const tasks, updatesEach, points, inputSize = 24, 150, 64, 16

// fitChangingTargets has a small net memorise random targets for some fixed inputs, and then new ones, again and
// again. It returns the mean squared error at the end of each task. The targets have a variance of 1.
func fitChangingTargets(runSeed seed.Seed, remedies learner.Remedies, reset bool) (errors []float64) {
	spec := envwrap.Spec{Height: 1, Width: 1, Channels: inputSize, Stack: 1, Actions: 1, Float: true}
	net := must(nn.New(nn.Config{Trunk: nn.MLP(32), Input: spec, HeadInit: nn.Uniform, Atoms: 1, Members: 1}))
	var inputs learner.Inputs
	observations, targets := inputs.Observations(), inputs.Floats(1)
	l := must(learner.Open(learner.Config{
		Options: learner.Options{Device: "cpu", Threads: 1, ShardSize: points, Remedies: remedies, Rand: runSeed.Stream},
		Network: net, Optimizer: learner.Optimizer{Rate: learner.Rate{Schedule: learner.Schedule{Start: 0.03}}, Epsilon: 1e-8}, Forward: learner.Forward{Actors: 1, Results: 1},
		Objective: learner.Objective{Batches: 1, BatchSize: points, Inputs: inputs,
			Loss: func(s tensor.Scope, nets learner.Nets, shard learner.Shard) (tensor.Tensor, learner.Reports) {
				outputs := nets.Trained.Head(s, 0, nets.Trained.Features(s, observations.Of(shard)))
				miss := s.Sub(s.Reshape(outputs, -1, 1), targets.Of(shard))
				return s.Mul(miss, miss), nil
			}},
	}))
	defer l.Close()
	state, rng := learner.NewState(net, runSeed.Stream), runSeed.Stream("tasks")
	state.Start = slices.Clone(state.Online)
	for i := range points * inputSize {
		must(binary.Encode(observations.Row(i / inputSize)[4*(i%inputSize):], binary.LittleEndian, float32(rng.NormFloat64())))
	}
	for task := range tasks {
		if reset && task > 0 {
			plasticity.Reset{Network: net, Layers: must(net.Match([]string{"*"})), Shrink: 0.2}.ShrinkAndPerturb(state, runSeed.Stream("reset", task))
		}
		must(0, l.Restore(state))
		for i := range points {
			targets.Row(i)[0] = float32(rng.NormFloat64())
		}
		var last stats.Running
		for update := range updatesEach {
			if loss := must(l.Update(learner.Samples{})).Loss; update >= updatesEach-10 {
				last.Add(loss)
			}
		}
		errors, state = append(errors, last.Mean()), must(l.State())
	}
	return errors
}

func TestAPlainNetLosesPlasticityAndEachRemedyKeepsIt(t *testing.T) {
	var lines []any
	for _, c := range []struct {
		name     string
		remedies learner.Remedies
		reset    bool
	}{
		{name: "plain"}, {name: "resets", reset: true}, {name: "continual backprop", remedies: learner.Remedies{ReplacementRate: 3e-3, Maturity: 20}},
		{name: "L2-init", remedies: learner.Remedies{L2Init: 1e-3}},
	} {
		errors := fitChangingTargets(1, c.remedies, c.reset)
		first, last := stats.Mean(errors[:3]), stats.Mean(errors[tasks-3:])
		t.Logf("%s: the error is %.3f on the first three tasks, and %.3f on the last three", c.name, first, last)
		if lost := c.name == "plain"; first > 0.1 || lost && last < 0.3 || !lost && last > 0.1 {
			t.Errorf("%s: the error goes from %.3f to %.3f", c.name, first, last)
		}
		line := make(plotter.XYs, tasks)
		for i := range line {
			line[i] = plotter.XY{X: float64(i + 1), Y: errors[i]}
		}
		lines = append(lines, c.name, line)
	}
	if *figure != "" {
		p := plot.New()
		p.X.Label.Text, p.Y.Label.Text, p.Legend.Left, p.Legend.XOffs, p.Legend.YOffs = "task", "final squared error", true, 2.3*vg.Inch, vg.Inch/4
		p.X.Tick.Marker = plot.ConstantTicks{{Value: 1, Label: "1"}, {Value: tasks / 2, Label: "12"}, {Value: tasks, Label: "24"}}
		p.Y.Tick.Marker = plot.ConstantTicks{{Value: 0, Label: "0"}, {Value: 0.5, Label: "0.5"}, {Value: 1, Label: "1"}}
		p.X.Max, p.Y.Min = tasks+1, 0
		must(0, plotutil.AddLines(p, lines...))
		must(0, p.Save(5.5*vg.Inch, 3*vg.Inch, *figure))
	}
}
