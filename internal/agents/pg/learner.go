package pg

import (
	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
)

// learnerConfig describes a policyLearner.
type learnerConfig struct {
	learner.Options
	Network         *nn.Network
	Actions         actionSpace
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
	clip   float64 // PPO's c for the next update

	observations, augmented *learner.Table[byte] // the second is nil without augmentation
	actions                 *learner.Table[float32]
	numbers, memories       *learner.Table[float32] // the second is nil without a recurrent network
}

func openLearner(config learnerConfig) (_ *policyLearner, err error) {
	var inputs learner.Inputs
	l := &policyLearner{config: config, clip: config.Loss.Clip, observations: inputs.Observations(), actions: inputs.Floats(config.Actions.outputs()), numbers: inputs.Floats(columnCount)}
	net := config.Network
	if config.Augmented {
		l.augmented = inputs.Observations()
	}
	if net.MemorySize > 0 {
		l.memories = inputs.Floats(net.MemorySize)
	}
	whole := learner.Config{
		Options: config.Options, Network: net, Optimizer: config.Optimizer,
		Forward: learner.Forward{
			Actors: config.Actors, Players: config.Players, Compute: config.Actions.forward,
			Results: config.Actions.options + 2*config.Actions.dims + 1 + net.MemorySize, Draws: net.MemorySize,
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
	vector                 []float32 // the action as it was drawn, unless it is discrete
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
	l.config.Actions.encode(l.actions.Row(i), envwrap.Action{Index: action, Vector: s.vector})
	numbers := l.numbers.Row(i)
	numbers[columnLogProbability], numbers[columnValue], numbers[columnWeight] = s.logProbability, s.value, s.weight
	numbers[columnAdvantage], numbers[columnReturn] = float32(s.advantage), float32(s.valueTarget)
	numbers[columnContinues], numbers[columnClip] = 1, float32(l.clip)
	if s.startEpisode {
		numbers[columnContinues] = 0
	}
	if l.memories != nil {
		copy(l.memories.Row(i), s.memory)
	}
}
