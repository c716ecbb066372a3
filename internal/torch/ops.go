//go:build libtorch

package torch

import (
	"github.com/sugarme/gotch/libtch"

	"github.com/dqn/dqn/tensor"
)

// This file implements the operations that package tensor describes, but for the layers and Max.

func (w *worker) unary(op func(*libtch.Ctensor, libtch.Ctensor), x tensor.Tensor) tensor.Tensor {
	op(w.result, raw(x))
	return w.take()
}

func (w *worker) binary(op func(_ *libtch.Ctensor, _, _ libtch.Ctensor), a, b tensor.Tensor) tensor.Tensor {
	op(w.result, raw(a), raw(b))
	return w.take()
}

func (w *worker) withScalar(op func(*libtch.Ctensor, libtch.Ctensor, libtch.Cscalar), x tensor.Tensor, value float64) tensor.Tensor {
	scalar := libtch.AtsFloat(value)
	defer libtch.AtsFree(scalar)
	op(w.result, raw(x), scalar)
	return w.take()
}

func longs(values ...int) []int64 {
	converted := make([]int64, len(values))
	for i, value := range values {
		converted[i] = int64(value)
	}
	return converted
}

// keepDim is the value of libtch's keepdim that leaves a reduced dimension in place.
const keepDim = 1

func (w *worker) Add(a, b tensor.Tensor) tensor.Tensor { return w.binary(libtch.AtgAdd, a, b) }

func (w *worker) Sub(a, b tensor.Tensor) tensor.Tensor { return w.binary(libtch.AtgSub, a, b) }

func (w *worker) Mul(a, b tensor.Tensor) tensor.Tensor { return w.binary(libtch.AtgMul, a, b) }

func (w *worker) Div(a, b tensor.Tensor) tensor.Tensor { return w.binary(libtch.AtgDiv, a, b) }

func (w *worker) Minimum(a, b tensor.Tensor) tensor.Tensor { return w.binary(libtch.AtgMinimum, a, b) }

func (w *worker) Less(a, b tensor.Tensor) tensor.Tensor { return w.binary(libtch.AtgLtTensor, a, b) }

func (w *worker) AddInPlace(a, b tensor.Tensor) tensor.Tensor { return w.binary(libtch.AtgAdd_, a, b) }

func (w *worker) Neg(x tensor.Tensor) tensor.Tensor         { return w.unary(libtch.AtgNeg, x) }
func (w *worker) Abs(x tensor.Tensor) tensor.Tensor         { return w.unary(libtch.AtgAbs, x) }
func (w *worker) Sqrt(x tensor.Tensor) tensor.Tensor        { return w.unary(libtch.AtgSqrt, x) }
func (w *worker) Exp(x tensor.Tensor) tensor.Tensor         { return w.unary(libtch.AtgExp, x) }
func (w *worker) Log(x tensor.Tensor) tensor.Tensor         { return w.unary(libtch.AtgLog, x) }
func (w *worker) Cos(x tensor.Tensor) tensor.Tensor         { return w.unary(libtch.AtgCos, x) }
func (w *worker) Erf(x tensor.Tensor) tensor.Tensor         { return w.unary(libtch.AtgErf, x) }
func (w *worker) Tanh(x tensor.Tensor) tensor.Tensor        { return w.unary(libtch.AtgTanh, x) }
func (w *worker) Sigmoid(x tensor.Tensor) tensor.Tensor     { return w.unary(libtch.AtgSigmoid, x) }
func (w *worker) Relu(x tensor.Tensor) tensor.Tensor        { return w.unary(libtch.AtgRelu, x) }
func (w *worker) ReluInPlace(x tensor.Tensor) tensor.Tensor { return w.unary(libtch.AtgRelu_, x) }
func (w *worker) Norm(x tensor.Tensor) tensor.Tensor        { return w.unary(libtch.AtgNorm, x) }
func (w *worker) Detach(x tensor.Tensor) tensor.Tensor      { return w.unary(libtch.AtgDetach, x) }

func (w *worker) AddScalar(x tensor.Tensor, c float64) tensor.Tensor {
	return w.withScalar(libtch.AtgAddScalar, x, c)
}

func (w *worker) MulScalar(x tensor.Tensor, c float64) tensor.Tensor {
	return w.withScalar(libtch.AtgMulScalar, x, c)
}

func (w *worker) DivScalar(x tensor.Tensor, c float64) tensor.Tensor {
	return w.withScalar(libtch.AtgDivScalar, x, c)
}

