package evaluate

import (
	"github.com/dqn/dqn/envwrap"
)

// trajectoryFormat is the version of a [Trajectory].
const trajectoryFormat = 1

// Trajectory is one episode, which the run's settings can play again.
type Trajectory struct {
	Format  int         `json:"format"`
	Env     string      `json:"env"`
	Mode    string      `json:"mode,omitempty"`
	Split   string      `json:"split"`
	Level   int         `json:"level"`
	Return  float64     `json:"return"`
	End     envwrap.End `json:"end"`
	Actions []int       `json:"actions"`
	Vectors [][]float32 `json:"vectors,omitempty"` // continuous actions, which leave Actions null
	Rewards []float64   `json:"rewards"`
	Values  []float64   `json:"values"`
	// ActionRepeat is the number of the game's steps for which each action was held, if that is more than one.
	ActionRepeat int `json:"action_repeat,omitempty"`
}

// Trajectories returns every episode of an evaluation.
func (e *Evaluator) Trajectories(result Result) (all []Trajectory) {
	for i, t := range result.trials {
		trajectory := Trajectory{
			Format: trajectoryFormat, Env: e.Env.Name, Mode: e.Env.Mode, Split: result.Episodes[i].Split, Level: t.Level,
			Return: t.Return, End: t.End, Rewards: t.rewards,
		}
		for _, action := range t.actions {
			if action.Vector != nil {
				trajectory.Vectors = append(trajectory.Vectors, action.Vector)
			} else {
				trajectory.Actions = append(trajectory.Actions, action.Index)
			}
		}
		if e.Plan.Estimates.Values {
			trajectory.Values = t.Trace.Values
		}
		if e.Env.ActionRepeat > 1 {
			trajectory.ActionRepeat = e.Env.ActionRepeat
		}
		all = append(all, trajectory)
	}
	return all
}
