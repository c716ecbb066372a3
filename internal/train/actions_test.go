//go:build libtorch

package train_test

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dqn/dqn/envwrap"
)

// dials lights one of two lamps, for each of two steps. Every choice should then be its first or its last option, and
// every continuous dimension a quarter or three quarters of the way up its range. A perfect episode scores 2.
type dials struct {
	choices   int
	low, high []float32
	level, t  int
}

func (d *dials) Spec() envwrap.Spec {
	return envwrap.Spec{Height: 1, Width: 1, Channels: 2, Stack: 1, ActionDims: len(d.low), ChoiceDims: d.choices, Float: true}
}

func (d *dials) Bounds() (low, high []float32) { return d.low, d.high }

func (d *dials) lamp() float32 { return float32((d.level + d.t) % 2) }

func (d *dials) frame() []byte {
	return must(binary.Append(nil, binary.LittleEndian, []float32{d.lamp(), 1 - d.lamp()}))
}

func (d *dials) Start(level int) ([]byte, error) {
	d.level, d.t = level, 0
	return d.frame(), nil
}

func (d *dials) StepVector(action []float32) (step envwrap.Step, _ error) {
	for i, x := range action {
		if !(x >= d.low[i] && x <= d.high[i]) || i < d.choices && x != float32(int(x)) {
			panic("an action outside the space")
		}
		switch width := d.high[i] - d.low[i]; {
		case i >= d.choices && width > 0:
			step.Reward += 1 - 2*math.Abs(float64((x-d.low[i])/width-0.25-d.lamp()/2))
		case x == d.low[i]+d.lamp()*width:
			step.Reward++
		}
	}
	step.Reward /= float64(len(action))
	d.t++
	if d.t == 2 {
		step.End = envwrap.Terminal
	}
	step.Frame = d.frame()
	return step, nil
}

func (*dials) Step(int) (envwrap.Step, error) { panic("a discrete action") }

func (*dials) Close() error { return nil }

func (d dials) lab(t *testing.T) *lab {
	l := realLab(t, nil)
	l.game = func() envwrap.Env { return new(d) }
	return l
}

const onDials = " env=gym:Pendulum-v1 mlp-width=16 threads=1 eval-every=0 plasticity-every=0 final-episodes=4 "

// The agents work in the same units whatever the bounds, so only the rounding of the game's actions sets the runs apart.
func TestAnAgentLearnsAlikeWithinAnyBounds(t *testing.T) {
	const offPolicy = " warmup-steps=40 batch-size=8 train-every=4"
	unit := dials{low: []float32{-1, -1}, high: []float32{1, 1}}
	lopsided := dials{low: []float32{2000, -0.01}, high: []float32{8000, 0}}
	for _, agent := range []string{
		"agent=ppo rollout=10 epochs=2 minibatches=1 auxiliary=inverse-dynamics", "agent=a2c", "agent=reinforce",
		"agent=sac" + offPolicy, "agent=td3 auxiliary=inverse-dynamics" + offPolicy,
	} {
		t.Run(agent, func(t *testing.T) {
			t.Parallel()
			settings := onDials + "steps=200 log-every=100 num-envs=2 " + agent
			want, got := unit.lab(t).train(settings), lopsided.lab(t).train(settings)
			for _, field := range []struct{ rows, name string }{{"episode", "return"}, {"train", "loss"}} {
				a, b := numbers(got.rows(field.rows), field.name), numbers(want.rows(field.rows), field.name)
				if len(a) < 2 || !slices.EqualFunc(a, b, func(x, y float64) bool { return math.Abs(x-y) < 1e-3 }) {
					t.Errorf("each %s is %v, and within ±1 it is %v", field.name, a, b)
				}
			}
			if most := got.rows("train")[0]["action_max"].(float64); most < 7000 {
				t.Errorf("the largest action logged is %v", most)
			}
			unscaled := unit.lab(t).train(settings + " scale-actions=false")
			unscaled.equal("the returns without scaling, within ±1", numbers(unscaled.rows("episode"), "return"), numbers(want.rows("episode"), "return"))
		})
	}
}

var (
	manyChoices = dials{choices: 14, low: make([]float32, 14), high: append(slices.Repeat([]float32{1}, 12), 4, 2)}
	mixedDials  = dials{choices: 2, low: []float32{0, 0, 20}, high: []float32{1, 2, 80}}
)

func TestPPOLearnsManyOrMixedActions(t *testing.T) {
	for name, game := range map[string]dials{"many": manyChoices, "mixed": mixedDials} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := game.lab(t).train(onDials + "agent=ppo steps=3200 num-envs=32 rollout=4 epochs=4 minibatches=1 gamma=0 learning-rate=2e-2 eval-greedy=true")
			if final := l.rows("eval", "split=test")[0]["return_mean"].(float64); final < 1.9 {
				t.Errorf("the final return is %v", final)
			}
		})
	}
}

// With one update on each rollout, the loss must find the log-probabilities with which the actions were drawn.
func TestTheFirstPolicyForManyOrMixedActionsIsUniformAndItsRatioIsOne(t *testing.T) {
	for entropy, game := range map[float64]dials{math.Log(4096 * 5 * 3): manyChoices, math.Log(2*3) + math.Log(2*math.Pi*math.E)/2 - 1: mixedDials} {
		settings := onDials + "agent=ppo steps=160 log-every=40 num-envs=4 rollout=10 epochs=1 minibatches=1 learning-rate=0.05"
		if game.choices < len(game.low) {
			settings += " initial-log-deviation=-1"
		}
		rows := game.lab(t).train(settings).rows("train")
		if got := rows[0]["entropy"].(float64); math.Abs(got-entropy) > 1e-3 {
			t.Errorf("the first entropy is %v, want %v", got, entropy)
		}
		if kl := numbers(rows, "approx_kl_squared"); slices.Max(kl) > 1e-10 {
			t.Errorf("½(ln ρ)² is %v", kl)
		}
	}
}

func TestMixedActionsResumeExactly(t *testing.T) {
	for i, agent := range []string{
		"agent=ppo rollout=10 epochs=1 minibatches=2 recurrent=gru recurrent-width=4 optimizer=adam-tf", "agent=a2c optimizer=rmsprop-tf", "agent=reinforce",
	} {
		t.Run(agent, func(t *testing.T) {
			t.Parallel()
			settings := onDials + "steps=240 reset-every=100 eval-every=120 eval-episodes=2 " + agent
			l := mixedDials.lab(t)
			l.brokenUp(settings, 60, rand.New(rand.NewPCG(uint64(i), 0)))
			l.equalsRun(mixedDials.lab(t).train(settings))
		})
	}
}

func TestTheTracerFindsNoFaultInMixedActionsOrTensorFlowsOptimisers(t *testing.T) {
	for _, agent := range []string{"agent=ppo optimizer=adam-tf ppo-clip-schedule=linear" + briefRollout, "agent=a2c optimizer=rmsprop-tf rollout=2"} {
		if rows := mixedDials.lab(t).traced(true).train(onDials + brief + agent).rows("train"); rows[len(rows)-1].int("updates") < 5 {
			t.Errorf("too few updates in %v", rows[len(rows)-1])
		}
	}
}
