package network

import "fmt"

// operation is one step of a trunk.
type operation struct {
	kind   operationKind
	layer  int         // to apply
	window window      // of a max-pool
	branch []operation // of a residual connection
}

type operationKind int

const (
	applyLayer operationKind = iota
	rectify
	pool
	addBranch
)

type window struct{ kernel, stride, pad int }

// signal is the shape of what flows between layers, and the layer that last wrote it (−1: none).
type signal struct{ height, width, channels, writer int }

// builder appends operations to a network, and follows the signal's shape through them.
type builder struct {
	net *Network
	signal
	member   int
	tooSmall bool
}

func (b *builder) conv(name string, channels int, w window, init Init) *builder {
	layer := b.addLayer(Layer{Name: name, Units: channels, stride: w.stride, pad: w.pad, init: init}, w.kernel, w.kernel)
	b.slide(w)
	return b.then(operation{kind: applyLayer, layer: layer})
}

func (b *builder) dense(name string, units int, init Init) *builder {
	layer := b.addLayer(Layer{Name: name, Units: units, linear: true, init: init}, b.height, b.width)
	b.height, b.width = 1, 1
	return b.then(operation{kind: applyLayer, layer: layer})
}

func (b *builder) relu() *builder { return b.then(operation{kind: rectify}) }

func (b *builder) maxPool(w window) *builder {
	b.slide(w)
	return b.then(operation{kind: pool, window: w})
}

// residual adds to the signal what the operations in branch make of it.
func (b *builder) residual(branch func()) {
	outer := b.net.trunk
	b.net.trunk = nil
	b.net.Layers[b.writer].Shared = true
	branch()
	b.net.Layers[b.writer].Shared = true
	connection := operation{kind: addBranch, branch: b.net.trunk}
	b.net.trunk = outer
	b.then(connection)
}

func (b *builder) then(op operation) *builder {
	b.net.trunk = append(b.net.trunk, op)
	return b
}

func (b *builder) slide(w window) {
	b.tooSmall = b.tooSmall || min(b.height, b.width)+2*w.pad < w.kernel
	b.height = (b.height+2*w.pad-w.kernel)/w.stride + 1
	b.width = (b.width+2*w.pad-w.kernel)/w.stride + 1
}

func (b *builder) addHead(d design, features signal) {
	name := "head"
	if b.net.Members > 1 {
		name = fmt.Sprintf("head.%d", b.member+1)
	}
	var streams []stream
	hidden := func(name string) signal { return b.linear(name+".hidden", features, d.headWidth) }
	addStream := func(name string, hidden signal, outputs int) {
		streams = append(streams, stream{hidden.writer, b.linear(name+".output", hidden, outputs*b.net.Atoms).writer})
	}
	switch actions := b.net.Input.Actions; {
	case !b.net.Dueling:
		addStream(name, hidden(name), actions)
	case d.sharedHidden:
		shared := hidden(name)
		addStream(name+".value", shared, 1)
		addStream(name+".advantage", shared, actions)
	default:
		addStream(name+".value", hidden(name+".value"), 1)
		addStream(name+".advantage", hidden(name+".advantage"), actions)
	}
	b.net.heads = append(b.net.heads, streams)
}

func (b *builder) linear(name string, input signal, units int) signal {
	b.signal = input
	layer := b.addLayer(Layer{Name: name, Units: units, linear: true, noisy: b.net.Noisy, init: b.net.HeadInit}, input.height, input.width)
	return signal{1, 1, units, layer}
}

func (b *builder) addLayer(layer Layer, kernelHeight, kernelWidth int) int {
	index, area := len(b.net.Layers), kernelHeight*kernelWidth
	layer.Member, layer.fanIn, layer.fanOut = b.member, b.channels*area, layer.Units*area
	layer.Weight = b.addTensor(layer.Name+".weight", index, layer.Units, kernelHeight, kernelWidth, b.channels)
	layer.Bias = b.addTensor(layer.Name+".bias", index, layer.Units)
	if layer.noisy {
		layer.weightSigma = b.addTensor(layer.Name+".weight_sigma", index, b.net.Tensors[layer.Weight].shape...)
		layer.biasSigma = b.addTensor(layer.Name+".bias_sigma", index, layer.Units)
		layer.noiseOffset = b.net.NoiseSize
		b.net.NoiseSize += layer.fanIn + layer.Units
	}
	if b.writer >= 0 {
		b.net.Layers[b.writer].Readers = append(b.net.Layers[b.writer].Readers, index)
	}
	b.net.Layers = append(b.net.Layers, layer)
	b.channels, b.writer = layer.Units, index
	return index
}

func (b *builder) addTensor(name string, layer int, shape ...int) int {
	size := 1
	for _, dim := range shape {
		size *= dim
	}
	b.net.Tensors = append(b.net.Tensors, Tensor{name, layer, b.net.Size, size, shape})
	b.net.Size += size
	return len(b.net.Tensors) - 1
}
