// Package nn describes networks: their layers, the flat vector that holds their parameters, how those
// are drawn and exported, and the forward pass.
//
// Images are channels-last throughout. A weight is stored as out × height × width × in, and that
// goes for a linear layer too, which counts as a kernel the size of its input.
package nn

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/dqn/dqn/envwrap"
)

// Config chooses a network.
type Config struct {
	Name  string // the trunk's, for messages and exported files
	Trunk Trunk
	Input envwrap.Spec

	Width        int  // multiplies the trunk's channels; 0 means 1
	HeadWidth    int  // of a head's hidden layer; 0 for the trunk's own choice
	LayerNorm    bool // precedes every hidden activation (Ba, Kiros and Hinton 2016)
	Tanh         bool // is the activation function, in place of the trunk's own
	SpectralNorm bool // divides each layer inside a residual block by its largest singular value
	Normalize    bool // standardises observations of floats, by statistics that are buffers of the network
	Rescale      bool // maps each sample's features onto 0 to 1

	TrunkInit  Init // empty for the trunk's own choice
	HeadInit   Init
	OutputGain float64 // if not 0, the output layers start orthogonal with this gain, whatever HeadInit says
	NoisySigma float64 // a noisy layer's scales of noise start at this over √fan-in; 0 means 0.5

	Dueling bool
	Noisy   bool // the heads' layers are noisy (Fortunato et al. 2018)
	Members int  // heads on the one trunk
	Atoms   int  // outputs for each action

	// Implicit makes each head a function of a fraction τ as well as of the features, as in IQN
	// (Dabney et al. 2018). It sees τ as cos(π·i·τ) for 64 values of i, from FirstCosine on.
	Implicit    bool
	FirstCosine int

	// Critic makes it a policy network, which has one plain head. It is empty for a Q-network.
	Critic Critic
	// Where actions are continuous, the actor gives PolicyOutputs numbers. With FreeDeviations the network also
	// holds a log-deviation for each dimension. With a Temperature it holds the logarithm of one that starts there.
	PolicyOutputs     int
	FreeDeviations    bool
	FirstLogDeviation float64 // of each of those
	Temperature       float64
	// Cell is empty for no recurrent layer. A policy network carries the cell's memory from step to step. A
	// Q-network runs the cell along the frames of each observation.
	Cell      Cell
	CellWidth int

	// Injectable lays out the further heads that plasticity injection needs.
	Injectable bool
	// Extend, if it is not nil, adds the modules of auxiliary losses.
	Extend func(*Builder)
}

// Network is a trunk and its heads, without their parameters.
type Network struct {
	Config
	Layers  []Layer
	Tensors []Tensor
	Size    int // of the flat vector of parameters
	// NoiseSize is that of the noisy layers' flat vector of noise.
	NoiseSize int

	// ConvolutionOutputs is how many numbers all the convolutions give for one observation.
	ConvolutionOutputs int

	// MemorySize is that of what a policy network carries from one step to the next.
	MemorySize int

	// Unseen is how many of a frame's last rows and columns no unit depends on, since a stride does not fit.
	Unseen struct{ Rows, Columns int }

	statistics   *statistics // nil without Normalize
	injectedFlag *int        // an index of Tensors; nil unless it is Injectable
	features     signal      // what the heads, or the actor's, read

	policy *policy // nil for a Q-network, which has the rest
	trunk  trunk
	window *cell  // nil unless it is recurrent
	heads  []head // by member
}

// trunk is a [Trunk] that has been laid out.
type trunk struct {
	operations []operation
	features   signal // what it ends in
}

// Layer is a convolution or a linear layer. Its units are its channels or outputs.
type Layer struct {
	Name         string
	Units        int
	Member       int // whose head it is in, or InTrunk
	Role         Role
	Part         Part
	Twins        []int // its counterparts in the two injected heads
	Weight, Bias int   // indices of Tensors
	// Parameters are the indices of all the tensors that are learnt. Each has one part for each unit.
	Parameters []int
	// Readers are the layers that take its units as inputs.
	Readers []int
	// Output says that its units are among the network's outputs.
	Output bool
	// Shared says that its units are added to another layer's, or multiplied by them.
	Shared bool

	fanIn, fanOut int
	linear        bool
	stride, pad   int
	init          Init
	gain          float64 // of Orthogonal; the value of constant
	gateWidth     int     // the units of each gate, if it is a cell's layer of the last output

	// The optional parts are nil where a layer has none.
	noise        *noiseTensors
	norm         *normTensors
	singular     *singularVectors
	positionBias *int // an index of Network.Tensors
}

// InTrunk is the Member of a layer that all the heads share.
const InTrunk = -1

