//go:build libtorch

package agent

import (
	"math"
	"sync"

	"github.com/dqn/dqn/internal/torch"
)

// batchInputs are an update's inputs, and the tensor that takes everything read back from it: each
// sample's loss, then each sample's Q-value, then each tensor's gradient norm.
type batchInputs struct {
	shardSize          int
	observations, next *torch.Input[byte]
	actions            *torch.Input[int64]
	returns, discounts *torch.Input[float32]
	steps              *torch.Input[float32]

	results     torch.Tensor
	resultsRead []float32
}

func (l *learner) allocateBatch(s *torch.Scope) {
	n, b := l.BatchSize, &l.batch
	b.shardSize = n
	if l.device == torch.CPU {
		b.shardSize = min(n, l.ShardSize)
	}
	size := l.Network.Input.ObservationBytes()
	b.observations, b.next = torch.NewInput[byte](s, n*size), torch.NewInput[byte](s, n*size)
	b.actions = torch.NewInput[int64](s, n)
	b.returns, b.discounts = torch.NewInput[float32](s, n), torch.NewInput[float32](s, n)
	b.steps = torch.NewInput[float32](s, len(l.steps))
	b.resultsRead = make([]float32, 2*n+len(l.steps))
	b.results = s.Zeros(len(b.resultsRead))
}

// Update computes the gradient shard by shard, each on one thread, and adds the shards up in order.
// So the sum is the same for any number of threads, and each holds at most one shard's gradient.
func (l *learner) Update(batch Batch) (Update, error) {
	size := l.batch.shardSize
	added := make([]chan struct{}, (l.BatchSize+size-1)/size)
	for i := range added {
		added[i] = make(chan struct{})
	}
	err := l.pool.Each(len(added), func(s *torch.Scope, i int) {
		defer close(added[i])
		from, n := i*size, min(size, l.BatchSize-i*size)
		l.decode(batch, from, n)
		gradients := l.gradient(s, from, n)
		fold := s.Copy
		if i > 0 {
			<-added[i-1]
			fold = s.AddTo
		}
		for t, gradient := range gradients {
			fold(l.gradients[t], gradient)
		}
	})
	if err == nil {
		err = l.pool.Do(l.apply)
	}
	return l.results(), err
}

// decode fills the inputs of n samples. A GPU has one worker, so there the other threads help.
func (l *learner) decode(batch Batch, from, n int) {
	b, size := &l.batch, l.Network.Input.ObservationBytes()
	every := func(first, stride int) {
		for i := from + first; i < from+n; i += stride {
			t := batch(i, b.observations.Data[i*size:][:size], b.next.Data[i*size:][:size])
			b.actions.Data[i], b.returns.Data[i], b.discounts.Data[i] = int64(t.Action), t.Return, t.Discount
		}
	}
	stride := 1
	if l.device != torch.CPU {
		stride = l.Threads
	}
	var helpers sync.WaitGroup
	for first := 1; first < stride; first++ {
		helpers.Go(func() { every(first, stride) })
	}
	every(0, stride)
	helpers.Wait()
}

// gradient returns the gradient of n samples' share of the batch's mean loss.
func (l *learner) gradient(s *torch.Scope, from, n int) []torch.Tensor {
	b, size := &l.batch, l.Network.Input.ObservationBytes()
	losses, values := l.loss(s, transitions{
		observations: l.Network.Pixels(s, b.observations.Upload(s, from*size, n*size)),
		next:         l.Network.Pixels(s, b.next.Upload(s, from*size, n*size)),
		actions:      s.Reshape(b.actions.Upload(s, from, n), n, 1),
		returns:      s.Reshape(b.returns.Upload(s, from, n), n, 1),
		discounts:    s.Reshape(b.discounts.Upload(s, from, n), n, 1),
	})
	for i, result := range []torch.Tensor{losses, values} {
		s.Copy(s.Narrow(b.results, i*l.BatchSize+from, n), s.Reshape(s.Detach(result), n))
	}
	return s.Gradients(s.DivScalar(s.Sum(losses), float64(l.BatchSize)), l.trained.Parameters)
}

// apply clips the gradient as torch.nn.utils.clip_grad_norm_ does, takes Adam's step, and reads the
// results: the one point at which an update waits for a GPU's answer.
func (l *learner) apply(s *torch.Scope) {
	b, count := &l.batch, len(l.steps)
	for t := range l.steps {
		l.steps[t]++
		b.steps.Data[t] = float32(l.steps[t])
	}
	allSteps, steps := b.steps.Upload(s, 0, count), make([]torch.Tensor, count)
	norms := s.Narrow(b.results, 2*l.BatchSize, count)
	for t, gradient := range l.adam.Gradients {
		steps[t] = s.Narrow(allSteps, t, 1)
		s.Copy(s.Narrow(norms, t, 1), s.Norm(gradient))
	}
	limit := l.MaxGradientNorm
	if limit == 0 {
		limit = math.Inf(1)
	}
	s.Adam(l.adam, steps, s.ClampMin(s.DivScalar(s.AddScalar(s.Norm(norms), 1e-6), limit), 1))
	s.Read(b.results, b.resultsRead)
}

func (l *learner) results() Update {
	n, read := l.BatchSize, l.batch.resultsRead
	u := Update{TensorNorms: read[2*n:]}
	for i := range n {
		u.Loss += float64(read[i]) / float64(n)
		u.QMean += float64(read[n+i]) / float64(n)
	}
	for _, norm := range u.TensorNorms {
		u.GradientNorm = math.Hypot(u.GradientNorm, float64(norm))
	}
	return u
}