func (w *worker) ClampMin(x tensor.Tensor, c float64) tensor.Tensor {
	return w.withScalar(libtch.AtgClampMin, x, c)
}

func (w *worker) Clamp(x tensor.Tensor, low, high float64) tensor.Tensor {
	return w.withScalar(libtch.AtgClampMax, w.ClampMin(x, low), high)
}

func (w *worker) Where(condition, a, b tensor.Tensor) tensor.Tensor {
	libtch.AtgWhereSelf(w.result, raw(condition), raw(a), raw(b))
	return w.take()
}

func (w *worker) Huber(a, b tensor.Tensor) tensor.Tensor {
	const noReduction = 0
	libtch.AtgHuberLoss(w.result, raw(a), raw(b), noReduction, 1)
	return w.take()
}

func (w *worker) Softmax(x tensor.Tensor) tensor.Tensor {
	libtch.AtgSoftmax(w.result, raw(x), -1, kindFloat)
	return w.take()
}

func (w *worker) LogSoftmax(x tensor.Tensor) tensor.Tensor {
	libtch.AtgLogSoftmax(w.result, raw(x), -1, kindFloat)
	return w.take()
}

func (w *worker) Sum(x tensor.Tensor) tensor.Tensor {
	libtch.AtgSum(w.result, raw(x), kindFloat)
	return w.take()
}

func (w *worker) SumOver(x tensor.Tensor, dim int) tensor.Tensor {
	libtch.AtgSumDimIntlist(w.result, raw(x), longs(dim), 1, keepDim, kindFloat)
	return w.take()
}

func (w *worker) Mean(x tensor.Tensor, dim int) tensor.Tensor {
	libtch.AtgMeanDim(w.result, raw(x), longs(dim), 1, keepDim, kindFloat)
	return w.take()
}

func (w *worker) Argmax(x tensor.Tensor, dim int) tensor.Tensor {
	libtch.AtgArgmax(w.result, raw(x), int64(dim), 0, keepDim)
	return w.take()
}

// sizeOf returns the size of one dimension, or 0 if x has no such dimension.
func sizeOf(x tensor.Tensor, dim int) int {
	shape := x.Shape()
	if dim < 0 {
		dim += len(shape)
	}
	if dim < 0 || dim >= len(shape) {
		return 0
	}
	return shape[dim]
}

// Gather takes one index at a time where a GPU would add up the gradients of equal indices in no fixed order.
func (w *worker) Gather(x tensor.Tensor, dim int, indices tensor.Tensor) tensor.Tensor {
	if !w.computesLikeGPU() || sizeOf(indices, dim) <= 1 || !requiresGradient(x) {
		return w.stockGather(x, dim, indices)
	}
	parts := make([]tensor.Tensor, sizeOf(indices, dim))
	for i := range parts {
		parts[i] = w.stockGather(x, dim, w.Narrow(indices, dim, i, 1))
	}
	return w.Concat(parts, dim)
}

func (w *worker) stockGather(x tensor.Tensor, dim int, indices tensor.Tensor) tensor.Tensor {
	libtch.AtgGather(w.result, raw(x), int64(dim), raw(indices), 0)
	return w.take()
}

func (w *worker) Reshape(x tensor.Tensor, shape ...int) tensor.Tensor {
	libtch.AtgReshape(w.result, raw(x), longs(shape...), len(shape))
	return w.take()
}

func (w *worker) Expand(x tensor.Tensor, shape ...int) tensor.Tensor {
	libtch.AtgExpand(w.result, raw(x), longs(shape...), len(shape), 0)
	return w.take()
}

func (w *worker) Permute(x tensor.Tensor, dims ...int) tensor.Tensor {
	libtch.AtgPermute(w.result, raw(x), longs(dims...), len(dims))
	return w.take()
}

func (w *worker) Narrow(x tensor.Tensor, dim, from, n int) tensor.Tensor {
	libtch.AtgNarrow(w.result, raw(x), int64(dim), int64(from), int64(n))
	return w.take()
}

func (w *worker) Stack(tensors []tensor.Tensor) tensor.Tensor {
	libtch.AtgStack(w.result, rawList(tensors), len(tensors), 0)
	return w.take()
}

func (w *worker) Concat(tensors []tensor.Tensor, dim int) tensor.Tensor {
	libtch.AtgCat(w.result, rawList(tensors), len(tensors), int64(dim))
	return w.take()
}
