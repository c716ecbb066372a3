//go:build libtorch

package sac

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/learner/testdata/pytorch"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/replay"
	"github.com/dqn/dqn/setting"
	"github.com/dqn/dqn/tensor"
)

// This file repeats the settings and the replay of scripts/reference/pytorch_actor_critic.py, and reads what that printed.

const steps = 12

type reference struct {
	pytorch.Outcome
	Agent            string
	Discrete, Scaled bool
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

// open makes the agent as its flags would.
func (r reference) open(t *testing.T, options learner.Options) *actorCritic {
	definition, set := map[string]agent.Definition{"sac": SAC(), "td3": TD3()}[r.Agent], setting.NewSet(new(1000))
	plan := definition.Declare(set, agent.Extensions{Trunks: []agent.Component[nn.Trunk]{agent.Plain("mlp", nn.MLP(16))}})
	set.SetDefaults(map[string]string{
		"net": "mlp", "multi-step": "1", "batch-size": "12", "target-every": "0", "target-tau": "0.1",
		"learning-rate": "1e-3", "actor-rate-factor": "0.5", "adam-epsilon": "1e-8", "max-grad-norm": "0", "scale-actions": fmt.Sprint(r.Scaled),
	})
	for _, s := range set.All() {
		check(s.Assign(s.DefaultText()))
	}
	options.Threads, options.ShardSize = 2, 5
	run := agent.Run{Spec: envwrap.Spec{Height: 1, Width: 1, Channels: 5, Stack: 1, Actions: 3, Float: true}, Actors: 1, Gamma: 0.9, Learner: options}
	if run.Clock = (agent.Clock{Stride: 1, End: 1000}); !r.Discrete {
		run.Spec.Actions, run.Spec.ActionDims, run.Low, run.High = 0, 2, []float32{-1, 0.5}, []float32{3, 1.5}
	}
	a := must(must(plan(run)).Open()).(*actorCritic)
	t.Cleanup(a.learner.Close)
	return a
}

func episode(t *testing.T, run agent.Run) (*replay.Buffer, []replay.ID) {
	buffer := must(replay.New(replay.Config{Capacity: steps, Actors: 1, FrameBytes: 20, Stack: 1, Window: 1, Gamma: 0.9, ActionDims: run.Spec.ActionDims}))
	t.Cleanup(buffer.Close)
	frames, rewards := pytorch.Vectors("frames", steps+1, 5), pytorch.Centred("rewards", steps)
	actions, vectors := pytorch.Uniform("actions", steps), pytorch.Centred("actions", 2*steps)
	check(buffer.Start(0, 0, frames[0]))
	var ids []replay.ID
	for i := range steps {
		step := replay.Step{Action: int(3 * actions[i]), Reward: rewards[i], Terminal: i == steps-1, End: i == steps-1, Frame: frames[i+1]}
		if run.Spec.ActionDims > 0 {
			step.Vector = []float32{1 + 2*vectors[2*i], 1 + vectors[2*i+1]/2}
		}
		check(buffer.Add(0, step))
		ids = append(ids, buffer.At(i))
	}
	return buffer, ids
}

func TestTenUpdatesAgreeWithPyTorch(t *testing.T) {
	pytorch.Compare(t, agreeWith, "pytorch_actor_critic.py")
}

func agreeWith(t *testing.T, references []reference, options learner.Options) {
	for _, r := range references {
		t.Run(r.Name, func(t *testing.T) {
			a := r.open(t, options)
			net := a.learner.Network()
			start := learner.StateOf(net, r.Start(net, "online", nil))
			start.Target = r.Start(net, "target", nil)
			check(a.learner.Restore(start))
			buffer, ids := episode(t, a.run)
			for number := 1; number <= 10; number++ {
				var weights []float32
				for _, u := range pytorch.Uniform(fmt.Sprint("weights", number), steps) {
					weights = append(weights, float32(u))
				}
				noise := pytorch.Centred(fmt.Sprint("noise", number), 2*steps*a.run.Spec.ActionDims)
				for i := range noise {
					noise[i] *= 4
				}
				check(a.learnFrom(0, buffer, ids, weights, noise))
				check(a.moveTarget())
				r.firstUpdatesAgree(t, a, func(name string) bool {
					ofCritic := strings.Contains(name, "q")
					return ofCritic && number == 1 || !ofCritic && number == a.actorEvery
				})
			}
			r.EndAgrees(t, net, start.Online, must(a.learner.State()).Online)
		})
	}
}

// firstUpdatesAgree compares the fields and the gradients whose network has just had its first update.
func (r reference) firstUpdatesAgree(t *testing.T, a *actorCritic, first func(name string) bool) {
	for field, want := range r.Measured {
		if first(field) {
			pytorch.Agree(t, field, []float64{a.state.Meter[field].Mean()}, want, pytorch.Tolerance)
		}
	}
	// After one step, Adam's mean is a tenth of the gradient.
	for name, got := range pytorch.Sketches(a.learner.Network(), must(a.learner.State()).Means, 10) {
		if first(name) {
			pytorch.Agree(t, "the gradient of "+name, got, r.Gradients[name], pytorch.Tolerance)
		}
	}
}

func TestTheSquashedGaussiansWorkedExample(t *testing.T) {
	// With m = 0, σ = h = 1 and u = 0.5, ln π is −0.803711. The second output is the one that tanh maps to ln σ = 0.
	outputs, noise := &tensor.Constant{Values: []float32{0, float32(math.Atanh(3.0 / 7))}}, &tensor.Constant{Values: []float32{0.5}}
	p := squashedGaussian{newBox(agent.Run{Low: []float32{1}, High: []float32{3}}, kit.ActionScale{})}
	net := must(nn.New(nn.Config{Trunk: nn.MLP(1), Input: envwrap.Spec{Height: 1, Width: 1, Channels: 1, Stack: 1, Actions: 1}, Atoms: 1, Members: 1}))
	l := must(learner.Open(learner.Config{
		Options: learner.Options{Device: "cpu", ShardSize: 1}, Network: net, Objective: learner.Objective{Batches: 1, BatchSize: 1},
		Forward: learner.Forward{Actors: 1, Results: 2, Compute: func(s tensor.Scope, _ nn.Model, _, _ tensor.Tensor) tensor.Tensor {
			chosen := p.act(s, s.Reshape(s.Constant(outputs), 1, 2), s.Reshape(s.Constant(noise), 1, 1))
			return s.Concat([]tensor.Tensor{chosen.actions, chosen.logs}, 1)
		}},
	}))
	defer l.Close()
	pytorch.Agree(t, "the action and its ln π", slices.Concat(must(l.Infer([][]byte{{0}}, nil, nil))...), []float64{2 + math.Tanh(0.5), -0.803711}, 1e-6)
}

// An update reports both critics' values of the actions in its batch, by another path than acting takes.
func TestInWarmUpTheRandomChoiceIsTheOneThatIsValued(t *testing.T) {
	for _, r := range pytorch.Recorded[reference](t) {
		a := r.open(t, learner.Options{Device: "cpu"})
		l, frame := a.learner, pytorch.Vectors("frames", 1, 5)[0]
		check(l.Restore(learner.StateOf(l.Network(), r.Start(l.Network(), "online", nil))))
		d := must(a.Act(0, []agent.Actor{{Observation: frame, Rand: rand.New(rand.NewPCG(1, 2))}}))[0]
		l.Fill(func(i int) {
			copy(l.observations.Row(i), frame)
			if r.Discrete {
				l.actions.Row(i)[0] = int64(i % 3)
			} else {
				copy(l.vectors.Row(i), l.scale.FromGame(d.Vector))
			}
		})
		reports, want := must(l.update(learner.Samples{Variant: ofCritics})).Reports, 0.0
		for i := range 3 {
			want += float64(min(reports["q1_mean"][i], reports["q2_mean"][i])) / 3
		}
		pytorch.Agree(t, r.Name+"'s value", []float64{d.Value}, []float64{want}, 1e-5)
		if r.Discrete {
			pytorch.Agree(t, "the policy", d.Policy, []float64{1.0 / 3, 1.0 / 3, 1.0 / 3}, 1e-6)
		}
	}
}

// With weights of zero, α is 1, three actions are equally likely, and a Gaussian has m = 0 and ln σ = −1.5.
func TestEveryDecisionCarriesTheEntropyThatTheCriticsExpect(t *testing.T) {
	z := rand.New(rand.NewPCG(1, 2))
	gaussian := 0.0
	for range 2 {
		noise := z.NormFloat64()
		gaussian += noise*noise/2 + math.Log(2*math.Pi)/2 - 1.5 - 2*math.Log(math.Cosh(math.Exp(-1.5)*noise))
	}
	for _, c := range []struct {
		reference
		want float64
	}{{reference{Agent: "sac", Discrete: true}, math.Log(3)}, {reference{Agent: "sac", Scaled: true}, gaussian}, {reference{Agent: "td3"}, 0}} {
		a := c.open(t, learner.Options{Device: "cpu"})
		for _, how := range []manner{byPolicy, greedily, atRandom} {
			d := must(a.decide([]agent.Actor{{Observation: make([]byte, 20), Rand: rand.New(rand.NewPCG(1, 2))}}, how))[0]
			if !(math.Abs(d.Bonus-c.want) < 1e-4) {
				t.Errorf("%s in manner %d: the bonus is %v, want %v", c.Agent, how, d.Bonus, c.want)
			}
			if c.Scaled && how == greedily && !slices.Equal(d.Vector, []float32{1, 1}) {
				t.Errorf("the greedy action is %v, and not the centre of the bounds", d.Vector)
			}
		}
	}
}

func TestATargetEntropyThatNoPolicyHasIsRefused(t *testing.T) {
	vectors := envwrap.Spec{Height: 1, Width: 1, Channels: 1, Stack: 1, ActionDims: 2, Float: true}
	s := &settings{temperature: temperature{start: 1, tuned: true}}
	set := setting.NewSet(new(1000))
	s.declare(set, agent.Extensions{Trunks: []agent.Component[nn.Trunk]{agent.Plain("mlp", nn.MLP(2))}}, "1")
	set.SetDefaults(map[string]string{"net": "mlp"})
	for _, declared := range set.All() {
		check(declared.Assign(declared.DefaultText()))
	}
	run := agent.Run{Spec: vectors, Low: []float32{0, 0}, High: []float32{0.01, 100}, Actors: 1, Clock: agent.Clock{Stride: 1, End: 1000}}
	for target, refused := range map[string]bool{"auto": false, "1.38": false, "1.39": true} { // 2·ln 2 is 1.386
		if _, err := s.planSAC(run, target); (err != nil) != refused {
			t.Errorf("--target-entropy %s gave %v", target, err)
		}
	}
}
