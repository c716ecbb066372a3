package dqn

import (
	"errors"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/replay"
)

// dqnAgent is an [agent.Agent].
type dqnAgent struct {
	*settings
	run         agent.Run
	learner     Learner
	explorer    *kit.Explorer
	auxiliaries *kit.Auxiliaries
	state       state
	staged      []replay.ID // the transitions in the learner's batch, until they are learnt from; nil between vector steps
}

// state is what a checkpoint holds of the agent, beside its networks and its explorer.
type state struct {
	Updates      int           `json:"updates"`
	TargetCopies int           `json:"target_copies"`
	LearnFrom    int           `json:"learn_from"`         // the step at which updates begin
	ResetAt      int           `json:"reset_at,omitempty"` // the updates before the latest reset
	Augmenter    kit.Augmenter `json:"bandit"`
	Meter        kit.Meter     `json:"meter"`
}

const stateFile, stateVersion = "dqn", 1

func newAgent(s *settings, run agent.Run, l Learner, auxiliaries *kit.Auxiliaries) *dqnAgent {
	return &dqnAgent{
		settings:    s,
		run:         run,
		learner:     l,
		explorer:    kit.NewExplorer(&s.exploration, run.Actors, s.Warmup),
		auxiliaries: auxiliaries,
		state:       state{LearnFrom: s.Warmup, Augmenter: kit.NewAugmenter(s.augmentation, run), Meter: kit.Meter{}},
	}
}

func (a *dqnAgent) Model() learner.Model { return a.learner }

func (a *dqnAgent) Updates() int { return a.state.Updates }

// Act runs the network during warm-up too, since the loop needs the values.
func (a *dqnAgent) Act(step int, actors []agent.Actor) ([]agent.Decision, error) {
	estimates, err := a.estimate(actors, nn.FactorizedNoise(a.run.Rand("acting noise", step)))
	if err != nil {
		return nil, err
	}
	return a.explorer.Act(step, actors, estimates)
}

// Evaluate uses the noisy layers' means, and no bonus.
func (a *dqnAgent) Evaluate(actors []agent.Actor) ([]agent.Decision, error) {
	estimates, err := a.estimate(actors, nil)
	if err != nil {
		return nil, err
	}
	return a.explorer.Evaluate(actors, estimates)
}

func (a *dqnAgent) estimate(actors []agent.Actor, noise nn.Noise) ([]kit.QValues, error) {
	estimates, err := a.learner.Values(kit.Observations(actors), noise, func(i int, fractions []float32) { drawFractions(actors[i].Rand, fractions) })
	for i := range estimates {
		estimates[i].Legal = kit.LegalActions(a.run.Spec, actors[i].Observation)
	}
	return estimates, err
}

func (a *dqnAgent) Observe(step int, outcomes []agent.Outcome, _ agent.Replay) error {
	a.explorer.Observe(outcomes)
	a.state.Augmenter.Observe(step, a.state.Updates, outcomes)
	return nil
}

// Restart lets the replay fill again before it is learnt from.
func (a *dqnAgent) Restart(step int) {
	a.explorer.Restart()
	a.state.LearnFrom = step + a.Warmup
}

func (a *dqnAgent) Report(step int, row *logging.Train) error {
	m := a.state.Meter
	defer clear(m)
	a.explorer.Report(step, row)
	row.TargetCopies = a.state.TargetCopies
	row.Loss, row.GradNorm, row.QMean = m.Mean("loss"), m.Mean("gradient_norm"), m.Mean("q")
	if a.Prioritized {
		row.Beta, row.WeightMean = logging.Num(a.Beta(step)), m.Mean("weight")
	}
	if n, gamma := a.horizon(); a.annealing.updates > 0 {
		row.Extra = logging.Fields{"multi_step": logging.Num(float64(n)), "gamma": logging.Num(gamma)}
	}
	a.state.Augmenter.Report(row)
	if !a.noisy {
		return nil
	}
	learnt, err := a.learner.State()
	if err != nil {
		return err
	}
	row.NoiseMagnitude = logging.Num(a.learner.Network().MeanMagnitude(learnt.Online, nn.Layer.Sigmas))
	return nil
}

func (a *dqnAgent) Save(files agent.Files) error {
	return errors.Join(files.PutJSON(stateFile, stateVersion, a.state), a.explorer.Save(files))
}

func (a *dqnAgent) Load(files agent.Files) error {
	return errors.Join(files.GetJSON(stateFile, stateVersion, &a.state), a.explorer.Load(files))
}
