//go:build libtorch

package torch

// #include "extra.h"
import "C"

import (
	"os"
	"slices"
	"unsafe"

	"github.com/sugarme/gotch/libtch"
)

// The kernels in cpu.cpp work on vectors of 16 floats, through 32-bit offsets. Where they do not apply,
// and on a GPU, the layers are libtorch's.
const (
	lanes      = 16
	mostValues = 1 << 24 // in an operand, which leaves room for a result that is 64 times larger
)

// haveKernels honours the variable with which libtorch's own are held to a lower instruction set.
var haveKernels = C.dqn_cpu_supported() != 0 && slices.Contains([]string{"", "avx512"}, os.Getenv("ATEN_CPU_CAPABILITY"))

// ours reports whether those kernels apply to tensors of the given shapes.
func (s *Scope) ours(shapes ...[]int) bool {
	for _, shape := range shapes {
		if Size(shape) > mostValues {
			return false
		}
	}
	return s.Device == CPU && haveKernels && s.Precision != "bf16"
}

// inPrecision applies one of libtorch's layers, whose result is float32 whatever it computes in.
func (s *Scope) inPrecision(x, weight, bias Tensor, layer func(x, weight, bias libtch.Ctensor)) Tensor {
	if s.Precision == "bf16" {
		x, weight, bias = s.cast(x, kindBFloat16), s.cast(weight, kindBFloat16), s.cast(bias, kindBFloat16)
	}
	layer(x.handle, weight.handle, bias.handle)
	return s.Float(s.take())
}

func (t Tensor) pointer() unsafe.Pointer { return unsafe.Pointer(t.handle) }

// own takes the result of one of our C++ functions.
func (s *Scope) own(call func(result *unsafe.Pointer) *C.char) Tensor {
	raise(call((*unsafe.Pointer)(unsafe.Pointer(s.result))))
	return s.take()
}

// Images turns bytes shaped batch × stack × height × width × channels into channels-last images from
// 0 to 1, whose channels are those of the whole stack.
func (s *Scope) Images(bytes Tensor) Tensor {
	if s.ours() {
		return s.own(func(result *unsafe.Pointer) *C.char { return C.dqn_cpu_images(result, bytes.pointer()) })
	}
	return s.stockImages(bytes)
}

func (s *Scope) stockImages(bytes Tensor) Tensor {
	shape := bytes.Shape()
	x := s.Reshape(s.Permute(bytes, 0, 2, 3, 1, 4), shape[0], shape[2], shape[3], -1)
	return s.DivScalar(s.Float(s.Permute(x, 0, 3, 1, 2)), 255)
}

// Linear returns x·weightᵀ + bias.
func (s *Scope) Linear(x, weight, bias Tensor) Tensor {
	if in, w := x.Shape(), weight.Shape(); s.ours(in, w, []int{in[0], w[0]}) && in[1] == w[1] && in[1]%lanes == 0 {
		return s.own(func(result *unsafe.Pointer) *C.char {
			return C.dqn_cpu_linear(result, x.pointer(), weight.pointer(), bias.pointer())
		})
	}
	return s.stockLinear(x, weight, bias)
}

func (s *Scope) stockLinear(x, weight, bias Tensor) Tensor {
	return s.inPrecision(x, weight, bias, func(x, weight, bias libtch.Ctensor) { libtch.AtgLinear(s.result, x, weight, bias) })
}

// Conv2D convolves a batch of images.
func (s *Scope) Conv2D(x, weight, bias Tensor, stride, pad int) Tensor {
	in, w := x.Shape(), weight.Shape()
	fits := in[1] == w[1] && w[2] == w[3] && w[2] <= min(in[2], in[3])+2*pad
	if s.ours(in, w) && fits && w[0]%lanes == 0 && (in[1]%lanes == 0 || !libtch.AtRequiresGrad(x.handle)) {
		return s.own(func(result *unsafe.Pointer) *C.char {
			return C.dqn_cpu_convolution(result, x.pointer(), weight.pointer(), bias.pointer(), C.int(stride), C.int(pad))
		})
	}
	return s.stockConv2D(x, weight, bias, stride, pad)
}

func (s *Scope) stockConv2D(x, weight, bias Tensor, stride, pad int) Tensor {
	return s.inPrecision(x, weight, bias, func(x, weight, bias libtch.Ctensor) {
		libtch.AtgConv2d(s.result, x, weight, bias, longs(stride, stride), 2, longs(pad, pad), 2, longs(1, 1), 2, 1)
	})
}

// MaxPool2D pools a batch of images.
func (s *Scope) MaxPool2D(x Tensor, kernel, stride, pad int) Tensor {
	if in := x.Shape(); s.ours(in) && in[1]%lanes == 0 {
		return s.own(func(result *unsafe.Pointer) *C.char {
			return C.dqn_cpu_max_pool(result, x.pointer(), C.int(kernel), C.int(stride), C.int(pad))
		})
	}
	return s.stockMaxPool2D(x, kernel, stride, pad)
}

func (s *Scope) stockMaxPool2D(x Tensor, kernel, stride, pad int) Tensor {
	libtch.AtgMaxPool2d(s.result, x.handle, longs(kernel, kernel), 2, longs(stride, stride), 2, longs(pad, pad), 2, longs(1, 1), 2, 0)
	return s.take()
}

// Relu returns max(x, 0).
func (s *Scope) Relu(x Tensor) Tensor { return s.unary(libtch.AtgRelu, x) }

// ReluInPlace is Relu for an x that nothing else reads.
func (s *Scope) ReluInPlace(x Tensor) Tensor { return s.unary(libtch.AtgRelu_, x) }

// AddInPlace returns a + b in a's memory, for an a that nothing else reads.
func (s *Scope) AddInPlace(a, b Tensor) Tensor { return s.binary(libtch.AtgAdd_, a, b) }
