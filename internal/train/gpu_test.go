//go:build libtorch && gpu

package train_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/learner/testdata/pytorch"
)

// gpuLab fails the test unless its runs record graphs, or unless they record none.
func gpuLab(t *testing.T, graphs bool) *lab {
	l, open := realLab(t, varied), pytorch.ExpectGraphs(t, graphs, torch.Open)
	l.changeLearner = func(o *learner.Options) { o.OpenPool = open }
	return l
}

// Graphs and overlap are both on by default. The runs take turns, since a recording wants the GPU to itself.
func TestGPURunsEqualEagerSerialOnesAndResumeExactly(t *testing.T) {
	others := []string{
		smallPPO + "learning-rate-schedule=linear", smallPPO + "recurrent=gru recurrent-width=4", smallA2C, smallREINFORCE,
		"agent=sac net=small warmup-steps=100 batch-size=4 train-every=8", "warmup-steps=200 net=btr width=1",
	}
	for i, settings := range slices.Concat(overlapped, waiting, others) {
		t.Run(settings, func(t *testing.T) {
			settings := cheap + settings + " device=cuda"
			plain := gpuLab(t, false).train(settings + " cuda-graphs=false serial-updates=true")
			whole, broken := gpuLab(t, true).train(settings), realLab(t, varied)
			whole.equalsRun(plain)
			whole.equal("the warnings, where a failed recording would be", whole.warnings, plain.warnings)
			broken.brokenUp(settings, 60, rand.New(rand.NewPCG(uint64(i), 0)))
			broken.equalsRun(plain)
		})
	}
}

func TestGPUGraphsFollowTheRunsProgressAndRefuseAWeightThatTheyWouldFreeze(t *testing.T) {
	const settings = brief + briefDQN + "net=mine head=mine auxiliary=mine eval-every=60 device=cuda "
	fadingLab(t).train(settings).equalsRun(fadingLab(t).train(settings + "cuda-graphs=false serial-updates=true"))
	l := hookedLab(t)
	l.expect(l.start(settings+"hooks=halve"), "gives MulScalar 0.5, where it gave 1 before")
}
