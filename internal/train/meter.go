package train

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/dqn/dqn/internal/agent"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/logging"
)

// meter gathers what the next train row reports.
type meter struct {
	Loss, GradientNorm, Q, Advantage, Reward stats.Running
	Uncertainty, Weight                      stats.Running

	Actions                    []float64 // how often each was taken
	Greedy, Repeated, Rewarded float64   // steps
}

func (m *meter) addAction(e agent.Estimate, action int, epsilon float64, repeated bool) {
	q := e.Q
	if m.Actions == nil {
		m.Actions = make([]float64, len(q))
	}
	m.Actions[action]++
	m.Advantage.Add(float64(q[action]) - agent.StateValue(q, epsilon))
	if q[action] == slices.Max(q) {
		m.Greedy++
	}
	if repeated {
		m.Repeated++
	}
	if e.Sigma != nil {
		m.Uncertainty.Add(float64(e.Sigma[action]))
	}
}

func (m *meter) addUpdate(u agent.Update, weights []float32) {
	for _, w := range weights {
		m.Weight.Add(float64(w))
	}
	m.Loss.Add(u.Loss)
	m.GradientNorm.Add(u.GradientNorm)
	m.Q.Add(u.QMean)
}

// logTraining reports the meter, which holds at least one vector step, and clears it.
func (r *run) logTraining() error {
	row := r.trainRow()
	if err := r.addOptions(row); err != nil {
		return err
	}
	r.Meter = meter{}
	return r.write(row, r.perfRow())
}

func (r *run) trainRow() *logging.Train {
	m, num := r.Meter, logging.Num
	var epsilon stats.Running
	for actor := range r.config.NumEnvs {
		epsilon.Add(r.config.Exploration().Epsilon(actor, r.sinceWarmup()))
	}
	steps := m.Reward.Count
	shares := floats.ScaleTo(make([]float64, len(m.Actions)), 1/steps, m.Actions)
	return &logging.Train{
		Updates: r.Updates, TargetCopies: r.TargetCopies, Episodes: r.Episodes,
		Epsilon: num(epsilon.Mean()), Loss: num(m.Loss.Mean()), GradNorm: num(m.GradientNorm.Mean()), QMean: num(m.Q.Mean()),
		AdvantageMax: num(m.Advantage.Max()), AdvantageMin: num(m.Advantage.Min()),
		ReturnMean: num(stats.Mean(r.RecentReturns)),
		RewardMean: num(m.Reward.Mean()), RewardStd: num(math.Sqrt(m.Reward.Variance())),
		RewardMin: num(m.Reward.Min()), RewardMax: num(m.Reward.Max()), RewardNonzero: num(m.Rewarded / steps),
		ActionEntropy: num(stat.Entropy(shares)), ActionTopShare: num(slices.Max(shares)), GreedyShare: num(m.Greedy / steps),
	}
}

// addOptions adds the fields that show each option at work.
func (r *run) addOptions(row *logging.Train) error {
	c, m, num := r.config, r.Meter, logging.Num
	row.Uncertainty = num(m.Uncertainty.Mean())
	if c.Reward == "scale" {
		row.RewardScale = num(r.scaler.Factor())
	}
	if c.Explore == "epsilon-z" {
		row.RepeatShare = num(m.Repeated / m.Reward.Count)
	}
	if c.PER {
		row.Beta, row.WeightMean = num(c.Beta().At(r.sinceWarmup())), num(m.Weight.Mean())
	}
	if r.Bandit != nil {
		row.Arm, row.ArmCounts = r.Bandit.Name(), slices.Clone(r.Bandit.Counts)
	}
	if !c.Noisy {
		return nil
	}
	state, err := r.learnerState()
	row.NoiseMagnitude = num(agent.NoiseMagnitude(r.net, state.Online))
	return err
}
