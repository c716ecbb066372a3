//go:build libtorch

package agent

import (
	"math"

	"github.com/dqn/dqn/internal/network"
	"github.com/dqn/dqn/internal/torch"
)

// shard is n samples of one member's batch.
type shard struct {
	member, from, n int
	added           chan struct{} // closed once its gradient is in the sum
}

// Update computes the gradient shard by shard, each on one thread, and adds the shards up in order.
// So the sum is the same for any number of threads, and each holds at most one shard's gradient.
//
// The members of an ensemble each have a batch of their own, and their losses add.
func (l *learner) Update(batch Batch) (Update, error) {
	var shards []shard
	for member := range l.Network.Members {
		for from := 0; from < l.BatchSize; from += l.batch.shardSize {
			shards = append(shards, shard{member, member*l.BatchSize + from, min(l.batch.shardSize, l.BatchSize-from), make(chan struct{})})
		}
	}
	if err := l.drawNoise(batch.Noise, l.onlineNoise, l.targetNoise); err != nil {
		return Update{}, err
	}

	err := l.pool.Each(len(shards), func(s *torch.Scope, i int) {
		shard := shards[i]
		defer close(shard.added)
		l.decode(batch, shard)
		tensors, gradients := l.gradient(s, shard, shard.member == batch.TrunkMember)
		if i > 0 {
			<-shards[i-1].added
		}
		fold := s.AddTo
		if shard.from%l.BatchSize == 0 { // the first to write these tensors
			fold = s.Copy
		}
		for k, t := range tensors {
			fold(l.gradients[t], gradients[k])
		}
	})
	if err == nil {
		err = l.pool.Do(l.apply)
	}
	return l.results(), err
}

// gradient returns the gradient of a shard's share of its batch's mean loss, for the tensors that it trains.
func (l *learner) gradient(s *torch.Scope, shard shard, trainsTrunk bool) (tensors []int, gradients []torch.Tensor) {
	t := l.upload(s, shard)
	t.trainsTrunk = trainsTrunk
	losses, values, errors := l.loss(s, t)
	for i, result := range []torch.Tensor{losses, values, errors} {
		s.Copy(s.Narrow(l.batch.results, i*l.samples()+shard.from, shard.n), s.Reshape(s.Detach(result), shard.n))
	}

	var leaves []torch.Tensor
	for i, tensor := range l.Network.Tensors {
		if member := l.Network.Layers[tensor.Layer].Member; member == shard.member || member == network.Trunk && trainsTrunk {
			tensors, leaves = append(tensors, i), append(leaves, l.trained.Parameters[i])
		}
	}
	return tensors, s.Gradients(s.DivScalar(s.Sum(losses), float64(l.BatchSize)), leaves)
}

// apply clips the gradient as torch.nn.utils.clip_grad_norm_ does, takes Adam's step, and reads the
// results: the one point at which an update needs a GPU's answer.
func (l *learner) apply(s *torch.Scope) {
	b, count := &l.batch, len(l.steps)
	for t := range l.steps {
		l.steps[t]++
		b.steps.Data[t] = float32(l.steps[t])
	}
	allSteps, steps := b.steps.Upload(s, 0, count), make([]torch.Tensor, count)
	norms := s.Narrow(b.results, 3*l.samples(), count)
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
	n, read := l.samples(), l.batch.resultsRead
	u := Update{TensorNorms: read[3*n:]}
	if l.Prioritized {
		u.Errors = read[2*n : 3*n]
	}
	for i := range n {
		u.Loss += float64(read[i]) / float64(l.BatchSize)
		u.QMean += float64(read[n+i]) / float64(n)
	}
	for _, norm := range u.TensorNorms {
		u.GradientNorm = math.Hypot(u.GradientNorm, float64(norm))
	}
	return u
}
