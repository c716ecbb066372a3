//go:build libtorch

package train_test

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/rundir"
)

// aiming shows a number of a large scale, from which the best action follows. Each of its two steps costs the distance
// from that. The bounds are lopsided, and it fails on an action outside them.
type aiming struct{ level, t int }

func (*aiming) Spec() envwrap.Spec {
	return envwrap.Spec{Height: 1, Width: 1, Channels: 2, Stack: 1, ActionDims: 2, Float: true}
}

func (*aiming) Bounds() (low, high []float32) { return []float32{0, -2}, []float32{1, 0} }

func (e *aiming) goal() float64 { return float64((e.level+e.t)%3+1) / 4 }

func (e *aiming) frame() []byte {
	return must(binary.Append(nil, binary.LittleEndian, []float32{float32(5000 + 1000*e.goal()), float32(e.t)}))
}

func (e *aiming) Start(level int) ([]byte, error) {
	e.level, e.t = level, 0
	return e.frame(), nil
}

func (e *aiming) StepVector(action []float32) (envwrap.Step, error) {
	if !(action[0] >= 0 && action[0] <= 1 && action[1] >= -2 && action[1] <= 0) {
		panic("an action out of bounds")
	}
	step := envwrap.Step{Reward: -math.Hypot(float64(action[0])-e.goal(), float64(action[1])+2*e.goal())}
	if e.t++; e.t == 2 {
		step.End, step.Info = envwrap.Terminal, map[string]float64{"odd": float64(e.level % 2)}
	}
	step.Frame = e.frame()
	return step, nil
}

func (*aiming) Step(int) (envwrap.Step, error) { panic("a discrete action") }

func (*aiming) Close() error { return nil }

// onVectors names a real environment of continuous actions, so that the settings resolve as for one.
const onVectors = " env=gym:Pendulum-v1 normalize-observations=true mlp-width=32 "

func aimingLab(t *testing.T) *lab {
	l := realLab(t, nil)
	l.game = func() envwrap.Env { return &aiming{} }
	return l
}

func TestEachAgentLearnsAContinuousTask(t *testing.T) {
	const offPolicy = " steps=1600 warmup-steps=200 batch-size=32 train-every=4 learning-rate=3e-3"
	for _, agent := range []string{
		"agent=sac sac-alpha=0.05" + offPolicy, "agent=td3 action-noise=0.3" + offPolicy,
		"agent=ppo steps=12000 num-envs=16 rollout=8 epochs=4 minibatches=1 learning-rate=1e-2 eval-greedy=true",
	} {
		t.Run(agent, func(t *testing.T) {
			t.Parallel()
			l := aimingLab(t).train(onVectors + "threads=1 eval-every=0 final-episodes=6 " + agent)
			// The best constant action scores −0.75.
			if final := l.rows("eval", "split=test")[0]; final["return_mean"].(float64) < -0.35 {
				t.Errorf("the final return is %v", final["return_mean"])
			}
		})
	}
}

func TestContinuousAgentsResumeExactly(t *testing.T) {
	const offPolicy = " warmup-steps=60 batch-size=4 train-every=8 updates-each=2 replay-capacity=100 multi-step=2 per=true reset-layers=*"
	for i, agent := range []string{
		"agent=sac" + offPolicy + allThree, "agent=td3 action-repeat=2" + offPolicy,
		"agent=ppo rollout=10 epochs=1 minibatches=2 recurrent=gru recurrent-width=4", "agent=a2c", "agent=reinforce episodes=2",
	} {
		t.Run(agent, func(t *testing.T) {
			t.Parallel()
			settings := onVectors + cheap + remedies + "level-sampler=plr " + agent
			l := aimingLab(t)
			l.brokenUp(settings, 60, rand.New(rand.NewPCG(uint64(i), 0)))
			l.equalsRun(aimingLab(t).train(settings + " threads=1"))
			l.equal("the game's own report", l.rows("eval", "trigger=final")[2]["info"], map[string]any{"odd": 0.5})
		})
	}
}

func TestABranchOfSACTakesTheAlphaThatItIsGiven(t *testing.T) {
	parent := aimingLab(t).train(onVectors + cheap + "agent=sac warmup-steps=60 batch-size=4 train-every=8 keep-checkpoints=200")
	for changes, within := range map[string]float64{"sac-alpha=0.2 sac-tune-alpha=false": 1e-7, "sac-alpha=0.2": 0.01} {
		if alpha := numbers(parent.branch(200, changes).rows("train"), "alpha")[3]; math.Abs(alpha-0.2) > within {
			t.Errorf("%s gives α = %v", changes, alpha)
		}
	}
}

func TestEachOfSACsNetworksIsMeasured(t *testing.T) {
	l := aimingLab(t).train(onVectors + cheap + "agent=sac warmup-steps=60 batch-size=4 train-every=8")
	for _, field := range []string{"dormant_ratio", "critic_dormant_ratio", "critic2_dormant_ratio", "critic2_feature_rank"} {
		if l.rows("plasticity")[1][field] == nil {
			t.Errorf("no %s", field)
		}
	}
	l.equal("the second critic's layers", len(l.rows("layer", "net=critic2")), 2*3)
	if _, saved := l.checkpoint(rundir.Latest).Content["target.safetensors"]; !saved {
		t.Error("the targets were not saved")
	}
}

func TestWeightsAreNotReadInOtherUnitsOfAction(t *testing.T) {
	const settings = "agent=a2c steps=40 eval-every=0 final-episodes=0" + onVectors
	parent := aimingLab(t).train(settings + "scale-actions=false")
	parent.expect(aimingLab(t).start(settings+"init-from="+parent.dir), "learnt with --scale-actions=false")
	aimingLab(t).train(settings + "scale-actions=false init-from=" + parent.dir)
}
