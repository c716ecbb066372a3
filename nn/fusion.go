package nn

import "github.com/dqn/dqn/tensor"

// A Builder joins a layer with the simple steps before and after it, so that the device may compute them in one
// pass. That changes nothing of what a trunk computes.

// activation is the step that applies the activation function to a layer's units.
type activation struct {
	layer   int
	inPlace bool
}

func (a activation) run(s tensor.Scope, m Model, x tensor.Tensor) tensor.Tensor {
	return m.activate(s, a.layer, x, a.inPlace)
}

// affine is the step x·scale + shift.
type affine struct{ scale, shift float64 }

func (a affine) run(s tensor.Scope, _ Model, x tensor.Tensor) tensor.Tensor {
	return s.AddScalar(s.MulScalar(x, a.scale), a.shift)
}

// trunkLayer is a layer, and the one whose activations are probed as it reads them, or noLayer.
type trunkLayer struct{ index, probed int }

// dense is a linear layer, perhaps with its activation.
type dense struct {
	trunkLayer
	activated bool
}

func (d *dense) run(s tensor.Scope, m Model, x tensor.Tensor) tensor.Tensor {
	m.probe(s, d.probed, x)
	if d.activated {
		return m.applyAndActivate(s, d.index, x)
	}
	return m.apply(s, d.index, x)
}

// convolution is a convolutional layer, with at most one step before it and one after.
type convolution struct {
	trunkLayer
	before interface {
		run(tensor.Scope, Model, tensor.Tensor) tensor.Tensor
	}
	positionBias *int
	pool         Window
}

func (c *convolution) run(s tensor.Scope, m Model, x tensor.Tensor) tensor.Tensor {
	if c.positionBias != nil {
		return c.runAndAdd(s, m, x, m.Parameters[*c.positionBias])
	}
	return c.runAndAdd(s, m, x, nil)
}

func (c *convolution) runAndAdd(s tensor.Scope, m Model, x, added tensor.Tensor) tensor.Tensor {
	l := &m.Layers[m.resolve(c.index)]
	block := tensor.ConvBlock{
		Bias: m.Parameters[l.Bias], Stride: l.stride, Pad: l.pad, Added: added,
		PoolKernel: c.pool.Kernel, PoolStride: c.pool.Stride, PoolPad: c.pool.Pad,
	}
	probed := m.Probe != nil && c.probed != noLayer // and so the layer's input must be a tensor
	if step, ok := c.before.(affine); ok && !probed && step.scale != 0 {
		block.Scale, block.Shift = step.scale, step.shift
	} else if step, ok := c.before.(activation); ok && !probed && m.isPlainRelu(step.layer) {
		block.Relu, block.InPlace = true, step.inPlace
	} else if c.before != nil {
		x = c.before.run(s, m, x)
	}
	m.probe(s, c.probed, x)
	block.Weight = m.weight(s, l)
	return s.Convolve(x, block)
}

// thenFusible adds an operation, and remembers its description for the next.
func (b *Builder) thenFusible(description any, op operation) *Builder {
	b.then(op)
	b.last = description
	return b
}

// thenConvolve adds a convolution, which takes over the step before it if it can.
func (b *Builder) thenConvolve(layer trunkLayer) {
	c := &convolution{trunkLayer: layer}
	switch last := b.last.(type) {
	case activation:
		c.before = last
	case affine:
		c.before = last
	}
	if c.before != nil {
		b.operations = b.operations[:len(b.operations)-1]
	}
	b.thenFusible(c, c.run)
}

// endConvolution returns the last operation if that is a convolution that can take over one more step, or else nil.
func (b *Builder) endConvolution() *convolution {
	last, _ := b.last.(*convolution)
	b.last = nil
	return last
}

// isPlainRelu reports whether a layer's activation is ReLU, with no LayerNorm.
func (m Model) isPlainRelu(layer int) bool {
	layer = m.resolve(layer)
	return !m.Tanh && !m.Trunk.GELU && (layer == noLayer || m.Layers[layer].norm == nil)
}

// applyAndActivate applies a linear layer, and then its activation.
func (m Model) applyAndActivate(s tensor.Scope, layer int, x tensor.Tensor) tensor.Tensor {
	if l := &m.Layers[m.resolve(layer)]; m.isPlainRelu(layer) && (l.noise == nil || m.Noise == nil) {
		return s.LinearRelu(flatten(s, x), m.weight(s, l), m.Parameters[l.Bias])
	}
	return m.activate(s, layer, m.apply(s, layer, x), true)
}
