package nn

import "github.com/dqn/dqn/tensor"

// Shape is that of one sample's signal. A vector has a height and a width of 1.
type Shape struct{ Height, Width, Channels int }

// Size returns the number of values.
func (s Shape) Size() int { return s.Height * s.Width * s.Channels }

// Module is a chain of layers that serves an auxiliary loss.
type Module struct {
	input      Shape
	operations []operation
}

// Module lays out the steps that describe adds, for an input of the given shape. Its layers' names begin with
// the name, and Config.Width does not widen them. Call it from Config.Extend.
func (b *Builder) Module(name string, input Shape, describe func()) Module {
	b.prefix, b.part, b.member, b.role = name+".", Auxiliary, InTrunk, ActorOnly
	b.operations, b.last = nil, nil
	b.signal = signal{height: input.Height, width: input.Width, channels: input.Channels, writer: noLayer}
	describe()
	if b.writer != noLayer {
		b.net.Layers[b.writer].Output = true
	}
	return Module{input, b.operations}
}

// Network returns the network as far as it has been laid out.
func (b *Builder) Network() *Network { return b.net }

// Run applies a module to rows, in which an image's channels vary fastest, and returns such rows.
func (m Model) Run(s tensor.Scope, module Module, rows tensor.Tensor) tensor.Tensor {
	if in := module.input; in.Height*in.Width > 1 {
		rows = s.Permute(s.Reshape(rows, -1, in.Height, in.Width, in.Channels), 0, 3, 1, 2)
	}
	return flatten(s, m.run(s, module.operations, rows))
}

// FeatureShape returns the shape of what [Model.Features] returns as rows.
func (n *Network) FeatureShape() Shape {
	f := n.features
	return Shape{f.height, f.width, f.channels}
}

// projection returns the hidden layers that read a member's features.
func (n *Network) projection(member int) (layers []int) {
	if n.policy != nil {
		return n.FeatureLayers()[:1]
	}
	for i, s := range n.heads[member].streams {
		if i == 0 || s.hidden != layers[0] {
			layers = append(layers, s.hidden)
		}
	}
	return layers
}

// ProjectionSize returns the length of a row of [Model.Project].
func (n *Network) ProjectionSize() (size int) {
	for _, layer := range n.projection(0) {
		size += n.Layers[layer].Units
	}
	return size
}

// Project returns what the first linear layer of a member's head makes of features, before its activation.
// Where dueling streams have one each, they are joined. A noisy layer uses its means, as in SPR: with noise,
// two networks would project the same features differently.
func (m Model) Project(s tensor.Scope, member int, features tensor.Tensor) tensor.Tensor {
	m.Noise = nil
	var parts []tensor.Tensor
	for _, layer := range m.projection(member) {
		parts = append(parts, m.apply(s, layer, features))
	}
	return s.Concat(parts, 1)
}

// Rescale maps each row onto 0 to 1 by its own minimum and maximum, as SPR does (Schwarzer et al. 2021).
func Rescale(s tensor.Scope, rows tensor.Tensor) tensor.Tensor {
	shifted := s.Add(rows, s.Max(s.Neg(rows), 1))
	return s.Div(shifted, s.AddScalar(s.Max(shifted, 1), 1e-5))
}
