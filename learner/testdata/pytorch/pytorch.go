// Package pytorch is what the agents' tests share in order to compare themselves with PyTorch. It repeats the
// weights and the hash of scripts/reference/pytorch_inputs.py, and reads what the scripts beside that print.
package pytorch

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"
	"gonum.org/v1/gonum/floats"

	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/internal/torch/trace"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
)

// Tolerance is how far a vector may lie from PyTorch's, as a share of its length.
const Tolerance = 1e-4

// These are set by the build tags gpu and slow.
var onGPU, afresh bool

// Compare has agree check a learner against the recorded cases, on the CPU and on the tracer's stand-in for a GPU. The tag
// gpu adds a GPU, with and without graphs, and the tag slow adds the cases that the script prints now.
func Compare[Case any](t *testing.T, agree func(*testing.T, []Case, learner.Options), script string, args ...string) {
	places := map[string]learner.Options{"CPU": {Device: "cpu"}, "stand-in for a GPU": {OpenPool: new(trace.Tracer).Open}}
	if onGPU {
		places["GPU"] = learner.Options{Device: "cuda", Precision: "float32", Graphs: "false"}
		places["GPU with graphs"] = learner.Options{Device: "cuda", Precision: "float32", Graphs: "true"}
	}
	for name, options := range places {
		t.Run(name, func(t *testing.T) {
			options.Warn = func(warning string) { t.Error(warning) }
			if options.Device == "cuda" {
				options.OpenPool = ExpectGraphs(t, options.Graphs == "true", torch.Open)
			}
			agree(t, Recorded[Case](t), options)
		})
	}
	if afresh {
		t.Run("afresh", func(t *testing.T) { agree(t, Afresh[Case](t, script, args...), places["CPU"]) })
	}
}

// Recorded returns the cases in the calling package's testdata/pytorch.jsonl.
func Recorded[Case any](t *testing.T) []Case {
	return parse[Case](t, must(os.ReadFile("testdata/pytorch.jsonl")))
}

// Afresh returns the cases that a script prints now.
func Afresh[Case any](t *testing.T, script string, args ...string) []Case {
	return parse[Case](t, Run(t, script, args...))
}

func parse[Case any](t *testing.T, lines []byte) []Case {
	var all []Case
	for decoder := json.NewDecoder(bytes.NewReader(lines)); decoder.More(); {
		var c Case
		check(decoder.Decode(&c))
		all = append(all, c)
	}
	if len(all) == 0 {
		t.Fatal("there are no reference values")
	}
	return all
}

// Run returns what a script in scripts/reference prints. It is for tests in a package of internal/agents.
func Run(t *testing.T, script string, args ...string) []byte {
	command := exec.Command(os.Getenv("DQN_PYTORCH"), append([]string{"-B", "../../../scripts/reference/" + script}, args...)...)
	command.Stderr = os.Stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%v; `make test-pytorch` sets DQN_PYTORCH to a Python with PyTorch", err)
	}
	return out
}

// Agree compares two vectors, and returns their distance as a share of the second's length.
func Agree[T float32 | float64](t *testing.T, what string, got []T, want []float64, within float64) float64 {
	t.Helper()
	wide := make([]float64, len(got))
	for i, x := range got {
		wide[i] = float64(x)
	}
	if len(got) != len(want) {
		t.Errorf("%s has %d values, want %d", what, len(got), len(want))
		return math.Inf(1)
	}
	off := floats.Distance(wide, want, 2) / max(floats.Norm(want, 2), math.SmallestNonzeroFloat64)
	if !(off <= within) {
		t.Errorf("%s is off by %.2g of its size", what, off)
	}
	return off
}

// Uniform returns n numbers from 0 to 1 that depend only on the name, and that float32 holds exactly.
func Uniform(name string, n int) []float64 {
	values, start := make([]float64, n), uint64(crc32.ChecksumIEEE([]byte(name)))<<32
	for i := range values {
		x := (start + uint64(i)) * 0x9E3779B97F4A7C15
		x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
		x = (x ^ x>>27) * 0x94D049BB133111EB
		values[i] = float64(x>>40) / (1 << 24)
	}
	return values
}

// Images returns n observations of random bytes.
func Images(name string, n, size int) [][]byte {
	data := make([]byte, n*size)
	for i, u := range Uniform(name, len(data)) {
		data[i] = byte(u * 256)
	}
	return slices.Collect(slices.Chunk(data, size))
}

// Hashing millions of numbers takes longer than the updates do, so these are kept between tests.
var (
	knownWeights = map[string][]float32{}
	signs        []float64
)

