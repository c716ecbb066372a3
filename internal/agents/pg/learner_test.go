//go:build libtorch

package pg

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/learner/testdata/pytorch"
	"github.com/dqn/dqn/nn"
)

func TestTenUpdatesAgreeWithPyTorch(t *testing.T) { pytorch.Compare(t, agreeWith, "pytorch_policy.py") }

func agreeWith(t *testing.T, references []reference, options learner.Options) {
	for _, r := range references {
		t.Run(r.Name, func(t *testing.T) {
			a, withAdam := r.open(t, options, r.optimizer()), r.open(t, options, adam)
			net := a.learner.Network()
			if len(net.Tensors) != len(r.Shapes) {
				t.Fatalf("the net has %d tensors, and PyTorch's %d", len(net.Tensors), len(r.Shapes))
			}
			start := learner.StateOf(net, pytorch.Weights(net, r.Shapes, "online"))
			check(a.learner.Restore(start))
			check(withAdam.learner.Restore(start))
			valuesAgree := func(what string, got []float32, want []float64) {
				t.Logf("%s: off by %.1e", what, pytorch.Agree(t, what, got, want, pytorch.Tolerance))
			}

			var policy, values, memory []float32
			for _, e := range must(a.learner.estimate(pytorch.Images("acting", 3, net.Input.ObservationBytes()), memories("acting-memories", 3, net))) {
				policy, values, memory = slices.Concat(policy, slices.Concat(e.logProbabilities...), e.means), append(values, e.value), append(memory, e.memory...)
			}
			valuesAgree("policy", policy, r.Policy)
			valuesAgree("values", values, r.Values)
			valuesAgree("memory", memory, r.Memory)

			measured := r.update(withAdam, 0)
			for what, want := range r.Measured {
				valuesAgree(what, measured[what], want)
			}
			// After one step, Adam's mean is a tenth of the clipped gradient. RMSProp keeps no mean.
			pytorch.TensorsAgree(t, "gradient", net, must(withAdam.learner.State()).Means, 10, r.Gradients, pytorch.Tolerance)

			for step := range 10 {
				r.update(a, step)
			}
			end := must(a.learner.State()).Online
			r.EndAgrees(t, net, start.Online, end)
		})
	}
}

// uniformAgent returns an agent whose weights are zero, so that each of its 15 actions is as likely as another.
func uniformAgent(t *testing.T, name string, critic nn.Critic) *policyAgent {
	return reference{Agent: name, Net: "mlp", Side: 1, Batch: 3, Sequence: 1, Critic: critic}.open(t, learner.Options{Device: "cpu"}, adam)
}

func wantMean(t *testing.T, a *policyAgent, field string, want float64) {
	t.Helper()
	running := a.state.Meter[field]
	if got := running.Mean(); !(math.Abs(got-want) < 1e-6*max(1, math.Abs(want))) {
		t.Errorf("%s is %v, want %v", field, got, want)
	}
}

func TestPPOsWorkedExample(t *testing.T) {
	a, ratios := uniformAgent(t, "ppo", nn.SharedCritic), []float64{0.7, 1, 1.3}
	for i, advantage := range []float64{-1, 1, 2} {
		a.learner.put(i, 0, sample{logProbability: float32(-math.Log(15 * ratios[i])), advantage: advantage, weight: 1})
	}
	a.measureSamples(must(a.learner.Update(learner.Samples{})), 3)
	wantMean(t, a, "policy_loss", -0.866667)
	wantMean(t, a, "approx_kl", 0.031437)
	wantMean(t, a, "clip_fraction", 2.0/3)
}

// Each sample's ratio is 1.3 and its advantage 1, so the policy loss is −(1 + c).
func TestTheClipFallsWithTheLearningRate(t *testing.T) {
	optimizer := adam
	optimizer.Rate.Shape = learner.Linear
	optimizer.Rate.Plan(0, 100)
	for shape, want := range map[learner.Shape]float64{learner.Constant: -1.2, learner.Linear: -1.05} {
		a := reference{Agent: "ppo", Net: "mlp", Side: 1, Batch: 2, Sequence: 1, Critic: nn.SharedCritic}.open(t, learner.Options{Device: "cpu"}, optimizer)
		a.run.Rand = func(string, ...int) *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }
		played := play("TT")
		for i := range played {
			played[i].LogProbability = float32(-math.Log(15 * 1.3))
		}
		a.state.Collected = collectionOf(played)
		r := &rollouts{RolloutSettings: kit.RolloutSettings{Length: 2, Epochs: 1, Minibatches: 1}, clipShape: shape}
		check(r.learn(a, 75, numberedBuffer(t, 1, 2, 2)))
		wantMean(t, a, "policy_loss", want)
	}
}

