package migrate_test

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dqn/dqn/internal/agents"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/migrate"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

func builtinCatalog(t *testing.T) *config.Catalog {
	catalog, err := config.NewCatalog(agents.Builtin())
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

// A new setting that is empty by default is not stored, and needs no step.
func TestEverySettingSinceTheFirstDefaultsHasAValueForOlderRuns(t *testing.T) {
	var first struct{ Agents config.Defaults }
	if err := json.Unmarshal(migrate.FirstDefaults, &first); err != nil {
		t.Fatal(err)
	}
	now := builtinCatalog(t).Defaults()
	for agent, old := range first.Agents {
		for name := range now[agent].Settings {
			if _, ok := migrate.Added()[name]; !ok && old.Settings[name] == "" {
				t.Errorf("--%s is new to --agent %s; list it among the added settings", name, agent)
			}
		}
	}
}

// The releases left out each added setting while it had its first value.
func TestUpgradeGivesBackWhatAReleaseLeftOut(t *testing.T) {
	catalog := builtinCatalog(t)
	for _, line := range []string{
		"", "preset=quick", "preset=ede", "preset=rainbow", "preset=impoola", "net=hadamax", "munchausen=true", "explore=epsilon-z",
		"explore=per-actor plasticity-every=0", "reset-every=500k reset-learning-rate=false", "preset=quick reset-every=500k reset-method=redo",
		"inject-at=1M reset-learning-rate=false", "env=atari:pong", "env=atari:pong preset=bbf", "env=atari:pong preset=btr",
		"agent=pqn", "agent=ppo preset=paper", "agent=a2c recurrent=gru", "agent=reinforce", "agent=sac per=true net=mlp",
	} {
		var given []config.Assignment
		for _, pair := range strings.Fields(line) {
			key, text, _ := strings.Cut(pair, "=")
			given = append(given, config.Assignment{Key: key, Text: text})
		}
		c, _, err := catalog.Resolve(given)
		if err != nil {
			t.Fatal(line, err)
		}
		for _, stored := range []map[string]any{c.Stored(), c.Learning()} {
			var want map[string]any
			if data, err := json.Marshal(stored); err != nil || json.Unmarshal(data, &want) != nil {
				t.Fatal(err)
			}
			old := maps.Clone(want)
			maps.DeleteFunc(old, func(name string, value any) bool {
				was, added := migrate.Added()[name]
				return added && was == setting.Text(value)
			})
			old["kernels"] = "fast"
			if old["learning-rate-steps"] != nil {
				warmup, _ := old["warmup-steps"].(float64)
				old["learning-rate-steps"] = old["steps"].(float64) - warmup
			}
			if diff := cmp.Diff(want, migrate.Upgrade(old)) + cmp.Diff(want, migrate.Upgrade(want)); diff != "" {
				t.Errorf("%q (-want +got):\n%s", line, diff)
			}
		}
	}
}

func TestAnOldBranchNamesItsParentsValuesAsANewOneWould(t *testing.T) {
	row := logging.Config{
		Settings: map[string]any{"steps": 9.0, "adam-epsilon": 1e-5, "optimizer": "muon", "muon-factor": 2.0, "kernels": "fast"},
		Parents:  []logging.Parent{{Settings: map[string]any{"steps": 5.0}}, {Settings: map[string]any{"optimizer": nil, "muon-factor": nil, "kernels": nil}}},
	}
	migrate.UpgradeRow(&row)
	want := []logging.Parent{{Settings: map[string]any{"steps": 5.0}}, {Settings: map[string]any{"optimizer": "adam", "muon-factor": nil}}}
	if diff := cmp.Diff(want, row.Parents); diff != "" {
		t.Error(diff)
	}
}