// The fields of these three are indices of Network.Tensors, but for offset.
type (
	noiseTensors struct {
		weightSigma, biasSigma int
		offset                 int // in the vector of noise: first that of its inputs, then that of its outputs
	}
	normTensors     struct{ gain, bias int }
	singularVectors struct{ left, right int }
)

// Sigmas returns the indices of a noisy layer's scales of noise: the weight's, and the bias's.
func (l Layer) Sigmas() []int {
	if l.noise == nil {
		return nil
	}
	return []int{l.noise.weightSigma, l.noise.biasSigma}
}

// Weights returns the indices of the tensors that multiply the layer's inputs.
func (l Layer) Weights() []int {
	if l.init == constant {
		return nil
	}
	if l.noise == nil {
		return []int{l.Weight}
	}
	return []int{l.Weight, l.noise.weightSigma}
}

// Tensor is a part of the flat vector.
type Tensor struct {
	Name         string
	Layer        int
	Offset, Size int
	// Buffer says that gradients do not train it. It is still saved, and copied to a target network.
	Buffer bool
	layout
}

// Of returns the tensor's part of a flat vector.
func (t Tensor) Of(flat []float32) []float32 { return flat[t.Offset:][:t.Size] }

// New lays out a network.
func New(config Config) (*Network, error) {
	if config.Atoms < 1 || config.Members < 1 {
		return nil, fmt.Errorf("a net needs atoms and a head, not %d and %d", config.Atoms, config.Members)
	}
	in := config.Input
	b := &Builder{net: &Network{Config: config}}
	if config.Critic != "" {
		b.net.policy = b.policy()
	} else {
		b.qNetwork()
	}
	// What is optional comes last, so that it changes no other layer's first weights.
	if config.Normalize {
		b.addStatistics()
	}
	if config.Extend != nil {
		config.Extend(b)
	}
	if config.Injectable {
		b.addInjection()
	}
	switch layers := b.net.Layers; {
	case b.err != nil:
		return nil, b.err
	case b.tooSmall:
		return nil, fmt.Errorf("frames of %d×%d are too small for the %s net; grid takes any size", in.Height, in.Width, config.Name)
	case config.SpectralNorm && !slices.ContainsFunc(layers, func(l Layer) bool { return l.singular != nil }):
		return nil, fmt.Errorf("--spectral-norm acts on residual blocks, and the %s net has none", config.Name)
	}
	return b.net, nil
}

// Match returns the layers that any of the patterns names. A pattern is a name, the part of names
// before a dot, or a glob such as "*.output". One that names nothing is an error.
// The injected heads are never named, since they follow their originals.
func (n *Network) Match(patterns []string) ([]int, error) {
	var matched []int
	for _, pattern := range patterns {
		before := len(matched)
		for i, layer := range n.Layers {
			if layer.matches(pattern) {
				matched = append(matched, i)
			}
		}
		if len(matched) == before {
			var names []string
			for _, layer := range n.Layers {
				if layer.matches("*") {
					names = append(names, layer.Name)
				}
			}
			return nil, fmt.Errorf("%q matches no layer; this net has %s", pattern, strings.Join(names, ", "))
		}
	}
	slices.Sort(matched)
	return slices.Compact(matched), nil
}

// matches reports whether a pattern of [Network.Match] names the layer.
func (l Layer) matches(pattern string) bool {
	globbed, _ := path.Match(pattern, l.Name)
	return (globbed || strings.HasPrefix(l.Name, pattern+".")) && l.Part != Injected && l.Part != InjectedCopy
}

// NetOf names the network that a layer counts to: q, actor, critic, critic2, or else its auxiliary loss.
// What an actor and its critic share counts to the actor.
func (n *Network) NetOf(l Layer) string {
	switch {
	case l.Part == Auxiliary:
		name, _, _ := strings.Cut(l.Name, ".")
		return name
	case n.policy == nil:
		return "q"
	case l.Role == CriticOnly:
		return "critic"
	case l.Role == SecondCriticOnly:
		return "critic2"
	}
	return "actor"
}

// FeatureLayers returns the last hidden layer of each network that this one consists of: the actor's and each
// separate critic's, or else only one. Under dueling that is the advantages', and in an ensemble the first member's.
func (n *Network) FeatureLayers() (layers []int) {
	if n.policy == nil {
		streams := n.heads[0].streams
		return []int{streams[len(streams)-1].hidden}
	}
	for _, t := range n.policy.towers {
		layers = append(layers, t.hidden)
	}
	return layers
}

// FeatureLayer returns the first of the FeatureLayers.
func (n *Network) FeatureLayer() int { return n.FeatureLayers()[0] }
