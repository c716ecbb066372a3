//go:build libtorch

package train_test

import (
	"math/rand/v2"
	"testing"
)

func TestAStagedRunOfEachAgentResumesExactly(t *testing.T) {
	const offPolicy = " warmup-steps=40 batch-size=4 train-every=8 replay-capacity=200"
	const ofLevels = ` stages=[{"steps":150,"num-levels":3},{"steps":150,"num-levels":12,"reset":true},{"num-levels":5,"clear-replay":true}]`
	pixels := func(t *testing.T) *lab { return realLab(t, varied) }
	for settings, open := range map[string]func(*testing.T) *lab{
		"agent=dqn preset=quick " + offPolicy + " " + fourStages: pixels,
		smallPQN + fourStages:                                    pixels,
		smallPPO + "level-sampler=plr " + fourStages:             pixels,
		smallA2C + "rollout=7 " + fourStages:                     pixels,
		smallREINFORCE + "episodes=6 " + fourStages:              pixels,
		"agent=sac" + offPolicy + " " + fourStages:               pixels,
	} {
		t.Run(settings[:12], func(t *testing.T) {
			t.Parallel()
			l := open(t)
			l.stopAt(152, settings+" checkpoint-every=150")
			for _, step := range []string{"200", "300", "304", "452"} {
				l.expect(l.resume("stop-at="+step), "paused")
			}
			check(l.resume(""))
			l.equalsRun(open(t).train(settings + " threads=1"))
			if rows := l.rows("train"); rows[5].int("updates") <= rows[3].int("updates") {
				t.Error("nothing was learnt in the last stages")
			}
		})
	}
}
