package sweep

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/agents"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/rundir"
)

func TestASweepThatHasBegunKeepsItsDefaults(t *testing.T) {
	out := t.TempDir()
	begun := load(t, out, "seeds: [1]")
	must(t, begun.writeDefaults())
	record(t, begun, begun.Runs[0], rundir.Finished, begun.Runs[0].Config.Stored())

	parts := agents.Builtin()
	parts.Agents[0].Defaults = map[string]string{"num-envs": "16"}
	parts.Agents[0].Presets = map[string]agent.Preset{"laptop": {Values: map[string]string{"ensemble": "2"}}}
	later, err := config.NewCatalog(parts)
	must(t, err)
	spec := filepath.Join(t.TempDir(), "spec.yaml")
	must(t, os.WriteFile(spec, []byte("seeds: [1, 2]"), 0o666))

	p, err := Load(t.Context(), later, spec, out)
	must(t, err)
	if !slices.Equal(states(p), []State{Finished, New}) || p.Warnings != nil || !strings.Contains(strings.Join(p.Notes, ""), "keeps the defaults") {
		t.Errorf("states %v, warnings %q, notes %q", states(p), p.Warnings, p.Notes)
	}
	if changed := p.Runs[1].identity().differences(begun.Runs[0].identity()); !slices.Equal(changed, []string{"seed"}) {
		t.Errorf("the new seed differs in %v", changed)
	}
	fresh, err := Load(t.Context(), later, spec, t.TempDir())
	must(t, err)
	if stored := fresh.Runs[0].Config.Stored(); stored["num-envs"] != 16 || stored["ensemble"] != 2 || fresh.Notes != nil {
		t.Errorf("a new sweep has %v, with notes %q", stored, fresh.Notes)
	}
}
