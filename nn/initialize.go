package nn

import (
	"cmp"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// Init names a distribution of new weights.
type Init string

// The distributions. Biases are zero, except under Uniform.
const (
	Orthogonal     Init = "orthogonal"      // gain 1
	ReLUOrthogonal Init = "relu-orthogonal" // gain √2
	Uniform        Init = "uniform"         // ±1/√fan-in, PyTorch's default
	Xavier         Init = "xavier"          // uniform, with variance 2/(fan-in + fan-out)
	XavierNormal   Init = "xavier-normal"   // normal, with that variance
	He             Init = "he"              // normal, with variance 2/fan-in

	constant Init = "constant" // of a layer that is only a vector
)

// Start returns the flat vector that a run starts from. Each layer is drawn from a stream of its own.
func (n *Network) Start(stream func(layer int) *rand.Rand) []float32 {
	flat := make([]float32, n.Size)
	for layer := range n.Layers {
		n.Draw(layer, stream(layer), flat)
	}
	if n.statistics != nil {
		fill(n.Tensors[n.statistics.deviation].Of(flat), 1)
	}
	return flat
}

// Draw writes new parameters for one layer into a flat vector. The start of a run and its resets
// both come here, so a reset cannot change the distribution.
func (n *Network) Draw(layer int, rng *rand.Rand, flat []float32) {
	l := n.Layers[layer]
	of := func(index int) []float32 { return n.Tensors[index].Of(flat) }
	weight, bias := of(l.Weight), of(l.Bias)
	clear(bias)
	switch l.init {
	case Orthogonal:
		drawOrthogonal(weight, l.Units, cmp.Or(l.gain, 1), rng)
	case ReLUOrthogonal:
		drawOrthogonal(weight, l.Units, math.Sqrt2, rng)
	case Uniform:
		bound := 1 / math.Sqrt(float64(l.fanIn))
		drawUniform(weight, bound, rng)
		drawUniform(bias, bound, rng)
	case Xavier:
		drawUniform(weight, math.Sqrt(6/float64(l.fanIn+l.fanOut)), rng)
	case XavierNormal:
		drawNormal(weight, math.Sqrt(2/float64(l.fanIn+l.fanOut)), rng)
	case He:
		drawNormal(weight, math.Sqrt(2/float64(l.fanIn)), rng)
	case constant:
		fill(bias, float32(l.gain))
	default:
		panic("nn: unknown initialisation " + l.init)
	}

	// A cell's second gate decides how much memory is kept. Starting it at 1 lets gradients reach further
	// back (Jozefowicz, Zaremba and Sutskever 2015).
	fill(bias[l.gateWidth:2*l.gateWidth], 1)
	n.fillOptionalParts(l, of)
	n.FitBuffers(layer, flat, rng)
}

// fillOptionalParts gives a layer's tensors beside the weight and the bias their first values.
func (n *Network) fillOptionalParts(l Layer, of func(tensor int) []float32) {
	for _, sigma := range l.Sigmas() {
		fill(of(sigma), float32(cmp.Or(n.NoisySigma, 0.5)/math.Sqrt(float64(l.fanIn))))
	}
	if l.norm != nil {
		fill(of(l.norm.gain), 1)
		clear(of(l.norm.bias))
	}
	if l.positionBias != nil {
		clear(of(*l.positionBias))
	}
}

func fill(values []float32, x float32) {
	for i := range values {
		values[i] = x
	}
}

func drawNormal(values []float32, deviation float64, rng *rand.Rand) {
	for i := range values {
		values[i] = float32(deviation * rng.NormFloat64())
	}
}

// Noise fills the noisy layers' vector of noise.
type Noise func([]float32)

// FactorizedNoise returns the noise of Fortunato et al. (2018): sign(x)·√|x| of standard normal x.
func FactorizedNoise(rng *rand.Rand) Noise {
	return func(noise []float32) {
		for i := range noise {
			x := rng.NormFloat64()
			noise[i] = float32(math.Copysign(math.Sqrt(math.Abs(x)), x))
		}
	}
}

func drawUniform(values []float32, bound float64, rng *rand.Rand) {
	for i := range values {
		values[i] = float32(bound * (2*rng.Float64() - 1))
	}
}

// drawOrthogonal draws a matrix whose rows are orthonormal, or whose columns are if it is tall, and
// scales it by gain (Saxe et al. 2014). It takes Q from the LQ decomposition of a Gaussian matrix.
func drawOrthogonal(values []float32, rows int, gain float64, rng *rand.Rand) {
	cols := len(values) / rows
	short, long := min(rows, cols), max(rows, cols)
	q := blas64.General{Rows: short, Cols: long, Stride: long, Data: make([]float64, len(values))}
	for i := range q.Data {
		q.Data[i] = rng.NormFloat64()
	}
	tau, work := make([]float64, short), make([]float64, 64*long)
	lapack64.Gelqf(q, tau, work, len(work))
	// Without the signs of L's diagonal, Q would not be uniform over orthogonal matrices.
	scales := make([]float64, short)
	for i := range scales {
		scales[i] = math.Copysign(gain, q.Data[i*long+i])
	}
	lapack64.Orglq(q, tau, work, len(work))
	for i, x := range q.Data {
		row, col := i/long, i%long
		if rows > cols {
			i = col*cols + row
		}
		values[i] = float32(scales[row] * x)
	}
}
