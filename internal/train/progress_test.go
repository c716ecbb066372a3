//go:build libtorch

package train_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/dqn/dqn/internal/evaluate"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/train"
)

// An update in the vector step from t to t + 4 has the progress t/100, and a row has the mean of its updates'.
func TestALossSeesTheRunsProgress(t *testing.T) {
	for _, l := range []*lab{fadingLab(t), fadingLab(t).traced(true)} {
		rows := l.train(brief + briefDQN + briefMLP + "auxiliary=mine log-every=20").rows("train")
		for i, want := range []float64{0.34, 0.48, 0.68, 0.88, 1} {
			if got := rows[1+i]["weight"].(float64); math.Abs(got-want) > 1e-6 {
				t.Errorf("row %d has the weight %v, want %v", 1+i, got, want)
			}
		}
	}
}

func TestSavedWeightsPlayAtTheProgressAtWhichTheyWereSaved(t *testing.T) {
	l := fadingLab(t).train(brief + briefDQN + "net=mine steps=80")
	ctx, host := l.host()
	settings := must(l.catalog().ForEvaluation(l.dir, must(rundir.ReadManifest(l.dir)), nil, l.Warn))[0].Settings
	frozen := must(train.OpenFrozen(host, l.dir, rundir.Latest, &settings))
	defer frozen.Close()
	result := must(frozen.Evaluate(ctx, evaluate.Request{Splits: []string{"train"}, Episodes: 4, Step: frozen.Step}))
	l.near("the TD error", result.Splits[0].TDError.Float(), l.rows("eval", "trigger=final", "split=train")[0]["td_error"])
}

func TestARunThatUsesItsProgressResumesAndIsExtendedExactly(t *testing.T) {
	for i, settings := range []string{briefDQN + "head=mine epsilon-steps=20", "agent=ppo" + briefRollout} {
		settings := brief + settings + " net=mine auxiliary=mine eval-every=40 eval-episodes=1"
		whole, broken := fadingLab(t).train(settings+" threads=1"), fadingLab(t)
		broken.brokenUp(settings, 20, rand.New(rand.NewPCG(uint64(i), 0)))
		broken.equalsRun(whole)

		extended := fadingLab(t).train(settings + " steps=60")
		check(extended.resume("steps=120"))
		whole.equal("the weights", extended.checkpoint(rundir.Latest).Content[weightsFile], whole.checkpoint(rundir.Latest).Content[weightsFile])
	}
}
