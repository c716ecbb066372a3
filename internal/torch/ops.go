//go:build libtorch

package torch

import "github.com/sugarme/gotch/libtch"

// The operations have PyTorch's names and meanings.

func (s *Scope) unary(op func(*libtch.Ctensor, libtch.Ctensor), x Tensor) Tensor {
	op(s.result, x.handle)
	return s.take()
}

func (s *Scope) binary(op func(_ *libtch.Ctensor, _, _ libtch.Ctensor), a, b Tensor) Tensor {
	op(s.result, a.handle, b.handle)
	return s.take()
}

func (s *Scope) withScalar(op func(*libtch.Ctensor, libtch.Ctensor, libtch.Cscalar), x Tensor, value float64) Tensor {
	scalar := libtch.AtsFloat(value)
	defer libtch.AtsFree(scalar)
	op(s.result, x.handle, scalar)
	return s.take()
}

func longs(values ...int) []int64 {
	converted := make([]int64, len(values))
	for i, value := range values {
		converted[i] = int64(value)
	}
	return converted
}

// Add returns a + b.
func (s *Scope) Add(a, b Tensor) Tensor { return s.binary(libtch.AtgAdd, a, b) }

// Sub returns a − b.
func (s *Scope) Sub(a, b Tensor) Tensor { return s.binary(libtch.AtgSub, a, b) }

// Mul returns a × b, element by element.
func (s *Scope) Mul(a, b Tensor) Tensor { return s.binary(libtch.AtgMul, a, b) }

// AddScalar returns x + c.
func (s *Scope) AddScalar(x Tensor, c float64) Tensor { return s.withScalar(libtch.AtgAddScalar, x, c) }

// DivScalar returns x / c.
func (s *Scope) DivScalar(x Tensor, c float64) Tensor { return s.withScalar(libtch.AtgDivScalar, x, c) }

// ClampMin returns max(x, c).
func (s *Scope) ClampMin(x Tensor, c float64) Tensor { return s.withScalar(libtch.AtgClampMin, x, c) }

// Clamp returns x, held from low to high.
func (s *Scope) Clamp(x Tensor, low, high float64) Tensor {
	return s.withScalar(libtch.AtgClampMax, s.ClampMin(x, low), high)
}

// Less returns a < b, as booleans.
func (s *Scope) Less(a, b Tensor) Tensor { return s.binary(libtch.AtgLtTensor, a, b) }

// Where returns a where the condition holds, and b elsewhere.
func (s *Scope) Where(condition, a, b Tensor) Tensor {
	libtch.AtgWhereSelf(s.result, condition.handle, a.handle, b.handle)
	return s.take()
}

// Neg returns −x.
func (s *Scope) Neg(x Tensor) Tensor { return s.unary(libtch.AtgNeg, x) }

// Abs returns |x|.
func (s *Scope) Abs(x Tensor) Tensor { return s.unary(libtch.AtgAbs, x) }

// Sqrt returns √x.
func (s *Scope) Sqrt(x Tensor) Tensor { return s.unary(libtch.AtgSqrt, x) }

// Softmax is over the last dimension.
func (s *Scope) Softmax(x Tensor) Tensor {
	libtch.AtgSoftmax(s.result, x.handle, -1, kindFloat)
	return s.take()
}

// LogSoftmax is over the last dimension.
func (s *Scope) LogSoftmax(x Tensor) Tensor {
	libtch.AtgLogSoftmax(s.result, x.handle, -1, kindFloat)
	return s.take()
}

// Norm returns the Euclidean norm of all of x.
func (s *Scope) Norm(x Tensor) Tensor { return s.unary(libtch.AtgNorm, x) }

// Detach returns x without its history.
func (s *Scope) Detach(x Tensor) Tensor { return s.unary(libtch.AtgDetach, x) }

// Float returns x as float32.
func (s *Scope) Float(x Tensor) Tensor { return s.cast(x, kindFloat) }

func (s *Scope) cast(x Tensor, kind int32) Tensor {
	libtch.AtgTotype(s.result, x.handle, kind)
	return s.take()
}

// ViewFloats returns a flat tensor of bytes as the float32s that they spell.
func (s *Scope) ViewFloats(x Tensor) Tensor {
	libtch.AtgViewDtype(s.result, x.handle, kindFloat)
	return s.take()
}

// Sum adds up all of x.
func (s *Scope) Sum(x Tensor) Tensor {
	libtch.AtgSum(s.result, x.handle, kindFloat)
	return s.take()
}

// SumOver adds up a dimension, which stays with size 1.
func (s *Scope) SumOver(x Tensor, dim int) Tensor {
	libtch.AtgSumDimIntlist(s.result, x.handle, longs(dim), 1, 1, kindFloat)
	return s.take()
}

// Mean averages over a dimension, which stays with size 1.
func (s *Scope) Mean(x Tensor, dim int) Tensor {
	libtch.AtgMeanDim(s.result, x.handle, longs(dim), 1, 1, kindFloat)
	return s.take()
}

// Argmax returns the index of the largest along a dimension, which stays with size 1.
func (s *Scope) Argmax(x Tensor, dim int) Tensor {
	libtch.AtgArgmax(s.result, x.handle, int64(dim), 0, 1)
	return s.take()
}

// Gather picks along a dimension.
func (s *Scope) Gather(x Tensor, dim int, index Tensor) Tensor {
	libtch.AtgGather(s.result, x.handle, int64(dim), index.handle, 0)
	return s.take()
}

// Huber returns the Huber loss at 1 of each a − b.
func (s *Scope) Huber(a, b Tensor) Tensor {
	const noReduction = 0
	libtch.AtgHuberLoss(s.result, a.handle, b.handle, noReduction, 1)
	return s.take()
}

// Reshape returns a view if it can, and otherwise a copy. One dimension may be −1.
func (s *Scope) Reshape(x Tensor, shape ...int) Tensor {
	libtch.AtgReshape(s.result, x.handle, longs(shape...), len(shape))
	return s.take()
}

// Expand returns a view in which dimensions of size 1 repeat. A size of −1 stays as it is.
func (s *Scope) Expand(x Tensor, shape ...int) Tensor {
	libtch.AtgExpand(s.result, x.handle, longs(shape...), len(shape), 0)
	return s.take()
}

// Stack joins tensors along a new first dimension.
func (s *Scope) Stack(tensors []Tensor) Tensor {
	libtch.AtgStack(s.result, handles(tensors), len(tensors), 0)
	return s.take()
}

// Permute returns a view with its dimensions reordered.
func (s *Scope) Permute(x Tensor, dims ...int) Tensor {
	libtch.AtgPermute(s.result, x.handle, longs(dims...), len(dims))
	return s.take()
}

// Narrow returns a view of n entries of the first dimension.
func (s *Scope) Narrow(x Tensor, from, n int) Tensor {
	libtch.AtgNarrow(s.result, x.handle, 0, int64(from), int64(n))
	return s.take()
}

// Copy sets dst to src, in place.
func (s *Scope) Copy(dst, src Tensor) {
	libtch.AtCopy_(dst.handle, src.handle)
	check()
}

// AddTo adds src to dst, in place.
func (s *Scope) AddTo(dst, src Tensor) { s.AddInPlace(dst, src) }

// Lerp moves dst a fraction of the way to src, in place.
func (s *Scope) Lerp(dst, src Tensor, fraction float64) {
	s.withScalar(func(result *libtch.Ctensor, self libtch.Ctensor, weight libtch.Cscalar) {
		libtch.AtgLerp_(result, self, src.handle, weight)
	}, dst, fraction)
}
