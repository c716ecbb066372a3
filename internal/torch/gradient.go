//go:build libtorch

package torch

// #include "extra.h"
import "C"

import (
	"unsafe"

	"github.com/sugarme/gotch/libtch"
)

// Leaf returns a tensor that shares x's memory, and for which [Scope.Gradients] can be asked.
// Whatever is computed without a leaf records no history, so there is no mode to switch.
func (s *Scope) Leaf(x Tensor) Tensor {
	libtch.AtgSetRequiresGrad(s.result, s.Detach(x).handle, 1)
	return s.take()
}

// Gradients returns the gradient of a scalar with respect to each leaf, all of which it must depend
// on. The leaves do not change, so several workers may share them.
func (s *Scope) Gradients(loss Tensor, leaves []Tensor) []Tensor {
	roots, inputs, outputs := handles([]Tensor{loss}), handles(leaves), make([]libtch.Ctensor, len(leaves))
	libtch.AtRunBackward(&roots[0], 1, &inputs[0], len(inputs), &outputs[0], 0, 0)
	check()
	s.handles = append(s.handles, outputs...)
	gradients := make([]Tensor, len(outputs))
	for i, handle := range outputs {
		gradients[i] = Tensor{handle}
	}
	return gradients
}

// Adam is the state and the constants of one step of torch.optim.Adam. The lists have one
// contiguous tensor for each parameter.
type Adam struct {
	Weights, Gradients, Means, Squares []Tensor
	Rate, Beta1, Beta2, Epsilon        float64
}

// Adam takes the step in place, in one fused pass, with the gradients divided by divisor. Each of
// steps is its parameter's count of steps, this one included.
func (s *Scope) Adam(a Adam, steps []Tensor, divisor Tensor) {
	list := func(tensors []Tensor) *unsafe.Pointer { return (*unsafe.Pointer)(unsafe.Pointer(&handles(tensors)[0])) }
	raise(C.dqn_adam(C.int(len(a.Weights)), list(a.Weights), list(a.Gradients), list(a.Means), list(a.Squares), list(steps),
		unsafe.Pointer(divisor.handle), C.double(a.Rate), C.double(a.Beta1), C.double(a.Beta2), C.double(a.Epsilon)))
}

func handles(tensors []Tensor) []libtch.Ctensor {
	list := make([]libtch.Ctensor, len(tensors))
	for i, t := range tensors {
		list[i] = t.handle
	}
	return list
}
