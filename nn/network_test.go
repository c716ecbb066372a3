package nn_test

import (
	"bytes"
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/nn"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func build(t *testing.T, c nn.Config) *nn.Network {
	c.Trunk, c.Input, c.Atoms, c.Members = nn.Trunks()[c.Name], cmp.Or(c.Input, procgen.Spec()), max(c.Atoms, 1), max(c.Members, 1)
	net, err := nn.New(c)
	must(t, err)
	return net
}

func TestParameterCountsAreThePublishedOnes(t *testing.T) {
	for want, width := range map[int]int{109_903: 1, 409_231: 2} {
		if net := build(t, nn.Config{Name: "impoola", Width: width}); net.Size != want {
			t.Errorf("impoola of width %d has %d parameters", width, net.Size)
		}
	}
	atari := envwrap.Spec{Height: 84, Width: 84, Channels: 1, Stack: 4, Actions: 6}
	for want, c := range map[int]nn.Config{7744: {Name: "hadamax", Input: atari}, 2304: {Name: "btr", Width: 2, Input: atari}} {
		net := build(t, c)
		if features := net.Tensors[net.Layers[net.FeatureLayer()].Weight].Size / 512; features != want {
			t.Errorf("%s has %d features", c.Name, features)
		}
	}
	// Three convolutions, one hidden layer on 11×11×64 features, and a value and six advantages.
	if net := build(t, nn.Config{Name: "dopamine", Input: atari, Dueling: true}); net.Size != 8_224+32_832+36_928+7_745*512+513*7 {
		t.Errorf("dopamine has %d parameters", net.Size)
	}
	for want, c := range map[int]nn.Config{
		1_154_383: {Name: "impala"}, 2_685_688: {Name: "impala", Atoms: 200}, 13_038_040: {Name: "impala", Atoms: 200, Members: 5},
	} {
		net := build(t, c)
		trunk := net.Tensors[net.Layers[net.FeatureLayer()].Weight].Offset
		if net.Size != want || trunk != 97_600 {
			t.Errorf("%+v has %d parameters, %d in its trunk", c, net.Size, trunk)
		}
	}
}

func TestFramesTooSmallForANetAreRefused(t *testing.T) {
	_, err := nn.New(nn.Config{Name: "nature", Trunk: nn.Trunks()["nature"], Input: envwrap.Spec{Height: 35, Width: 64, Channels: 3, Stack: 1}, Atoms: 1, Members: 1})
	if err == nil || !strings.Contains(err.Error(), "too small") {
		t.Errorf("got %v", err)
	}
}

// draw returns the new weight and bias of one layer, with all of the flat vector.
func draw(t *testing.T, net *nn.Network, name string) (layer nn.Layer, weight, bias, flat []float32) {
	layers, err := net.Match([]string{name})
	must(t, err)
	layer, flat = net.Layers[layers[0]], make([]float32, net.Size)
	net.Draw(layers[0], rand.New(rand.NewPCG(1, 2)), flat)
	return layer, net.Tensors[layer.Weight].Of(flat), net.Tensors[layer.Bias].Of(flat), flat
}

func dense(values []float32, rows int) *mat.Dense {
	m := mat.NewDense(rows, len(values)/rows, nil)
	for i, x := range values {
		m.RawMatrix().Data[i] = float64(x)
	}
	return m
}

func TestOrthogonalLayers(t *testing.T) {
	net := build(t, nn.Config{Name: "small", HeadInit: nn.Orthogonal, Atoms: 20})
	for name, gain := range map[string]float64{"trunk.conv2": math.Sqrt2, "head.output": 1} { // one wide, one tall
		layer, weight, bias, _ := draw(t, net, name)
		var svd mat.SVD
		svd.Factorize(dense(weight, layer.Units), mat.SVDNone)
		if values := svd.Values(nil); math.Abs(values[0]-gain) > 1e-5 || math.Abs(values[len(values)-1]-gain) > 1e-5 || slices.Max(bias) != 0 {
			t.Errorf("%s has singular values from %v to %v", name, values[len(values)-1], values[0])
		}
	}
}

