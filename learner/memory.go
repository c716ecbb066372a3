package learner

// UpdateBytes estimates the memory that an update takes beside the weights, the moments and the inputs. Each thread
// holds one shard's activations and gradient, as floats of 4 bytes. It is 0 on a GPU, whose memory is its own.
func (l *Learner) UpdateBytes() int {
	if l.pool.OnGPU() {
		return 0
	}
	net, objective, size := l.Network(), l.config.Objective, l.shardSize()
	activations := net.Input.ObservationBytes() + net.ConvolutionOutputs
	for _, layer := range net.Layers {
		activations += layer.Units
	}
	shards := objective.Batches * ((objective.BatchSize + size - 1) / size)
	return min(l.config.Workers(), shards) * (size*activations + net.Size) * 4
}
