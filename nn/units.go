package nn

import (
	"cmp"
	"iter"
	"math"
	"math/rand/v2"
)

// Recyclable reports whether single units of a layer can be replaced. An output layer has no outgoing weights,
// and the units of a residual stream or of a product belong to several layers at once.
func (l Layer) Recyclable() bool { return len(l.Readers) > 0 && !l.Shared }

// Incoming yields the places, in a flat vector, of one unit's own parameters.
func (n *Network) Incoming(layer, unit int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, index := range n.Layers[layer].Parameters {
			t := n.Tensors[index]
			row := t.Size / n.Layers[layer].Units
			for i := range row {
				if !yield(t.Offset + unit*row + i) {
					return
				}
			}
		}
	}
}

// Outgoing yields the places, in a flat vector, of the weights by which other layers read one unit.
func (n *Network) Outgoing(layer, unit int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, reader := range n.Layers[layer].Readers {
			for _, index := range n.Layers[reader].Weights() {
				t := n.Tensors[index]
				for i := t.Offset + unit; i < t.Offset+t.Size; i += n.Layers[layer].Units {
					if !yield(i) {
						return
					}
				}
			}
		}
	}
}

// DrawUnit writes new parameters for one unit into a flat vector, with a bias of zero. Its weights are uniform,
// with the variance that the layer's have at the start, since one row alone cannot be drawn orthogonal.
func (n *Network) DrawUnit(layer, unit int, rng *rand.Rand, flat []float32) {
	l := n.Layers[layer]
	of := func(index int) []float32 {
		row := n.Tensors[index].Size / l.Units
		return n.Tensors[index].Of(flat)[unit*row:][:row]
	}
	drawUniform(of(l.Weight), math.Sqrt(3*l.startingVariance()), rng)
	clear(of(l.Bias))
	n.fillOptionalParts(l, of)
}

func (l Layer) startingVariance() float64 {
	fanIn, longerSide := float64(l.fanIn), float64(max(l.fanIn, l.Units))
	switch l.init {
	case Orthogonal:
		return math.Pow(cmp.Or(l.gain, 1), 2) / longerSide
	case ReLUOrthogonal:
		return 2 / longerSide
	case Uniform:
		return 1 / (3 * fanIn)
	case He:
		return 2 / fanIn
	}
	return 2 / (fanIn + float64(l.fanOut))
}

// MeanMagnitude returns the mean absolute value over the chosen tensors of every layer.
func (n *Network) MeanMagnitude(weights []float32, chosen func(Layer) []int) float64 {
	var total, count float64
	for _, layer := range n.Layers {
		for _, t := range chosen(layer) {
			for _, w := range n.Tensors[t].Of(weights) {
				total += math.Abs(float64(w))
				count++
			}
		}
	}
	return total / count
}
