//go:build libtorch

package train_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/rundir"
)

const (
	cheap    = " steps=320 head-width=16 eval-every=160 eval-episodes=1 final-episodes=2 plasticity-every=160 plasticity-by-layer=true "
	remedies = " weight-decay=0.1 l2-init=0.01 continual-backprop=0.01 continual-backprop-maturity=2 reset-at=120,280 reset-shrink-layers=trunk=0.5 "
	allThree = " auxiliary=spr,world-model,inverse-dynamics spr-steps=2 "
)

func TestEveryAgentTakesEveryRemedyAndAuxiliaryLossAndResumesExactly(t *testing.T) {
	for i, settings := range []string{
		"warmup-steps=100 inject-at=200 noisy=true layer-norm=true head=c51 c51-atoms=5 per=true ensemble=2 rescale-features=true augment=shift-intensity",
		"warmup-steps=100 inject-at=200 updates-each=2 target-every=0 target-tau=0.1 act-by-target=true anneal-updates=9 reset-target=redraw optimizer=muon",
		smallPQN + "inject-at=200 minibatches=2",
		"agent=ppo net=small rollout=10 epochs=1 minibatches=2 critic=separate inject-at=200 augment=shift-intensity",
		"agent=reinforce net=mlp mlp-width=8 episodes=1 num-envs=2",
		"agent=sac net=small warmup-steps=100 batch-size=4 train-every=8 per=true level-sampler=plr",
	} {
		t.Run(settings, func(t *testing.T) {
			t.Parallel()
			settings := cheap + remedies + allThree + settings
			l := realLab(t, varied)
			l.brokenUp(settings, 60, rand.New(rand.NewPCG(uint64(i), 0)))
			l.equalsRun(realLab(t, varied).train(settings + " threads=1"))
			trains, measures := l.rows("train"), l.rows("plasticity")
			if trains[2]["spr_loss"] == nil || trains[2]["world_model_grad_norm"] == nil || measures[1].int("units_replaced") == 0 {
				t.Errorf("something did not act in %v and %v", trains[2], measures[1])
			}
		})
	}
}

func TestAnInjectionChangesNoOutputAndThenOnlyTheNewHeadLearns(t *testing.T) {
	for _, agent := range []string{"noisy=true layer-norm=true", "agent=ppo net=small rollout=10 epochs=1 minibatches=2"} {
		parent := realLab(t, varied).train(cheap + agent + " keep-checkpoints=160 weight-decay=0.1")
		l := parent.branch(160, "inject-at=160 eval-resets=true")
		before, after := l.rows("episode", "trigger=before-reset"), l.rows("episode", "trigger=after-reset")
		for i := range after {
			after[i]["trigger"] = "before-reset"
		}
		if l.equal("the episodes, with their values", after, before); len(after) != 3 || l.rows("reset")[0]["injection"] != true {
			t.Errorf("%d episodes around %v", len(after), l.rows("reset"))
		}
		for layer, learns := range map[string]bool{"head.hidden": false, "trunk.conv1": true} {
			distances := numbers(l.rows("layer", "layer="+layer), "distance")
			l.equal(layer+" moves", distances[0] != distances[1], learns)
		}
		if added := l.rows("layer", "layer=injected.head.hidden"); len(added) != 1 || added[0]["distance"] == 0.0 {
			t.Errorf("the new head has the rows %v", added)
		}
	}
}

// A rate that has fallen to 0 would leave the weights as they are.
func TestAnExtensionAndALateResetStartTheRateAgain(t *testing.T) {
	const falling = cheap + "learning-rate-schedule=linear "
	weights := func(l *lab) []byte { return l.checkpoint(rundir.Latest).Content[weightsFile] }
	l := realLab(t, varied).train(falling)
	before := weights(l)
	check(l.resume("steps=480"))
	l.equal("the weights stand still", bytes.Equal(weights(l), before), false)
	l.equal("the weights", weights(l), weights(realLab(t, varied).train(falling+"steps=480 epsilon-steps=32 learning-rate-restarts=320")))

	reset := realLab(t, varied).stopAt(304, falling+"reset-at=296")
	check(reset.resume(""))
	reset.equalsRun(realLab(t, varied).train(falling + "reset-at=296"))
	fallen := realLab(t, varied).train(falling + "reset-at=296 reset-learning-rate=false")
	l.equal("the restart changes nothing", bytes.Equal(weights(reset), weights(fallen)), false)
}

