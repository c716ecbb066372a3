package learner

import (
	"math/bits"
	"slices"

	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

// Forward is what an agent computes from observations in order to act.
type Forward struct {
	// Actors and Players are how many observations it gets at a time: in training, and at most in an evaluation.
	Actors, Players int
	// Compute returns a row of Results numbers for each observation. It gets Draws further numbers
	// for each as well, such as random ones or a recurrent memory, or nil if it needs none.
	// Whatever else varies between calls must be among those, since its operations are replayed.
	Compute        func(s tensor.Scope, online nn.Model, observations, draws tensor.Tensor) tensor.Tensor
	Results, Draws int
	// ByTarget gives Compute the target network in place of the online one.
	ByTarget bool
}

// Draw fills the i-th sample's further numbers. It is called from several goroutines at once.
type Draw func(i int, values []float32)

// evenlySpaced stands in for those numbers where a measurement must not draw any.
func evenlySpaced(_ int, values []float32) {
	for k := range values {
		values[k] = (float32(k) + 0.5) / float32(len(values))
	}
}

// inference is a Forward with its buffers. They have a slot for each shard of the observations, so that all can be
// computed at once.
type inference struct {
	Forward
	observations     *Table[byte]
	draws            *Table[float32] // nil if Forward needs none
	results          tensor.Tensor
	slots, shardSize int
}

func (l *Learner) newInference(w torch.Worker, forward Forward) inference {
	most := max(forward.Actors, forward.Players)
	a := inference{Forward: forward, shardSize: most}
	if !l.config.Unsharded {
		// libtorch's layers round by the size of their batch, so how the actors are cut must not depend on the players.
		actors := forward.Actors
		if l.threadsFor(actors) > 1 {
			actors = (actors + 1) / 2
		}
		a.shardSize = min(most, l.mostSamples(), max(actors, leastShard))
	}
	a.slots = (most + a.shardSize - 1) / a.shardSize
	var inputs Inputs
	a.observations = inputs.Observations()
	if forward.Draws > 0 {
		a.draws = inputs.Floats(forward.Draws)
	}
	inputs.allocate(w, l.Network().Input, a.slots*a.shardSize)
	a.results = w.Zeros(a.slots * a.shardSize * forward.Results)
	return a
}

// load copies up to a shard of observations into a slot. The first has the given number, for draw.
func (a *inference) load(slot int, observations [][]byte, first int, draw Draw) {
	for i, observation := range observations {
		row := slot*a.shardSize + i
		copy(a.observations.Row(row), observation)
		if a.draws != nil {
			draw(first+i, a.draws.Row(row))
		}
	}
}

// pad follows a GPU's n observations with zeros, and returns how many rows there are then. Each size needs a graph
// of its own, and an evaluation passes through all sizes as its episodes end, so those are rounded up to a power of two.
func (a *inference) pad(n int) (rows int) {
	if n == a.Actors {
		return n
	}
	rows = min(1<<bits.Len(uint(n-1)), a.shardSize)
	for row := n; row < rows; row++ {
		clear(a.observations.Row(row))
		if a.draws != nil {
			clear(a.draws.Row(row))
		}
	}
	return rows
}

// compute runs Forward on the first n observations of a slot.
func (a *inference) compute(w torch.Worker, model nn.Model, slot, n int) tensor.Tensor {
	from := slot * a.shardSize
	var draws tensor.Tensor
	if a.draws != nil {
		draws = a.draws.upload(w, from, n)
	}
	return a.Compute(w, model, a.observations.upload(w, from, n), draws)
}

// resultsOf returns the place for the results of the first n observations of a slot.
func (a *inference) resultsOf(w torch.Worker, slot, n int) tensor.Tensor {
	return w.Narrow(a.results, 0, slot*a.shardSize*a.Results, n*a.Results)
}

// Infer returns Forward's results for each observation. Noisy layers draw noise
// once for all of them, or use their means if noise is nil.
func (l *Learner) Infer(observations [][]byte, noise nn.Noise, draw Draw) ([][]float32, error) {
	return l.infer(&l.acting, observations, noise, draw)
}

// Predict implements [Model].
func (l *Learner) Predict(observations [][]byte, draw Draw) ([][]float32, error) {
	return l.infer(&l.predicting, observations, nil, draw)
}

func (l *Learner) infer(a *inference, observations [][]byte, noise nn.Noise, draw Draw) ([][]float32, error) {
	type actingGraph struct {
		of              *inference
		slot, rows      int
		noisy, injected bool
	}
	if err := l.begin(); err != nil {
		return nil, err
	}
	model, noiseInput := l.nets.Online, l.onlineNoise
	if a.ByTarget {
		model, noiseInput = l.nets.Target, l.targetNoise
	}
	if noise == nil {
		model.Noise = nil
	} else if err := l.drawNoise(noise, noiseInput); err != nil {
		return nil, err
	}
	width := a.Results
	values := make([]float32, len(observations)*width)
	for round := 0; round < len(observations); round += a.slots * a.shardSize {
		shards := slices.Collect(slices.Chunk(observations[round:], a.shardSize))
		err := l.pool.Each(min(len(shards), a.slots), l.threadsFor(len(observations)), func(w torch.Worker, slot int) {
			first, n := round+slot*a.shardSize, len(shards[slot])
			a.load(slot, shards[slot], first, draw)
			rows := n
			if l.config.Unsharded {
				rows = a.pad(n)
			}
			key := actingGraph{of: a, slot: slot, rows: rows, noisy: noise != nil, injected: model.Injected}
			l.guard.Run(w, key, func(w torch.Worker) {
				w.Copy(a.resultsOf(w, slot, rows), w.Reshape(a.compute(w, model, slot, rows), -1))
			})
			w.Read(a.resultsOf(w, slot, n), values[first*width:][:n*width])
		})
		if err != nil {
			return nil, err
		}
	}
	return slices.Collect(slices.Chunk(values, width)), nil
}

// Activations implements [Model].
func (l *Learner) Activations(observations [][]byte, visit func(layer int, activations []float32)) error {
	if err := l.begin(); err != nil {
		return err
	}
	var values []float32
	for shard := range slices.Chunk(observations, l.acting.shardSize) {
		err := l.pool.Do(func(w torch.Worker) {
			probed := l.nets.Online
			probed.Noise = nil
			probed.Probe = func(layer int, activations tensor.Tensor) {
				size := tensor.Size(activations.Shape())
				values = slices.Grow(values[:0], size)[:size]
				w.Read(activations, values)
				visit(layer, values)
			}
			l.acting.load(0, shard, 0, evenlySpaced)
			l.acting.compute(w, probed, 0, len(shard))
		})
		if err != nil {
			return err
		}
	}
	return nil
}
