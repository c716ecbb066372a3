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

// Adam is the state and the constants of torch.optim.Adam.
type Adam struct {
	Rate, Beta1, Beta2, Epsilon float64

	weights, gradients, means, squares, steps []Tensor
}

// Add adds contiguous weights, with their gradient, their moments, and their count of steps
// including the one to be taken.
func (a *Adam) Add(weights, gradient, means, squares, steps Tensor) {
	a.weights, a.gradients, a.steps = append(a.weights, weights), append(a.gradients, gradient), append(a.steps, steps)
	a.means, a.squares = append(a.means, means), append(a.squares, squares)
}

// Adam takes a step in place, in one fused pass, with the gradients divided by divisor.
func (s *Scope) Adam(a Adam, divisor Tensor) {
	list := func(tensors []Tensor) *unsafe.Pointer { return (*unsafe.Pointer)(unsafe.Pointer(&handles(tensors)[0])) }
	raise(C.dqn_adam(C.int(len(a.weights)), list(a.weights), list(a.gradients), list(a.means), list(a.squares), list(a.steps),
		divisor.pointer(), C.double(a.Rate), C.double(a.Beta1), C.double(a.Beta2), C.double(a.Epsilon)))
}

func handles(tensors []Tensor) []libtch.Ctensor {
	list := make([]libtch.Ctensor, len(tensors))
	for i, t := range tensors {
		list[i] = t.handle
	}
	return list
}
