package nn

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dqn/dqn/tensor"
)

// Builder describes a trunk, one step after another. It follows the shape of the signal through the
// steps, and lays out their parameters.
//
// A layer's place in that order seeds its first weights, so inserting a layer redraws all after it.
type Builder struct {
	net        *Network
	operations []operation
	last       any // the last operation's description, if the next may be fused with it
	signal
	member     int
	role       Role
	part       Part
	prefix     string // of the trunk's layers' names
	inResidual bool
	tooSmall   bool
	err        error
}

// operation is one step of a trunk's forward pass.
type operation func(s tensor.Scope, m Model, x tensor.Tensor) tensor.Tensor

// signal describes what flows between two steps.
type signal struct {
	height, width, channels int
	writer                  int  // the layer whose units the channels are, or noLayer
	scratch                 bool // nothing else reads it, so it may be overwritten
	rows                    bool // it is observations of floats that have not been made images

	// In a trunk, neighbouring positions lie stride pixels of the frame apart, and the first position depends on
	// the frame's first field pixels.
	stride, field int
}

const noLayer = -1

// Window is how a convolution or a pool slides over an image.
type Window struct{ Kernel, Stride, Pad int }

// trunk lays out the network's trunk, for observations of some frames. A vector may be followed by further values.
func (b *Builder) trunk(prefix string, frames, further int) trunk {
	in := b.net.Input
	b.prefix, b.member, b.operations, b.last = "trunk."+prefix, InTrunk, nil, nil
	b.signal = signal{height: in.Height, width: in.Width, channels: frames*in.Channels + further, writer: noLayer, rows: in.Float, stride: 1, field: 1}
	b.net.Trunk.Build(b)
	if b.tooSmall { // so that the heads can still be laid out
		b.height, b.width = 1, 1
	}
	return trunk{b.operations, b.signal}
}

// Conv adds a convolution. Its channels are multiplied by Config.Width.
func (b *Builder) Conv(name string, channels int, w Window, init Init) *Builder {
	b.asImage()
	layer := b.trunkLayer(name, channels, init)
	layer.stride, layer.pad = w.Stride, w.Pad
	b.thenConvolve(b.addTrunkLayer(layer, w.Kernel, w.Kernel))
	b.slide(w)
	b.net.ConvolutionOutputs += max(b.height, 0) * max(b.width, 0) * b.channels
	return b
}

// Dense adds a linear layer, which flattens an image. Its units are multiplied by Config.Width.
func (b *Builder) Dense(name string, units int, init Init) *Builder {
	layer := b.trunkLayer(name, units, init)
	layer.linear = true
	if b.rows {
		b.signal = signal{height: 1, width: 1, channels: b.height * b.width * b.channels, writer: noLayer}
	}
	step := &dense{trunkLayer: b.addTrunkLayer(layer, b.height, b.width)}
	b.thenFusible(step, step.run)
	b.height, b.width = 1, 1
	return b
}

// Activate adds the trunk's activation function, after LayerNorm if the network has that.
func (b *Builder) Activate() *Builder {
	b.addNorm(b.writer)
	return b.ActivatePlainly()
}

// ActivatePlainly is Activate for a layer that is never to have LayerNorm.
func (b *Builder) ActivatePlainly() *Builder {
	step := activation{b.writer, b.scratch}
	b.scratch = false // the gradient of an activation needs its result
	if last, ok := b.last.(*dense); ok {
		last.activated, b.last = true, nil
		return b
	}
	return b.thenFusible(step, step.run)
}

// MaxPool adds a max-pool.
func (b *Builder) MaxPool(w Window) *Builder {
	b.asImage()
	b.slide(w)
	b.scratch = true
	if last := b.endConvolution(); last != nil {
		last.pool = w
		return b
	}
	return b.then(func(s tensor.Scope, _ Model, x tensor.Tensor) tensor.Tensor {
		return s.MaxPool2D(x, w.Kernel, w.Stride, w.Pad)
	})
}

// MaxPoolTo adds a max-pool whose windows give a result of side × side. With a side of 1, that is each
// channel's maximum over the whole image.
func (b *Builder) MaxPoolTo(side int) *Builder {
	b.asImage()
	if window := b.height / side; b.height == b.width && b.height%side == 0 && window > 0 {
		b.stride = 0
		return b.MaxPool(Window{window, window, 0})
	}
	b.height, b.width, b.stride = side, side, 0
	return b.Apply(func(s tensor.Scope, x tensor.Tensor) tensor.Tensor { return s.AdaptiveMaxPool2D(x, side) })
}

// AveragePool replaces each channel by its mean over the whole image.
func (b *Builder) AveragePool() *Builder {
	b.asImage()
	b.height, b.width, b.stride = 1, 1, 0
	return b.Apply(func(s tensor.Scope, x tensor.Tensor) tensor.Tensor { return s.Mean(s.Mean(x, 2), 3) })
}

