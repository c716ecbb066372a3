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

func (w *worker) AddGradients(loss tensor.Tensor, leaves, sums []tensor.Tensor, replaces []bool) {
	if len(leaves) > 0 {
		raise(C.dqn_add_gradients(pointer(loss), pointers(leaves), pointers(sums), (*C.bool)(unsafe.Pointer(&replaces[0])), C.int(len(leaves))))
	}
}

func (w *worker) Norms(dst tensor.Tensor, vectors []tensor.Tensor) {
	if w.hasKernels() {
		raise(C.dqn_cpu_norms(pointer(dst), pointers(vectors), C.int(len(vectors))))
		return
	}
	for i, vector := range vectors {
		w.Copy(w.Narrow(dst, 0, i, 1), w.Norm(vector))
	}
}

func (w *worker) Adam(step Step) { w.adam(step, false) }

func (w *worker) RAdam(step Step) { w.adam(step, true) }

func (w *worker) adam(step Step, rectified bool) {
	runs, constants := step.toC()
	raise(C.dqn_adam(&runs[0], C.int(len(runs)), constants, C.bool(rectified), C.bool(w.hasKernels())))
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
