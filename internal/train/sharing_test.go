//go:build libtorch

package train_test

import "testing"

// Most tests' networks are too small for a second thread. These have several lanes, or share one lane's kernels.
func TestLargerNetworksLearnAlikeOnAnyThreadsWithOrWithoutReplays(t *testing.T) {
	const short = "eval-every=120 eval-episodes=1 final-episodes=1 "
	const large = short + "steps=120 warmup-steps=80 batch-size=64 "
	for _, c := range []struct {
		lab      func(*testing.T) *lab
		pause    int
		settings string
	}{
		{variedLab, 100, large + "net=pooled-context layer-norm=true optimizer=muon"},
		{variedLab, 100, large + "net=mlp mlp-width=1024 noisy=true head=c51"},
		{variedLab, 100, large + "net=mlp mlp-width=1024 target-every=0 precision=bf16"}, // whose target is never copied
		{aimingLab, 270, short + "agent=sac env=gym:Pendulum-v1 steps=280 warmup-steps=260 num-envs=1"},
	} {
		t.Run(c.settings, func(t *testing.T) {
			t.Parallel()
			alone, shared := c.lab(t).train(c.settings+" threads=1"), c.lab(t).stopAt(c.pause, c.settings+" threads=2")
			check(shared.resume("cuda-graphs=false"))
			shared.equalsRun(alone)
			c.lab(t).train(c.settings + " threads=2").equalsRun(alone)
		})
	}
}

func variedLab(t *testing.T) *lab { return realLab(t, varied) }
