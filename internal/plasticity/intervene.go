package plasticity

import (
	"fmt"
	"math/rand/v2"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/logging"
)

// Subject is an agent at one step of its run, to be measured or reset.
type Subject struct {
	*Settings
	Agent agent.Agent
	Step  int
	State learner.State // a copy of the agent's
	Start []float32     // the weights that the run began with
	// Probe holds [ProbeSize] observations to measure the hidden units on, or none if the replay has too few.
	Probe [][]byte
}

// activity measures the hidden units of the agent as it is now. It returns nil without a probe.
func (s Subject) activity() (*Activity, error) {
	if s.Probe == nil {
		return nil, nil
	}
	return MeasureActivity(s.Agent.Model(), s.Probe, s.DormantThreshold)
}

// Reset redraws the layers that the settings choose, and returns the log's row of that.
func (s Subject) Reset(rng *rand.Rand) (*logging.Reset, error) {
	reset, err := s.of(s.Agent.Model().Network())
	if err != nil {
		return nil, err
	}
	row, before, err := s.describeBefore(reset)
	if err != nil {
		return nil, err
	}
	switch {
	case s.Method == resetWholeLayers:
		row.Units = reset.ShrinkAndPerturb(s.State, rng)
		s.restartRate()
		if listener, ok := s.Agent.(agent.ResetListener); ok {
			listener.AfterReset()
		}
	case before != nil:
		row.Units = reset.ReDo(s.State, before, rng)
	}
	return row, s.apply(reset, row)
}

// Inject makes the plasticity injection, and returns the log's row of that.
func (s Subject) Inject() (*logging.Reset, error) {
	head := Reset{Network: s.Agent.Model().Network()}
	for _, layer := range head.Network.Layers {
		if layer.Twins != nil {
			head.Layers = append(head.Layers, layer.Twins[0])
		}
	}
	row, _, err := s.describeBefore(head)
	if err != nil {
		return nil, err
	}
	row.Injection, row.Units = true, Inject(head.Network, s.State, s.Start)
	s.restartRate()
	return row, s.apply(head, row)
}

// restartRate has the learning rate start again from the top, so that new weights can be learnt however late they come.
func (s *Subject) restartRate() {
	if s.RestartRate {
		s.State.Records.ResetAt = s.Step
	}
}

// describeBefore begins the row of a change to some layers. It also returns the activity, or nil without a probe.
func (s Subject) describeBefore(changed Reset) (*logging.Reset, *Activity, error) {
	row := &logging.Reset{WeightNormBefore: logging.Num(changed.Norm(s.State.Online))}
	for _, layer := range changed.Layers {
		row.Layers = append(row.Layers, changed.Network.Layers[layer].Name)
	}
	before, err := s.activity()
	if before != nil {
		row.DormantRatioBefore = logging.Num(before.DormantRatio())
	}
	return row, before, err
}

// apply gives the agent the changed state, and completes the row.
func (s Subject) apply(changed Reset, row *logging.Reset) error {
	row.WeightNormAfter = logging.Num(changed.Norm(s.State.Online))
	if err := s.Agent.Model().Restore(s.State); err != nil {
		return fmt.Errorf("after a reset: %w", err)
	}
	after, err := s.activity()
	if after != nil {
		row.DormantRatioAfter = logging.Num(after.DormantRatio())
	}
	return err
}
