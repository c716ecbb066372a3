package learner

import (
	"math/bits"

	"github.com/dqn/dqn/internal/torch"
)

// Shard is some neighbouring samples of one batch.
type Shard struct {
	Batch, Variant int

	from, n int // among all the update's samples
	number  int // among the update's shards
	stage   int // where a queued update's inputs are; 0 if they have yet to be uploaded
	worker  torch.Worker
}

// sharding is how the CPU cuts an update. It follows from the network and the batch alone, so the rounding does too.
//
// The shards are dealt to some lanes. A lane takes its shards one after another, and adds up their gradients in a vector of
// its own. Lanes run side by side, and threads that have none share the lanes' kernels.
type sharding struct {
	size  int // the most samples in a shard
	lanes int
}

const (
	shardFloats  = 8 << 20 // the most activations of a shard
	laneFloats   = 5 << 20 // the most gradients of all lanes, if there are more than two
	cachedFloats = 1 << 18 // what a core's cache holds
	mostLanes    = 8
	// Each shard reads all the weights, which fewer samples than this would not repay.
	leastShard = 16
	// threadWork is the multiplications that repay a thread's joining in.
	threadWork = 1 << 20
)

// activations returns about how many floats the network computes from one observation.
func (l *Learner) activations() int {
	net := l.Network()
	floats := net.Input.ObservationBytes() + net.ConvolutionOutputs
	for _, layer := range net.Layers {
		floats += layer.Units
	}
	return floats
}

// threadsFor returns how many threads a pass over some samples can keep busy.
func (l *Learner) threadsFor(samples int) int {
	if l.config.ShardSize > 0 {
		return samples
	}
	const perOutput = 100 // of a convolution, roughly
	return max(samples*(l.Network().Size+perOutput*l.Network().ConvolutionOutputs)/threadWork, 1)
}

// mostSamples returns how many observations the CPU takes through the network at once.
func (l *Learner) mostSamples() int {
	if l.config.ShardSize > 0 {
		return l.config.ShardSize
	}
	return powerOfTwo(max(shardFloats/l.activations(), leastShard))
}

// powerOfTwo returns the largest one that is at most n, or 1.
func powerOfTwo(n int) int { return 1 << (bits.Len(uint(max(n, 1))) - 1) }

func (l *Learner) planSharding() sharding {
	objective, weights := l.config.Objective, l.Network().Size
	if l.config.Unsharded {
		return sharding{size: objective.BatchSize, lanes: 1}
	}
	size := l.mostSamples()
	lanes := powerOfTwo(min(max(laneFloats/weights, 2), mostLanes, l.threadsFor(objective.samples())))
	// Two lanes wait for each other less than two threads in one do. So a batch is halved, although each half reads all the
	// weights, if those stay in the cache or are fewer than its activations.
	half := (objective.BatchSize + 1) / 2
	if lanes > 1 && objective.Batches == 1 && half >= leastShard && weights <= max(cachedFloats, half*l.activations()) {
		size = min(size, half)
	}
	sequence := max(objective.Sequence, 1)
	size = min(objective.BatchSize, max(size/sequence, 1)*sequence)
	return sharding{size: size, lanes: min(lanes, objective.Batches*((objective.BatchSize+size-1)/size))}
}

// shards cuts the batches of an update.
func (l *Learner) shards(variant, stage int) (shards []Shard) {
	objective, size := l.config.Objective, l.sharding.size
	for batch := range objective.Batches {
		for from := 0; from < objective.BatchSize; from += size {
			shards = append(shards, Shard{
				Batch: batch, Variant: variant, number: len(shards), stage: stage,
				from: batch*objective.BatchSize + from, n: min(size, objective.BatchSize-from),
			})
		}
	}
	return shards
}

// UpdateBytes estimates the memory that an update takes beside the weights, the moments and the inputs: a shard's
// activations for each lane at work, and the further lanes' gradients. It is 0 on a GPU, whose memory is its own.
func (l *Learner) UpdateBytes() int {
	if l.pool.OnGPU() {
		return 0
	}
	const floatBytes = 4
	working := min(l.config.Crew.Size(), l.sharding.lanes)
	return floatBytes * (working*l.sharding.size*l.activations() + (l.sharding.lanes-1)*l.Network().Size)
}
