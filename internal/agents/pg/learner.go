package pg

import (
	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
)

// learnerConfig describes a policyLearner.
type learnerConfig struct {
	learner.Options
	Network         *nn.Network
	Optimizer       learner.Optimizer
	Loss            lossSettings
	Auxiliaries     *kit.Auxiliaries // may be nil
	Actors, Players int
	BatchSize       int
	Sequence        int // the samples of one actor that a recurrent network reads in order; otherwise 1
	Augmented       bool
}

// policyLearner is a policy network with its loss.
type policyLearner struct {
	*learner.Learner
	config learnerConfig

	observations, augmented *learner.Table[byte] // the second is nil without augmentation
	actions                 *learner.Table[int64]
	vectors                 *learner.Table[float32] // nil unless actions are continuous
	numbers, memories       *learner.Table[float32] // the second is nil without a recurrent network
}

func openLearner(config learnerConfig) (_ *policyLearner, err error) {
	var inputs learner.Inputs
	l := &policyLearner{config: config, observations: inputs.Observations(), actions: inputs.Indices(), numbers: inputs.Floats(columnCount)}
	net := config.Network
	if config.Augmented {
		l.augmented = inputs.Observations()
	}
	if net.MemorySize > 0 {
		l.memories = inputs.Floats(net.MemorySize)
	}
	if dims := net.Input.ActionDims; dims > 0 {
		l.vectors = inputs.Floats(dims)
	}
	whole := learner.Config{
		Options: config.Options, Network: net, Optimizer: config.Optimizer,
		Forward: learner.Forward{
			Actors: config.Actors, Players: config.Players, Compute: forward,
			Results: net.Input.Actions + 2*net.Input.ActionDims + 1 + net.MemorySize, Draws: net.MemorySize,
		},
		Objective: learner.Objective{
			Batches: 1, BatchSize: config.BatchSize, Sequence: config.Sequence, Inputs: inputs, Loss: l.loss,
			Reports: []string{"log_ratio", "entropy", "policy_loss", "value_loss", "augmentation_loss"},
		},
	}
	config.Auxiliaries.Attach(&whole)
	l.Learner, err = learner.Open(whole)
	return l, err
}

// sample is a transition as the loss needs it.
type sample struct {
	index                  int       // in the loop's buffer
	vector                 []float32 // a continuous action
	logProbability, value  float32
	advantage, valueTarget float64
	weight                 float32
	// For a recurrent network: the memory before it, if it is the first of its sequence, and whether it is the
	// first of its episode.
	memory       []float32
	startEpisode bool
}

// put writes the i-th row of every table but those of the observations.
func (l *policyLearner) put(i, action int, s sample) {
	l.actions.Row(i)[0] = int64(action)
	numbers := l.numbers.Row(i)
	numbers[columnLogProbability], numbers[columnValue], numbers[columnWeight] = s.logProbability, s.value, s.weight
	numbers[columnAdvantage], numbers[columnReturn] = float32(s.advantage), float32(s.valueTarget)
	numbers[columnContinues] = 1
	if s.startEpisode {
		numbers[columnContinues] = 0
	}
	if l.vectors != nil {
		copy(l.vectors.Row(i), s.vector)
	}
	if l.memories != nil {
		copy(l.memories.Row(i), s.memory)
	}
}
