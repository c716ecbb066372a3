//go:build libtorch

package torch

// #include "extra.h"
import "C"

import (
	"unsafe"

	"github.com/sugarme/gotch/libtch"

	"github.com/dqn/dqn/tensor"
)

func (w *worker) Leaf(x tensor.Tensor) tensor.Tensor {
	libtch.AtgSetRequiresGrad(w.result, raw(w.Detach(x)), 1)
	return w.take()
}

func (w *worker) Gradients(loss tensor.Tensor, leaves []tensor.Tensor) []tensor.Tensor {
	roots, inputs, outputs := rawList([]tensor.Tensor{loss}), rawList(leaves), make([]libtch.Ctensor, len(leaves))
	libtch.AtRunBackward(&roots[0], 1, &inputs[0], len(inputs), &outputs[0], 0, 0)
	check()
	w.owned = append(w.owned, outputs...)
	gradients := make([]tensor.Tensor, len(outputs))
	for i, c := range outputs {
		gradients[i] = handle{c}
	}
	return gradients
}

func (w *worker) Accumulate(sums, terms []tensor.Tensor, replaces []bool) {
	if len(sums) > 0 {
		raise(C.dqn_accumulate(pointers(sums), pointers(terms), (*C.bool)(unsafe.Pointer(&replaces[0])), C.int(len(sums))))
	}
}

func (w *worker) Norms(dst tensor.Tensor, vectors []tensor.Tensor) {
	if w.kernelsApply() {
		raise(C.dqn_cpu_norms(pointer(dst), pointers(vectors), C.int(len(vectors))))
		return
	}
	for i, vector := range vectors {
		w.Copy(w.Narrow(dst, 0, i, 1), w.Norm(vector))
	}
}

func (w *worker) Adam(step Step) {
	runs, constants := step.toC()
	raise(C.dqn_adam(&runs[0], C.int(len(runs)), constants))
}

func (w *worker) RAdam(step Step) {
	runs, constants := step.toC()
	raise(C.dqn_radam(&runs[0], C.int(len(runs)), constants))
}

func (s Step) toC() ([]C.dqn_run, C.dqn_step) {
	runs := make([]C.dqn_run, len(s.Runs))
	for i, r := range s.Runs {
		runs[i] = C.dqn_run{
			weights: pointer(r.Weights), gradient: pointer(r.Gradient), means: pointer(r.Means), squares: pointer(r.Squares),
			scalars: pointer(r.Scalars),
		}
	}
	var scheduledRate unsafe.Pointer
	if s.ScheduledRate != nil {
		scheduledRate = pointer(s.ScheduledRate)
	}
	return runs, C.dqn_step{
		divisor: pointer(s.Divisor), scheduled_rate: scheduledRate,
		rate: C.double(s.Rate), beta1: C.double(s.Beta1), beta2: C.double(s.Beta2), epsilon: C.double(s.Epsilon),
	}
}
