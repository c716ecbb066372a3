package migrate_test

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/internal/migrate"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// upgraded returns the files of a checkpoint that held one state of version 1.
func upgraded(t *testing.T, agentName, file, state string) agent.Files {
	files := agent.Files{}
	if err := files.PutJSON(file, 1, json.RawMessage(state)); err != nil {
		t.Fatal(err)
	}
	for range 2 { // the second time must change nothing
		if err := migrate.Checkpoint(files, 2, agentName); err != nil {
			t.Fatal(err)
		}
	}
	return files
}

func TestTheExplorersCountsBecomeShares(t *testing.T) {
	files := upgraded(t, "dqn", "agent.exploration", `{"repeats": [{"action": 2, "steps_left": 1}], "meter": {
		"advantage": {"Count": 4, "Center": 0, "Squares": 3, "Low": -1, "High": 2}, "uncertainty": {"Count": 0}, "greedy": 3, "repeated": 1}}`)
	var settings kit.Exploration
	set := setting.NewSet(new(int))
	settings.Declare(set, kit.ExplorationOptions{})
	if err := set.Lookup("explore").Assign("epsilon-z"); err != nil {
		t.Fatal(err)
	}
	explorer := kit.NewExplorer(&settings, 1, 0)
	if err := explorer.Load(agent.Files{"exploration.json.zst": files["agent.exploration.json.zst"]}); err != nil {
		t.Fatal(err)
	}
	var row logging.Train
	explorer.Report(0, &row)
	got := []float64{row.GreedyShare.Float(), row.RepeatShare.Float(), row.AdvantageMin.Float(), row.AdvantageMax.Float()}
	if diff := cmp.Diff([]float64{0.75, 0.25, -1, 2}, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheAuxiliarySumsBecomeMeans(t *testing.T) {
	files := upgraded(t, "ppo", "auxiliary.meter", `{"seen": {"sum": 6, "weight": 3}, "unseen": {"sum": 0, "weight": 0}}`)
	var meter kit.Meter
	if err := files.GetJSON("auxiliary.meter", 2, &meter); err != nil {
		t.Fatal(err)
	}
	meter.Add("seen", 10)
	if seen, unseen := meter["seen"].Mean(), meter["unseen"].Mean(); seen != 4 || !math.IsNaN(unseen) {
		t.Errorf("the means are %v and %v", seen, unseen)
	}
}

func TestPQNsRolloutKeepsItsValues(t *testing.T) {
	const old = `{"rollout": [[{"max": 0.1, "reward": 1}, {"max": 2, "reward": 0, "cut": true, "next_max": 3}]]}`
	var state struct{ Rollout kit.Rollout }
	if err := upgraded(t, "pqn", "agent.pqn", old).GetJSON("agent.pqn", 2, &state); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(kit.Rollout{{{Value: 0.1, Reward: 1}, {Value: 2, Cut: true, NextValue: 3}}}, state.Rollout); diff != "" {
		t.Error(diff)
	}
	if err := upgraded(t, "mine", "agent.pqn", old).GetJSON("agent.pqn", 1, new(any)); err != nil {
		t.Errorf("another agent's file of that name has changed: %v", err)
	}
}
