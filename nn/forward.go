package nn

import "github.com/dqn/dqn/tensor"

// Model is a network with its parameters.
type Model struct {
	*Network
	Parameters []tensor.Tensor // as Views gives them
	// Noise is the noisy layers' flat vector. If it is nil, they use their means.
	Noise tensor.Tensor
	// Probe, if set, is shown each hidden layer's activations as its readers get them, with the
	// units varying fastest.
	Probe func(layer int, activations tensor.Tensor)
	// Injected says that the parameters have had their plasticity injection.
	Injected bool

	part Part // whose layers stand for the head's
}

// Views returns each of the network's tensors as a view of a flat one, shaped as libtorch wants it.
func (n *Network) Views(s tensor.Scope, flat tensor.Tensor) []tensor.Tensor {
	views := make([]tensor.Tensor, len(n.Tensors))
	for i, t := range n.Tensors {
		views[i] = s.Narrow(flat, 0, t.Offset, t.Size)
		if len(t.shape) == 4 { // filters, which stay channels-last in memory
			views[i] = s.Permute(s.Reshape(views[i], t.stored...), t.order...)
		} else {
			views[i] = s.Reshape(views[i], t.shape...)
		}
	}
	return views
}

// Features returns what a Q-network's heads, or an actor's, read for a batch of observations, one row for each.
func (m Model) Features(s tensor.Scope, observations tensor.Tensor) tensor.Tensor {
	observations = m.Normalized(s, observations)
	switch {
	case m.policy != nil:
		return m.runTrunk(s, m.policy.towers[0].trunk, observations)
	case m.window != nil:
		return m.windowFeatures(s, observations)
	}
	return m.runTrunk(s, m.trunk, observations)
}

func (m Model) runTrunk(s tensor.Scope, t trunk, observations tensor.Tensor) tensor.Tensor {
	features := s.KeepOnly(func() tensor.Tensor { return flatten(s, m.run(s, t.operations, observations)) })
	if m.Rescale {
		features = s.KeepOnly(func() tensor.Tensor { return Rescale(s, features) })
	}
	m.probe(s, t.features.writer, features)
	return features
}

// flatten makes a row of each image, channels last.
func flatten(s tensor.Scope, x tensor.Tensor) tensor.Tensor {
	if shape := x.Shape(); len(shape) == 4 {
		return s.Reshape(s.Permute(x, 0, 2, 3, 1), shape[0], -1)
	}
	return x
}

func (m Model) run(s tensor.Scope, operations []operation, x tensor.Tensor) tensor.Tensor {
	for _, op := range operations {
		x = op(s, m, x)
	}
	return x
}

func (m Model) probe(s tensor.Scope, layer int, activations tensor.Tensor) {
	if m.Probe != nil && layer != noLayer {
		m.Probe(m.resolve(layer), flatten(s, activations))
	}
}

func (m Model) apply(s tensor.Scope, layer int, x tensor.Tensor) tensor.Tensor {
	l := &m.Layers[m.resolve(layer)]
	weight, bias := m.weight(s, l), m.Parameters[l.Bias]
	if !l.linear {
		return s.Conv2D(x, weight, bias, l.stride, l.pad)
	}
	x = flatten(s, x)
	y := s.Linear(x, weight, bias)
	if l.noise == nil || m.Noise == nil {
		return y
	}
	// This is W = μ + σ ⊙ out·inᵀ and b = μ + σ ⊙ out, without forming W.
	in, out := s.Narrow(m.Noise, 0, l.noise.offset, l.fanIn), s.Narrow(m.Noise, 0, l.noise.offset+l.fanIn, l.Units)
	return s.Add(y, s.Mul(out, s.Linear(s.Mul(x, in), m.Parameters[l.noise.weightSigma], m.Parameters[l.noise.biasSigma])))
}

// activate applies the activation function to a layer's units, after their LayerNorm if they have one.
// In an image, that standardises the channels at each position.
func (m Model) activate(s tensor.Scope, layer int, x tensor.Tensor, inPlace bool) tensor.Tensor {
	function := func(x tensor.Tensor, inPlace bool) tensor.Tensor {
		switch {
		case m.Tanh:
			return s.Tanh(x)
		case m.Trunk.GELU:
			return s.Gelu(x)
		case inPlace:
			return s.ReluInPlace(x)
		}
		return s.Relu(x)
	}
	layer = m.resolve(layer)
	if layer == noLayer || m.Layers[layer].norm == nil {
		return function(x, inPlace)
	}
	gain, bias := m.Parameters[m.Layers[layer].norm.gain], m.Parameters[m.Layers[layer].norm.bias]
	if len(x.Shape()) < 4 {
		return function(s.LayerNorm(x, gain, bias), true)
	}
	return s.Permute(function(s.LayerNorm(s.Permute(x, 0, 2, 3, 1), gain, bias), true), 0, 3, 1, 2)
}
