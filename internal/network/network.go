// Package network describes the Q-networks: their layers, the flat vector that holds their
// parameters, how those are drawn, and how they are exported. Only the forward pass needs libtorch.
//
// Images are channels-last throughout. A weight is stored as out × height × width × in, and that
// goes for a linear layer too, which counts as a kernel the size of its input.
package network

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dqn/dqn/envwrap"
)

// Config chooses a network.
type Config struct {
	Net      string // one of Nets
	Input    envwrap.Spec
	Dueling  bool
	HeadInit Init
	Atoms    int  // outputs for each action
	Members  int  // heads on the one trunk
	Noisy    bool // the heads' layers are noisy (Fortunato et al. 2018)
}

// Network is a trunk and its heads, without their parameters.
type Network struct {
	Config
	Layers  []Layer
	Tensors []Tensor
	Size    int // of the flat vector of parameters
	// NoiseSize is that of the noisy layers' flat vector of noise.
	NoiseSize int

	trunk []operation
	heads [][]stream // by member: Q alone, or value and advantage
}

// Layer is a convolution or a linear layer. Its units are its channels or outputs.
type Layer struct {
	Name         string
	Units        int
	Member       int // whose head it is in, or Trunk
	Weight, Bias int // indices of Tensors
	// Readers are the layers that take its units as inputs; an output layer has none.
	Readers []int
	// Shared says that a residual connection adds its units to another layer's.
	Shared bool

	fanIn, fanOut int
	linear        bool
	stride, pad   int
	init          Init

	noisy                  bool
	weightSigma, biasSigma int // indices of Tensors
	noiseOffset            int // of its inputs' noise, which its outputs' follows
}

// Trunk is the Member of a layer that all the heads share.
const Trunk = -1

// Tensors returns the indices of all the layer's tensors.
func (l Layer) Tensors() []int { return append([]int{l.Weight, l.Bias}, l.Sigmas()...) }

// Sigmas returns the indices of a noisy layer's scales of noise: the weight's, and the bias's.
func (l Layer) Sigmas() []int {
	if !l.noisy {
		return nil
	}
	return []int{l.weightSigma, l.biasSigma}
}

// Weights returns the indices of the tensors that multiply the layer's inputs.
func (l Layer) Weights() []int {
	if !l.noisy {
		return []int{l.Weight}
	}
	return []int{l.Weight, l.weightSigma}
}

// Tensor is a part of the flat vector.
type Tensor struct {
	Name         string
	Layer        int
	Offset, Size int
	shape        []int
}

// Of returns the tensor's part of a flat vector.
func (t Tensor) Of(flat []float32) []float32 { return flat[t.Offset:][:t.Size] }

// stream is the two layers that lead from the features to one output.
type stream struct{ hidden, output int }

// Nets lists the names of the networks.
func Nets() []string { return slices.Sorted(maps.Keys(designs)) }

// New lays out a network.
func New(config Config) (*Network, error) {
	design, ok := designs[config.Net]
	if !ok {
		return nil, fmt.Errorf("no net is called %q", config.Net)
	}
	if config.Atoms < 1 || config.Members < 1 {
		return nil, fmt.Errorf("a net needs atoms and a head, not %d and %d", config.Atoms, config.Members)
	}
	in := config.Input
	b := builder{net: &Network{Config: config}, signal: signal{in.Height, in.Width, in.Stack * in.Channels, -1}, member: Trunk}
	design.trunk(&b)
	if in.Float && !b.net.Layers[0].linear {
		return nil, fmt.Errorf("the %s net takes images, and these observations are vectors; mlp takes those", config.Net)
	}
	if b.tooSmall {
		return nil, fmt.Errorf("frames of %d×%d are too small for the %s net", in.Height, in.Width, config.Net)
	}
	features := b.signal
	for b.member = range config.Members {
		b.addHead(design, features)
	}
	return b.net, nil
}

// Match returns the layers that any of the patterns names. A pattern is a name, the part of names
// before a dot, or a glob such as "*.output". One that names nothing is an error.
func (n *Network) Match(patterns []string) ([]int, error) {
	var matched []int
	for _, pattern := range patterns {
		before := len(matched)
		for i, layer := range n.Layers {
			if globbed, _ := path.Match(pattern, layer.Name); globbed || strings.HasPrefix(layer.Name, pattern+".") {
				matched = append(matched, i)
			}
		}
		if len(matched) == before {
			var names []string
			for _, layer := range n.Layers {
				names = append(names, layer.Name)
			}
			return nil, fmt.Errorf("%q matches no layer; this net has %s", pattern, strings.Join(names, ", "))
		}
	}
	slices.Sort(matched)
	return slices.Compact(matched), nil
}

// FeatureLayer returns the hidden layer behind the action values: under dueling the advantages',
// and in an ensemble the first member's.
func (n *Network) FeatureLayer() int { return n.heads[0][len(n.heads[0])-1].hidden }
