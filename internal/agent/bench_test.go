//go:build libtorch

package agent_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/internal/agent"
	"github.com/dqn/dqn/internal/network"
	"github.com/dqn/dqn/replay"
)

func benchmarkLearner(b *testing.B, name string, batch, shard int) (agent.Learner, []byte) {
	net, err := network.New(network.Config{Net: name, Input: procgen.Spec(), Dueling: name == "small", HeadInit: network.Uniform, Atoms: 1, Members: 1})
	if err != nil {
		b.Fatal(err)
	}
	learner, err := agent.Open(agent.Config{
		Network: net, Device: "cpu", Threads: runtime.GOMAXPROCS(0), Actors: 32, Head: "scalar", Views: 1,
		BatchSize: batch, ShardSize: shard, Double: true, LearningRate: 1e-4, AdamEpsilon: 1e-4,
	})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(learner.Close)
	if err := learner.Restore(agent.NewState(net, 1)); err != nil {
		b.Fatal(err)
	}
	frame := make([]byte, net.Input.ObservationBytes())
	_, _ = rand.NewChaCha8([32]byte{}).Read(frame)
	return learner, frame
}

func BenchmarkUpdate(b *testing.B) {
	for _, c := range []struct {
		net          string
		batch, shard int
	}{{"small", 128, 32}, {"small", 128, 64}, {"nature", 128, 32}, {"nature", 128, 64}, {"impala", 512, 16}, {"impala", 512, 32}} {
		b.Run(fmt.Sprintf("%s/batch=%d/shard=%d", c.net, c.batch, c.shard), func(b *testing.B) {
			learner, frame := benchmarkLearner(b, c.net, c.batch, c.shard)
			batch := agent.Batch{Weights: slices.Repeat([]float32{1}, c.batch), Read: func(i int, observation, next []byte) replay.Transition {
				copy(observation, frame)
				copy(next, frame)
				return replay.Transition{Action: i % 15, Return: float32(i % 2), Discount: 0.9}
			}}
			for b.Loop() {
				_, err := learner.Update(batch)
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
			learner, frame := benchmarkLearner(b, "small", 1, 1)
			observations := slices.Repeat([][]byte{frame}, n)
			for b.Loop() {
				if _, err := learner.Values(observations, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
