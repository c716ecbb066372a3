package learner

import (
	"math"

	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

// muonMomentum is the decay of Muon's running mean of the gradient.
const muonMomentum = 0.9

// muonMatrix is one layer's weights under Muon (Jordan et al. 2024), with a row for each unit. Muon moves them
// along the gradient's Nesterov momentum with all its singular values set to about 1, so that every direction
// learns at one pace. The step is scaled by 0.2·√max(rows, columns), which makes it about as large as Adam's
// at the same rate (Liu et al. 2025).
type muonMatrix struct {
	weights, gradient, mean tensor.Tensor // the mean takes the place of Adam's first moment
	rate                    tensor.Tensor
	scale                   float64
}

func (l *Learner) newMuonMatrix(w torch.Worker, t nn.Tensor, rate tensor.Tensor) muonMatrix {
	rows := l.Network().Layers[t.Layer].Units
	view := func(flat tensor.Tensor) tensor.Tensor {
		return w.Reshape(w.Narrow(flat, 0, t.Offset, t.Size), rows, -1)
	}
	scale := l.config.Optimizer.MuonFactor * 0.2 * math.Sqrt(float64(max(rows, t.Size/rows)))
	return muonMatrix{view(l.online), view(l.gradient), view(l.optimizer.means), rate, scale}
}

// step moves the weights. The divisor clips the gradient.
func (m muonMatrix) step(w torch.Worker, divisor tensor.Tensor) {
	direction := w.Div(m.gradient, divisor)
	w.Lerp(m.mean, direction, 1-muonMomentum)
	w.Lerp(direction, m.mean, muonMomentum)
	w.AddInPlace(m.weights, w.Mul(orthogonalize(w, direction), w.MulScalar(m.rate, -m.scale)))
}

// orthogonalize brings a matrix's singular values near 1, by five Newton–Schulz steps with Jordan's coefficients.
// Those were chosen to bear bfloat16.
func orthogonalize(s torch.Worker, x tensor.Tensor) tensor.Tensor {
	if shape := x.Shape(); shape[0] > shape[1] { // the products are smaller for a wide matrix
		return s.Permute(orthogonalize(s, s.Permute(x, 1, 0)), 1, 0)
	}
	const a, b, c = 3.4445, -4.7750, 2.0315
	x = s.Div(x, s.ClampMin(s.Norm(x), 1e-7))
	for range 5 {
		x = s.KeepOnly(func() tensor.Tensor {
			gram := s.RoughMatMul(x, s.Permute(x, 1, 0))
			polynomial := s.AddInPlace(s.MulScalar(gram, b), s.MulScalar(s.RoughMatMul(gram, gram), c))
			return s.AddInPlace(s.RoughMatMul(polynomial, x), s.MulScalar(x, a))
		})
	}
	return x
}
