//go:build libtorch && slow

package train_test

import "testing"

// Where the critics read the game's units, TD3's actor ends at a bound, and SAC's α grows for ever.
func TestLearnsWithinNarrowOffsetOrEqualBounds(t *testing.T) {
	valves := dials{low: []float32{10, -0.001, 3}, high: []float32{20, 0, 3}}
	for _, agent := range []string{"agent=td3", "agent=sac sac-alpha=0.05"} {
		t.Run(agent, func(t *testing.T) {
			t.Parallel()
			l := valves.lab(t).train(onDials + "mlp-width=32 steps=1400 warmup-steps=600 batch-size=32 train-every=2 gamma=0.5 learning-rate=3e-3 " + agent)
			if final := l.rows("eval", "split=test")[0]["return_mean"].(float64); final < 1.8 { // random play scores 1.5
				t.Errorf("the final return is %v", final)
			}
		})
	}
}

// TensorFlow's RMSProp takes some hundreds of updates to reach its full steps.
func TestLearnsAPixelTaskByA2CWithItsOwnOptimiser(t *testing.T) {
	l := realLab(t, cue).train("agent=a2c net=small head-width=64 steps=48k num-envs=8 threads=1 eval-every=0 log-every=0 final-episodes=12 eval-greedy=true")
	l.equal("the final return on unseen levels", l.rows("eval", "split=test")[0]["return_mean"], 1.0)
}
