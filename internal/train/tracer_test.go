//go:build libtorch

package train_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/agents"
	"github.com/dqn/dqn/internal/torch/trace"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/learner/testdata/pytorch"
	"github.com/dqn/dqn/setting"
)

// traced has a lab's runs take place on a stand-in for a GPU. When the test ends, they must have recorded
// all their frequent work, or without graphs nothing.
func (l *lab) traced(graphs bool) *lab {
	tracer := &trace.Tracer{}
	open := pytorch.ExpectGraphs(l.T, graphs, tracer.Open)
	l.changeLearner = func(o *learner.Options) { o.OpenPool = open }
	l.Cleanup(func() {
		if err := tracer.Unrecorded(); err != nil {
			l.Error(err)
		}
	})
	return l
}

const (
	// brief has 30 vector steps of 4 actors, who are fewer than the 16 games of an evaluation.
	brief = "steps=120 log-every=60 eval-every=0 final-episodes=4 plasticity-every=60 head-width=8 "
	// briefReplay updates in each of the last 22 of those, and briefRollout twice after every third.
	briefReplay  = " warmup-steps=32 batch-size=2 train-every=4 "
	briefRollout = " rollout=3 epochs=1 minibatches=2 "
	briefDQN     = "agent=dqn preset=quick target-every=16 replay-capacity=100" + briefReplay
	briefMLP     = " net=mlp mlp-width=8 "
	briefRemedy  = " weight-decay=0.1 l2-init=0.01 reset-at=80 "
	recycling    = " continual-backprop=0.05 continual-backprop-maturity=2 "
)

// tracedRuns has every agent, head, trunk, optimiser, cell, auxiliary loss and remedy.
var tracedRuns = []string{
	briefDQN + "net=small head=c51 c51-atoms=3 noisy=true ensemble=2 augment=drq optimizer=adam learning-rate-schedule=linear steps=200",
	briefDQN + "net=grid head=qr qr-quantiles=3 per=true munchausen=true optimizer=radam inject-at=64",
	briefDQN + "net=pooled head=hl-gauss hl-gauss-bins=3 optimizer=rmsprop act-by-target=true target-every=4 target-tau=0.1 updates-each=2 steps=80",
	briefDQN + briefMLP + "head=iqn iqn-fractions=2 iqn-target-fractions=2 iqn-acting-fractions=2 optimizer=muon layer-norm=true" + briefRemedy,
	briefDQN + briefMLP + "head=scalar recurrent=gru recurrent-width=4 recurrent-window=2 anneal-updates=9 reset-at=80 reset-method=redo check=true",
	briefDQN + "net=btr width=1 spectral-norm=true steps=72",
	briefDQN + "net=small rescale-features=true auxiliary=spr,world-model,inverse-dynamics spr-steps=2" + recycling,
	"agent=pqn net=pooled-context inject-at=48 learning-rate-schedule=cosine auxiliary=inverse-dynamics" + briefRollout + briefRemedy,
	"agent=pqn net=hadamax steps=60" + briefRollout,
	"agent=pqn net=nature steps=60" + briefRollout,
	"agent=pqn net=dopamine steps=60" + briefRollout,
	"agent=ppo net=impala optimizer=adam-tf augment=drq steps=48" + briefRollout,
	"agent=ppo net=impoola width=1 steps=48" + briefRollout,
	"agent=ppo recurrent=lstm recurrent-width=4 critic=separate auxiliary=spr spr-steps=2" + briefMLP + briefRollout + recycling,
	"agent=ppo learning-rate-schedule=linear ppo-clip-schedule=linear" + briefMLP + briefRollout,
	"agent=a2c net=bbf optimizer=rmsprop-tf width=1 rollout=2 steps=48",
	"agent=reinforce episodes=1 num-envs=1 steps=180" + briefMLP + briefRemedy,
	"agent=sac per=true auxiliary=world-model" + briefMLP + briefReplay + briefRemedy,
	onVectors + "agent=sac auxiliary=spr,world-model,inverse-dynamics spr-steps=2" + briefReplay + recycling,
	onVectors + "agent=td3 optimizer=muon" + briefReplay + briefRemedy,
	onVectors + "agent=ppo recurrent=gru recurrent-width=4" + briefRollout,
	onVectors + "agent=a2c rollout=2",
}

// enlarged is a toy with frames of 40×40, for a net that needs more than 8×8.
type enlarged struct{ *toy }

func (e enlarged) Spec() envwrap.Spec {
	spec := e.toy.Spec()
	spec.Height, spec.Width = 40, 40
	return spec
}

func (e enlarged) Start(level int) ([]byte, error) {
	frame, err := e.toy.Start(level)
	return slices.Repeat(frame, 25), err
}

func (e enlarged) Step(action int) (envwrap.Step, error) {
	step, err := e.toy.Step(action)
	if step.Frame != nil {
		step.Frame = slices.Repeat(step.Frame, 25)
	}
	return step, err
}

func TestTheTracerFindsNoFaultInAnyAgent(t *testing.T) {
	for _, settings := range tracedRuns {
		t.Run(settings, func(t *testing.T) {
			t.Parallel()
			l := realLab(t, varied)
			if strings.HasPrefix(settings, onVectors) {
				l = aimingLab(t)
			}
			if strings.Contains(settings, "net=nature") {
				l.game = func() envwrap.Env { return enlarged{varied()} }
			}
			// Work is recorded in its fourth run, and compared from its fifth.
			if rows := l.traced(true).train(brief + settings).rows("train"); rows[len(rows)-1].int("updates") < 5 {
				t.Errorf("too few updates in %v", rows[len(rows)-1])
			}
		})
	}
	t.Run("illegal actions", func(t *testing.T) {
		realLab(t, guarded).traced(true).train(brief + briefDQN + briefMLP + "munchausen=true")
	})
	for name, game := range map[string]dials{"many actions": manyChoices, "mixed actions": mixedDials} {
		t.Run(name, func(t *testing.T) { game.lab(t).traced(true).train(onDials + brief + "agent=ppo" + briefRollout) })
	}
}

func TestTheTracedRunsHaveEveryBuiltInComponent(t *testing.T) {
	parts, set := agents.Builtin(), setting.NewSet(new(int))
	new(learner.Optimizer).Declare(set)
	choices := map[string][]string{
		"net": agent.Names(parts.Trunks), "head": agent.Names(parts.Heads), "auxiliary": agent.Names(parts.Losses),
		"optimizer": strings.Split(set.Lookup("optimizer").Placeholder, "|"),
	}
	for _, definition := range parts.Agents {
		choices["agent"] = append(choices["agent"], definition.Name)
	}
	for _, given := range assignments(strings.Join(tracedRuns, " ")) {
		choices[given.Key] = slices.DeleteFunc(choices[given.Key], func(name string) bool { return slices.Contains(strings.Split(given.Text, ","), name) })
	}
	for flag, left := range choices {
		if len(left) > 0 {
			t.Errorf("no traced run has --%s %v", flag, left)
		}
	}
}

func TestTheTracerRecordsNothingWithoutGraphsAndGetsTheSameRun(t *testing.T) {
	const settings = brief + briefDQN + briefMLP + "noisy=true eval-every=60 eval-episodes=1 "
	eager := realLab(t, varied).traced(false).train(settings + "cuda-graphs=false serial-updates=true")
	realLab(t, varied).traced(true).train(settings).equalsRun(eager)
}
