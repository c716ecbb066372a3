//go:build libtorch

package auxiliary_test

import (
	"math"
	"strings"
	"testing"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

// ownLoss is a researcher's loss with one field. It reads the second step of each sequence.
type ownLoss func(s tensor.Scope, second agent.SequenceStep) (tensor.Tensor, []agent.Measurement)

func (ownLoss) Build(*nn.Builder) int { return 2 }

func (ownLoss) Fields() []agent.Field { return []agent.Field{{Name: "seen"}} }

func (l ownLoss) Loss(s tensor.Scope, _ learner.Nets, batch agent.Sequences) (tensor.Tensor, []agent.Measurement) {
	return l(s, batch.Steps[1])
}

// summedHead returns one loss for a whole shard.
type summedHead struct{ agent.ScalarHead }

func (summedHead) Loss(s tensor.Scope, q, target tensor.Tensor) tensor.Tensor {
	return s.SumOver(s.Huber(q, target), 0)
}

func withLoss(loss ownLoss) reference {
	return reference{Auxiliary: "mine", own: []agent.Component[agent.AuxiliaryLoss]{agent.Plain[agent.AuxiliaryLoss]("mine", loss)}}
}

// updateOnce learns from the whole replay, and returns the loss's field.
func (r reference) updateOnce(t *testing.T) (seen float64, err error) {
	l, losses := r.open(t, learner.Options{Device: "cpu"})
	update, err := learnFromAll(l, losses, r.replay(t, l.Network().Input))
	if err != nil {
		return 0, err
	}
	var row logging.Train
	losses.Measure(l.Network(), update, transitions)
	losses.Report(&row)
	return row.Extra["seen"].Float(), nil
}

// Of the replay's 12 transitions, the terminal one and the newest have no second step.
func TestAMeasurementWithoutCountsCountsEverySample(t *testing.T) {
	seen, err := withLoss(func(_ tensor.Scope, step agent.SequenceStep) (tensor.Tensor, []agent.Measurement) {
		return step.Rewards, []agent.Measurement{{Values: step.Played}}
	}).updateOnce(t)
	if err != nil || math.Abs(seen-10.0/12) > 1e-6 {
		t.Errorf("got %v, %v", seen, err)
	}
}

func TestALossOfTheWrongShapeIsRefusedByName(t *testing.T) {
	type step = agent.SequenceStep
	type measured = []agent.Measurement
	for want, r := range map[string]reference{
		"--auxiliary mine: the loss has shape [1 1], but must be a column": withLoss(func(s tensor.Scope, x step) (tensor.Tensor, measured) {
			return s.Mean(x.Rewards, 0), measured{{Values: x.Played}}
		}),
		"--auxiliary mine: the loss is nil": withLoss(func(_ tensor.Scope, x step) (tensor.Tensor, measured) {
			return nil, measured{{Values: x.Played}}
		}),
		"a measurement for each of its 1 Fields, and returned 0": withLoss(func(_ tensor.Scope, x step) (tensor.Tensor, measured) {
			return x.Rewards, nil
		}),
		"--auxiliary mine: Values of seen has shape": withLoss(func(_ tensor.Scope, x step) (tensor.Tensor, measured) {
			return x.Rewards, measured{{Values: x.Actions}}
		}),
		"--auxiliary mine: Counts of seen has shape": withLoss(func(s tensor.Scope, x step) (tensor.Tensor, measured) {
			return x.Rewards, measured{{Values: x.Played, Counts: s.Reshape(x.Played, -1)}}
		}),
		"the head's Loss has shape [1 1]": {head: summedHead{}},
	} {
		if _, err := r.updateOnce(t); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
