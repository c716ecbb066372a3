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
	q, sigma      torch.Tensor // by observation and action
	shard, shards int
}

func (l *learner) allocateActing(s *torch.Scope) {
	a := &l.acting
	a.shard = l.Actors
	if !l.Whole {
		a.shard = min(l.Actors, actingShard)
	}
	a.shards = (l.Actors + a.shard - 1) / a.shard
	a.observations = torch.NewInput[byte](s, a.shards*a.shard*l.Network.Input.ObservationBytes())
	size := a.shards * a.shard * l.Network.Input.Actions
	a.q, a.sigma = s.Zeros(size), s.Zeros(size)
}

// load puts up to a shard of observations into the given shard's room.
func (l *learner) load(shard int, observations [][]byte) {
	size := l.Network.Input.ObservationBytes()
	for i, observation := range observations {
		copy(l.acting.observations.Data[(shard*l.acting.shard+i)*size:][:size], observation)
	}
}

// room returns the part of q or sigma for a shard's first n observations.
func (l *learner) room(s *torch.Scope, results torch.Tensor, shard, n int) torch.Tensor {
	actions := l.Network.Input.Actions
	return s.Narrow(results, shard*l.acting.shard*actions, n*actions)
}

func (l *learner) Values(observations [][]byte, noise Noise) ([]Estimate, error) {
	type actingGraph struct{ noisy bool }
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
			var graph any // only a full shard comes often enough to be recorded
			if len(shards[i]) == size {
				graph = actingGraph{noise != nil}
			}
			l.load(i, shards[i])
			s.Replay(graph, func() { l.estimate(s, model, i, len(shards[i])) })
			l.readEstimates(s, i, estimates[from+i*size:][:len(shards[i])])
		})
		if err != nil {
			return nil, err
		}
	}
	return estimates, nil
}

// estimate fills a shard's room in q, and for an ensemble in sigma.
func (l *learner) estimate(s *torch.Scope, model network.Model, shard, n int) {
	a, size, members := &l.acting, l.Network.Input.ObservationBytes(), l.Network.Members
	features := model.Features(s, l.Network.Pixels(s, a.observations.Upload(s, shard*a.shard*size, n*size)))
	outputs := make([]torch.Tensor, members)
	for member := range outputs {
		outputs[member] = model.Head(s, member, features)
	}
	all := s.Stack(outputs) // member × observation × action × atom
	s.Copy(l.room(s, a.q, shard, n), s.Reshape(s.Mean(l.head.value(s, all), 0), -1))
	if members == 1 {
		return
	}
	returns := l.head.returns(s, all)
	deviations := s.Sub(returns, s.Mean(returns, 0))
	variance := s.DivScalar(s.SumOver(s.Mul(deviations, deviations), 0), float64(members-1))
	s.Copy(l.room(s, a.sigma, shard, n), s.Reshape(s.Sqrt(s.Mean(variance, -1)), -1))
}

func (l *learner) readEstimates(s *torch.Scope, shard int, estimates []Estimate) {
	actions := l.Network.Input.Actions
	read := func(results torch.Tensor) [][]float32 {
		values := make([]float32, len(estimates)*actions)
		s.Read(l.room(s, results, shard, len(estimates)), values)
		return slices.Collect(slices.Chunk(values, actions))
	}
	for i, q := range read(l.acting.q) {
		estimates[i].Q = q
	}
	if l.Network.Members > 1 {
		for i, sigma := range read(l.acting.sigma) {
			estimates[i].Sigma = sigma
		}
	}
}

func (l *learner) Activations(observations [][]byte, visit func(layer int, activations []float32)) error {
	var values []float32
	for shard := range slices.Chunk(observations, l.acting.shard) {
		err := l.pool.Do(func(s *torch.Scope) {
			probed := l.frozen
			probed.Noise = nil
			probed.Probe = func(layer int, activations torch.Tensor) {
				size := torch.Size(activations.Shape())
				values = slices.Grow(values[:0], size)[:size]
				s.Read(activations, values)
				visit(layer, values)
			}
			l.load(0, shard)
			l.estimate(s, probed, 0, len(shard))
		})
		if err != nil {
			return err
		}
	}
	return nil
}