func TestUniformLayersFillTheirBounds(t *testing.T) {
	net := build(t, nn.Config{Name: "nature", HeadInit: nn.Uniform, Noisy: true})
	fills := func(values []float32, bound float64) bool {
		return math.Abs(float64(slices.Max(values))-bound) <= 0.02*bound && math.Abs(float64(slices.Min(values))+bound) <= 0.02*bound
	}
	if _, weight, bias, _ := draw(t, net, "trunk.conv2"); !fills(weight, math.Sqrt(6.0/(32*16+64*16))) || !fills(bias, 0) {
		t.Error("a convolution is not Xavier-uniform")
	}
	if _, weight, bias, _ := draw(t, net, "head.hidden"); !fills(weight, 1.0/32) || !fills(bias, 1.0/32) {
		t.Error("a linear layer of 1,024 inputs is not within ±1/32")
	}
}

func TestNoiseStartsAtItsScaleOverTheRootOfTheInputs(t *testing.T) {
	for scale, want := range map[float64]float32{0: 0.5 / 32, 0.1: 0.1 / 32} {
		net := build(t, nn.Config{Name: "nature", HeadInit: nn.Uniform, Noisy: true, NoisySigma: scale})
		layer, _, _, flat := draw(t, net, "head.hidden")
		for _, index := range layer.Sigmas() {
			if sigma := net.Tensors[index].Of(flat); slices.Min(sigma) != want || slices.Max(sigma) != want {
				t.Errorf("%s does not start at %v", net.Tensors[index].Name, want)
			}
		}
	}
}

// E[f(x)²] = E|x| = √(2/π) for a standard normal x.
func TestNoiseIsTheSignedRootOfANormal(t *testing.T) {
	noise, mean, square := make([]float32, 100_000), 0.0, 0.0
	nn.FactorizedNoise(rand.New(rand.NewPCG(1, 2)))(noise)
	for _, x := range noise {
		mean, square = mean+float64(x)/1e5, square+float64(x*x)/1e5
	}
	if math.Abs(mean) > 0.01 || math.Abs(square-math.Sqrt(2/math.Pi)) > 0.01 {
		t.Errorf("the mean is %v and the mean square %v", mean, square)
	}
}

func TestImportUndoesExportAndRefusesAnotherNet(t *testing.T) {
	net := build(t, nn.Config{Name: "small", Dueling: true})
	flat := make([]float32, net.Size)
	for i := range flat {
		flat[i] = float32(i)
	}
	var file bytes.Buffer
	must(t, net.Export(&file, flat))
	if got, err := net.Import(file.Bytes()); err != nil || !slices.Equal(got, flat) {
		t.Errorf("the weights changed: %v", err)
	}
	if _, err := build(t, nn.Config{Name: "nature"}).Import(file.Bytes()); err == nil {
		t.Error("another net's weights were accepted")
	}
}

func TestNormalLayersHaveTheirVariance(t *testing.T) {
	for name, want := range map[string]float64{"trunk.block2.conv1": 2.0 / (32*16 + 64*16), "head.hidden": 2.0 / 4096, "head.output": 1e-4 / 512} {
		_, weight, bias, _ := draw(t, build(t, nn.Config{Name: "hadamax", HeadInit: nn.He, OutputGain: 0.01}), name)
		variance := 0.0
		for _, w := range weight {
			variance += float64(w*w) / float64(len(weight))
		}
		if math.Abs(variance/want-1) > 0.03 || slices.Max(bias) != 0 {
			t.Errorf("%s has the variance %v, want %v", name, variance, want)
		}
	}
}

func TestNewSingularVectorsFindTheLargestSingularValue(t *testing.T) {
	net := build(t, nn.Config{Name: "impala", SpectralNorm: true})
	layer, weight, _, flat := draw(t, net, "trunk.stage2.block1.conv2")
	u, v := net.Tensors[layer.Bias+1], net.Tensors[layer.Bias+2]
	var svd mat.SVD
	var estimate mat.Dense
	svd.Factorize(dense(weight, layer.Units), mat.SVDNone)
	estimate.Product(dense(u.Of(flat), 1), dense(weight, layer.Units), dense(v.Of(flat), v.Size))
	if share := estimate.At(0, 0) / svd.Values(nil)[0]; share < 0.95 || share > 1.00001 || !u.Buffer || !v.Buffer {
		t.Errorf("uᵀWv is %v of the largest singular value", share)
	}
	if layer, _, _, _ := draw(t, net, "trunk.stage2.conv"); net.Tensors[layer.Bias+1].Buffer {
		t.Error("a layer outside the residual blocks is normalised")
	}
}
