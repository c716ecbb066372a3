//go:build libtorch

package torch

// #include "extra.h"
import "C"

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/dqn/dqn/tensor"
)

func (w *worker) Convolve(x tensor.Tensor, b tensor.ConvBlock) tensor.Tensor {
	if w.canFuse(x, b) {
		return w.fusedBlock(x, b)
	}
	if b.Scale != 0 {
		x = w.AddScalar(w.MulScalar(x, b.Scale), b.Shift)
	}
	if b.Relu && b.InPlace {
		x = w.ReluInPlace(x)
	} else if b.Relu {
		x = w.Relu(x)
	}
	x = w.Conv2D(x, b.Weight, b.Bias, b.Stride, b.Pad)
	if b.Added != nil {
		x = w.AddInPlace(x, b.Added)
	}
	if b.PoolKernel != 0 {
		x = w.MaxPool2D(x, b.PoolKernel, b.PoolStride, b.PoolPad)
	}
	return x
}

func (w *worker) canFuse(x tensor.Tensor, b tensor.ConvBlock) bool {
	if !w.canConvolve(x, b.Weight, b.Bias, b.Stride, b.Pad) || b.Scale != 0 && requiresGradient(x) {
		return false
	}
	in, filters := x.Shape(), b.Weight.Shape()
	slid := func(side int) int { return (side+2*b.Pad-filters[2])/b.Stride + 1 }
	out := []int{in[0], filters[0], slid(in[2]), slid(in[3])}
	if b.Added != nil {
		added := b.Added.Shape()
		return b.PoolKernel == 0 && (slices.Equal(added, out) || slices.Equal(added, out[1:]))
	}
	return b.PoolKernel == 0 || poolFits(out, b.PoolKernel, b.PoolStride, b.PoolPad)
}

func (w *worker) fusedBlock(x tensor.Tensor, b tensor.ConvBlock) tensor.Tensor {
	block := C.dqn_block{
		scale: C.float(cmp.Or(b.Scale, 1)), relu: C.bool(b.Relu), bf16: w.Precision == "bf16", stride: C.int(b.Stride), pad: C.int(b.Pad),
		pool_kernel: C.int(b.PoolKernel), pool_stride: C.int(b.PoolStride), pool_pad: C.int(b.PoolPad),
	}
	if b.Scale != 0 {
		block.shift = C.float(b.Shift)
	}
	var added unsafe.Pointer
	if b.Added != nil {
		added = pointer(b.Added)
	}
	images, bytes := unconverted(x)
	return w.takeOurs(C.dqn_cpu_conv_block(w.out(), images, bytes, pointer(b.Weight), pointer(b.Bias), added, block))
}
