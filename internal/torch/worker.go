//go:build libtorch

package torch

// #include <stdlib.h>
import "C"

import (
	"strings"
	"unsafe"

	"github.com/sugarme/gotch/libtch"

	"github.com/dqn/dqn/tensor"
)

// handle is a [tensor.Tensor]. It wraps one pointer, so putting it in an interface allocates nothing.
type handle struct{ c libtch.Ctensor }

// raw returns the at::Tensor* behind a tensor.
func raw(t tensor.Tensor) libtch.Ctensor {
	switch t := t.(type) {
	case handle:
		return t.c
	case *frames:
		return t.floats()
	}
	panic(failure("an operand is nil, or was not made by a scope"))
}

func pointer(t tensor.Tensor) unsafe.Pointer { return unsafe.Pointer(raw(t)) }

func rawList(tensors []tensor.Tensor) []libtch.Ctensor {
	list := make([]libtch.Ctensor, len(tensors))
	for i, t := range tensors {
		list[i] = raw(t)
	}
	return list
}

// pointers returns an array of at::Tensor*, of which there must be some.
func pointers(tensors []tensor.Tensor) *unsafe.Pointer {
	return (*unsafe.Pointer)(unsafe.Pointer(&rawList(tensors)[0]))
}

func (h handle) Shape() []int {
	dims := make([]int, libtch.AtDim(h.c))
	if len(dims) > 0 {
		libtch.AtShape(h.c, unsafe.Pointer(&dims[0]))
	}
	return dims
}

// worker implements [Worker]. It owns the tensors that it makes.
type worker struct {
	placement
	shared *shared
	owned  []libtch.Ctensor
	result *libtch.Ctensor // where libtch writes; alone in its allocation, as cgo requires

	// These outlast a job.
	graphs    map[any]graph
	lastGraph unsafe.Pointer // the latest recording, whose memory the next shares
	recorder  recorder
	constants map[*tensor.Constant]constant
}

func newWorker(where placement, shared *shared) *worker {
	return &worker{placement: where, shared: shared, result: new(libtch.Ctensor), graphs: map[any]graph{}, constants: map[*tensor.Constant]constant{}}
}

// take checks the call just made and adopts its result. Operations in place give a handle too.
func (w *worker) take() tensor.Tensor {
	check()
	t := handle{*w.result}
	*w.result = nil
	w.owned = append(w.owned, t.c)
	return t
}

// out is result as our own C++ functions take it.
func (w *worker) out() *unsafe.Pointer { return (*unsafe.Pointer)(unsafe.Pointer(w.result)) }

// takeOurs is take for one of those, given the error that it returned.
func (w *worker) takeOurs(message *C.char) tensor.Tensor {
	raise(message)
	return w.take()
}

// free frees all but the first kept tensors that the worker owns.
func (w *worker) free(kept int) {
	for _, c := range w.owned[kept:] {
		libtch.AtFree(c)
	}
	w.owned = w.owned[:kept]
}

func (w *worker) close() {
	w.freeGraphs()
	w.free(0)
	w.recorder.close()
	for _, constant := range w.constants {
		libtch.AtFree(constant.device.c)
	}
}

// KeepOnly frees only handles. What a gradient needs stays alive inside libtorch.
func (w *worker) KeepOnly(compute func() tensor.Tensor) tensor.Tensor {
	before := len(w.owned)
	kept := libtch.AtShallowClone(raw(compute()))
	w.free(before)
	*w.result = kept
	return w.take()
}

// failure is libtorch's error on its way up to the pool.
type failure string

func (f failure) Error() string { return "libtorch: " + string(f) }

func check() { raise((*C.char)(unsafe.Pointer(libtch.GetAndResetLastErr()))) }

func raise(message *C.char) {
	if message != nil {
		panic(failure(explain(firstLine(message))))
	}
}

// explain adds the way out to libtorch's message that it has run out of memory.
func explain(message string) string {
	switch {
	case strings.Contains(message, "can't allocate memory"), strings.Contains(message, "bad_alloc"):
		return "the network has run out of memory; lower --threads or a recurrent agent's --rollout: " + message
	case strings.Contains(message, "CUDA out of memory"):
		return "the GPU has run out of memory; lower --batch-size, or raise --minibatches: " + message
	}
	return message
}

// firstLine frees a message, and drops the C++ stack that follows its first line.
func firstLine(message *C.char) string {
	defer C.free(unsafe.Pointer(message))
	line, _, _ := strings.Cut(C.GoString(message), "\n")
	return line
}

func catch(err *error) {
	switch caught := recover().(type) {
	case nil:
	case failure:
		*err = caught
	case tensor.Failure:
		*err = caught
	default:
		panic(caught)
	}
}
