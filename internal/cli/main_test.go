package cli

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/host"
)

// The test binary doubles as dqn, on the PATH of every test.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"dqn": func() { Main(agent.Extensions{}) }})
}

// TestScripts runs the scripts that need neither libtorch nor the runtime.
func TestScripts(t *testing.T) { runScripts(t, "testdata/plain") }

func runScripts(t *testing.T, dir string) {
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Setenv(host.Variable, os.Getenv(host.Variable))
			env.Setenv("CUDA_VISIBLE_DEVICES", "")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits CODE COMMAND... runs a command that must end with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	if code := strconv.Itoa(exitCode(ts.Exec(args[1], args[2:]...))); code != args[0] {
		ts.Fatalf("exit code %s, want %s\n%s", code, args[0], ts.ReadFile("stderr"))
	}
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}