// Advantages of 0, 0, 0 and 4 have a mean of 1 and a deviation of √3. Alone in a minibatch, each would be 0.
func TestAdvantagesCanBeStandardisedOverTheWholeRollout(t *testing.T) {
	a := reference{Agent: "ppo", Net: "mlp", Side: 1, Batch: 1, Sequence: 1, Critic: nn.SharedCritic}.open(t, learner.Options{Device: "cpu"}, learner.Optimizer{Epsilon: 1})
	a.run.Rand = func(string, ...int) *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }
	played := play("TTTT")
	for i, reward := range []float32{0, 0, 0, 4} {
		played[i].Reward, played[i].LogProbability = reward, float32(-math.Log(15))
	}
	a.state.Collected = collectionOf(played)
	r := &rollouts{RolloutSettings: kit.RolloutSettings{Length: 4, Epochs: 1, Minibatches: 4}, standardize: byRollout}
	check(r.learn(a, 0, numberedBuffer(t, 1, 4, 4)))
	losses := a.state.Meter["policy_loss"] // which are −Â, since a rate of 0 keeps ρ at 1
	pytorch.Agree(t, "the losses' mean and variance", []float64{losses.Mean(), losses.Variance()}, []float64{0, 1}, 1e-5)
}

// Under a uniform policy, the policy loss is ln 15 times the mean of the weights that ln π is given.
// The output's bias shows which actions had them.
func TestREINFORCEWeightsTheStepsOfWholeEpisodes(t *testing.T) {
	// Each actor has two episodes that count, whose returns are these. Before them the first finishes an older
	// one, and after them the second plays on.
	played, first := []string{".T...TT", "..T.T.C"}, []int{2, 0}
	returns := [][]float64{{3.439, 2.71, 1.9, 1, 1}, {2.71, 1.9, 1, 1.9, 1}}
	discounts := [][]float64{{1, 0.9, 0.81, 0.729, 1}, {1, 0.9, 0.81, 1, 0.9}}
	const meanReturn = 1.8559

	for _, e := range []episodes{{2, noBaseline, false}, {2, meanBaseline, false}, {2, noBaseline, true}, {2, meanBaseline, true}} {
		t.Run(fmt.Sprintf("baseline=%s,discount-steps=%v", e.baseline, e.discountSteps), func(t *testing.T) {
			a := uniformAgent(t, "reinforce", nn.NoCritic)
			a.run.Actors, a.state.Collected = 2, collectionOf(play(played[0]), play(played[1]))
			a.state.Collected.Midway = []bool{true, false}
			// Actor i's step t takes action 7i + t, which no other step takes.
			buffer := numberedBuffer(t, 2, 100, 7)
			check(e.learn(a, 0, buffer))

			weights, mean := make([]float64, 15), 0.0
			for actor := range returns {
				for i, weight := range returns[actor] {
					if e.baseline == meanBaseline {
						weight -= meanReturn
					}
					if e.discountSteps {
						weight *= discounts[actor][i]
					}
					weights[7*actor+first[actor]+i], mean = weight, mean+weight/10
				}
			}
			wantMean(t, a, "rollout_size", 10)
			wantMean(t, a, "policy_loss", mean*math.Log(15))

			// The gradient of −ln π(a) by the logits is π less 1 at a. It is clipped at a norm of 0.5.
			want := make([]float64, 15)
			for action, weight := range weights {
				want[action] = mean/15 - weight/10
			}
			floats.Scale(0.1*min(1, 0.5/floats.Norm(want, 2)), want) // Adam's first mean is a tenth of it
			net := a.learner.Network()
			bias := net.Tensors[net.Layers[must(net.Match([]string{"head.policy.output"}))[0]].Bias]
			pytorch.Agree(t, "the gradient", bias.Of(must(a.learner.State()).Means), want, pytorch.Tolerance)
			if a.Updates() != 1 {
				t.Errorf("it made %d updates", a.Updates())
			}
		})
	}
}
