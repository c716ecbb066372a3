//go:build libtorch

package torch

// #include "extra.h"
import "C"

import (
	"unsafe"

	"github.com/sugarme/gotch/libtch"
)

// libtorch's numbers for the element types.
const (
	kindByte     = 0
	kindInt64    = 4
	kindFloat    = 6
	kindBFloat16 = 15
)

// Element is a type that an [Input] can hold.
type Element interface{ byte | int64 | float32 }

// Input is a flat tensor that Go fills in place. Data is libtorch's memory, never Go's.
type Input[T Element] struct {
	Data         []T
	host, device Tensor // one and the same on the CPU
}

// NewInput returns n zeros.
func NewInput[T Element](s *Scope, n int) *Input[T] {
	kind := int32(kindFloat)
	switch any(T(0)).(type) {
	case byte:
		kind = kindByte
	case int64:
		kind = kindInt64
	}
	in := &Input[T]{host: s.zeros(n, kind, CPU)}
	in.device = in.host
	if s.Device != CPU {
		in.host = s.own(func(result *unsafe.Pointer) *C.char { return C.dqn_pin(result, in.host.pointer()) })
		in.device = s.zeros(n, kind, s.Device)
	}
	in.Data = unsafe.Slice((*T)(libtch.AtDataPtr(in.host.handle)), n)
	return in
}

// Upload returns Data[from:from+n] as a tensor on the device, always at the same address. A GPU copies
// it from pinned memory in its own time, so Data must stay as it is until the next [Scope.Read].
func (in *Input[T]) Upload(s *Scope, from, n int) Tensor {
	part := s.Narrow(in.device, from, n)
	if in.device != in.host {
		raise(C.dqn_start_copy(part.pointer(), s.Narrow(in.host, from, n).pointer()))
	}
	return part
}

// Zeros returns n float32 zeros on the device.
func (s *Scope) Zeros(n int) Tensor { return s.zeros(n, kindFloat, s.Device) }

func (s *Scope) zeros(n int, kind int32, device Device) Tensor {
	libtch.AtgZeros(s.result, []int64{int64(n)}, 1, kind, int32(device))
	return s.take()
}

// Tabulate returns f(0), f(1), …, f(n − 1) on the device.
func (s *Scope) Tabulate(n int, f func(float64) float64) Tensor {
	t, values := s.Zeros(n), make([]float32, n)
	for i := range values {
		values[i] = float32(f(float64(i)))
	}
	s.Write(t, values)
	return t
}

// Write copies values into a flat float32 tensor of that length.
func (s *Scope) Write(t Tensor, values []float32) {
	*s.result = libtch.AtTensorOfData(unsafe.Pointer(&values[0]), []int64{int64(len(values))}, 1, 4, kindFloat)
	s.Copy(t, s.take())
}

// Read copies the first elements of a float32 tensor, in row-major order. It waits for a GPU.
func (s *Scope) Read(t Tensor, dst []float32) {
	libtch.AtCopyData(t.handle, unsafe.Pointer(&dst[0]), uint(len(dst)), 4)
	check()
}

// Size returns the number of elements in a tensor of the given shape.
func Size(shape []int) int {
	size := 1
	for _, dim := range shape {
		size *= dim
	}
	return size
}

// Shape returns the tensor's dimensions.
func (t Tensor) Shape() []int {
	dims := make([]int, libtch.AtDim(t.handle))
	if len(dims) > 0 {
		libtch.AtShape(t.handle, unsafe.Pointer(&dims[0]))
	}
	return dims
}
