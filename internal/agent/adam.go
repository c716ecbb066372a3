//go:build libtorch

package agent

import (
	"math"

	"github.com/dqn/dqn/internal/torch"
)

// adamPiece is about how many weights one CPU thread moves at a time.
const adamPiece = 1 << 17

// optimiser is Adam over the flat vectors, after clipping as torch.nn.utils.clip_grad_norm_ does.
type optimiser struct {
	gradients []torch.Tensor // flat, by tensor
	steps     *torch.Input[float32]
	divisor   torch.Tensor // of the gradient, which clips it
	pieces    []torch.Adam // which are independent, and the same for any number of threads
}

func (l *learner) allocateAdam(s *torch.Scope, gradient torch.Tensor) {
	o, count := &l.adam, len(l.steps)
	o.steps, o.divisor = torch.NewInput[float32](s, count), s.Zeros(1)
	steps, size := o.steps.Upload(s, 0, count), adamPiece
	if l.Whole {
		size = l.Network.Size
	}
	for i, t := range l.Network.Tensors {
		o.gradients = append(o.gradients, s.Narrow(gradient, t.Offset, t.Size))
		for from, end := t.Offset, t.Offset+t.Size; from < end; from += size {
			if from >= len(o.pieces)*size {
				o.pieces = append(o.pieces, torch.Adam{Rate: l.LearningRate, Beta1: 0.9, Beta2: 0.999, Epsilon: l.AdamEpsilon})
			}
			part := func(flat torch.Tensor) torch.Tensor { return s.Narrow(flat, from, min(size, end-from)) }
			o.pieces[len(o.pieces)-1].Add(part(l.online), part(gradient), part(l.means), part(l.squares), s.Narrow(steps, i, 1))
		}
	}
}

// countStep has the next step be each tensor's next.
func (l *learner) countStep() {
	for t := range l.steps {
		l.steps[t]++
		l.adam.steps.Data[t] = float32(l.steps[t])
	}
}

// prepareStep measures the gradient, and sets what Adam's pieces need.
func (l *learner) prepareStep(s *torch.Scope) {
	o, count := &l.adam, len(l.steps)
	o.steps.Upload(s, 0, count)
	norms := s.Narrow(l.batch.results, 3*l.samples(), count)
	for t, gradient := range o.gradients {
		s.Copy(s.Narrow(norms, t, 1), s.Norm(gradient))
	}
	limit := l.MaxGradientNorm
	if limit == 0 {
		limit = math.Inf(1)
	}
	s.Copy(o.divisor, s.ClampMin(s.DivScalar(s.AddScalar(s.Norm(norms), 1e-6), limit), 1))
}

func (l *learner) step(s *torch.Scope, piece int) { s.Adam(l.adam.pieces[piece], l.adam.divisor) }
