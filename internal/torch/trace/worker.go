package trace

import (
	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/tensor"
)

// interceptor is told each operation's name and operands, and returns its results, which compute would give.
type interceptor func(name string, operands []any, compute func() []tensor.Tensor) []tensor.Tensor

// worker is a [torch.Worker] whose operations all go through an interceptor. It does not embed the inner one, so that a
// new operation cannot slip past.
type worker struct {
	inner     torch.Worker // nil if the interceptor never computes
	intercept interceptor
}

// one is for an operation with one result.
func (w *worker) one(name string, compute func() tensor.Tensor, operands ...any) tensor.Tensor {
	return w.intercept(name, operands, func() []tensor.Tensor { return []tensor.Tensor{compute()} })[0]
}

// none is for an operation without a result.
func (w *worker) none(name string, compute func(), operands ...any) {
	w.intercept(name, operands, func() []tensor.Tensor {
		compute()
		return nil
	})
}

func (w *worker) AddGradients(loss tensor.Tensor, leaves, sums []tensor.Tensor, replaces []bool) {
	w.none("AddGradients", func() { w.inner.AddGradients(loss, leaves, sums, replaces) }, loss, leaves, sums, replaces)
}

// KeepOnly counts as an operation on the tensor that is kept, after those that made it.
func (w *worker) KeepOnly(compute func() tensor.Tensor) tensor.Tensor {
	if w.inner == nil {
		return w.one("KeepOnly", nil, compute())
	}
	var computed tensor.Tensor
	kept := w.inner.KeepOnly(func() tensor.Tensor {
		computed = compute()
		return computed
	})
	return w.one("KeepOnly", func() tensor.Tensor { return kept }, computed)
}

// Constant has its values as operands, so two constants with equal values count as one.
func (w *worker) Constant(c *tensor.Constant) tensor.Tensor {
	return w.one("Constant", func() tensor.Tensor { return w.inner.Constant(c) }, c.Values)
}

func (w *worker) Copy(dst, src tensor.Tensor) {
	w.none("Copy", func() { w.inner.Copy(dst, src) }, dst, src)
}

func (w *worker) StartCopy(dst, src tensor.Tensor) {
	w.none("StartCopy", func() { w.inner.StartCopy(dst, src) }, dst, src)
}

func (w *worker) Norms(dst tensor.Tensor, vectors []tensor.Tensor) {
	w.none("Norms", func() { w.inner.Norms(dst, vectors) }, dst, vectors)
}

func (w *worker) Zero(t tensor.Tensor) {
	w.none("Zero", func() { w.inner.Zero(t) }, t)
}

func (w *worker) Lerp(dst, src tensor.Tensor, fraction float64) {
	w.none("Lerp", func() { w.inner.Lerp(dst, src, fraction) }, dst, src, fraction)
}

func (w *worker) RoughMatMul(a, b tensor.Tensor) tensor.Tensor {
	return w.one("RoughMatMul", func() tensor.Tensor { return w.inner.RoughMatMul(a, b) }, a, b)
}

func (w *worker) Adam(step torch.Step) {
	w.none("Adam", func() { w.inner.Adam(step) }, step)
}

func (w *worker) RAdam(step torch.Step) {
	w.none("RAdam", func() { w.inner.RAdam(step) }, step)
}

func (w *worker) Read(t tensor.Tensor, values []float32) {
	w.none("Read", func() { w.inner.Read(t, values) }, t)
}

func (w *worker) Write(t tensor.Tensor, values []float32) {
	w.none("Write", func() { w.inner.Write(t, values) }, t)
}

// The rest are not operations that a graph could hold.

func (w *worker) Bytes(n int) torch.Input[byte]     { return w.inner.Bytes(n) }
func (w *worker) Ints(n int) torch.Input[int64]     { return w.inner.Ints(n) }
func (w *worker) Floats(n int) torch.Input[float32] { return w.inner.Floats(n) }
func (w *worker) RunAsGraph(key any, work func())   { w.inner.RunAsGraph(key, work) }
