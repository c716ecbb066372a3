//go:build libtorch

package nn_test

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/seed"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

// compute returns what a function of a network makes of some observations. Every weight is positive.
func compute(t *testing.T, net *nn.Network, results int, f func(tensor.Scope, nn.Model, tensor.Tensor) tensor.Tensor, observations ...[]byte) [][]float32 {
	l, err := learner.Open(learner.Config{
		Options: learner.Options{Device: "cpu", Threads: 1, ShardSize: 1}, Network: net, Objective: learner.Objective{Batches: 1, BatchSize: 1},
		Forward: learner.Forward{Actors: 1, Results: results, Compute: func(s tensor.Scope, m nn.Model, x, _ tensor.Tensor) tensor.Tensor { return f(s, m, x) }},
	})
	must(t, err)
	defer l.Close()
	weights, rng := make([]float32, net.Size), seed.Seed(1).Stream("weights")
	for i := range weights {
		weights[i] = rng.Float32() / 50
	}
	must(t, l.Restore(learner.StateOf(net, weights)))
	rows, err := l.Infer(observations, nil, nil)
	must(t, err)
	return rows
}

func features(s tensor.Scope, m nn.Model, x tensor.Tensor) tensor.Tensor { return m.Features(s, x) }

func TestANetKnowsWhichPixelsItNeverSees(t *testing.T) {
	for name, sides := range map[string][]int{"small": {7, 10, 16}, "nature": {39, 64}, "grid": {1, 7}, "pooled": {9, 14}, "impala": {7}, "hadamax": {9}, "dopamine": {9, 20}} {
		for _, side := range sides {
			spec := envwrap.Spec{Height: side, Width: side, Channels: 1, Stack: 1, Actions: 1}
			net := build(t, nn.Config{Name: name, Input: spec, HeadWidth: 1})
			// Each frame has the rows from one on lit, and the last has none.
			var frames [][]byte
			for dark := range side + 1 {
				frames = append(frames, append(make([]byte, dark*side), slices.Repeat([]byte{255}, (side-dark)*side)...))
			}
			rows := compute(t, net, net.FeatureShape().Size(), features, frames...)
			if unseen := side - slices.IndexFunc(rows, func(row []float32) bool { return slices.Equal(row, rows[side]) }); unseen != net.Unseen.Rows {
				t.Errorf("%s on %d×%d does not see %d rows, and says %d", name, side, side, unseen, net.Unseen.Rows)
			}
		}
	}
}

func TestImagesOfFloatsAndOfBytesAreReadAlike(t *testing.T) {
	spec := envwrap.Spec{Height: 2, Width: 3, Channels: 3, Stack: 2, Actions: 8, MaskChannels: 2}
	bytes, floats, rng := make([]byte, spec.ObservationBytes()), []byte{}, seed.Seed(1).Stream("pixels")
	for i := range bytes {
		bit := rng.IntN(2)
		bytes[i] = byte(255 * bit)
		floats, _ = binary.Append(floats, binary.LittleEndian, float32(bit))
	}
	var all [][]float32
	for _, observation := range [][]byte{bytes, floats} {
		net := build(t, nn.Config{Name: "grid", Input: spec})
		all = append(all, compute(t, net, 6*16, features, observation)[0])
		penalties := compute(t, net, 8, func(s tensor.Scope, m nn.Model, x tensor.Tensor) tensor.Tensor { return m.Penalties(s, x) }, observation)[0]
		if !slices.EqualFunc(penalties, spec.Legal(observation), func(penalty float32, legal bool) bool { return legal == (penalty == 0) }) {
			t.Errorf("the penalties are %v for the mask %v", penalties, spec.Legal(observation))
		}
		spec.Float = true
	}
	if !slices.EqualFunc(all[0], all[1], func(a, b float32) bool { return max(a-b, b-a) < 1e-6 }) {
		t.Errorf("bytes give %v, and floats %v", all[0], all[1])
	}
}

func TestAProjectionLeavesOutTheHeadsNoise(t *testing.T) {
	spec := envwrap.Spec{Height: 2, Width: 2, Channels: 1, Stack: 1, Actions: 2}
	net := build(t, nn.Config{Name: "mlp", Input: spec, HeadWidth: 4, Noisy: true})
	ones := tensor.Tabulate(net.NoiseSize, func(float64) float64 { return 1 })
	// Each row has the projection's four values, and then the two actions'.
	outputs := func(noisy bool) []float32 {
		return compute(t, net, 6, func(s tensor.Scope, m nn.Model, x tensor.Tensor) tensor.Tensor {
			m.Noise = nil
			if noisy {
				m.Noise = s.Constant(ones)
			}
			f := m.Features(s, x)
			return s.Concat([]tensor.Tensor{m.Project(s, 0, f), s.Reshape(m.Head(s, 0, f), 1, 2)}, 1)
		}, []byte{9, 99, 199, 255})[0]
	}
	if plain, noisy := outputs(false), outputs(true); !slices.Equal(plain[:4], noisy[:4]) || slices.Equal(plain[4:], noisy[4:]) {
		t.Errorf("got %v without noise, and %v with it", plain, noisy)
	}
}
