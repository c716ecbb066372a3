//go:build libtorch

package pg

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/learner/testdata/pytorch"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/replay"
)

// This file repeats the settings and the samples of scripts/reference/pytorch_policy.py, and reads what that printed.

type reference struct {
	Agent, Net, Optimizer       string
	Choices                     []int // of the actor's 15 outputs, those that these leave over are a Gaussian's means
	Side, Batch, Sequence       int
	Critic                      nn.Critic
	Cell                        nn.Cell
	Tanh, ClipValues, Augmented bool

	pytorch.Outcome
	Policy, Values, Memory []float64
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

var adam = learner.Optimizer{Rate: learner.Rate{Schedule: learner.Schedule{Start: 5e-4}}, Epsilon: 1e-5, MaxGradientNorm: 0.5}

func (r reference) optimizer() learner.Optimizer {
	optimizer := adam
	optimizer.Name = r.Optimizer
	switch r.Optimizer {
	case "rmsprop":
		optimizer.Rate.Start = 7e-4
	case "rmsprop-tf":
		optimizer.Rate.Start = 0.05
	}
	return optimizer
}

// run describes a game with the case's actions, which are discrete if it names no choices.
func (r reference) run() agent.Run {
	run := agent.Run{Spec: envwrap.Spec{Height: r.Side, Width: r.Side, Channels: 3, Stack: 1}, Actors: 1, Gamma: 0.9}
	if r.Choices == nil || slices.Equal(r.Choices, []int{15}) {
		run.Spec.Actions = 15
		return run
	}
	run.Spec.ChoiceDims, run.Spec.ActionDims = len(r.Choices), 15
	for _, options := range r.Choices {
		run.High = append(run.High, float32(options-1))
		run.Spec.ActionDims -= options - 1
	}
	return run
}

// open returns an agent with one actor and weights of zero. Its shard size divides no batch, and is a
// multiple of no sequence.
func (r reference) open(t *testing.T, options learner.Options, optimizer learner.Optimizer) *policyAgent {
	run := r.run()
	space := spaceOf(run)
	layout := nn.Config{
		Name: r.Net, Trunk: nn.Trunks()[r.Net], Input: run.Spec, PolicyOutputs: space.outputs(), FreeDeviations: space.dims > 0,
		HeadWidth: 16, Tanh: r.Tanh, Atoms: 1, Members: 1, Critic: r.Critic, Cell: r.Cell, CellWidth: 6,
	}
	net := must(nn.New(layout))
	s := &settings{lambda: 1, critic: r.Critic, loss: lossSettings{ClipValues: r.ClipValues, ValueWeight: 0.5, EntropyWeight: 0.01, AugmentWeight: 0.1}}
	options.Threads, options.ShardSize = 1, 7
	batchSize := r.Batch
	switch r.Agent {
	case "ppo":
		s.loss.Clip = 0.2
	case "a2c":
		s.loss.ValueWeight = 1 // A2C's 0.5 weights the whole square, and this one half of it
	case "reinforce":
		batchSize, options.ShardSize = partSize, 100
	}
	l := must(openLearner(learnerConfig{
		Options: options, Network: net, Actions: space, Optimizer: optimizer, Loss: s.loss,
		Actors: 2, BatchSize: batchSize, Sequence: r.Sequence, Augmented: r.Augmented,
	}))
	t.Cleanup(l.Close)
	return &policyAgent{settings: s, run: run, learner: l, state: state{Meter: kit.Meter{}}}
}

// memories returns a memory for each of n sequences.
func memories(name string, n int, net *nn.Network) [][]float32 {
	values, all := pytorch.Centred(name, n*net.MemorySize), make([][]float32, n)
	for i := range all {
		all[i] = values[i*net.MemorySize:][:net.MemorySize]
	}
	return all
}

// update learns from a step's batch, and returns what it measured, by the script's names.
func (r reference) update(a *policyAgent, step int) map[string][]float32 {
	name := func(what string) string { return fmt.Sprint(what, step) }
	numbers := func(what string) []float32 { return pytorch.Centred(name(what), r.Batch) }
	net := a.learner.Network()
	observations := pytorch.Images(name("observations"), r.Batch, net.Input.ObservationBytes())
	var actions []int
	for _, u := range pytorch.Uniform(name("actions"), r.Batch) {
		actions = append(actions, int(u*15))
	}
	if r.Agent == "reinforce" {
		return reinforce(a, observations, actions, numbers("rewards"))
	}

	oldPolicy, oldValues, advantages, returns := numbers("old-policy"), numbers("old-values"), numbers("advantages"), numbers("returns")
	space := a.learner.config.Actions
	usual := -1.125 * float64(space.dims)
	for _, options := range space.choices {
		usual -= math.Log(float64(options))
	}
	var samples []sample
	for i, u := range pytorch.Uniform(name("starts"), r.Batch) {
		samples = append(samples, sample{
			index: i, logProbability: oldPolicy[i]/4 + float32(usual), value: oldValues[i],
			advantage: float64(advantages[i]), valueTarget: float64(returns[i]), weight: 1, startEpisode: u < 0.25,
		})
	}
	draws, continuous := pytorch.Uniform(name("actions"), r.Batch*len(space.choices)), pytorch.Centred(name("actions"), r.Batch*space.dims)
	for i := range samples {
		for k, options := range space.choices {
			samples[i].vector = append(samples[i].vector, float32(int(draws[i*len(space.choices)+k]*float64(options))))
		}
		samples[i].vector = append(samples[i].vector, continuous[i*space.dims:][:space.dims]...)
	}
	for i, memory := range memories(name("memories"), r.Batch/r.Sequence, net) {
		samples[i*r.Sequence].memory = memory
	}
	l := a.learner
	for i, observation := range observations {
		copy(l.observations.Row(i), observation)
		l.put(i, actions[i], samples[i])
		for k := 0; k < len(observation) && r.Augmented; k++ {
			l.augmented.Row(i)[k] = 255 - observation[k]
		}
	}
	u := must(l.Update(learner.Samples{}))
	u.Reports["loss"], u.Reports["grad_norm"] = []float32{float32(u.Loss)}, []float32{float32(u.GradientNorm)}
	return u.Reports
}

// reinforce cuts the steps into episodes of 30, and learns from them as the agent does: in parts, the last padded.
func reinforce(a *policyAgent, observations [][]byte, actions []int, rewards []float32) map[string][]float32 {
	const length = 30
	buffer := must(replay.New(replay.Config{Capacity: len(actions), Actors: 1, FrameBytes: len(observations[0]), Stack: 1, Window: 1}))
	defer buffer.Close()
	var transitions []kit.Transition
	for i, action := range actions {
		if i%length == 0 {
			check(buffer.Start(0, 0, observations[i]))
		}
		last := (i+1)%length == 0
		check(buffer.Add(0, replay.Step{Action: action, Terminal: last, End: last, Frame: observations[(i+1)%len(actions)]}))
		transitions = append(transitions, kit.Transition{Reward: rewards[i], Terminal: last, Ended: last})
	}
	a.state.Collected, a.state.Meter = collectionOf(transitions), kit.Meter{}
	check((&episodes{count: len(actions) / length, baseline: meanBaseline}).learn(a, 0, buffer))
	means := map[string][]float32{}
	for field, running := range a.state.Meter {
		means[field] = []float32{float32(running.Mean())}
	}
	return means
}
