// Package tensor is the arithmetic in which networks and losses are written. It holds only
// interfaces, so code that uses it compiles without libtorch.
//
// The operations have PyTorch's names and meanings: they broadcast, a negative dimension counts
// from the end, and gradients flow through them. They return no errors. One that fails, on shapes
// that do not fit for example, abandons the computation, and whoever started that gets the error.
//
// A GPU records a computation once, as a CUDA graph, and then replays it. So it must make the same calls with
// the same Go numbers every time, and a run in which it does not ends with an error, also on the CPU.
// What changes during a run comes from [Scope.Progress].
package tensor

// Tensor is an array on the learner's device. It is valid for as long as the [Scope] that made it.
type Tensor interface {
	// Shape returns the size of each dimension.
	Shape() []int
}

// Scope makes tensors, and frees them all when the computation that was given it ends.
// Only dqn implements it, so that operations can be added.
type Scope interface {
	Elementwise
	Reductions
	Shapes
	Layers

	// Constant returns a constant's values on the device. They are copied there only once.
	Constant(c *Constant) Tensor
	// Progress returns one number, min(t/steps, 1), where t is the run's environment steps so far. It broadcasts,
	// so Mul(x, Progress(steps)) fades x in. Saved weights play at the step at which they were saved.
	Progress(steps int) Tensor
	// Detach returns x without its history, so that no gradient flows through it.
	Detach(x Tensor) Tensor
	// KeepOnly returns what compute returns, and at once frees every other tensor that it made.
	// That changes no result, but lets memory be reused while it is still in the cache.
	KeepOnly(compute func() Tensor) Tensor
}

// Elementwise are the operations on each element by itself.
type Elementwise interface {
	Add(a, b Tensor) Tensor
	Sub(a, b Tensor) Tensor
	Mul(a, b Tensor) Tensor
	Div(a, b Tensor) Tensor
	Minimum(a, b Tensor) Tensor

	AddScalar(x Tensor, c float64) Tensor
	MulScalar(x Tensor, c float64) Tensor
	DivScalar(x Tensor, c float64) Tensor
	// Clamp limits x to the range from low to high, and ClampMin only from below.
	Clamp(x Tensor, low, high float64) Tensor
	ClampMin(x Tensor, low float64) Tensor

	Neg(x Tensor) Tensor
	Abs(x Tensor) Tensor
	Sqrt(x Tensor) Tensor
	Exp(x Tensor) Tensor
	Log(x Tensor) Tensor
	Cos(x Tensor) Tensor
	Erf(x Tensor) Tensor
	Tanh(x Tensor) Tensor
	Sigmoid(x Tensor) Tensor
	Relu(x Tensor) Tensor
	// Gelu is the tanh approximation of the Gaussian error linear unit.
	Gelu(x Tensor) Tensor

	// Huber returns ½u² where u = a − b is within ±1, and |u| − ½ elsewhere.
	Huber(a, b Tensor) Tensor
	// Less returns the condition a < b, for Where.
	Less(a, b Tensor) Tensor
	// Where returns a where the condition holds, and b elsewhere.
	Where(condition, a, b Tensor) Tensor

	// ReluInPlace and AddInPlace overwrite their first operand, which nothing else may read.
	ReluInPlace(x Tensor) Tensor
	AddInPlace(a, b Tensor) Tensor
}

// Reductions combine elements. Those that take a dimension leave it in place with size 1, as
// PyTorch's keepdim does.
type Reductions interface {
	// Sum adds up all of x, and Norm returns the Euclidean norm of all of x.
	Sum(x Tensor) Tensor
	Norm(x Tensor) Tensor

	SumOver(x Tensor, dim int) Tensor
	Mean(x Tensor, dim int) Tensor
	Max(x Tensor, dim int) Tensor
	// Argmax returns indices, for Gather.
	Argmax(x Tensor, dim int) Tensor

	// Softmax and LogSoftmax are over the last dimension, which keeps its size.
	Softmax(x Tensor) Tensor
	LogSoftmax(x Tensor) Tensor
}

// Shapes are the operations that rearrange elements.
type Shapes interface {
	// Reshape infers one dimension if that is given as −1.
	Reshape(x Tensor, shape ...int) Tensor
	// Expand repeats dimensions of size 1 without a copy. A size of −1 stays as it is.
	Expand(x Tensor, shape ...int) Tensor
	Permute(x Tensor, dims ...int) Tensor
	// Narrow returns the entries from … from + n − 1 of a dimension.
	Narrow(x Tensor, dim, from, n int) Tensor
	Gather(x Tensor, dim int, indices Tensor) Tensor
	// Stack joins tensors along a new first dimension, and Concat along an existing one.
	Stack(tensors []Tensor) Tensor
	Concat(tensors []Tensor, dim int) Tensor
}

// Layers are the parts of a network. Images are batch × channels × height × width.
type Layers interface {
	// Linear returns x·weightᵀ + bias, over the last dimension of x.
	Linear(x, weight, bias Tensor) Tensor
	// LinearRelu is Linear and then Relu, in one step.
	LinearRelu(x, weight, bias Tensor) Tensor
	MatMul(a, b Tensor) Tensor
	Conv2D(images, weight, bias Tensor, stride, pad int) Tensor
	// Convolve is Conv2D with the steps around it. On the CPU they are one pass over the images.
	Convolve(images Tensor, block ConvBlock) Tensor
	MaxPool2D(images Tensor, kernel, stride, pad int) Tensor
	// AdaptiveMaxPool2D pools images down to side × side.
	AdaptiveMaxPool2D(images Tensor, side int) Tensor
	// Pad2D adds rows and columns of a value before and after those of each image.
	Pad2D(images Tensor, before, after int, value float64) Tensor
	// LayerNorm standardises the last dimension, with 1e-5 added to the variance, and then applies
	// a gain and a bias.
	LayerNorm(x, gain, bias Tensor) Tensor
}

// ConvBlock is a convolution with some optional steps around it. They happen in the order of its fields.
type ConvBlock struct {
	// Unless Scale is 0, the images are multiplied by that, and Shift is added.
	Scale, Shift float64
	// Relu is applied to the images. With InPlace it may overwrite them, so nothing else may read them.
	Relu, InPlace bool

	Weight, Bias Tensor
	Stride, Pad  int

	// Added, unless it is nil, is added to the results.
	Added Tensor
	// Unless PoolKernel is 0, the results are max-pooled.
	PoolKernel, PoolStride, PoolPad int
}

// Constant is a vector that never changes, such as the support of a distribution. Make it once,
// outside the computations that use it.
type Constant struct{ Values []float32 }

// Tabulate returns the constant f(0), f(1), …, f(n − 1).
func Tabulate(n int, f func(i float64) float64) *Constant {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(f(float64(i)))
	}
	return &Constant{values}
}

// Size returns the number of elements in a tensor of the given shape.
func Size(shape []int) int {
	size := 1
	for _, dim := range shape {
		size *= dim
	}
	return size
}
