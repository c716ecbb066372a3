//go:build libtorch

package agent_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/internal/agent"
	"github.com/dqn/dqn/internal/network"
	"github.com/dqn/dqn/replay"
)

// This file repeats the inputs of scripts/reference/pytorch_updates.py, and reads what it printed.

const referenceBatch = 5

type reference struct {
	Net, Head                          string
	Dueling, Double, Noisy             bool
	Atoms, Members, Views, Stack, Side int
	Clip                               float64

	Shapes                               map[string][]uint64
	Q, NoisyQ, Sigma, Loss, Errors, Norm []float64
	Gradients, Weights, Changes          map[string][]float64
}

func (r reference) String() string {
	return fmt.Sprintf("%s-%s-dueling=%v-noisy=%v-members=%d-views=%d", r.Net, r.Head, r.Dueling, r.Noisy, r.Members, r.Views)
}

func parseReferences(t *testing.T, lines []byte) []reference {
	var all []reference
	for decoder := json.NewDecoder(bytes.NewReader(lines)); decoder.More(); {
		var r reference
		check(decoder.Decode(&r))
		all = append(all, r)
	}
	if len(all) == 0 {
		t.Fatal("there are no reference values")
	}
	return all
}

func references(t *testing.T) []reference {
	return parseReferences(t, must(os.ReadFile("testdata/pytorch.jsonl")))
}

func uniform(name string, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		x := (uint64(i) + uint64(crc32.ChecksumIEEE([]byte(name)))<<32) * 0x9E3779B97F4A7C15
		x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
		x = (x ^ x>>27) * 0x94D049BB133111EB
		values[i] = float64(x>>40) / (1 << 24)
	}
	return values
}

func images(name string, n, size int) [][]byte {
	data := make([]byte, n*size)
	for i, u := range uniform(name, len(data)) {
		data[i] = byte(u * 256)
	}
	return slices.Collect(slices.Chunk(data, size))
}

func noise(names ...string) agent.Noise {
	return func(values []float32) {
		for i, u := range uniform(names[0], len(values)) {
			values[i] = float32(2*u - 1)
		}
		names = names[1:]
	}
}

// open returns the reference's learner at its start, with shards that do not divide the batch.
func (r reference) open(t *testing.T, threads int, changes ...func(*agent.Config)) (agent.Learner, *network.Network) {
	spec := procgen.Spec()
	spec.Stack, spec.Height, spec.Width = r.Stack, r.Side, r.Side
	net := must(network.New(network.Config{Net: r.Net, Input: spec, Dueling: r.Dueling, HeadInit: network.Uniform, Atoms: r.Atoms, Members: r.Members, Noisy: r.Noisy}))
	config := agent.Config{
		Network: net, Device: "cpu", Threads: threads, Actors: 2, Head: r.Head, SupportMin: -2, SupportMax: 10,
		Prioritized: true, Views: r.Views, BatchSize: referenceBatch, ShardSize: 2, Double: r.Double,
		LearningRate: 2.5e-4, AdamEpsilon: 1.5e-4, MaxGradientNorm: r.Clip,
	}
	for _, change := range changes {
		change(&config)
	}
	learner := must(agent.Open(config))
	t.Cleanup(learner.Close)
	state := agent.StateOf(net, r.weights(net, "online"))
	state.Target = r.weights(net, "target")
	check(learner.Restore(state))
	return learner, net
}

func (r reference) weights(net *network.Network, role string) []float32 {
	views := map[string]safetensors.TensorView{}
	for name, shape := range r.Shapes {
		size, bound := 1, 0.1
		for _, dim := range shape {
			size *= int(dim)
		}
		if len(shape) > 1 {
			bound = math.Sqrt(3 * float64(shape[0]) / float64(size))
		}
		var data []byte
		for _, u := range uniform(role+name, size) {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32((2*u-1)*bound)))
		}
		views[name] = must(safetensors.NewTensorView(safetensors.F32, shape, data))
	}
	return must(net.Import(must(safetensors.Serialize(views, nil))))
}

func (r reference) batch(net *network.Network, step int) agent.Batch {
	n, size := referenceBatch*r.Members, net.Input.ObservationBytes()
	name := func(what string) string { return fmt.Sprint(what, step) }
	observations, next := images(name("observations"), n, size), images(name("next"), n, size)
	actions, returns, discounts := uniform(name("actions"), n), uniform(name("returns"), n), uniform(name("discounts"), n)
	batch := agent.Batch{Noise: noise(name("noise")+"-0", name("noise")+"-1"), TrunkMember: step % r.Members}
	for _, w := range uniform(name("weights"), n) {
		batch.Weights = append(batch.Weights, float32(w))
	}
	batch.Read = func(i int, observationRoom, nextRoom []byte) replay.Transition {
		copy(observationRoom, observations[i])
		copy(nextRoom, next[i])
		return replay.Transition{Action: int(actions[i] * 15), Return: float32(int(returns[i]*16) - 4), Discount: float32(int(discounts[i]*4)) / 4}
	}
	batch.Augment = func(int) func(int, []byte) {
		return func(view int, observation []byte) {
			for i := range observation {
				observation[i] ^= byte(255 * view)
			}
		}
	}
	return batch
}

// sketches returns the sketch of each tensor of a flat vector, in PyTorch's order of entries.
func sketches(net *network.Network, flat []float32, scale float64) map[string][]float64 {
	var file bytes.Buffer
	check(net.Export(&file, flat))
	all := map[string][]float64{}
	for _, named := range must(safetensors.Deserialize(file.Bytes())).Tensors() {
		data, sketch := named.TensorView.Data(), make([]float64, 16)
		for i, u := range uniform("signs", len(data)/4) {
			sketch[i%16] += math.Copysign(scale, u-0.5) * float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])))
		}
		all[named.Name] = sketch
	}
	return all
}
