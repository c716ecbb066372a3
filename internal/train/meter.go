package train

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/logging"
)

// meter sums up the actions and the raw rewards since the last train row.
type meter struct {
	Reward     stats.Running `json:"reward"`
	Rewarded   float64       `json:"rewarded"`            // how many rewards were not zero
	Actions    []float64     `json:"actions"`             // how often each was taken
	Components stats.Running `json:"components,omitzero"` // of continuous actions
}

// add takes in one of the given number of actions, with its reward.
func (m *meter) add(action envwrap.Action, actions int, reward float64) {
	if m.Actions == nil {
		m.Actions = make([]float64, actions)
	}
	if actions > 0 {
		m.Actions[action.Index]++
	}
	for _, x := range action.Vector {
		m.Components.Add(float64(x))
	}
	m.Reward.Add(reward)
	if reward != 0 {
		m.Rewarded++
	}
}

// logTraining reports the loop's meter and the agent's, which hold at least one vector step, and clears them.
func (r *run) logTraining() error {
	row, offered := r.trainRow(), r.spreadFields()
	r.Meter = meter{}
	if err := r.agent.Report(r.Step, row); err != nil {
		return err
	}
	for _, field := range r.settings.Agent.Fields {
		if value, ok := offered[field.Name]; ok {
			if row.Extra == nil {
				row.Extra = logging.Fields{}
			}
			row.Extra[field.Name] = logging.Num(value)
		}
	}
	for name := range row.Extra {
		if !slices.ContainsFunc(r.settings.Agent.Fields, func(f agent.Field) bool { return f.Name == name }) {
			return fmt.Errorf("the agent reports %q, which is not among its definition's Fields", name)
		}
	}
	if r.needs.Auxiliaries != nil {
		r.needs.Auxiliaries.Report(row)
	}
	if err := r.write(row, r.perfRow()); err != nil {
		return err
	}
	return r.logCurriculum()
}

// spreadFields returns the values of [agent.SpreadFields].
func (r *run) spreadFields() map[string]float64 {
	var taken, counts []float64
	for action, count := range r.Meter.Actions {
		if count > 0 {
			taken, counts = append(taken, float64(action)), append(counts, count)
		}
	}
	components := r.Meter.Components
	fields := map[string]float64{
		"return_min": stats.Quantile(r.RecentReturns, 0), "return_median": stats.Quantile(r.RecentReturns, 0.5), "return_max": stats.Quantile(r.RecentReturns, 1),
		"action_min": components.Min(), "action_max": components.Max(), "action_mean": components.Mean(), "action_median": math.NaN(),
	}
	if taken != nil {
		fields["action_min"], fields["action_max"] = taken[0], taken[len(taken)-1]
		fields["action_mean"], fields["action_median"] = stat.Mean(taken, counts), stat.Quantile(0.5, stat.Empirical, taken, counts)
	}
	return fields
}

func (r *run) trainRow() *logging.Train {
	m, num := r.Meter, logging.Num
	actions := m.Reward.Count
	shares := floats.ScaleTo(make([]float64, len(m.Actions)), 1/actions, m.Actions)
	row := &logging.Train{
		Updates: r.agent.Updates(), Episodes: r.Episodes, ReturnMean: num(stats.Mean(r.RecentReturns)),
		RewardMean: num(m.Reward.Mean()), RewardStd: num(math.Sqrt(m.Reward.Variance())),
		RewardMin: num(m.Reward.Min()), RewardMax: num(m.Reward.Max()), RewardNonzero: num(m.Rewarded / actions),
	}
	if len(shares) > 0 {
		row.ActionEntropy, row.ActionTopShare = num(stat.Entropy(shares)), num(slices.Max(shares))
	}
	if r.settings.Reward == "scale" {
		row.RewardScale = num(r.scaler.Factor())
	}
	return row
}
