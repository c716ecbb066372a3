//go:build libtorch

package learner_test

import (
	"slices"
	"testing"

	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

func TestAQueuedUpdateKeepsItsSamplesWhileTheNextAreStaged(t *testing.T) {
	var inputs learner.Inputs
	observations, labels := inputs.Observations(), inputs.Floats(1)
	l := open(t, func(b *nn.Builder) { b.Dense("linear", 1, nn.Uniform) }, learner.Objective{
		Batches: 1, BatchSize: 1, Inputs: inputs, Reports: []string{"label"},
		Loss: func(s tensor.Scope, nets learner.Nets, shard learner.Shard) (tensor.Tensor, learner.Reports) {
			return nets.Trained.Head(s, 0, nets.Trained.Features(s, observations.Of(shard))), learner.Reports{"label": labels.Of(shard)}
		},
	}, true)
	label := func(value float32) *learner.Learner {
		labels.Row(0)[0] = value
		return l
	}
	var seen []float32
	done := func(update learner.Update) error {
		seen = append(seen, update.Reports["label"]...)
		return nil
	}
	expect := func(after string, err error, want ...float32) {
		t.Helper()
		if err != nil || !slices.Equal(seen, want) {
			t.Fatalf("after %s the finished updates are %v, want %v (%v)", after, seen, want, err)
		}
	}
	expect("queueing one", label(1).Queue(learner.Samples{}, done))
	expect("staging the next", label(9).Stage())
	expect("staging it again", label(2).Stage())
	expect("queueing that", l.Queue(learner.Samples{}, done), 1)
	expect("queueing the same samples", l.Queue(learner.Samples{}, done), 1, 2)
	expect("queueing others", label(3).Queue(learner.Samples{}, done), 1, 2, 2)
	_, err := l.Infer([][]byte{{0, 0}}, nil, nil)
	expect("acting", err, 1, 2, 2, 3)
	expect("waiting for nothing", l.Wait(), 1, 2, 2, 3)
}
