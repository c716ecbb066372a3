//go:build libtorch

package agent

import (
	"slices"

	"github.com/dqn/dqn/internal/network"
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

func (l *learner) Values(observations [][]byte, noise Noise) ([]Estimate, error) {
	model := l.frozen
	if noise == nil {
		model.Noise = nil
	} else if err := l.drawNoise(noise, l.onlineNoise); err != nil {
		return nil, err
	}
	estimates, size := make([]Estimate, len(observations)), l.acting.shard
	for from := 0; from < len(observations); from += l.acting.shards * size {
		shards := slices.Collect(slices.Chunk(observations[from:], size))
		err := l.pool.Each(min(len(shards), l.acting.shards), func(s *torch.Scope, i int) {
			l.estimate(s, model, l.pixels(s, i, shards[i]), estimates[from+i*size:][:len(shards[i])])
		})
		if err != nil {
			return nil, err
		}
	}
	return estimates, nil
}

func (l *learner) estimate(s *torch.Scope, model network.Model, pixels torch.Tensor, estimates []Estimate) {
	actions, members := l.Network.Input.Actions, l.Network.Members
	read := func(t torch.Tensor) [][]float32 {
		values := make([]float32, len(estimates)*actions)
		s.Read(t, values)
		return slices.Collect(slices.Chunk(values, actions))
	}
	features, outputs := model.Features(s, pixels), make([]torch.Tensor, members)
	for member := range outputs {
		outputs[member] = model.Head(s, member, features)
	}
	all := s.Stack(outputs) // member × observation × action × atom
	for i, q := range read(s.Mean(l.head.value(s, all), 0)) {
		estimates[i].Q = q
	}
	if members == 1 {
		return
	}
	returns := l.head.returns(s, all)
	deviations := s.Sub(returns, s.Mean(returns, 0))
	variance := s.DivScalar(s.SumOver(s.Mul(deviations, deviations), 0), float64(members-1))
	for i, sigma := range read(s.Sqrt(s.Mean(variance, -1))) {
		estimates[i].Sigma = sigma
	}
}

func (l *learner) Activations(observations [][]byte, visit func(layer int, activations []float32)) error {
	var values []float32
	for shard := range slices.Chunk(observations, l.acting.shard) {
		err := l.pool.Do(func(s *torch.Scope) {
			probed := l.frozen
			probed.Noise = nil
			probed.Probe = func(layer int, activations torch.Tensor) {
				size := 1
				for _, dim := range activations.Shape() {
					size *= dim
				}
				values = slices.Grow(values[:0], size)[:size]
				s.Read(activations, values)
				visit(layer, values)
			}
			l.estimate(s, probed, l.pixels(s, 0, shard), make([]Estimate, len(shard)))
		})
		if err != nil {
			return err
		}
	}
	return nil
}
