package pqn

import (
	"errors"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/logging"
)

// pqnAgent is an [agent.Agent].
type pqnAgent struct {
	*settings
	run      agent.Run
	learner  *qLearner
	explorer *kit.Explorer
	state    state
}

// state is what a checkpoint holds of the agent, beside its network and its explorer.
type state struct {
	Updates  int         `json:"updates"`
	Rollouts int         `json:"rollouts"`
	Rollout  kit.Rollout `json:"rollout"` // the one in progress
	Meter    kit.Meter   `json:"meter"`
}

const stateFile, stateVersion = "pqn", 2

func (a *pqnAgent) Model() learner.Model { return a.learner }

func (a *pqnAgent) Updates() int { return a.state.Updates }

func (a *pqnAgent) Act(step int, actors []agent.Actor) ([]agent.Decision, error) {
	estimates, err := a.learner.estimate(kit.Observations(actors))
	if err != nil {
		return nil, err
	}
	transitions := make([]kit.Transition, len(actors))
	for i, estimate := range estimates {
		transitions[i].Value = estimate.Max()
	}
	a.state.Rollout.Begin(transitions)
	return a.explorer.Act(step, actors, estimates)
}

func (a *pqnAgent) Evaluate(actors []agent.Actor) ([]agent.Decision, error) {
	estimates, err := a.learner.estimate(kit.Observations(actors))
	if err != nil {
		return nil, err
	}
	return a.explorer.Evaluate(actors, estimates)
}

// Learn does nothing, since a rollout is learnt from only once it is full.
func (*pqnAgent) Learn(int, agent.Replay) error { return nil }

// Observe completes each actor's latest transition, and learns if that fills the rollout.
func (a *pqnAgent) Observe(step int, outcomes []agent.Outcome, buffer agent.Replay) error {
	a.explorer.Observe(outcomes)
	rollout := a.state.Rollout
	rollout.Observe(outcomes)
	full := rollout.Len() == a.Length
	cut := rollout.Cut(full)
	var following [][]byte
	for _, actor := range cut {
		following = append(following, outcomes[actor].Next)
	}
	estimates, err := a.learner.estimate(following)
	if err != nil {
		return err
	}
	for i, actor := range cut {
		rollout.Latest(actor).NextValue = estimates[i].Max()
	}
	if !full {
		return nil
	}
	return a.learnRollout(step-a.Length*a.run.Stride, buffer)
}

// learnRollout fits Q to the λ-returns of the rollout that began at a step. They stay fixed through all epochs.
func (a *pqnAgent) learnRollout(began int, buffer agent.Replay) error {
	var returns []float32
	for _, transitions := range a.state.Rollout {
		returns = append(returns, lambdaReturns(transitions, a.run.Gamma, a.lambda)...)
	}
	a.state.Meter.AddEach("return", returns)
	l := a.learner
	for epoch := range a.Epochs {
		for _, minibatch := range a.Shuffle(a.run, a.state.Rollouts, epoch, 1) {
			l.Fill(func(i int) {
				id := buffer.At(minibatch[i])
				t := buffer.Read(id, l.observations.Row(i), nil)
				l.actions.Row(i)[0], l.returns.Row(i)[0] = int64(t.Action), returns[minibatch[i]]
				l.auxiliaries.Fill(i, buffer, id, kit.Transforms{})
			})
			if err := l.Queue(learner.Samples{Step: began}, a.measure); err != nil {
				return err
			}
			a.state.Updates++
		}
	}
	a.state.Rollouts++
	a.state.Rollout = nil
	return nil
}

// measure adds an update to the meters, unless it has diverged.
func (a *pqnAgent) measure(update learner.Update) error {
	if err := update.Err(); err != nil {
		return err
	}
	a.state.Meter.Add("loss", update.Loss)
	a.state.Meter.Add("gradient_norm", update.GradientNorm)
	a.state.Meter.AddEach("q", update.Reports["q"])
	a.learner.auxiliaries.Measure(a.learner.Network(), update, a.BatchSize(a.run))
	return nil
}

// Restart gives up the rollout in progress.
func (a *pqnAgent) Restart(int) {
	a.explorer.Restart()
	a.state.Rollout = nil
}

func (a *pqnAgent) Report(step int, row *logging.Train) error {
	m := a.state.Meter
	defer clear(m)
	a.explorer.Report(step, row)
	row.Loss, row.GradNorm, row.QMean = m.Mean("loss"), m.Mean("gradient_norm"), m.Mean("q")
	row.Extra = logging.Fields{"rollouts": logging.Num(float64(a.state.Rollouts)), "lambda_return_mean": m.Mean("return")}
	return nil
}

func (a *pqnAgent) Save(files agent.Files) error {
	return errors.Join(files.PutJSON(stateFile, stateVersion, a.state), a.explorer.Save(files))
}

func (a *pqnAgent) Load(files agent.Files) error {
	return errors.Join(files.GetJSON(stateFile, stateVersion, &a.state), a.explorer.Load(files))
}
