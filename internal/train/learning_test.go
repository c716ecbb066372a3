//go:build libtorch

package train_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/agents/dqn"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/learner"
)

// realLab has the real learner.
func realLab(t *testing.T, env func() *toy) *lab {
	l := newLab(t)
	l.env, l.learner = env, dqn.OpenLearner
	return l
}

const learnable = "steps=2400 num-envs=8 warmup-steps=160 batch-size=16 threads=1 target-every=80 replay-capacity=2000 " +
	"learning-rate=2e-3 adam-epsilon=1e-6 multi-step=1 eval-every=0 eval-epsilon=0 final-episodes=12 "

// cue shows a colour that names an action. Taking it earns 1, but only a step later, so the value
// must travel through the target network. A random policy earns a third.
func cue() *toy {
	const right, wrong = 7, 0
	return &toy{first: func(level int) int { return 1 << (level % 3) }, rule: func(level, t, action, shown int) (envwrap.Step, int) {
		switch {
		case t == 2:
			return envwrap.Step{Reward: float64(shown / right), End: envwrap.Terminal}, 0
		case action == level%3:
			return envwrap.Step{}, right
		}
		return envwrap.Step{}, wrong
	}}
}

func TestEachAgentLearnsAPixelTask(t *testing.T) {
	for _, settings := range []string{
		"dueling=true", "double=false dueling=false reward=scale", "target-tau=0.1 target-every=8", "multi-step=3",
		"head=c51", "head=qr qr-quantiles=8", "noisy=true", "per=true", "augment=drq", "augment=auto",
		"explore=greedy", "explore=per-actor", "explore=epsilon-z", "ensemble=2 explore=ucb", "ensemble=2 explore=thompson",
		"reset-every=800 reset-until=800", "head=hl-gauss hl-gauss-min=-1 hl-gauss-max=2", "head=iqn iqn-fractions=8 iqn-target-fractions=8",
		"munchausen=true", "munchausen=true munchausen-temperature=0 munchausen-bonus=online", "td-loss=squared layer-norm=true",
		"optimizer=muon head-width=32", "optimizer=radam learning-rate-schedule=cosine learning-rate=5e-3",
	} {
		t.Run(settings, func(t *testing.T) {
			t.Parallel()
			l := realLab(t, cue).train(learnable + settings)
			l.equal("the final return on unseen levels", l.rows("eval", "split=test")[0]["return_mean"], 1.0)
		})
	}
}

// endless earns 1 at every step, and times out after four.
func endless() *toy {
	return &toy{first: func(int) int { return 1 }, rule: func(_, t, _, _ int) (envwrap.Step, int) {
		return envwrap.Step{Reward: 1, End: map[int]envwrap.End{4: envwrap.Timeout}[t]}, 2
	}}
}

func TestATimeOutBootstrapsFromItsOwnLastFrame(t *testing.T) {
	t.Parallel()
	l := realLab(t, endless).train(learnable + "gamma=0.8 multi-step=3 epsilon-end=1")
	// Taking the time-out for a death would give 2.95 at most.
	if r := l.rows("episode", "trigger=final")[0]; math.Abs(r["start_value"].(float64)-5) > 0.1 || math.Abs(r["discounted_return"].(float64)-5) > 0.1 {
		t.Errorf("want values near 1/(1 − γ) = 5 in %v", r)
	}
}

func TestTheValueGapVanishesWhereActionsDoNotMatter(t *testing.T) {
	for _, reward := range []string{"clip", "scale"} {
		t.Run(reward, func(t *testing.T) {
			t.Parallel()
			episodes := realLab(t, func() *toy {
				return &toy{first: func(level int) int { return 1 + level%4 }, rule: func(_, _, _, left int) (envwrap.Step, int) {
					return envwrap.Step{Reward: 30, End: map[int]envwrap.End{1: envwrap.Terminal}[left]}, left - 1
				}}
			}).train(learnable + "gamma=0.9 multi-step=3 epsilon-end=1 reward=" + reward).rows("phase=train")
			share := func(rows []row) float64 {
				gaps := numbers(rows, "value_gap")
				return max(slices.Max(gaps), -slices.Min(gaps)) / stats.Mean(numbers(rows, "discounted_return"))
			}
			if first, last := share(episodes[:40]), share(episodes[len(episodes)-40:]); first < 1 || last > 0.05 {
				t.Errorf("the largest gap goes from %.3f to %.3f of the mean return", first, last)
			}
		})
	}
}

