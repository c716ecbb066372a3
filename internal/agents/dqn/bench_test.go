//go:build libtorch

package dqn_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/internal/agents/dqn"
	"github.com/dqn/dqn/internal/seed"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/replay"
)

func benchmarkLearner(b *testing.B, name string, batch int) (dqn.Learner, []byte) {
	net := must(nn.New(nn.Config{Name: name, Trunk: nn.Trunks()[name], Input: procgen.Spec(), Dueling: name == "small", HeadInit: nn.Uniform, Atoms: 1, Members: 1}))
	l := must(dqn.OpenLearner(dqn.Config{
		Options: learner.Options{Device: "cpu"}, Network: net, Optimizer: adam(1e-4, 1e-4),
		Actors: 32, Head: agent.ScalarHead{}, Views: 1, BatchSize: batch, Double: true,
	}))
	b.Cleanup(l.Close)
	check(l.Restore(learner.NewState(net, seed.Seed(1).Stream)))
	frame := make([]byte, net.Input.ObservationBytes())
	_, _ = rand.NewChaCha8([32]byte{}).Read(frame)
	return l, frame
}

func BenchmarkUpdate(b *testing.B) {
	for _, c := range []struct {
		net   string
		batch int
	}{{"small", 128}, {"nature", 128}, {"impala", 512}} {
		b.Run(fmt.Sprintf("%s/batch=%d", c.net, c.batch), func(b *testing.B) {
			l, frame := benchmarkLearner(b, c.net, c.batch)
			for i := range c.batch {
				put(l, i, frame, frame, replay.Transition{Action: i % 15, Return: float32(i % 2), Discount: 0.9})
			}
			for b.Loop() {
				_, err := l.Update(learner.Samples{})
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkValues(b *testing.B) {
	for _, n := range []int{1, 4, 32} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			l, frame := benchmarkLearner(b, "small", 1)
			observations := slices.Repeat([][]byte{frame}, n)
			for b.Loop() {
				if _, err := l.Values(observations, nil, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
