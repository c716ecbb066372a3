//go:build libtorch

package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const copiedAgentsMain = `package main

import (
	"mine/pqn"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/cli"
)

func main() {
	copied := pqn.Definition()
	copied.Name = "copy"
	cli.Main(agent.Extensions{Agents: []agent.Definition{copied}})
}
`

// The copy has the original's settings, presets and files, and lives beside it in one program.
func TestACopyOfABuiltInAgentLearnsTheSame(t *testing.T) {
	t.Parallel()
	work := filepath.Join(t.TempDir(), "mine")
	succeed(t, commandIn("", "dqn", "new", work))
	files := map[string][]byte{"main.go": []byte(copiedAgentsMain)}
	for _, path := range must(filepath.Glob("../agents/pqn/*.go")) {
		if !strings.HasSuffix(path, "_test.go") {
			files[filepath.Join("pqn", filepath.Base(path))] = must(os.ReadFile(path))
		}
	}
	if err := os.Mkdir(filepath.Join(work, "pqn"), 0o777); err != nil {
		t.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(work, name), content, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	succeed(t, commandIn(work, "dqn", "go", "build"))

	const flags = "--env gym:CartPole-v1 --preset pqn --steps 640 --num-envs 4 --rollout 16 --minibatches 2 --eval-every 0 --final-episodes 1 "
	succeed(t, commandIn(work, "dqn", strings.Fields(flags+"--agent pqn --out original")...))
	succeed(t, commandIn(work, "./mine", strings.Fields(flags+"--agent copy --out copied --stop-at 300")...))
	weights := func(run string) []byte {
		return must(os.ReadFile(filepath.Join(work, run, "checkpoints", "latest", "weights.safetensors")))
	}
	paused := weights("copied")
	succeed(t, commandIn(work, "./mine", "resume", "copied"))
	if !bytes.Equal(weights("copied"), weights("original")) || bytes.Equal(weights("copied"), paused) {
		t.Error("the copy has not gone on to learn what --agent pqn learns")
	}
}
