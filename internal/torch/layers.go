//go:build libtorch

package torch

// #include "extra.h"
import "C"

import (
	"slices"

	"github.com/sugarme/gotch/libtch"

	"github.com/dqn/dqn/tensor"
)

// Our kernels work on vectors of 16 floats, through 32-bit offsets. Where they do not apply,
// and on a GPU, the layers are libtorch's own, here called stock.
const (
	lanes      = 16
	mostValues = 1 << 24 // in an operand, which leaves room for a result that is 64 times larger
)

// vectorBits is the width of this processor's vectors: 512, 256, or 0 without AVX2.
var vectorBits = int(C.dqn_cpu_vector_bits())

// kernelsApply reports whether our kernels can take tensors of the given shapes.
func (w *worker) kernelsApply(shapes ...[]int) bool {
	for _, shape := range shapes {
		if tensor.Size(shape) > mostValues {
			return false
		}
	}
	return w.hasKernels() && (w.Precision != "bf16" || fastBF16)
}

// inPrecision applies one of libtorch's layers, whose result is float32 whatever it computes in.
func (w *worker) inPrecision(x, weight, bias tensor.Tensor, layer func(x, weight, bias libtch.Ctensor)) tensor.Tensor {
	if w.Precision == "bf16" {
		x, weight, bias = w.cast(x, kindBFloat16), w.cast(weight, kindBFloat16), w.cast(bias, kindBFloat16)
	}
	layer(raw(x), raw(weight), raw(bias))
	return w.cast(w.take(), kindFloat)
}

func (w *worker) Linear(x, weight, bias tensor.Tensor) tensor.Tensor {
	return w.linear(x, weight, bias, false)
}

func (w *worker) LinearRelu(x, weight, bias tensor.Tensor) tensor.Tensor {
	return w.linear(x, weight, bias, true)
}

func (w *worker) linear(x, weight, bias tensor.Tensor, relu bool) tensor.Tensor {
	in := x.Shape()
	if len(in) > 2 { // our kernel takes rows
		rows := w.linear(w.Reshape(x, -1, in[len(in)-1]), weight, bias, relu)
		return w.Reshape(rows, append(in[:len(in)-1], -1)...)
	}
	if w.canMultiply(in, weight.Shape(), bias.Shape()) {
		return w.takeOurs(C.dqn_cpu_linear(w.out(), pointer(x), pointer(weight), pointer(bias), C.bool(relu), w.Precision == "bf16"))
	}
	if relu {
		return w.ReluInPlace(w.stockLinear(x, weight, bias))
	}
	return w.stockLinear(x, weight, bias)
}

// canMultiply reports whether our kernel can take a linear layer whose operands have the given shapes.
func (w *worker) canMultiply(in, matrix, bias []int) bool {
	fits := len(in) == 2 && len(matrix) == 2 && in[1] == matrix[1] && slices.Equal(bias, matrix[:1])
	return fits && tensor.Size(in) > 0 && matrix[0] > 0 && w.kernelsApply()
}

func (w *worker) MatMul(a, b tensor.Tensor) tensor.Tensor { return w.matMul(a, b, false) }

func (w *worker) RoughMatMul(a, b tensor.Tensor) tensor.Tensor {
	return w.matMul(a, b, w.Precision == "bf16" && fastBF16)
}

// matMul uses our kernel for matrices that need no gradient.
func (w *worker) matMul(a, b tensor.Tensor, bf16 bool) tensor.Tensor {
	if w.canMatMul(a, b) {
		return w.takeOurs(C.dqn_cpu_matmul(w.out(), pointer(a), pointer(b), C.bool(bf16)))
	}
	return w.binary(libtch.AtgMatmul, a, b)
}

func (w *worker) canMatMul(a, b tensor.Tensor) bool {
	left, right := a.Shape(), b.Shape()
	fits := len(left) == 2 && len(right) == 2 && left[1] == right[0] && tensor.Size(left)*right[1] > 0
	return fits && w.hasKernels() && !requiresGradient(a) && !requiresGradient(b)
}

func (w *worker) stockLinear(x, weight, bias tensor.Tensor) tensor.Tensor {
	return w.inPrecision(x, weight, bias, func(x, weight, bias libtch.Ctensor) { libtch.AtgLinear(w.result, x, weight, bias) })
}

func (w *worker) Conv2D(x, weight, bias tensor.Tensor, stride, pad int) tensor.Tensor {
	if channels := sizeOf(x, 1); channels > lanes && channels%lanes != 0 && len(x.Shape()) == 4 && w.kernelsApply() && requiresGradient(x) {
		x, weight = w.padChannels(x, lanes-channels%lanes), w.padChannels(weight, lanes-channels%lanes)
	}
	if !w.canConvolve(x, weight, bias, stride, pad) {
		return w.stockConv2D(x, weight, bias, stride, pad)
	}
	return w.fusedBlock(x, tensor.ConvBlock{Weight: weight, Bias: bias, Stride: stride, Pad: pad})
}

// padChannels adds channels of zeros. Our kernels give images a gradient only if their channels fill whole vectors.
func (w *worker) padChannels(x tensor.Tensor, channels int) tensor.Tensor {
	const ends = 6 // of the width, the height and the channels
	libtch.AtgConstantPadNd(w.result, raw(x), longs(0, 0, 0, 0, 0, channels), ends)
	return w.take()
}

