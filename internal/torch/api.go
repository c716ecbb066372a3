package torch

import (
	"errors"

	"github.com/dqn/dqn/internal/crew"
	"github.com/dqn/dqn/tensor"
)

// ErrNoLibtorch is the error of [Open] in a binary built without the tag libtorch.
var ErrNoLibtorch = errors.New("this dqn was built without libtorch, so it cannot run a network; `make build` builds the full one as bin/dqn")

// Options say where and how a [Pool] computes.
type Options struct {
	Device string // auto, cpu, cuda or cuda:N
	// Crew is the CPU's threads, or nil for one. A GPU gets a thread of its own, so that its work is queued in one order.
	Crew *crew.Crew
	// Precision is that of the layers' products: "float32", "tf32" for a GPU's convolutions, or "bf16". Anything else
	// means tf32 on a GPU and float32 on the CPU. But with AllowsBF16, "auto" is bf16 on a
	// processor where that is faster. Weights, activations, losses and the optimiser are always float32.
	Precision  string
	AllowsBF16 bool
	// Graphs is --cuda-graphs: "true" needs a GPU, and "false" asks that no work be replayed, on any device.
	Graphs string
	Warn   func(string) // is told when a graph cannot be recorded, or a GPU lacks the precision

	// LikeGPU has the CPU compute as a GPU does: with libtorch's own layers, and with inputs that must be uploaded.
	// A job then fails if it uses an operation whose result on a GPU varies from run to run.
	LikeGPU bool
}

// AllowsGraphs reports whether work may be replayed.
func (o Options) AllowsGraphs() bool { return o.Graphs != "false" }

// EagerRuns is how often work is simply done before a GPU records it, so that cuDNN and cuBLAS have made their plans.
const EagerRuns = 3

// Pool is a set of libtorch workers on one device. Only our kernels use several threads, and they cut their work by its
// shape alone, so a result never depends on how many there are. It is not safe for concurrent use.
type Pool interface {
	// Each runs job for 0 … n − 1 on at most some threads, and waits. A thread without a job helps with the others' kernels.
	Each(n, threads int, job func(w Worker, i int)) error
	// Do runs one job on one thread, and waits.
	Do(job func(w Worker)) error
	// Allocate is like Do, but the tensors that the job makes last until Close.
	Allocate(job func(w Worker)) error

	// SetStep sets the count of environment steps behind [tensor.Scope.Progress]. Like an input's data, it must
	// stay as it is between a use and the next [Worker.Read].
	SetStep(step int)
	// Recordings returns how many CUDA graphs have been recorded.
	Recordings() int

	// Device names where it runs, as "cpu" or "cuda:0 (tf32)".
	Device() string
	OnGPU() bool
	Close()
}

// Worker is what a job computes with: the pure operations, and those that change lasting tensors.
type Worker interface {
	tensor.Scope

	// Zeros returns n float32 zeros.
	Zeros(n int) tensor.Tensor
	// Bytes, Ints and Floats return an input of n zeros.
	Bytes(n int) Input[byte]
	Ints(n int) Input[int64]
	Floats(n int) Input[float32]
	// Images turns bytes shaped batch × stack × height × width × channels into channels-last images
	// from 0 to 1, whose channels are those of the whole stack. The bytes may be read at any time until the job ends.
	Images(bytes tensor.Tensor) tensor.Tensor
	// ViewFloats reinterprets a flat tensor of bytes as little-endian float32s.
	ViewFloats(bytes tensor.Tensor) tensor.Tensor

	// Write copies values into a flat float32 tensor of that length.
	Write(t tensor.Tensor, values []float32)
	// Read copies the first elements of a float32 tensor, in row-major order. It waits for a GPU.
	Read(t tensor.Tensor, values []float32)
	// Copy sets dst to src, in place.
	Copy(dst, src tensor.Tensor)
	// StartCopy is Copy from an input's memory, which a GPU reads in its own time.
	StartCopy(dst, src tensor.Tensor)
	// Norms sets each element of a vector to the Euclidean norm of one of some vectors.
	Norms(dst tensor.Tensor, vectors []tensor.Tensor)
	// Zero sets t to zero, in place.
	Zero(t tensor.Tensor)
	// Lerp moves dst a fraction of the way to src, in place.
	Lerp(dst, src tensor.Tensor, fraction float64)

	// Leaf returns a tensor that shares x's memory, and for which a gradient can be asked.
	// Whatever is computed without a leaf records no history, so there is no mode to switch.
	Leaf(x tensor.Tensor) tensor.Tensor
	// AddGradients adds to each sum the gradient of a scalar with respect to a leaf, or replaces the sum by that. The scalar
	// must depend on every leaf. The leaves do not change, so several workers may share them.
	AddGradients(loss tensor.Tensor, leaves, sums []tensor.Tensor, replaces []bool)
	// RoughMatMul is MatMul, but may be in bfloat16 if the layers are.
	RoughMatMul(a, b tensor.Tensor) tensor.Tensor
	// Adam takes a step of torch.optim.Adam in place, in one fused pass.
	Adam(step Step)
	// RAdam takes a step of torch.optim.RAdam in place.
	RAdam(step Step)

	// RunAsGraph does work, or replays a recording of what it did under the same key: a CUDA graph, or the CPU's
	// counterpart. So work must do the same operations on the same lasting tensors each time, leave its results
	// in those, never read or write from Go, and change nothing in Go. A nil key is never replayed.
	RunAsGraph(key any, work func())
}

// Input is a flat tensor that Go fills in place.
type Input[T byte | int64 | float32] interface {
	// Data returns the values to fill. They are in libtorch's memory, never Go's.
	Data() []T
	// Upload returns Data()[from:from+n] as a tensor on the device, always at the same address. A GPU
	// copies it in its own time, so the data must stay as it is until the next [Worker.Read].
	Upload(w Worker, from, n int) tensor.Tensor
	// NewStage returns a tensor on the device with room for Data.
	NewStage(w Worker) tensor.Tensor
	// Stage copies Data into such a tensor, and returns once it is there. A GPU does that beside its queue, so
	// nothing that is still queued may use the tensor.
	Stage(w Worker, stage tensor.Tensor)
}

// Step describes an optimiser's step on some contiguous runs of weights.
type Step struct {
	Runs                  []Run
	Beta1, Beta2, Epsilon float64
	// Divisor holds one number by which the gradients are divided first, which clips them.
	Divisor tensor.Tensor

	// Adam's learning rate is Rate, unless ScheduledRate holds one. A CUDA graph records a Go number
	// once and for all, so a rate that changes must be a tensor.
	Rate          float64
	ScheduledRate tensor.Tensor
}

// Run is a run of weights, with their gradient and their two moments.
type Run struct {
	Weights, Gradient, Means, Squares tensor.Tensor
	// Scalars holds the run's numbers for this step. For Adam that is the count of steps, this one
	// included. For RAdam it is the a and b of the change in a weight, −mean·(a + b/(√square + ε)).
	Scalars tensor.Tensor
}
