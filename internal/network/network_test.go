package network_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/internal/network"
)

func build(t *testing.T, c network.Config) *network.Network {
	c.Input, c.Atoms, c.Members = procgen.Spec(), max(c.Atoms, 1), max(c.Members, 1)
	net, err := network.New(c)
	if err != nil {
		t.Fatal(err)
	}
	return net
}

func TestParameterCountsAreThePublishedOnes(t *testing.T) {
	for want, c := range map[int]network.Config{
		1_154_383: {Net: "impala"}, 2_685_688: {Net: "impala", Atoms: 200}, 13_038_040: {Net: "impala", Atoms: 200, Members: 5},
	} {
		net := build(t, c)
		trunk := net.Tensors[net.Layers[net.FeatureLayer()].Weight].Offset
		if net.Size != want || trunk != 97_600 {
			t.Errorf("%+v has %d parameters, %d in its trunk", c, net.Size, trunk)
		}
	}
}

func TestFramesTooSmallForANetAreRefused(t *testing.T) {
	_, err := network.New(network.Config{Net: "nature", Input: envwrap.Spec{Height: 35, Width: 64, Channels: 3, Stack: 1}, Atoms: 1, Members: 1})
	if err == nil || !strings.Contains(err.Error(), "too small") {
		t.Errorf("got %v", err)
	}
}

// draw returns the new weight and bias of one layer, with all of the flat vector.
func draw(t *testing.T, net *network.Network, name string) (layer network.Layer, weight, bias, flat []float32) {
	layers, err := net.Match([]string{name})
	if err != nil {
		t.Fatal(err)
	}
	layer, flat = net.Layers[layers[0]], make([]float32, net.Size)
	net.Draw(layers[0], rand.New(rand.NewPCG(1, 2)), flat)
	return layer, net.Tensors[layer.Weight].Of(flat), net.Tensors[layer.Bias].Of(flat), flat
}

func TestOrthogonalLayers(t *testing.T) {
	net := build(t, network.Config{Net: "small", HeadInit: network.Orthogonal, Atoms: 20})
	for name, gain := range map[string]float64{"trunk.conv2": math.Sqrt2, "head.output": 1} { // one wide, one tall
		layer, weight, bias, _ := draw(t, net, name)
		matrix := mat.NewDense(layer.Units, len(weight)/layer.Units, nil)
		for i, w := range weight {
			matrix.RawMatrix().Data[i] = float64(w)
		}
		var svd mat.SVD
		svd.Factorize(matrix, mat.SVDNone)
		if values := svd.Values(nil); math.Abs(values[0]-gain) > 1e-5 || math.Abs(values[len(values)-1]-gain) > 1e-5 || slices.Max(bias) != 0 {
			t.Errorf("%s has singular values from %v to %v", name, values[len(values)-1], values[0])
		}
	}
}

func TestUniformLayersFillTheirBounds(t *testing.T) {
	net := build(t, network.Config{Net: "nature", HeadInit: network.Uniform, Noisy: true})
	fills := func(values []float32, bound float64) bool {
		return math.Abs(float64(slices.Max(values))-bound) <= 0.02*bound && math.Abs(float64(slices.Min(values))+bound) <= 0.02*bound
	}
	if _, weight, bias, _ := draw(t, net, "trunk.conv2"); !fills(weight, math.Sqrt(6.0/(32*16+64*16))) || !fills(bias, 0) {
		t.Error("a convolution is not Xavier-uniform")
	}
	layer, weight, bias, flat := draw(t, net, "head.hidden")
	if !fills(weight, 1.0/32) || !fills(bias, 1.0/32) {
		t.Error("a linear layer of 1,024 inputs is not within ±1/32")
	}
	for _, index := range layer.Sigmas() {
		if sigma := net.Tensors[index].Of(flat); slices.Min(sigma) != 0.5/32 || slices.Max(sigma) != 0.5/32 {
			t.Errorf("%s does not start at 0.5/32", net.Tensors[index].Name)
		}
	}
}

// E[f(x)²] = E|x| = √(2/π) for a standard normal x.
func TestNoiseIsTheSignedRootOfANormal(t *testing.T) {
	noise, mean, square := make([]float32, 100_000), 0.0, 0.0
	network.Noise(rand.New(rand.NewPCG(1, 2)))(noise)
	for _, x := range noise {
		mean, square = mean+float64(x)/1e5, square+float64(x*x)/1e5
	}
	if math.Abs(mean) > 0.01 || math.Abs(square-math.Sqrt(2/math.Pi)) > 0.01 {
		t.Errorf("the mean is %v and the mean square %v", mean, square)
	}
}

func TestImportUndoesExportAndRefusesAnotherNet(t *testing.T) {
	net := build(t, network.Config{Net: "small", Dueling: true})
	flat := make([]float32, net.Size)
	for i := range flat {
		flat[i] = float32(i)
	}
	var file bytes.Buffer
	if err := net.Export(&file, flat); err != nil {
		t.Fatal(err)
	}
	if got, err := net.Import(file.Bytes()); err != nil || !slices.Equal(got, flat) {
		t.Errorf("the weights changed: %v", err)
	}
	if _, err := build(t, network.Config{Net: "nature"}).Import(file.Bytes()); err == nil {
		t.Error("another net's weights were accepted")
	}
}
