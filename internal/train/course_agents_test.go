//go:build libtorch

package train_test

import (
	"strings"
	"testing"
)

func TestAStagedRunOfEachAgentResumesExactly(t *testing.T) {
	const offPolicy = " warmup-steps=40 batch-size=4 train-every=8 replay-capacity=200 head-width=16 "
	const onPendulum = onVectors + `stages=[{"steps":150},{"steps":150,"env-arg":"g=5","reset":true},{"steps":150,"env-arg":"g=2","clear-replay":true},{"num-levels":3}]`
	for _, settings := range []string{
		"agent=dqn preset=quick" + offPolicy + fourStages, smallPQN + fourStages, smallPPO + "level-sampler=plr " + fourStages,
		smallA2C + "rollout=7 " + fourStages, smallREINFORCE + fourStages, "agent=sac" + offPolicy + fourStages,
		"agent=td3" + offPolicy + onPendulum,
	} {
		open := func(t *testing.T) *lab {
			if strings.Contains(settings, "td3") {
				return aimingLab(t)
			}
			return realLab(t, varied)
		}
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
