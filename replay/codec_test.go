package replay_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dqn/dqn/replay"
)

// Stretches in which a few bytes change alternate with ones in which all do, and two actors' key frames have the same numbers.
func TestFramesOfAnySizeAndTheirActionsComeBackAsTheyWereAdded(t *testing.T) {
	const steps, capacity = 700, 600
	for _, size := range []int{1, 12, 31, 32, 33, 255, 257, 1000} {
		rng := rand.New(rand.NewPCG(uint64(size), 0))
		buffer := must(replay.New(replay.Config{Capacity: capacity, Actors: 2, FrameBytes: size, Stack: 1, Window: 1, Gamma: 1, ActionDims: 3}))
		var frames [2][][]byte
		for actor := range frames {
			frame := make([]byte, size)
			check(buffer.Start(actor, 0, frame))
			frames[actor] = append(frames[actor], slices.Clone(frame))
			for step := range steps {
				for range []int{rng.IntN(3), 4 * size}[step/45%2] {
					frame[rng.IntN(size)] = byte(rng.IntN(256))
				}
				check(buffer.Add(actor, replay.Step{Vector: []float32{float32(actor), float32(step), 7}, Frame: frame}))
				frames[actor] = append(frames[actor], slices.Clone(frame))
			}
		}
		observation, next := make([]byte, size), make([]byte, size)
		for i := range capacity {
			actor, held := i%2, i/2
			step := steps - capacity/2 + held
			got := buffer.Read(buffer.At(actor*capacity/2+held), observation, next)
			if !bytes.Equal(observation, frames[actor][step]) || !bytes.Equal(next, frames[actor][step+1]) ||
				!slices.Equal(got.Vector, []float32{float32(actor), float32(step), 7}) {
				t.Fatalf("frames of %d bytes: actor %d's step %d differs", size, actor, step)
			}
		}
		buffer.Close()
	}
}
