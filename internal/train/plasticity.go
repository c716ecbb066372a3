package train

import (
	"github.com/dqn/dqn/internal/agent"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/logging"
)

// probe measures the hidden units on observations from the replay, or returns nil if it holds too
// few. It takes one from each of equal stretches, since a repeat would lower the rank.
func (r *run) probe() (*agent.Activity, error) {
	n, ready := agent.ProbeSize(r.net), r.replay.Ready()
	if ready < n {
		return nil, nil
	}
	rng, observations := r.seed.Stream("diagnostics", r.Step), make([][]byte, n)
	for i := range observations {
		from, to := i*ready/n, (i+1)*ready/n
		observations[i] = make([]byte, r.net.Input.ObservationBytes())
		r.replay.Read(r.replay.At(from+rng.IntN(to-from)), observations[i], nil)
	}
	return agent.MeasureActivity(r.learner, r.net, observations)
}

func (r *run) logPlasticity() error {
	state, err := r.learnerState()
	if err != nil {
		return err
	}
	activity, err := r.probe()
	if err != nil {
		return err
	}
	row := &logging.Plasticity{
		WeightMagnitude: logging.Num(agent.WeightMagnitude(state.Online)),
		WeightRank:      logging.Num(agent.WeightRank(r.net, state.Online)),
	}
	if activity != nil {
		row.DormantRatio, row.DeadFraction = logging.Num(activity.DormantRatio()), logging.Num(activity.DeadFraction())
		row.FeatureRank = logging.Num(activity.FeatureRank())
	}
	return r.write(row)
}

// reset redraws the chosen layers, and logs what that did to the same observations.
func (r *run) reset() error {
	reset, err := r.config.Reset(r.net)
	if err != nil {
		return err
	}
	state, err := r.learnerState()
	if err != nil {
		return err
	}
	before, err := r.probe()
	if err != nil {
		return err
	}
	row := &logging.Reset{WeightNormBefore: logging.Num(reset.Norm(state.Online))}
	for _, layer := range reset.Layers {
		row.Layers = append(row.Layers, r.net.Layers[layer].Name)
	}

	if rng := r.seed.Stream("reset", r.Step); r.config.ResetMethod == config.ResetWhole {
		row.Units = reset.Whole(state, rng)
	} else if before != nil {
		row.Units = reset.Dormant(state, before, rng)
	}
	if err := r.learner.Restore(state); err != nil {
		return err
	}

	row.WeightNormAfter = logging.Num(reset.Norm(state.Online))
	if before != nil {
		after, err := r.probe()
		if err != nil {
			return err
		}
		row.DormantRatioBefore, row.DormantRatioAfter = logging.Num(before.DormantRatio()), logging.Num(after.DormantRatio())
	}
	return r.write(row)
}
