package config

import (
	"strings"
	"testing"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/agents"
)

func TestTheEnvironmentsActionsChooseTheAgent(t *testing.T) {
	parts := agents.Builtin()
	steering := parts.Agents[0]
	steering.Name, steering.Actions, steering.Presets = "steering", agent.Continuous, map[string]agent.Preset{"smooth": {}}
	steering.OnProcgen = ""
	parts.Agents = append([]agent.Definition{steering}, parts.Agents...)
	k, err := NewCatalog(parts)
	if err != nil {
		t.Fatal(err)
	}
	c, _, err := k.Resolve([]Assignment{{Key: "env", Text: "maze"}})
	if err != nil || c.Agent.Name != "dqn" || !strings.Contains(strings.Join(c.Notes, "\n"), "so the agent is --agent dqn") {
		t.Errorf("without --agent: %+v, %v", c, err)
	}
	for _, named := range []Assignment{{Key: "agent", Text: "steering"}, {Key: "preset", Text: "smooth"}} {
		_, _, err := k.Resolve([]Assignment{named})
		if err == nil || !strings.Contains(err.Error(), "are discrete, which --agent steering cannot take; --agent dqn or pqn") {
			t.Errorf("%v gives %v", named, err)
		}
	}
}
