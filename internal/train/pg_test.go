//go:build libtorch

package train_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/agents/pg"
)

const (
	smallPPO       = "agent=ppo net=small head-width=16 rollout=10 epochs=2 minibatches=2 "
	smallA2C       = "agent=a2c net=small head-width=16 optimizer=rmsprop "
	smallREINFORCE = "agent=reinforce net=mlp mlp-width=16 episodes=2 "
)

func TestEachPolicyGradientLearnsAPixelTask(t *testing.T) {
	for _, settings := range []string{
		smallPPO, smallPPO + "critic=separate augment=drq", smallA2C + "learning-rate=7e-4 head-width=64 reward=raw",
		smallREINFORCE, smallREINFORCE + "baseline=mean", smallREINFORCE + "baseline=none",
	} {
		t.Run(settings, func(t *testing.T) {
			t.Parallel()
			l := realLab(t, cue).train("steps=2400 num-envs=8 threads=1 learning-rate=5e-3 eval-every=0 final-episodes=12 eval-greedy=true " + settings + " ")
			l.equal("the final return on unseen levels", l.rows("eval", "split=test")[0]["return_mean"], 1.0)
		})
	}
}

// vanishingCue shows a colour that names an action, and then nothing for some steps. Only the action at the
// end of those counts. Without memory a policy earns a third.
func vanishingCue(blank int) func() *toy {
	return func() *toy {
		return &toy{first: func(level int) int { return 1 << (level % 3) }, rule: func(level, t, action, _ int) (step envwrap.Step, _ int) {
			if t > blank {
				step.End = envwrap.Terminal
				if action == level%3 {
					step.Reward = 1
				}
			}
			return step, 0
		}}
	}
}

func TestOnlyARecurrentAgentRemembersACueThatHasVanished(t *testing.T) {
	const ppo = "agent=ppo net=mlp mlp-width=16 num-envs=32 rollout=22 epochs=6 minibatches=1 steps=24k learning-rate=1e-2 entropy-weight=0.03 reward=raw eval-greedy=true "
	const dqn = learnable + "net=mlp mlp-width=16 steps=5000 epsilon-steps=3000 "
	for settings, want := range map[string]float64{
		ppo + "recurrent=gru recurrent-width=16": 1, ppo + "recurrent=lstm recurrent-width=16": 1, ppo + "steps=8k": 1.0 / 3,
		dqn + "recurrent=gru recurrent-width=16 recurrent-window=3": 1,
	} {
		t.Run(settings, func(t *testing.T) {
			t.Parallel()
			blank := 10
			if !strings.Contains(settings, "ppo") {
				blank = 2
			}
			l := realLab(t, vanishingCue(blank)).train(settings + " threads=1 eval-every=0 log-every=0 final-episodes=12")
			l.near("the final return on unseen levels", l.rows("eval", "split=test")[0]["return_mean"], want)
		})
	}
}

// With one minibatch and one epoch, every minibatch is its rollout's first. Episodes end within rollouts, and go
// on across them.
func TestTheRatioIsOneInEveryRolloutsFirstMinibatch(t *testing.T) {
	for _, settings := range []string{"recurrent=none", "recurrent=gru recurrent-width=8", "recurrent=lstm recurrent-width=8 critic=separate"} {
		rows := realLab(t, varied).train(smallPPO + "epochs=1 minibatches=1 learning-rate=0.01 output-gain=3 eval-every=0 final-episodes=0 " + settings).rows("train")
		if kl := numbers(rows, "approx_kl_squared"); slices.Max(kl) > 1e-11 || slices.Max(numbers(rows, "clip_fraction")) > 0 {
			t.Errorf("with %s, ½(ln ρ)² is %v", settings, kl)
		}
	}
}

func TestACriticBootstrapsFromTimeOutsAndFromTheEndOfARollout(t *testing.T) {
	t.Parallel()
	l := realLab(t, endless).train(smallA2C + "steps=4000 threads=1 gamma=0.8 reward=raw learning-rate=5e-3 learning-rate-schedule=linear eval-every=0")
	if rows := l.rows("train"); math.Abs(rows[len(rows)-1]["value_mean"].(float64)-5) > 0.05 {
		t.Errorf("want values near 1/(1 − γ) = 5 in %v", rows[len(rows)-1])
	}
}

func TestEachPolicyGradientResumesExactlyFromWithinABatch(t *testing.T) {
	const loop = "reset-every=170 level-sampler=plr plr-min-seen=0.3 "
	for i, settings := range []string{
		smallPPO + loop + "recurrent=lstm recurrent-width=8 critic=separate augment=auto augment-every=30 plr-score=policy-entropy plasticity-every=250",
		smallA2C + loop + "reset-method=redo rollout=7 action-repeat=2 plr-score=least-confidence",
		smallREINFORCE + loop + "episodes=6 baseline=mean plr-score=min-margin augment=drq",
	} {
		t.Run(settings, func(t *testing.T) {
			t.Parallel()
			l := realLab(t, varied)
			l.brokenUp(settings, 60, rand.New(rand.NewPCG(uint64(i), 0)))
			l.equalsRun(realLab(t, varied).train(settings + " threads=1"))
			if rows := l.rows("train"); rows[len(rows)-1].int("updates") == 0 {
				t.Error("nothing was learnt")
			}
		})
	}
}

func TestWhatAnAgentDoesNotEstimateIsNull(t *testing.T) {
	l := realLab(t, varied).train(smallREINFORCE + "baseline=none log-every=600")
	for rowType, fields := range map[string]string{
		"episode": "start_value value_gap", "eval": "td_error", "level": "value_gap_mean score", "sampler": "sample_value_gap_correlation",
		"train": "q_mean epsilon value_loss explained_variance critic_grad_norm",
	} {
		for _, field := range strings.Fields(fields) {
			if value, present := l.rows(rowType)[0][field]; value != nil || !present {
				t.Errorf("%s of %s is %v", field, rowType, value)
			}
		}
	}
}

func TestPPOLogsEveryFieldThatItDeclares(t *testing.T) {
	l := realLab(t, varied).train(smallPPO + "critic=separate augment=drq plasticity-every=300 kl-limit=1e-12")
	last := l.rows("train")[5]
	for _, field := range pg.PPO().Fields {
		if _, ok := last[field.Name].(float64); ok == (field.Name == "action_deviation") { // which only a Gaussian has
			t.Errorf("%s is %v", field.Name, last[field.Name])
		}
	}
	l.equal("the updates on a rollout, which the limit ends after one epoch", last["minibatch_updates"], 2.0)
	if r := l.rows("plasticity")[0]; r["critic_weight_magnitude"] == nil || r["critic_weight_magnitude"] == r["weight_magnitude"] {
		t.Errorf("got %v", r)
	}
}