// canConvolve reports whether our kernels can take a convolution.
func (w *worker) canConvolve(x, weight, bias tensor.Tensor, stride, pad int) bool {
	in, filters := x.Shape(), weight.Shape()
	fits := len(in) == 4 && len(filters) == 4 && in[1] == filters[1] && slices.Equal(bias.Shape(), filters[:1]) &&
		filters[2] == filters[3] && filters[2] <= min(in[2], in[3])+2*pad && stride > 0 && pad >= 0 && tensor.Size(in) > 0
	return fits && w.kernelsApply(in, filters) && filters[0]%lanes == 0 && (in[1]%lanes == 0 || !requiresGradient(x))
}

func (w *worker) stockConv2D(x, weight, bias tensor.Tensor, stride, pad int) tensor.Tensor {
	return w.inPrecision(x, weight, bias, func(x, weight, bias libtch.Ctensor) {
		libtch.AtgConv2d(w.result, x, weight, bias, longs(stride, stride), 2, longs(pad, pad), 2, longs(1, 1), 2, 1)
	})
}

func (w *worker) MaxPool2D(x tensor.Tensor, kernel, stride, pad int) tensor.Tensor {
	if w.canMaxPool(x.Shape(), kernel, stride, pad) {
		return w.takeOurs(C.dqn_cpu_max_pool(w.out(), pointer(x), C.int(kernel), C.int(stride), C.int(pad)))
	}
	return w.stockMaxPool2D(x, kernel, stride, pad)
}

// canMaxPool reports whether our kernel can take a max-pool of images of the given shape.
func (w *worker) canMaxPool(in []int, kernel, stride, pad int) bool {
	return poolFits(in, kernel, stride, pad) && w.kernelsApply(in) && in[1]%lanes == 0
}

func poolFits(in []int, kernel, stride, pad int) bool {
	return len(in) == 4 && kernel > 0 && stride > 0 && pad >= 0 && kernel <= min(in[2], in[3])+2*pad && 2*pad <= kernel
}

func (w *worker) stockMaxPool2D(x tensor.Tensor, kernel, stride, pad int) tensor.Tensor {
	libtch.AtgMaxPool2d(w.result, raw(x), longs(kernel, kernel), 2, longs(stride, stride), 2, longs(pad, pad), 2, longs(1, 1), 2, 0)
	return w.take()
}

func (w *worker) AdaptiveMaxPool2D(x tensor.Tensor, side int) tensor.Tensor {
	if in := x.Shape(); len(in) == 4 && in[2] == in[3] && in[2]%side == 0 { // the windows are then a plain pool's
		return w.MaxPool2D(x, in[2]/side, in[2]/side, 0)
	}
	if w.computesLikeGPU() {
		// Columns first, so that of equal maxima the first in row-major order gets the gradient, as in libtorch.
		return w.KeepOnly(func() tensor.Tensor { return w.maxPoolAlong(w.maxPoolAlong(x, -1, side), -2, side) })
	}
	return w.stockAdaptiveMaxPool2D(x, side)
}

// stockAdaptiveMaxPool2D does not suit a GPU, which adds up the gradients of overlapping windows in no fixed order.
func (w *worker) stockAdaptiveMaxPool2D(x tensor.Tensor, side int) tensor.Tensor {
	return w.takeOurs(C.dqn_adaptive_max_pool(w.out(), pointer(x), C.int(side)))
}

// maxPoolAlong pools one dimension, counted from the end, from n entries to some side. Window i reaches from
// ⌊i·n/side⌋ to before ⌈(i + 1)·n/side⌉. Max would share a gradient among equal maxima, so it is not used.
func (w *worker) maxPoolAlong(x tensor.Tensor, dim, side int) tensor.Tensor {
	n, maxima := sizeOf(x, dim), make([]tensor.Tensor, side)
	for i := range maxima {
		from, to := i*n/side, ((i+1)*n+side-1)/side
		window := w.Narrow(x, dim, from, to-from)
		maxima[i] = w.Gather(window, dim, w.Argmax(window, dim))
	}
	return w.Concat(maxima, dim)
}

func (w *worker) Max(x tensor.Tensor, dim int) tensor.Tensor {
	if w.canLineMax(x, dim) {
		return w.takeOurs(C.dqn_cpu_line_max(w.out(), pointer(x), C.int(dim)))
	}
	libtch.AtgAmax(w.result, raw(x), longs(dim), 1, keepDim)
	return w.take()
}

// canLineMax reports whether a maximum is of the rows or the columns of images that our kernel can take.
func (w *worker) canLineMax(x tensor.Tensor, dim int) bool {
	if dim != 2 && dim != 3 {
		return false
	}
	in := x.Shape()
	return len(in) == 4 && in[1]%lanes == 0 && tensor.Size(in) > 0 && w.kernelsApply(in)
}

func (w *worker) Pad2D(x tensor.Tensor, before, after int, value float64) tensor.Tensor {
	return w.takeOurs(C.dqn_pad(w.out(), pointer(x), C.int(before), C.int(after), C.double(value)))
}

func (w *worker) LayerNorm(x, gain, bias tensor.Tensor) tensor.Tensor {
	const epsilon, allowCuDNN = 1e-5, 1 // as in PyTorch
	shape := x.Shape()
	libtch.AtgLayerNorm(w.result, raw(x), longs(shape[len(shape)-1]), 1, raw(gain), raw(bias), epsilon, allowCuDNN)
	return w.take()
}

func (w *worker) Gelu(x tensor.Tensor) tensor.Tensor {
	return w.takeOurs(C.dqn_gelu(w.out(), pointer(x)))
}
