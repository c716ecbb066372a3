//go:build libtorch

package auxiliary_test

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/agents/auxiliary"
	"github.com/dqn/dqn/internal/agents/dqn"
	"github.com/dqn/dqn/internal/plasticity"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/learner/testdata/pytorch"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/replay"
	"github.com/dqn/dqn/setting"
)

// This file repeats the settings and the replay of scripts/reference/pytorch_remedies.py, and reads what that printed.
// Beside the auxiliary losses, it covers the remedies and the kinds of observation that any agent may have.

const episodeLength, transitions = 6, 12

type reference struct {
	pytorch.Outcome
	learner.Remedies
	Auxiliary                          string
	InjectAt                           int
	Images, Rescale, Normalize, Masked bool

	own  []agent.Component[agent.AuxiliaryLoss] // beside the built-in losses
	head agent.Head                             // the scalar one, if nil
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// threeQuarters is a source whose every Float64 is 0.75.
type threeQuarters struct{}

func (threeQuarters) Uint64() uint64 { return 3 << 51 }

func (r reference) open(t *testing.T, options learner.Options) (dqn.Learner, *kit.Auxiliaries) {
	layout := nn.Config{
		Name: r.Name, Trunk: nn.MLP(8), Input: envwrap.Spec{Height: 1, Width: 1, Channels: 7, Stack: 1, Actions: 3, Float: true},
		HeadWidth: 8, HeadInit: nn.Uniform, Atoms: 1, Members: 1, Rescale: r.Rescale, Normalize: r.Normalize, Injectable: r.InjectAt > 0,
	}
	if r.Images {
		layout.Trunk, layout.Input = nn.Trunks()["small"], envwrap.Spec{Height: 16, Width: 16, Channels: 3, Stack: 1, Actions: 3}
	}
	if r.Masked {
		layout.Input.MaskChannels = 3
	}
	var settings kit.AuxiliarySettings
	set := setting.NewSet(new(int))
	settings.Declare(set, agent.Extensions{Losses: append(auxiliary.Losses(), r.own...)})
	set.SetDefaults(map[string]string{"auxiliary": r.Auxiliary, "spr-steps": "3"})
	for _, s := range set.All() {
		check(s.Assign(s.Default))
	}
	var plan agent.Plan
	losses := must(settings.Plan(agent.Run{Spec: layout.Input}, layout, &plan))

	options.Threads, options.ShardSize, options.Remedies = 2, 5, r.Remedies
	options.Rand = func(string, ...int) *rand.Rand { return rand.New(threeQuarters{}) }
	l := must(dqn.OpenLearner(dqn.Config{
		Options: options, Network: plan.Network, Optimizer: learner.Optimizer{Rate: learner.Rate{Schedule: learner.Schedule{Start: 1e-3}}, Epsilon: 1e-5},
		Actors: 1, Head: cmp.Or[agent.Head](r.head, agent.ScalarHead{}), Auxiliaries: losses, BatchSize: transitions, Views: 1,
	}))
	t.Cleanup(l.Close)
	return l, losses
}

func (r reference) replay(t *testing.T, spec envwrap.Spec) *replay.Buffer {
	frames := pytorch.Vectors("frames", transitions+2, spec.Channels)
	if r.Images {
		frames = pytorch.Images("frames", transitions+2, spec.FrameBytes())
	}
	for _, frame := range frames {
		for at := len(frame) - 4*spec.MaskChannels; at < len(frame); at += 4 {
			positive := 1 - binary.LittleEndian.Uint32(frame[at:])>>31
			binary.LittleEndian.PutUint32(frame[at:], math.Float32bits(float32(positive)))
		}
	}
	buffer := must(replay.New(replay.Config{Capacity: transitions, Actors: 1, FrameBytes: spec.FrameBytes(), Stack: 1, Window: 1, Gamma: 0.9}))
	t.Cleanup(buffer.Close)
	actions, rewards := pytorch.Uniform("actions", transitions), pytorch.Centred("rewards", transitions)
	for i := range transitions {
		frame, terminal := i+i/episodeLength, i == episodeLength-1
		if i%episodeLength == 0 {
			check(buffer.Start(0, 0, frames[frame]))
		}
		check(buffer.Add(0, replay.Step{Action: int(3 * actions[i]), Reward: rewards[i], Terminal: terminal, End: terminal, Frame: frames[frame+1]}))
	}
	return buffer
}

// learnFromAll makes an update on all of a replay.
func learnFromAll(l dqn.Learner, losses *kit.Auxiliaries, buffer *replay.Buffer) (learner.Update, error) {
	b := l.Batch()
	for i := range transitions {
		t := buffer.Read(buffer.At(i), b.Observations[0][i], b.Next[0][i])
		b.Actions[i], b.Returns[i], b.Discounts[i], b.Weights[i] = int64(t.Action), t.Return, t.Discount, 1
		losses.Fill(i, buffer, buffer.At(i), kit.Transforms{})
	}
	return l.Update(learner.Samples{})
}

func TestTenUpdatesAgreeWithPyTorch(t *testing.T) {
	pytorch.Compare(t, agreeWith, "pytorch_remedies.py")
}

func agreeWith(t *testing.T, references []reference, options learner.Options) {
	for _, r := range references {
		t.Run(r.Name, func(t *testing.T) {
			l, losses := r.open(t, options)
			net, buffers := l.Network(), map[string]float32{"observations.mean": 0.25, "observations.deviation": 0.1}
			start, buffer := r.Start(net, "online", buffers), r.replay(t, net.Input)
			state := learner.StateOf(net, start)
			state.Target, state.Start = r.Start(net, "target", buffers), start
			check(l.Restore(state))
			for number := range 10 {
				if number == r.InjectAt && number > 0 {
					state = must(l.State())
					plasticity.Inject(net, state, start)
					check(l.Restore(state))
				}
				update := must(learnFromAll(l, losses, buffer))
				if number == 0 {
					r.firstUpdateAgrees(t, l, losses, update)
				}
			}
			r.EndAgrees(t, net, start, must(l.State()).Online)
		})
	}
}

func (r reference) firstUpdateAgrees(t *testing.T, l dqn.Learner, losses *kit.Auxiliaries, update learner.Update) {
	row := &logging.Train{Extra: logging.Fields{"loss": logging.Num(update.Loss)}}
	losses.Measure(l.Network(), update, transitions)
	losses.Report(row)
	for field, want := range r.Measured {
		pytorch.Agree(t, field, []float64{row.Extra[field].Float()}, want, pytorch.Tolerance)
	}
	// After one step, Adam's mean is a tenth of the gradient.
	pytorch.TensorsAgree(t, "gradient", l.Network(), must(l.State()).Means, 10, r.Gradients, pytorch.Tolerance)
}
