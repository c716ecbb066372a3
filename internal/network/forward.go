//go:build libtorch

package network

import "github.com/dqn/dqn/internal/torch"

// Views returns each of the network's tensors as a view of a flat one, shaped as libtorch wants it.
func (n *Network) Views(s *torch.Scope, flat torch.Tensor) []torch.Tensor {
	views := make([]torch.Tensor, len(n.Tensors))
	for i, t := range n.Tensors {
		views[i] = s.Narrow(flat, t.Offset, t.Size)
		switch {
		case len(t.shape) == 1:
		case n.Layers[t.Layer].linear:
			views[i] = s.Reshape(views[i], t.shape[0], -1)
		default:
			views[i] = s.Permute(s.Reshape(views[i], t.shape...), 0, 3, 1, 2)
		}
	}
	return views
}

// Pixels turns the bytes of observations into a batch of channels-last images from 0 to 1. Vectors
// are left as they are.
func (n *Network) Pixels(s *torch.Scope, observations torch.Tensor) torch.Tensor {
	in := n.Input
	if in.Float {
		return s.Reshape(s.ViewFloats(observations), -1, in.ObservationBytes()/4)
	}
	return s.Only(func() torch.Tensor {
		return s.Images(s.Reshape(observations, -1, in.Stack, in.Height, in.Width, in.Channels))
	})
}

// Model is a network with its parameters.
type Model struct {
	*Network
	Parameters []torch.Tensor // as Views gives them
	// Noise is the noisy layers' flat vector. Without it they use their means.
	Noise *torch.Tensor
	// Probe, if set, is shown each hidden layer's activations as its readers get them, with the
	// units varying fastest.
	Probe func(layer int, activations torch.Tensor)
}

// Features returns the trunk's output for a batch of images, one row for each.
func (m Model) Features(s *torch.Scope, pixels torch.Tensor) torch.Tensor {
	return s.Only(func() torch.Tensor { return flatten(s, m.run(s, m.trunk, pixels)) })
}

// flatten makes a row of each image, channels last.
func flatten(s *torch.Scope, x torch.Tensor) torch.Tensor {
	if shape := x.Shape(); len(shape) == 4 {
		return s.Reshape(s.Permute(x, 0, 2, 3, 1), shape[0], -1)
	}
	return x
}

// Head returns one member's outputs, as batch × actions × atoms. Under dueling they are
// V + A − mean A (Wang et al. 2016), atom by atom.
func (m Model) Head(s *torch.Scope, member int, features torch.Tensor) torch.Tensor {
	streams, n := m.heads[member], features.Shape()[0]
	return s.Only(func() torch.Tensor {
		var hidden torch.Tensor
		outputs := make([]torch.Tensor, len(streams))
		for i, stream := range streams {
			if i == 0 || stream.hidden != streams[0].hidden {
				hidden = s.ReluInPlace(m.apply(s, stream.hidden, features))
			}
			outputs[i] = s.Reshape(m.apply(s, stream.output, hidden), n, -1, m.Atoms)
		}
		if !m.Dueling {
			return outputs[0]
		}
		value, advantage := outputs[0], outputs[1]
		return s.Add(value, s.Sub(advantage, s.Mean(advantage, 1)))
	})
}

func (m Model) run(s *torch.Scope, operations []operation, x torch.Tensor) torch.Tensor {
	for i, op := range operations {
		switch op.kind {
		case applyLayer:
			x = m.apply(s, op.layer, x)
		case rectify:
			if i == 0 { // a residual connection still needs x
				x = s.Relu(x)
			} else {
				x = s.ReluInPlace(x)
			}
		case pool:
			x = s.MaxPool2D(x, op.window.kernel, op.window.stride, op.window.pad)
		case addBranch:
			x = s.Only(func() torch.Tensor { return s.AddInPlace(m.run(s, op.branch, x), x) })
		}
	}
	return x
}

func (m Model) apply(s *torch.Scope, layer int, x torch.Tensor) torch.Tensor {
	l := &m.Layers[layer]
	if m.Probe != nil {
		m.probeInput(s, layer, x)
	}
	if !l.linear {
		return s.Conv2D(x, m.Parameters[l.Weight], m.Parameters[l.Bias], l.stride, l.pad)
	}
	x = flatten(s, x)
	y := s.Linear(x, m.Parameters[l.Weight], m.Parameters[l.Bias])
	if !l.noisy || m.Noise == nil {
		return y
	}
	// This is W = μ + σ ⊙ out·inᵀ and b = μ + σ ⊙ out, without forming W.
	in, out := s.Narrow(*m.Noise, l.noiseOffset, l.fanIn), s.Narrow(*m.Noise, l.noiseOffset+l.fanIn, l.Units)
	return s.Add(y, s.Mul(out, s.Linear(s.Mul(x, in), m.Parameters[l.weightSigma], m.Parameters[l.biasSigma])))
}

// probeInput shows x as the activations of the layer that wrote it, if reader is the first to read it.
func (m Model) probeInput(s *torch.Scope, reader int, x torch.Tensor) {
	for writer, l := range m.Layers {
		if len(l.Readers) > 0 && l.Readers[0] == reader {
			if !m.Layers[reader].linear {
				x = s.Permute(x, 0, 2, 3, 1)
			}
			m.Probe(writer, x)
		}
	}
}
