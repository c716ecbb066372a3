//go:build libtorch

package torch

// #include "extra.h"
import "C"

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/sugarme/gotch/libtch"

	"github.com/dqn/dqn/tensor"
)

// libtorch's numbers for the element types.
const (
	kindByte     = 0
	kindInt64    = 4
	kindFloat    = 6
	kindBFloat16 = 15
)

// input implements [Input]. On a GPU its host side is pinned memory; on the CPU the two sides are one.
type input[T byte | int64 | float32] struct {
	data         []T
	kind         int32
	where        device
	host, device tensor.Tensor
}

func newInput[T byte | int64 | float32](w *worker, n int, kind int32) Input[T] {
	in := &input[T]{kind: kind, where: w.device, host: w.zeros(n, kind, cpu)}
	in.device = in.host
	if w.device != cpu {
		in.host = w.takeOurs(C.dqn_pin(w.out(), pointer(in.host)))
	}
	if w.computesLikeGPU() {
		in.device = w.zeros(n, kind, w.device)
	}
	in.data = unsafe.Slice((*T)(libtch.AtDataPtr(raw(in.host))), n)
	return in
}

func (in *input[T]) Data() []T { return in.data }

func (in *input[T]) Upload(w Worker, from, n int) tensor.Tensor {
	part := w.Narrow(in.device, 0, from, n)
	if in.device != in.host {
		w.StartCopy(part, w.Narrow(in.host, 0, from, n))
	}
	return part
}

func (in *input[T]) NewStage(w Worker) tensor.Tensor {
	return w.(*worker).zeros(len(in.data), in.kind, in.where)
}

func (in *input[T]) Stage(w Worker, stage tensor.Tensor) {
	if in.where == cpu {
		w.Copy(stage, in.host)
		return
	}
	raise(C.dqn_copy_beside_queue(pointer(stage), pointer(in.host)))
}

func (w *worker) Bytes(n int) Input[byte] { return newInput[byte](w, n, kindByte) }

func (w *worker) Ints(n int) Input[int64] { return newInput[int64](w, n, kindInt64) }

func (w *worker) Floats(n int) Input[float32] { return newInput[float32](w, n, kindFloat) }

func (w *worker) Zeros(n int) tensor.Tensor { return w.zeros(n, kindFloat, w.device) }

func (w *worker) zeros(n int, kind int32, where device) tensor.Tensor {
	const large = 1 << 19
	libtch.AtgEmpty(w.result, []int64{int64(n)}, 1, kind, int32(where))
	t := w.take()
	if where == cpu && n >= large { // a pass over large weights would otherwise wait for its page tables
		C.dqn_prefer_huge_pages(pointer(t))
	}
	w.Zero(t)
	return t
}

// constant is a [tensor.Constant] on the device, with the values that were copied there.
type constant struct {
	device handle
	values []float32
}

// Constant copies from Go, which no recording can hold. A GPU first calls it in the runs that precede its recording.
func (w *worker) Constant(c *tensor.Constant) tensor.Tensor {
	if _, ok := w.constants[c]; !ok {
		w.recorder.unrecorded(func() {
			t := w.Zeros(len(c.Values))
			w.Write(t, c.Values)
			w.constants[c] = constant{device: handle{libtch.AtShallowClone(raw(t))}, values: slices.Clone(c.Values)}
		})
	}
	known := w.constants[c]
	if slices.Compare(known.values, c.Values) != 0 { // for which NaN equals NaN
		panic(tensor.Failure("a tensor.Constant has changed, but only its first values reach the device; compute what changes from Scope.Progress"))
	}
	return known.device
}

func (w *worker) Progress(steps int) tensor.Tensor {
	if steps < 1 {
		panic(tensor.Failure(fmt.Sprintf("Progress needs 1 step or more, and got %d", steps)))
	}
	return w.Clamp(w.DivScalar(w.shared.step.Upload(w, 0, 1), float64(steps)), 0, 1)
}

func (w *worker) Write(t tensor.Tensor, values []float32) {
	*w.result = libtch.AtTensorOfData(unsafe.Pointer(&values[0]), []int64{int64(len(values))}, 1, 4, kindFloat)
	w.Copy(t, w.take())
}

func (w *worker) Read(t tensor.Tensor, values []float32) {
	libtch.AtCopyData(raw(t), unsafe.Pointer(&values[0]), uint(len(values)), 4)
	check()
}

func (w *worker) Copy(dst, src tensor.Tensor) {
	libtch.AtCopy_(raw(dst), raw(src))
	check()
}

func (w *worker) StartCopy(dst, src tensor.Tensor) {
	raise(C.dqn_start_copy(pointer(dst), pointer(src)))
}

func (w *worker) Zero(t tensor.Tensor) { w.unary(libtch.AtgZero_, t) }

func (w *worker) Lerp(dst, src tensor.Tensor, fraction float64) {
	w.withScalar(func(result *libtch.Ctensor, self libtch.Ctensor, weight libtch.Cscalar) {
		libtch.AtgLerp_(result, self, raw(src), weight)
	}, dst, fraction)
}

func (w *worker) ViewFloats(bytes tensor.Tensor) tensor.Tensor {
	libtch.AtgViewDtype(w.result, raw(bytes), kindFloat)
	return w.take()
}

func (w *worker) cast(x tensor.Tensor, kind int32) tensor.Tensor {
	libtch.AtgTotype(w.result, raw(x), kind)
	return w.take()
}