// options are the choices that must all combine.
var options = [][]string{
	{"head=scalar", "head=c51 c51-atoms=5", "head=qr qr-quantiles=4", "head=hl-gauss hl-gauss-bins=5", "head=iqn iqn-fractions=3 iqn-target-fractions=2 iqn-acting-fractions=4"},
	{"net=small head-width=32", "net=pooled-context head-width=16 recurrent=gru recurrent-width=8 recurrent-window=2", "net=impoola width=1 head-width=16 spectral-norm=true"},
	{"layer-norm=false", "layer-norm=true"},
	{"munchausen=false", "munchausen=true"},
	{"optimizer=adam", "optimizer=radam learning-rate-schedule=linear", "optimizer=muon"},
	{"action-repeat=1", "action-repeat=2 epsilon-hold=2"},
	{"explore=epsilon", "explore=greedy", "explore=per-actor", "explore=epsilon-z", "explore=ucb", "explore=thompson"},
	{"ensemble=1", "ensemble=2"},
	{"augment=none", "augment=drq", "augment=auto augment-every=20"},
	{"double=true", "double=false"},
	{"dueling=true", "dueling=false"},
	{"noisy=false", "noisy=true"},
	{"per=false", "per=true"},
	{"reward=clip", "reward=scale", "reward=raw"},
	{"target-tau=1", "target-tau=0.3"},
	{"reset-every=0", "reset-every=270", "reset-every=270 reset-method=redo"},
	{"level-sampler=uniform", "level-sampler=sequential", "level-sampler=plr"},
}

func meaningless(settings string) bool {
	return strings.Contains(settings, "ensemble=1") && (strings.Contains(settings, "=ucb") || strings.Contains(settings, "=thompson"))
}

// pairwise returns settings among which every two choices meet, unless together they mean nothing.
func pairwise(rng *rand.Rand) []string {
	open := map[[2]string]bool{}
	for i, first := range options {
		for _, a := range first {
			for _, b := range slices.Concat(options[i+1:]...) {
				if !meaningless(a + b) {
					open[[2]string{a, b}] = true
				}
			}
		}
	}
	var all []string
	for len(open) > 0 {
		var best string
		var covers [][2]string
		for range 2000 {
			var chosen []string
			var pairs [][2]string
			for _, choices := range options {
				b := choices[rng.IntN(len(choices))]
				for _, a := range chosen {
					if open[[2]string{a, b}] {
						pairs = append(pairs, [2]string{a, b})
					}
				}
				chosen = append(chosen, b)
			}
			if settings := strings.Join(chosen, " "); len(pairs) > len(covers) && !meaningless(settings) {
				best, covers = settings, pairs
			}
		}
		for _, pair := range covers {
			delete(open, pair)
		}
		all = append(all, best)
	}
	return all
}

func TestEveryPairOfOptionsCombinesAndResumesExactly(t *testing.T) {
	for i, settings := range pairwise(rand.New(rand.NewPCG(1, 2))) {
		t.Run(settings, func(t *testing.T) {
			t.Parallel()
			settings := "steps=360 warmup-steps=200 eval-every=300 eval-episodes=1 final-episodes=1 num-levels=4 " + settings
			unbroken, l := realLab(t, varied), realLab(t, varied)
			if i%2 == 0 { // these batches are too small to be cut otherwise
				l.changeLearner = func(o *learner.Options) { o.ShardSize = 2 }
				unbroken.changeLearner = l.changeLearner
			}
			unbroken.train(settings + " threads=1")
			l.stopAt(228+4*(i%25), settings)
			check(l.resume("threads=3"))
			l.equalsRun(unbroken)
			l.equal("the updates", l.rows("train")[3].int("updates"), 20)
		})
	}
	l := realLab(t, varied)
	l.expect(l.start("explore=ucb"), "give --ensemble 2 or more")
}
