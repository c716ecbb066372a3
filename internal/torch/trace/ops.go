package trace

import (
	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/tensor"
)

// This file hands each operation that returns one tensor to the interceptor.

func (w *worker) unary(name string, op func(torch.Worker, tensor.Tensor) tensor.Tensor, x tensor.Tensor) tensor.Tensor {
	return w.one(name, func() tensor.Tensor { return op(w.inner, x) }, x)
}

// binary is for an operation on a tensor and one more operand.
func binary[T any](w *worker, name string, op func(torch.Worker, tensor.Tensor, T) tensor.Tensor, x tensor.Tensor, other T) tensor.Tensor {
	return w.one(name, func() tensor.Tensor { return op(w.inner, x, other) }, x, other)
}

func (w *worker) Detach(x tensor.Tensor) tensor.Tensor {
	return w.unary("Detach", torch.Worker.Detach, x)
}

func (w *worker) Neg(x tensor.Tensor) tensor.Tensor {
	return w.unary("Neg", torch.Worker.Neg, x)
}

func (w *worker) Abs(x tensor.Tensor) tensor.Tensor {
	return w.unary("Abs", torch.Worker.Abs, x)
}

func (w *worker) Sqrt(x tensor.Tensor) tensor.Tensor {
	return w.unary("Sqrt", torch.Worker.Sqrt, x)
}

func (w *worker) Exp(x tensor.Tensor) tensor.Tensor {
	return w.unary("Exp", torch.Worker.Exp, x)
}

func (w *worker) Log(x tensor.Tensor) tensor.Tensor {
	return w.unary("Log", torch.Worker.Log, x)
}

func (w *worker) Cos(x tensor.Tensor) tensor.Tensor {
	return w.unary("Cos", torch.Worker.Cos, x)
}

func (w *worker) Erf(x tensor.Tensor) tensor.Tensor {
	return w.unary("Erf", torch.Worker.Erf, x)
}

func (w *worker) Tanh(x tensor.Tensor) tensor.Tensor {
	return w.unary("Tanh", torch.Worker.Tanh, x)
}

func (w *worker) Sigmoid(x tensor.Tensor) tensor.Tensor {
	return w.unary("Sigmoid", torch.Worker.Sigmoid, x)
}

func (w *worker) Relu(x tensor.Tensor) tensor.Tensor {
	return w.unary("Relu", torch.Worker.Relu, x)
}

func (w *worker) Gelu(x tensor.Tensor) tensor.Tensor {
	return w.unary("Gelu", torch.Worker.Gelu, x)
}

func (w *worker) ReluInPlace(x tensor.Tensor) tensor.Tensor {
	return w.unary("ReluInPlace", torch.Worker.ReluInPlace, x)
}

func (w *worker) Sum(x tensor.Tensor) tensor.Tensor {
	return w.unary("Sum", torch.Worker.Sum, x)
}

func (w *worker) Norm(x tensor.Tensor) tensor.Tensor {
	return w.unary("Norm", torch.Worker.Norm, x)
}

func (w *worker) Softmax(x tensor.Tensor) tensor.Tensor {
	return w.unary("Softmax", torch.Worker.Softmax, x)
}

func (w *worker) LogSoftmax(x tensor.Tensor) tensor.Tensor {
	return w.unary("LogSoftmax", torch.Worker.LogSoftmax, x)
}

func (w *worker) Images(x tensor.Tensor) tensor.Tensor {
	return w.unary("Images", torch.Worker.Images, x)
}

func (w *worker) ViewFloats(x tensor.Tensor) tensor.Tensor {
	return w.unary("ViewFloats", torch.Worker.ViewFloats, x)
}

func (w *worker) Leaf(x tensor.Tensor) tensor.Tensor {
	return w.unary("Leaf", torch.Worker.Leaf, x)
}

func (w *worker) Add(a, b tensor.Tensor) tensor.Tensor {
	return binary(w, "Add", torch.Worker.Add, a, b)
}

func (w *worker) Sub(a, b tensor.Tensor) tensor.Tensor {
	return binary(w, "Sub", torch.Worker.Sub, a, b)
}

func (w *worker) Mul(a, b tensor.Tensor) tensor.Tensor {
	return binary(w, "Mul", torch.Worker.Mul, a, b)
}

func (w *worker) Div(a, b tensor.Tensor) tensor.Tensor {
	return binary(w, "Div", torch.Worker.Div, a, b)
}

func (w *worker) Minimum(a, b tensor.Tensor) tensor.Tensor {
	return binary(w, "Minimum", torch.Worker.Minimum, a, b)
}

func (w *worker) Huber(a, b tensor.Tensor) tensor.Tensor {
	return binary(w, "Huber", torch.Worker.Huber, a, b)
}

func (w *worker) Less(a, b tensor.Tensor) tensor.Tensor {
	return binary(w, "Less", torch.Worker.Less, a, b)
}

func (w *worker) AddInPlace(a, b tensor.Tensor) tensor.Tensor {
	return binary(w, "AddInPlace", torch.Worker.AddInPlace, a, b)
}

func (w *worker) MatMul(a, b tensor.Tensor) tensor.Tensor {
	return binary(w, "MatMul", torch.Worker.MatMul, a, b)
}

func (w *worker) AddScalar(x tensor.Tensor, c float64) tensor.Tensor {
	return binary(w, "AddScalar", torch.Worker.AddScalar, x, c)
}

