//go:build libtorch

package agent

import (
	"sync"

	"github.com/dqn/dqn/internal/torch"
)

// batchInputs are an update's inputs, and the tensor that takes everything read back from it: each
// sample's loss, Q-value and error in three runs, and then each tensor's gradient norm.
type batchInputs struct {
	shardSize                   int
	observations, next          []*torch.Input[byte] // by view
	actions                     *torch.Input[int64]
	returns, discounts, weights *torch.Input[float32]

	results     torch.Tensor
	resultsRead []float32
}

// samples returns the number of transitions in an update.
func (l *learner) samples() int { return l.Network.Members * l.BatchSize }

func (l *learner) allocateBatch(s *torch.Scope) {
	n, b := l.samples(), &l.batch
	b.shardSize = l.BatchSize
	if !l.Whole {
		b.shardSize = min(l.BatchSize, l.ShardSize)
	}
	size := l.Network.Input.ObservationBytes()
	for range l.Views {
		b.observations, b.next = append(b.observations, torch.NewInput[byte](s, n*size)), append(b.next, torch.NewInput[byte](s, n*size))
	}
	b.actions = torch.NewInput[int64](s, n)
	b.returns, b.discounts, b.weights = torch.NewInput[float32](s, n), torch.NewInput[float32](s, n), torch.NewInput[float32](s, n)
	b.resultsRead = make([]float32, 3*n+len(l.steps))
	b.results = s.Zeros(len(b.resultsRead))
}

// decode fills a shard's inputs. A GPU has one worker, so there the other threads help.
func (l *learner) decode(batch Batch, shard shard) {
	stride := 1
	if l.Whole {
		stride = l.Threads
	}
	every := func(first int) {
		for i := shard.from + first; i < shard.from+shard.n; i += stride {
			l.decodeSample(batch, i)
		}
	}
	var helpers sync.WaitGroup
	for first := 1; first < stride; first++ {
		helpers.Go(func() { every(first) })
	}
	every(0)
	helpers.Wait()
}

func (l *learner) decodeSample(batch Batch, i int) {
	b, size := &l.batch, l.Network.Input.ObservationBytes()
	room := func(input *torch.Input[byte]) []byte { return input.Data[i*size:][:size] }
	t := batch.Read(i, room(b.observations[0]), room(b.next[0]))
	b.actions.Data[i], b.returns.Data[i], b.discounts.Data[i], b.weights.Data[i] = int64(t.Action), t.Return, t.Discount, batch.Weights[i]
	if l.Views == 1 {
		return
	}
	augment := batch.Augment(i)
	for _, views := range [][]*torch.Input[byte]{b.observations, b.next} {
		for view := len(views) - 1; view >= 0; view-- { // the first is the source, so it changes last
			copy(room(views[view]), room(views[0]))
			augment(view, room(views[view]))
		}
	}
}

// upload returns a shard's inputs as tensors on the device.
func (l *learner) upload(s *torch.Scope, shard shard) transitions {
	b, size, from, n := &l.batch, l.Network.Input.ObservationBytes(), shard.from, shard.n
	column := func(input *torch.Input[float32]) torch.Tensor { return s.Reshape(input.Upload(s, from, n), n, 1) }
	images := func(views []*torch.Input[byte]) (pixels []torch.Tensor) {
		for _, view := range views {
			pixels = append(pixels, l.Network.Pixels(s, view.Upload(s, from*size, n*size)))
		}
		return pixels
	}
	return transitions{
		member: shard.member, observations: images(b.observations), next: images(b.next), actions: b.actions.Upload(s, from, n),
		returns: column(b.returns), discounts: column(b.discounts), weights: column(b.weights),
	}
}

// drawNoise draws new noise for the noisy layers, if the network has any.
func (l *learner) drawNoise(noise Noise, inputs ...*torch.Input[float32]) error {
	if l.Network.NoiseSize == 0 {
		return nil
	}
	return l.pool.Do(func(s *torch.Scope) {
		for _, input := range inputs {
			noise(input.Data)
			input.Upload(s, 0, len(input.Data))
		}
	})
}
