//go:build libtorch

package train_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/dqn/dqn/internal/rundir"
)

const smallPQN = "agent=pqn net=small head-width=16 rollout=10 epochs=2 minibatches=4 "

func TestPQNLearnsAPixelTask(t *testing.T) {
	t.Parallel()
	l := realLab(t, cue).train(smallPQN + "steps=4000 num-envs=8 threads=1 learning-rate=5e-3 epsilon-end=0.2 eval-every=0 final-episodes=12")
	l.equal("the final return on unseen levels", l.rows("eval", "split=test")[0]["return_mean"], 1.0)
}

func TestPQNBootstrapsFromTimeOutsAndFromTheEndOfARollout(t *testing.T) {
	t.Parallel()
	l := realLab(t, endless).train(smallPQN + "steps=4000 threads=1 gamma=0.8 epsilon-end=1 learning-rate=2e-2 learning-rate-schedule=linear eval-every=0")
	if rows := l.rows("train"); math.Abs(rows[len(rows)-1]["lambda_return_mean"].(float64)-5) > 0.05 {
		t.Errorf("want returns near 1/(1 − γ) = 5 in %v", rows[len(rows)-1])
	}
}

func TestPQNResumesExactlyFromWithinARollout(t *testing.T) {
	for i, settings := range []string{
		"unstick=true reset-every=170 reset-shrink=0.5 level-sampler=plr plr-min-seen=0.3 reward=scale learning-rate-schedule=linear",
		"reset-every=170 reset-method=redo explore=epsilon-z action-repeat=2 net=hadamax",
	} {
		t.Run(settings, func(t *testing.T) {
			t.Parallel()
			l := realLab(t, varied)
			l.brokenUp(smallPQN+settings, 40, rand.New(rand.NewPCG(uint64(i), 0)))
			l.equalsRun(realLab(t, varied).train(smallPQN + settings + " threads=1 log-every=100"))
			if _, saved := l.checkpoint(rundir.Latest).Content["target.safetensors"]; saved {
				t.Error("a target network was saved")
			}
		})
	}
}

func TestAnEmptiedReplayTakesPQNsRolloutWithIt(t *testing.T) {
	l := realLab(t, varied).stopAt(100, smallPQN)
	check(l.resumeWith("", true))
	l.equal("the rollouts of 40 steps, which begin again at step 100", column(l.rows("train"), "rollouts"), []int{2, 4, 7, 9, 12, 14})
}

// Each setting, changed alone, must change the weights.
func TestNoSettingOfTheLearnerIsDead(t *testing.T) {
	for base, changes := range map[string]string{
		smallPQN:                        "rollout=5 epochs=1 minibatches=2 lambda=0.1 optimizer=adam layer-norm=false trunk-init=uniform width=2 output-gain=0.1",
		"learning-rate-schedule=linear": "learning-rate-schedule=cosine learning-rate-end=1e-4 learning-rate-steps=20 td-loss=squared",
		"agent=ppo net=small head-width=16 rollout=5 minibatches=2 learning-rate=0.01": "epochs=1 lambda=0.1 ppo-clip=0.001 ppo-clip-values=false kl-limit=1e-9 " +
			"standardize-advantages=rollout standardize-advantages=never entropy-weight=1 value-weight=3 critic=separate recurrent=gru " +
			"activation=tanh augment=drq reward-scale-gamma=0.1",
		"agent=reinforce net=mlp mlp-width=8 episodes=1 num-envs=2": "episodes=2 baseline=none baseline=mean discount-steps=true mlp-width=4",
		"optimizer=muon head-width=16":                              "muon-factor=2 optimizer=rmsprop recurrent=lstm",
		"munchausen=true":                                           "munchausen-temperature=1 munchausen-alpha=0.1 munchausen-floor=-0.001 munchausen-bonus=online",
		"head=hl-gauss":                                             "hl-gauss-bins=9 hl-gauss-min=-3 hl-gauss-max=3 hl-gauss-sigma=2",
		"head=iqn":                                                  "iqn-fractions=3 iqn-target-fractions=3 iqn-acting-fractions=3 iqn-first-cosine=0",
	} {
		weights := func(change string) []byte {
			return realLab(t, varied).train(base + " steps=80 eval-every=0 final-episodes=0 " + change).checkpoint(rundir.Latest).Content[weightsFile]
		}
		control := weights("")
		for _, change := range strings.Fields(changes) {
			if bytes.Equal(weights(change), control) {
				t.Errorf("%s changes nothing under %q", change, base)
			}
		}
	}
}
