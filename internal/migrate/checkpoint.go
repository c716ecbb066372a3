package migrate

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/dqn/dqn/agent"
)

// object is a JSON object.
type object = map[string]any

// fileUpgrades turn version 1 of a component's file into version 2.
var fileUpgrades = []struct {
	file    string
	agents  []string // that wrote it; nil for all. A researcher's own agent may use the same name for another file.
	convert func(state object)
}{
	{"agent.exploration", []string{"dqn", "pqn"}, countsToShares},
	{"agent.pqn", []string{"pqn"}, renameMaxima},
	{"auxiliary.meter", nil, sumsToMeans},
}

// Checkpoint brings the files of a checkpoint up to date, given its format and the name of its agent.
func Checkpoint(files agent.Files, format int, agentName string) error {
	if format == 1 {
		if err := splitFormat1(files); err != nil {
			return err
		}
	}
	for _, upgrade := range fileUpgrades {
		if upgrade.agents != nil && !slices.Contains(upgrade.agents, agentName) {
			continue
		}
		var state object
		if files.GetJSON(upgrade.file, 1, &state) != nil {
			continue // it is absent or newer; if it is damaged, its reader says so
		}
		upgrade.convert(state)
		if err := files.PutJSON(upgrade.file, 2, state); err != nil {
			return err
		}
	}
	return nil
}

// meanOf returns a meter's entry for some values with a given total.
func meanOf(total, count any) object {
	t, _ := total.(float64)
	n, _ := count.(float64)
	if n == 0 {
		return object{}
	}
	return object{"Count": n, "Center": t / n}
}

// countsToShares turns the explorer's counts of greedy and repeated actions into means over all actions.
func countsToShares(state object) {
	meter, _ := state["meter"].(object)
	if advantage, ok := meter["advantage"].(object); ok {
		meter["greedy"] = meanOf(meter["greedy"], advantage["Count"])
		meter["repeated"] = meanOf(meter["repeated"], advantage["Count"])
	}
}

// renameMaxima gives the transitions of PQN's rollout the names that all rollouts have.
func renameMaxima(state object) {
	actors, _ := state["rollout"].([]any)
	for _, actor := range actors {
		transitions, _ := actor.([]any)
		for _, transition := range transitions {
			if t, ok := transition.(object); ok {
				t["value"], t["next_value"] = t["max"], t["next_max"]
				delete(t, "max")
				delete(t, "next_max")
			}
		}
	}
}

// sumsToMeans turns the auxiliary losses' weighted sums into means.
func sumsToMeans(meter object) {
	for field, entry := range meter {
		sums, _ := entry.(object)
		meter[field] = meanOf(sums["sum"], sums["weight"])
	}
}

// format1 is state.json.zst of a checkpoint of format 1, which held the state of the loop and of the
// DQN agent together. It must never change. What format 2 holds in the same shape is left as raw JSON.
type format1 struct {
	Loop struct {
		Step, Episodes, Updates, TargetCopies, LearnFrom, Bandit json.RawMessage
		Closing, Opening, RecentReturns, Samples, LoggedEpisodes json.RawMessage
		Baselines, Evaluations, LoggedSteps, EmptiedAt           json.RawMessage

		Playing []*struct {
			Level, Return, End, Trace json.RawMessage
			Habit                     struct{ Action, Left int }
		}
		Meter struct {
			Loss, GradientNorm, Q, Weight            json.RawMessage
			Advantage, Uncertainty, Greedy, Repeated json.RawMessage
			Reward, Rewarded, Actions                json.RawMessage
		}
		Validation struct{ Smoothed, Best, BestStep json.RawMessage }
	}
	Seconds, AdamSteps, Sampler, Replay json.RawMessage
}

// splitFormat1 adds to the files of a checkpoint of format 1 those that format 2 has in their place:
// version 1 of the loop's, of the DQN agent's, and of its explorer's. Nothing on disk changes.
func splitFormat1(files agent.Files) error {
	var old format1
	if err := files.DecodeJSON("state", &old); err != nil {
		return err
	}
	l, m := old.Loop, old.Loop.Meter
	playing, repeats := make([]object, len(l.Playing)), make([]object, len(l.Playing))
	for actor, e := range l.Playing {
		if e != nil {
			playing[actor] = object{"level": e.Level, "return": e.Return, "end": e.End, "trace": e.Trace}
			repeats[actor] = object{"action": e.Habit.Action, "steps_left": e.Habit.Left}
		}
	}
	loop := object{
		"step": l.Step, "episodes": l.Episodes, "playing": playing, "closing": l.Closing, "opening": l.Opening,
		"meter":          object{"reward": m.Reward, "rewarded": m.Rewarded, "actions": m.Actions},
		"recent_returns": l.RecentReturns, "samples": l.Samples, "logged_episodes": l.LoggedEpisodes,
		"baselines": l.Baselines, "evaluations": l.Evaluations, "logged_steps": l.LoggedSteps, "emptied_at": l.EmptiedAt,
		"validation": object{"smoothed": l.Validation.Smoothed, "best": l.Validation.Best, "best_step": l.Validation.BestStep},
	}
	return errors.Join(
		files.PutJSON("loop", 1, object{"loop": loop, "seconds": old.Seconds, "optimizer_steps": old.AdamSteps, "sampler": old.Sampler, "replay": old.Replay}),
		files.PutJSON("agent.dqn", 1, object{
			"updates": l.Updates, "target_copies": l.TargetCopies, "learn_from": l.LearnFrom, "bandit": l.Bandit,
			"meter": object{"loss": m.Loss, "gradient_norm": m.GradientNorm, "q": m.Q, "weight": m.Weight},
		}),
		files.PutJSON("agent.exploration", 1, object{
			"repeats": repeats,
			"meter":   object{"advantage": m.Advantage, "uncertainty": m.Uncertainty, "greedy": m.Greedy, "repeated": m.Repeated},
		}),
	)
}