// SameConv adds a convolution of stride 1 that keeps the image's size, even with an even kernel.
func (b *Builder) SameConv(name string, channels, kernel int, init Init) *Builder {
	return b.Conv(name, channels, b.padSame(kernel, 1, 0), init)
}

// SameMaxPool adds a max-pool that is padded so that a side becomes ⌈side/stride⌉.
func (b *Builder) SameMaxPool(kernel, stride int) *Builder {
	return b.MaxPool(b.padSame(kernel, stride, math.Inf(-1)))
}

// padSame returns a window with TensorFlow's "same" padding. That may be one more after the image than
// before it, which a window cannot say, so then the padding is a step of its own.
func (b *Builder) padSame(kernel, stride int, value float64) Window {
	b.asImage()
	needed := func(side int) int { return max((side-1)/stride*stride+kernel-side, 0) }
	total := needed(b.height)
	if needed(b.width) != total {
		b.fail("the %s net pads both sides of a frame alike, which does not fit %d×%d", b.net.Name, b.net.Input.Height, b.net.Input.Width)
	}
	if total%2 == 0 {
		return Window{kernel, stride, total / 2}
	}
	b.height, b.width = b.height+total, b.width+total
	b.field -= total / 2 * b.stride
	b.Apply(func(s tensor.Scope, x tensor.Tensor) tensor.Tensor { return s.Pad2D(x, total/2, total/2+1, value) })
	return Window{kernel, stride, 0}
}

// Apply adds a function that has no parameters and keeps the signal's shape. A GPU replays its operations, so
// their Go numbers must never change. A schedule comes from [tensor.Scope.Progress].
func (b *Builder) Apply(f func(s tensor.Scope, x tensor.Tensor) tensor.Tensor) *Builder {
	b.scratch = false
	return b.then(func(s tensor.Scope, _ Model, x tensor.Tensor) tensor.Tensor { return f(s, x) })
}

// Affine multiplies the signal by a scale, and adds a shift.
func (b *Builder) Affine(scale, shift float64) *Builder {
	step := affine{scale, shift}
	b.scratch = true
	return b.thenFusible(step, step.run)
}

// Residual adds to the signal what the steps in branch make of it. They must end in a layer.
func (b *Builder) Residual(branch func()) *Builder {
	b.markShared()
	b.inResidual = true
	steps := b.branch(b.signal, branch)
	b.inResidual = false
	if last := b.endConvolution(); last != nil {
		return b.then(func(s tensor.Scope, m Model, x tensor.Tensor) tensor.Tensor {
			return s.KeepOnly(func() tensor.Tensor { return last.runAndAdd(s, m, m.run(s, steps[:len(steps)-1], x), x) })
		})
	}
	return b.then(func(s tensor.Scope, m Model, x tensor.Tensor) tensor.Tensor {
		return s.KeepOnly(func() tensor.Tensor { return s.AddInPlace(m.run(s, steps, x), x) })
	})
}

// Product multiplies what two branches make of the signal. The result counts as the second's units.
func (b *Builder) Product(first, second func()) *Builder {
	input := b.signal
	left, right := b.branch(input, first), b.branch(input, second)
	b.scratch = true
	return b.then(func(s tensor.Scope, m Model, x tensor.Tensor) tensor.Tensor {
		return s.KeepOnly(func() tensor.Tensor { return s.Mul(m.run(s, left, x), m.run(s, right, x)) })
	})
}

// PositionBias gives the convolution just added a further bias for each position in its image, which starts at 0.
func (b *Builder) PositionBias() *Builder {
	bias := b.addParameter(b.writer, "position_bias", plain(b.channels, b.height, b.width))
	b.net.Layers[b.writer].positionBias = &bias
	if last := b.endConvolution(); last != nil {
		last.positionBias = &bias
		return b
	}
	return b.then(func(s tensor.Scope, m Model, x tensor.Tensor) tensor.Tensor {
		return s.AddInPlace(x, m.Parameters[bias])
	})
}

// LineContext adds to each position a 1×1 convolution of the maxima of its row, and another of those of its column.
func (b *Builder) LineContext(name string, init Init) *Builder {
	input := b.signal
	b.markShared()
	line := func(name string, dim int) []operation {
		return b.branch(input, func() {
			b.Apply(func(s tensor.Scope, x tensor.Tensor) tensor.Tensor { return s.Max(x, dim) })
			b.Conv(name, input.channels/max(b.net.Width, 1), Window{1, 1, 0}, init)
		})
	}
	rows, columns := line(name+".rows", 3), line(name+".columns", 2)
	return b.then(func(s tensor.Scope, m Model, x tensor.Tensor) tensor.Tensor {
		return s.KeepOnly(func() tensor.Tensor { return s.AddInPlace(s.Add(x, m.run(s, rows, x)), m.run(s, columns, x)) })
	})
}