// Weights returns the flat vector that PyTorch starts from. The role is "online" or "target".
func Weights(net *nn.Network, shapes map[string][]uint64, role string) []float32 {
	key := fmt.Sprint(role, net.Name, shapes)
	if known, ok := knownWeights[key]; ok {
		return known
	}
	views := map[string]safetensors.TensorView{}
	for name, shape := range shapes {
		var data []byte
		for _, w := range tensor(shapes, role, name) {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(w)))
		}
		views[name] = must(safetensors.NewTensorView(safetensors.F32, shape, data))
	}
	knownWeights[key] = must(net.Import(must(safetensors.Serialize(views, nil))))
	return knownWeights[key]
}

// tensor returns a tensor's first values, in PyTorch's order.
func tensor(shapes map[string][]uint64, role, name string) []float64 {
	shape, size, centre, bound := shapes[name], 1, 0.0, 0.1
	for _, dim := range shape {
		size *= int(dim)
	}
	switch {
	case len(shape) > 1:
		bound = math.Sqrt(3 * float64(shape[0]) / float64(size))
	case strings.HasSuffix(name, "norm_weight"):
		centre = 1
	case strings.HasSuffix(name, "weight_u"): // picks the first filter
		return append([]float64{1}, make([]float64, size-1)...)
	case strings.HasSuffix(name, "weight_v"): // is the first filter
		return tensor(shapes, role, strings.TrimSuffix(name, "_v"))[:size]
	}
	values := Uniform(role+name, size)
	for i, u := range values {
		values[i] = centre + (2*u-1)*bound
	}
	return values
}

// Sketches returns the sketch of each tensor of a flat vector, in PyTorch's order of entries.
func Sketches(net *nn.Network, flat []float32, scale float64) map[string][]float64 {
	var file bytes.Buffer
	check(net.Export(&file, flat))
	all := map[string][]float64{}
	for _, named := range must(safetensors.Deserialize(file.Bytes())).Tensors() {
		data, sketch := named.TensorView.Data(), make([]float64, 16)
		if len(signs) < len(data)/4 {
			signs = Uniform("signs", len(data)/4)
		}
		for i, u := range signs[:len(data)/4] {
			sketch[i%16] += math.Copysign(scale, u-0.5) * float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])))
		}
		all[named.Name] = sketch
	}
	return all
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// Centred returns n numbers from −1 to 1.
func Centred(name string, n int) []float32 {
	values := make([]float32, n)
	for i, u := range Uniform(name, n) {
		values[i] = float32(2*u - 1)
	}
	return values
}

// Vectors returns n observations of such numbers.
func Vectors(name string, n, size int) [][]byte {
	return slices.Collect(slices.Chunk(must(binary.Append(nil, binary.LittleEndian, Centred(name, n*size))), 4*size))
}

// Outcome is what a script records of a case's updates.
type Outcome struct {
	Name                                  string
	Shapes                                map[string][]uint64
	Measured, Gradients, Weights, Changes map[string][]float64
}

// Start returns the flat vector that PyTorch starts from, in which the network's buffers have the given values.
func (o Outcome) Start(net *nn.Network, role string, buffers map[string]float32) []float32 {
	shapes := maps.Clone(o.Shapes)
	for _, t := range net.Tensors {
		if t.Buffer {
			shapes[t.Name] = []uint64{uint64(t.Size)}
		}
	}
	flat := slices.Clone(Weights(net, shapes, role))
	for _, t := range net.Tensors {
		if t.Buffer {
			copy(t.Of(flat), slices.Repeat([]float32{buffers[t.Name]}, t.Size))
		}
	}
	return flat
}

// TensorsAgree compares a flat vector, times a scale, with those of its tensors that PyTorch has sketched.
func TensorsAgree(t *testing.T, what string, net *nn.Network, flat []float32, scale float64, want map[string][]float64, within float64) {
	t.Helper()
	if len(want) == 0 {
		t.Errorf("there is no reference for the %s", what)
	}
	got, largest := Sketches(net, flat, scale), 0.0
	for name := range want {
		largest = max(largest, Agree(t, what+" of "+name, got[name], want[name], within))
	}
	t.Logf("%s: off by at most %.1e", what, largest)
}

// EndAgrees compares the last weights. Ten steps move a weight little, so its change is held to PyTorch's as well.
func (o Outcome) EndAgrees(t *testing.T, net *nn.Network, start, end []float32) {
	t.Helper()
	TensorsAgree(t, "final value", net, end, 1, o.Weights, Tolerance)
	change := slices.Clone(end)
	for i, w := range start {
		change[i] -= w
	}
	TensorsAgree(t, "change", net, change, 1, o.Changes, 0.01)
}