func (w *worker) MulScalar(x tensor.Tensor, c float64) tensor.Tensor {
	return binary(w, "MulScalar", torch.Worker.MulScalar, x, c)
}

func (w *worker) DivScalar(x tensor.Tensor, c float64) tensor.Tensor {
	return binary(w, "DivScalar", torch.Worker.DivScalar, x, c)
}

func (w *worker) ClampMin(x tensor.Tensor, c float64) tensor.Tensor {
	return binary(w, "ClampMin", torch.Worker.ClampMin, x, c)
}

func (w *worker) SumOver(x tensor.Tensor, dim int) tensor.Tensor {
	return binary(w, "SumOver", torch.Worker.SumOver, x, dim)
}

func (w *worker) Mean(x tensor.Tensor, dim int) tensor.Tensor {
	return binary(w, "Mean", torch.Worker.Mean, x, dim)
}

func (w *worker) Max(x tensor.Tensor, dim int) tensor.Tensor {
	return binary(w, "Max", torch.Worker.Max, x, dim)
}

func (w *worker) Argmax(x tensor.Tensor, dim int) tensor.Tensor {
	return binary(w, "Argmax", torch.Worker.Argmax, x, dim)
}

func (w *worker) AdaptiveMaxPool2D(x tensor.Tensor, side int) tensor.Tensor {
	return binary(w, "AdaptiveMaxPool2D", torch.Worker.AdaptiveMaxPool2D, x, side)
}

func (w *worker) Convolve(x tensor.Tensor, block tensor.ConvBlock) tensor.Tensor {
	return binary(w, "Convolve", torch.Worker.Convolve, x, block)
}

func (w *worker) Clamp(x tensor.Tensor, low, high float64) tensor.Tensor {
	return w.one("Clamp", func() tensor.Tensor { return w.inner.Clamp(x, low, high) }, x, low, high)
}

func (w *worker) Where(condition, a, b tensor.Tensor) tensor.Tensor {
	return w.one("Where", func() tensor.Tensor { return w.inner.Where(condition, a, b) }, condition, a, b)
}

func (w *worker) Reshape(x tensor.Tensor, shape ...int) tensor.Tensor {
	return w.one("Reshape", func() tensor.Tensor { return w.inner.Reshape(x, shape...) }, x, shape)
}

func (w *worker) Expand(x tensor.Tensor, shape ...int) tensor.Tensor {
	return w.one("Expand", func() tensor.Tensor { return w.inner.Expand(x, shape...) }, x, shape)
}

func (w *worker) Permute(x tensor.Tensor, dims ...int) tensor.Tensor {
	return w.one("Permute", func() tensor.Tensor { return w.inner.Permute(x, dims...) }, x, dims)
}

func (w *worker) Narrow(x tensor.Tensor, dim, from, n int) tensor.Tensor {
	return w.one("Narrow", func() tensor.Tensor { return w.inner.Narrow(x, dim, from, n) }, x, dim, from, n)
}

func (w *worker) Gather(x tensor.Tensor, dim int, indices tensor.Tensor) tensor.Tensor {
	return w.one("Gather", func() tensor.Tensor { return w.inner.Gather(x, dim, indices) }, x, dim, indices)
}

func (w *worker) Stack(tensors []tensor.Tensor) tensor.Tensor {
	return w.one("Stack", func() tensor.Tensor { return w.inner.Stack(tensors) }, tensors)
}

func (w *worker) Concat(tensors []tensor.Tensor, dim int) tensor.Tensor {
	return w.one("Concat", func() tensor.Tensor { return w.inner.Concat(tensors, dim) }, tensors, dim)
}

func (w *worker) Linear(x, weight, bias tensor.Tensor) tensor.Tensor {
	return w.one("Linear", func() tensor.Tensor { return w.inner.Linear(x, weight, bias) }, x, weight, bias)
}

func (w *worker) LinearRelu(x, weight, bias tensor.Tensor) tensor.Tensor {
	return w.one("LinearRelu", func() tensor.Tensor { return w.inner.LinearRelu(x, weight, bias) }, x, weight, bias)
}

func (w *worker) Conv2D(x, weight, bias tensor.Tensor, stride, pad int) tensor.Tensor {
	return w.one("Conv2D", func() tensor.Tensor { return w.inner.Conv2D(x, weight, bias, stride, pad) }, x, weight, bias, stride, pad)
}

func (w *worker) MaxPool2D(x tensor.Tensor, kernel, stride, pad int) tensor.Tensor {
	return w.one("MaxPool2D", func() tensor.Tensor { return w.inner.MaxPool2D(x, kernel, stride, pad) }, x, kernel, stride, pad)
}

func (w *worker) Pad2D(x tensor.Tensor, before, after int, value float64) tensor.Tensor {
	return w.one("Pad2D", func() tensor.Tensor { return w.inner.Pad2D(x, before, after, value) }, x, before, after, value)
}

func (w *worker) LayerNorm(x, gain, bias tensor.Tensor) tensor.Tensor {
	return w.one("LayerNorm", func() tensor.Tensor { return w.inner.LayerNorm(x, gain, bias) }, x, gain, bias)
}

func (w *worker) Progress(steps int) tensor.Tensor {
	return w.one("Progress", func() tensor.Tensor { return w.inner.Progress(steps) }, steps)
}

func (w *worker) Zeros(n int) tensor.Tensor {
	return w.one("Zeros", func() tensor.Tensor { return w.inner.Zeros(n) }, n)
}