// branch returns the steps that describe adds, as a path of their own from the given signal.
func (b *Builder) branch(input signal, describe func()) []operation {
	outer := b.operations
	b.operations, b.last, b.signal = nil, nil, input
	b.scratch = false // the other path needs it too
	describe()
	b.markShared()
	steps := b.operations
	b.operations = outer
	return steps
}

func (b *Builder) markShared() {
	if b.writer != noLayer {
		b.net.Layers[b.writer].Shared = true
	}
}

func (b *Builder) then(op operation) *Builder {
	b.operations, b.last = append(b.operations, op), nil
	return b
}

func (b *Builder) slide(w Window) {
	b.tooSmall = b.tooSmall || min(b.height, b.width)+2*w.Pad < w.Kernel
	b.height = (b.height+2*w.Pad-w.Kernel)/w.Stride + 1
	b.width = (b.width+2*w.Pad-w.Kernel)/w.Stride + 1
	if b.stride > 0 {
		b.field += (w.Kernel - 1 - w.Pad) * b.stride
		b.stride *= w.Stride
		unseen, in := &b.net.Unseen, b.net.Input
		unseen.Rows = max(unseen.Rows, in.Height-b.field-(b.height-1)*b.stride)
		unseen.Columns = max(unseen.Columns, in.Width-b.field-(b.width-1)*b.stride)
	}
}

func (b *Builder) fail(format string, args ...any) {
	b.err = cmp.Or(b.err, fmt.Errorf(format, args...))
}

func (b *Builder) trunkLayer(name string, units int, init Init) Layer {
	if b.part == Auxiliary {
		return Layer{Name: b.prefix + name, Units: units, init: init}
	}
	return Layer{Name: b.prefix + name, Units: units * max(b.net.Width, 1), init: cmp.Or(b.net.TrunkInit, init)}
}

func (b *Builder) addTrunkLayer(layer Layer, kernelHeight, kernelWidth int) trunkLayer {
	// A layer's activations are probed as its first reader gets them.
	probed := b.writer
	if probed != noLayer && len(b.net.Layers[probed].Readers) > 0 {
		probed = noLayer
	}
	index := b.addLayer(layer, kernelHeight, kernelWidth)
	if b.inResidual && b.net.SpectralNorm {
		b.addSingularVectors(index)
	}
	return trunkLayer{index, probed}
}

// addLayer adds a layer that reads the signal, and makes its units the signal's channels.
func (b *Builder) addLayer(layer Layer, kernelHeight, kernelWidth int) int {
	if slices.ContainsFunc(b.net.Layers, func(l Layer) bool { return l.Name == layer.Name }) {
		b.fail("the %s net has two layers called %s", b.net.Name, layer.Name)
	}
	index, area := len(b.net.Layers), kernelHeight*kernelWidth
	layer.Member, layer.Role, layer.Part = b.member, b.role, b.part
	layer.fanIn, layer.fanOut = b.channels*area, layer.Units*area
	b.net.Layers = append(b.net.Layers, layer)

	weights := filters(layer.Units, kernelHeight, kernelWidth, b.channels)
	if layer.linear {
		weights = matrix(layer.Units, kernelHeight, kernelWidth, b.channels)
	}
	l := &b.net.Layers[index]
	l.Weight, l.Bias = b.addParameter(index, "weight", weights), b.addParameter(index, "bias", plain(layer.Units))
	if b.writer != noLayer {
		b.net.Layers[b.writer].Readers = append(b.net.Layers[b.writer].Readers, index)
	}
	b.channels, b.writer, b.scratch = layer.Units, index, true
	return index
}

func (b *Builder) addNorm(layer int) {
	if layer == noLayer || !b.net.LayerNorm && !b.net.Trunk.LayerNorm || b.net.Layers[layer].norm != nil {
		return
	}
	units := plain(b.net.Layers[layer].Units)
	b.net.Layers[layer].norm = &normTensors{b.addParameter(layer, "norm_weight", units), b.addParameter(layer, "norm_bias", units)}
}

func (b *Builder) addParameter(layer int, name string, shape layout) int {
	index := b.addTensor(layer, name, shape)
	b.net.Layers[layer].Parameters = append(b.net.Layers[layer].Parameters, index)
	return index
}

// addBuffer adds a vector that gradients do not train, and that belongs to the whole network.
func (b *Builder) addBuffer(name string, size int) int {
	index := b.addTensor(0, name, plain(size))
	b.net.Tensors[index].Name, b.net.Tensors[index].Buffer = name, true
	return index
}

func (b *Builder) addTensor(layer int, name string, shape layout) int {
	size := tensor.Size(shape.stored)
	b.net.Tensors = append(b.net.Tensors, Tensor{Name: b.net.Layers[layer].Name + "." + name, Layer: layer, Offset: b.net.Size, Size: size, layout: shape})
	b.net.Size += size
	return len(b.net.Tensors) - 1
}
