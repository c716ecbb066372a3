//go:build libtorch

package torch

import (
	"unsafe"

	"github.com/sugarme/gotch/libtch"
)

// libtorch's numbers for the element types.
const (
	kindByte  = 0
	kindInt64 = 4
	kindFloat = 6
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
	in.Data = unsafe.Slice((*T)(libtch.AtDataPtr(in.host.handle)), n)
	in.device = in.host
	if s.device != CPU {
		in.device = s.zeros(n, kind, s.device)
	}
	return in
}

// Upload returns Data[from:from+n] as a tensor on the device, always at the same address.
func (in *Input[T]) Upload(s *Scope, from, n int) Tensor {
	part := s.Narrow(in.device, from, n)
	if in.device != in.host {
		s.Copy(part, s.Narrow(in.host, from, n))
	}
	return part
}

// Zeros returns n float32 zeros on the device.
func (s *Scope) Zeros(n int) Tensor { return s.zeros(n, kindFloat, s.device) }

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

// Shape returns the tensor's dimensions.
func (t Tensor) Shape() []int {
	dims := make([]int, libtch.AtDim(t.handle))
	if len(dims) > 0 {
		libtch.AtShape(t.handle, unsafe.Pointer(&dims[0]))
	}
	return dims
}
