package train

import (
	"github.com/dqn/dqn/internal/plasticity"
	"github.com/dqn/dqn/logging"
)

// subject returns the agent as package plasticity measures and resets it. The probe has an observation from each of
// equal stretches of the replay, since a repeat would lower the rank.
func (r *run) subject() (plasticity.Subject, error) {
	state, err := r.learnerState()
	s := plasticity.Subject{Settings: &r.settings.Resets, Agent: r.agent, Step: r.Step, State: state, Start: r.startWeights()}
	n, ready := plasticity.ProbeSize(r.net), r.replay.Ready()
	if ready < n {
		return s, err
	}
	rng := r.seed.Stream("diagnostics", r.Step)
	for i := range n {
		from, to := i*ready/n, (i+1)*ready/n
		observation := make([]byte, r.net.Input.ObservationBytes())
		r.replay.Read(r.replay.At(from+rng.IntN(to-from)), observation, nil)
		s.Probe = append(s.Probe, observation)
	}
	return s, err
}

func (r *run) logPlasticity() error {
	subject, err := r.subject()
	if err != nil {
		return err
	}
	row, layers, err := subject.Rows()
	if err != nil {
		return err
	}
	if r.settings.Learner.Remedies.ReplacementRate > 0 {
		row.UnitsReplaced = logging.Num(float64(subject.State.Records.Replaced))
	}
	if err := r.write(row); err != nil || !r.settings.Watching.ByLayer {
		return err
	}
	return r.write(layers...)
}

func (r *run) reset() error {
	subject, err := r.subject()
	if err != nil {
		return err
	}
	row, err := subject.Reset(r.seed.Stream("reset", r.Step))
	if err != nil {
		return err
	}
	return r.write(row)
}

// inject makes the plasticity injection, unless the weights came with one.
func (r *run) inject() error {
	subject, err := r.subject()
	if err != nil || r.net.IsInjected(subject.State.Online) {
		return err
	}
	row, err := subject.Inject()
	if err != nil {
		return err
	}
	return r.write(row)
}
