package replay_test

import (
	"math/rand/v2"
	"testing"

	"github.com/dqn/dqn/replay"
)

// BenchmarkReadVectors samples and reads batches of 100 from a replay with Pendulum's sizes.
func BenchmarkReadVectors(b *testing.B) {
	const frameBytes, capacity = 12, 10_000
	buffer := must(replay.New(replay.Config{Capacity: capacity, Actors: 1, FrameBytes: frameBytes, Stack: 1, Window: 1, Gamma: 1, ActionDims: 1}))
	defer buffer.Close()
	noise, frame, next := rand.NewChaCha8([32]byte{}), make([]byte, frameBytes), make([]byte, frameBytes)
	for step := range capacity {
		if !buffer.Playing(0) {
			check(buffer.Start(0, 0, frame))
		}
		_, _ = noise.Read(frame)
		check(buffer.Add(0, replay.Step{Vector: []float32{1}, Frame: frame, End: step%200 == 199}))
	}
	rng, ids := rand.New(rand.NewPCG(1, 2)), make([]replay.ID, 100)
	for b.Loop() {
		buffer.Sample(rng, ids)
		for _, id := range ids {
			buffer.Read(id, frame, next)
		}
	}
}
