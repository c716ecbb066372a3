package train

import (
	"fmt"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/plasticity"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/logging"
)

// reset redraws the chosen layers.
func (r *run) reset() error {
	reset, err := r.settings.Resets.of(r.net)
	if err != nil {
		return err
	}
	rng := r.seed.Stream("reset", r.Step)
	return r.intervene(&logging.Reset{}, reset, func(state learner.State, before *plasticity.Activity) (units int) {
		if r.settings.Resets.Method == resetWholeLayers {
			if listener, ok := r.agent.(agent.ResetListener); ok {
				listener.AfterReset()
			}
			return reset.ShrinkAndPerturb(state, rng)
		}
		if before == nil {
			return 0
		}
		return reset.ReDo(state, before, rng)
	})
}

// inject makes the plasticity injection, unless the weights came with one.
func (r *run) inject() error {
	state, err := r.learnerState()
	if err != nil || r.net.IsInjected(state.Online) {
		return err
	}
	head := plasticity.Reset{Network: r.net}
	for _, layer := range r.net.Layers {
		if layer.Twins != nil {
			head.Layers = append(head.Layers, layer.Twins[0])
		}
	}
	return r.intervene(&logging.Reset{Injection: true}, head, func(state learner.State, _ *plasticity.Activity) int {
		return plasticity.Inject(r.net, state, r.startWeights())
	})
}

// intervene lets a function change the learner's state, and logs what that did to some layers and to the activity on
// the same observations. The function gets that activity, or nil if the replay holds too few, and returns the
// number of units that it redrew.
func (r *run) intervene(row *logging.Reset, layers plasticity.Reset, change func(learner.State, *plasticity.Activity) int) error {
	state, err := r.learnerState()
	if err != nil {
		return err
	}
	before, err := r.probe()
	if err != nil {
		return err
	}
	for _, layer := range layers.Layers {
		row.Layers = append(row.Layers, r.net.Layers[layer].Name)
	}
	row.WeightNormBefore = logging.Num(layers.Norm(state.Online))
	row.Units = change(state, before)
	row.WeightNormAfter = logging.Num(layers.Norm(state.Online))
	if resets := &r.settings.Resets; resets.RestartRate && (row.Injection || resets.Method == resetWholeLayers) {
		state.Records.ResetAt = r.Step
	}
	if err := r.agent.Model().Restore(state); err != nil {
		return fmt.Errorf("after a reset: %w", err)
	}
	if before != nil {
		after, err := r.probe()
		if err != nil {
			return err
		}
		row.DormantRatioBefore, row.DormantRatioAfter = logging.Num(before.DormantRatio()), logging.Num(after.DormantRatio())
	}
	return r.write(row)
}
