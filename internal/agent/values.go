//go:build libtorch

package agent

import (
	"slices"

	"github.com/dqn/dqn/internal/torch"
)

// actingShard is how many observations a CPU worker takes at a time.
const actingShard = 16

// actingInputs has room for every actor's observation, in whole shards.
type actingInputs struct {
	observations  *torch.Input[byte]
	shard, shards int
}

func (l *learner) allocateActing(s *torch.Scope) {
	a := &l.acting
	a.shard = l.Actors
	if l.device == torch.CPU {
		a.shard = min(l.Actors, actingShard)
	}
	a.shards = (l.Actors + a.shard - 1) / a.shard
	a.observations = torch.NewInput[byte](s, a.shards*a.shard*l.Network.Input.ObservationBytes())
}

// pixels loads up to a shard of observations into the given shard's room.
func (l *learner) pixels(s *torch.Scope, shard int, observations [][]byte) torch.Tensor {
	size := l.Network.Input.ObservationBytes()
	from := shard * l.acting.shard * size
	for i, observation := range observations {
		copy(l.acting.observations.Data[from+i*size:][:size], observation)
	}
	return l.Network.Pixels(s, l.acting.observations.Upload(s, from, len(observations)*size))
}

func (l *learner) Values(observations [][]byte, q []float32) error {
	actions := l.Network.Input.Actions
	for round := range slices.Chunk(observations, l.acting.shards*l.acting.shard) {
		shards := slices.Collect(slices.Chunk(round, l.acting.shard))
		err := l.pool.Each(len(shards), func(s *torch.Scope, i int) {
			s.Read(l.frozen.Q(s, l.pixels(s, i, shards[i])), q[i*l.acting.shard*actions:][:len(shards[i])*actions])
		})
		if err != nil {
			return err
		}
		q = q[len(round)*actions:]
	}
	return nil
}

func (l *learner) Activations(observations [][]byte, visit func(layer int, activations []float32)) error {
	var values []float32
	for shard := range slices.Chunk(observations, l.acting.shard) {
		err := l.pool.Do(func(s *torch.Scope) {
			probed := l.frozen
			probed.Probe = func(layer int, activations torch.Tensor) {
				size := 1
				for _, dim := range activations.Shape() {
					size *= dim
				}
				values = slices.Grow(values[:0], size)[:size]
				s.Read(activations, values)
				visit(layer, values)
			}
			probed.Q(s, l.pixels(s, 0, shard))
		})
		if err != nil {
			return err
		}
	}
	return nil
}