func TestMeasuringByLayerChangesNoWeightAndAddsUp(t *testing.T) {
	l := realLab(t, varied).train(cheap + "dormant-threshold=0.5")
	plain := realLab(t, varied).train(cheap + "plasticity-by-layer=false")
	l.equal("the weights", l.checkpoint(rundir.Latest).Content[weightsFile], plain.checkpoint(rundir.Latest).Content[weightsFile])
	dormant, all := 0.0, 0.0
	for layer, units := range map[string]float64{"trunk.conv1": 16, "trunk.conv2": 32, "trunk.conv3": 32, "head.hidden": 16} {
		dormant, all = dormant+units*numbers(l.rows("layer", "layer="+layer), "dormant_ratio")[1], all+units
	}
	whole := numbers(l.rows("plasticity"), "dormant_ratio")[1]
	if l.equal("the dormant ratio", dormant/all, whole); whole <= numbers(plain.rows("plasticity"), "dormant_ratio")[1] {
		t.Error("a higher threshold finds no more dormant units")
	}
}

func TestAWorldModelLearnsWhereEpisodesEnd(t *testing.T) {
	t.Parallel()
	l := realLab(t, cue).train(learnable + "steps=1200 head-width=16 auxiliary=world-model,inverse-dynamics tensorboard=true")
	rows := l.rows("confusion")
	l.equal("the steps", column(rows, "step"), []int{0, 0, 0, 1200, 1200, 1200})
	for field, want := range map[string]any{"split": "test", "samples": 24.0, "tp": 0.5, "fp": 0.0, "fn": 0.0, "tn": 0.5, "f1": 1.0} {
		l.equal(field, rows[5][field], want)
	}
	for _, split := range []string{"train", "validation", "test"} {
		events := must(os.ReadFile(must(filepath.Glob(l.path("confusion-"+split, "*tfevents*")))[0]))
		l.equal("the recalls in "+split, bytes.Count(events, []byte("confusion/recall")), 2)
	}
}

func TestAnnealingStartsAgainAfterAReset(t *testing.T) {
	l := realLab(t, varied).train(cheap + "steps=400 log-every=40 anneal-updates=10 multi-step=3 gamma=0.997 reset-at=200")
	l.equal("n, five updates apart", column(l.rows("train"), "multi_step"), []int{10, 5, 3, 3, 3, 5, 3, 3, 3, 3})
}

// guarded allows two of its three actions, and fails on the other. The higher of the two earns 1.
func guarded() *toy {
	return &toy{masked: true, first: func(level int) int { return level % 3 }, rule: func(_, t, action, forbidden int) (envwrap.Step, int) {
		if action == forbidden {
			panic("an illegal action")
		}
		var step envwrap.Step
		if action == slices.Max(slices.DeleteFunc([]int{0, 1, 2}, func(a int) bool { return a == forbidden })) {
			step.Reward = 1
		}
		if t == 3 {
			step.End = envwrap.Terminal
		}
		return step, (forbidden + 1) % 3
	}}
}

func TestEveryAgentKeepsToTheLegalActions(t *testing.T) {
	const size = " net=mlp mlp-width=16 steps=1600 num-envs=8 threads=1 learning-rate=2e-3 eval-every=0 final-episodes=6 "
	for _, agent := range []string{
		"batch-size=16 eval-epsilon=0 explore=epsilon-z", "batch-size=16 eval-epsilon=0 munchausen=true ensemble=2 explore=ucb",
		"agent=pqn rollout=5 minibatches=2", "agent=ppo rollout=5 minibatches=2 eval-greedy=true", "agent=sac warmup-steps=80 batch-size=16 train-every=8 sac-alpha=0.1",
	} {
		t.Run(agent, func(t *testing.T) {
			t.Parallel()
			l := realLab(t, guarded).train(size + agent)
			l.equal("the final return", l.rows("eval", "split=test")[0]["return_mean"], 3.0)
		})
	}
}
