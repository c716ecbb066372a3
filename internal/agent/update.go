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

	l.countStep()
	run := l.updateInParallel
	if l.Whole {
		run = l.updateInOneJob
	}
	err := run(batch, shards)
	return l.results(), err
}

func (l *learner) updateInParallel(batch Batch, shards []shard) error {
	err := l.pool.Each(len(shards), func(s *torch.Scope, i int) {
		defer close(shards[i].added)
		l.decode(batch, shards[i])
		tensors, gradients := l.gradient(s, shards[i], batch.TrunkMember)
		if i > 0 {
			<-shards[i-1].added
		}
		l.fold(s, shards[i], tensors, gradients)
	})
	if err == nil {
		err = l.pool.Do(func(s *torch.Scope) {
			l.prepareStep(s)
			s.Read(l.batch.results, l.batch.resultsRead)
		})
	}
	if err != nil {
		return err
	}
	return l.pool.Each(len(l.adam.pieces), l.step)
}

// updateInOneJob waits for the device only once, at the end, so all before that can be a graph.
func (l *learner) updateInOneJob(batch Batch, shards []shard) error {
	type updateGraph struct{ trunkMember int }
	for _, shard := range shards {
		l.decode(batch, shard)
	}
	return l.pool.Do(func(s *torch.Scope) {
		s.Replay(updateGraph{batch.TrunkMember}, func() {
			for _, shard := range shards {
				tensors, gradients := l.gradient(s, shard, batch.TrunkMember)
				l.fold(s, shard, tensors, gradients)
			}
			l.prepareStep(s)
			l.step(s, 0)
		})
		s.Read(l.batch.results, l.batch.resultsRead)
	})
}

// fold adds a shard's gradients to the sum.
func (l *learner) fold(s *torch.Scope, shard shard, tensors []int, gradients []torch.Tensor) {
	fold := s.AddTo
	if shard.from%l.BatchSize == 0 { // the first to write these tensors
		fold = s.Copy
	}
	for k, t := range tensors {
		fold(l.gradients[t], gradients[k])
	}
}

// gradient returns the gradient of a shard's share of its batch's mean loss, for the tensors that it trains.
func (l *learner) gradient(s *torch.Scope, shard shard, trunkMember int) (tensors []int, gradients []torch.Tensor) {
	t := l.upload(s, shard)
	t.trainsTrunk = shard.member == trunkMember
	losses, values, errors := l.loss(s, t)
	for i, result := range []torch.Tensor{losses, values, errors} {
		s.Copy(s.Narrow(l.batch.results, i*l.samples()+shard.from, shard.n), s.Reshape(s.Detach(result), shard.n))
	}

	var leaves []torch.Tensor
	for i, tensor := range l.Network.Tensors {
		if member := l.Network.Layers[tensor.Layer].Member; member == shard.member || member == network.Trunk && t.trainsTrunk {
			tensors, leaves = append(tensors, i), append(leaves, l.trained.Parameters[i])
		}
	}
	return tensors, s.Gradients(s.DivScalar(s.Sum(losses), float64(l.BatchSize)), leaves)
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
