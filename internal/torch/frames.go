//go:build libtorch

package torch

// #include "extra.h"
import "C"

import (
	"unsafe"

	"github.com/sugarme/gotch/libtch"

	"github.com/dqn/dqn/tensor"
)

// frames is a [tensor.Tensor] of images that stay bytes until an operation needs their floats. Our convolution
// does not, so a network's input is seldom converted, and its floats do not push the weights out of the cache.
type frames struct {
	handle               // has only their shape, until they are converted
	bytes  tensor.Tensor // nil once they are converted
}

func (w *worker) Images(bytes tensor.Tensor) tensor.Tensor {
	if !w.kernelsApply() {
		return w.KeepOnly(func() tensor.Tensor { return w.stockImages(bytes) })
	}
	shape := w.takeOurs(C.dqn_cpu_shape_of_images(w.out(), pointer(bytes)))
	return &frames{handle{raw(shape)}, bytes}
}

func (w *worker) stockImages(bytes tensor.Tensor) tensor.Tensor {
	shape := bytes.Shape()
	x := w.Reshape(w.Permute(bytes, 0, 2, 3, 1, 4), shape[0], shape[2], shape[3], -1)
	return w.DivScalar(w.cast(w.Permute(x, 0, 3, 1, 2), kindFloat), 255)
}

func (f *frames) floats() libtch.Ctensor {
	if f.bytes != nil {
		raise(C.dqn_cpu_fill_images(pointer(f.handle), pointer(f.bytes)))
		f.bytes = nil
	}
	return f.c
}

// unconverted returns the at::Tensor* of some images, and that of their bytes if they are still bytes.
func unconverted(x tensor.Tensor) (images, bytes unsafe.Pointer) {
	if f, ok := x.(*frames); ok && f.bytes != nil {
		return pointer(f.handle), pointer(f.bytes)
	}
	return pointer(x), nil
}

func requiresGradient(x tensor.Tensor) bool {
	images, _ := unconverted(x)
	return libtch.AtRequiresGrad(libtch.Ctensor(images))
}
