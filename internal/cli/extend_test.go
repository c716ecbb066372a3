//go:build libtorch

package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/dqn/dqn/internal/host"
	"github.com/dqn/dqn/internal/rundir"
)

func commandIn(dir, program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Env = dir, dqnCommand("").Env
	return command
}

// succeed returns the output of a command that must not fail.
func succeed(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command.Args, err, out)
	}
	return string(out)
}

// This follows docs/extending.md from an empty folder, so it also builds examples/main.go in a module of its own.
func TestAResearchersOwnProgramHasEveryCommand(t *testing.T) {
	t.Parallel()
	work := filepath.Join(t.TempDir(), "my idea")
	succeed(t, commandIn("", "dqn", "new", work))
	succeed(t, commandIn(work, "dqn", "go", "build"))
	mine := func(line string) *exec.Cmd { return commandIn(work, "./mine", strings.Fields(line)...) }

	const flags = "--env bigfish --steps 2400 --num-envs 4 --num-levels 4 --max-episode-steps 30 --warmup-steps 200 --batch-size 8 " +
		"--eval-every 1200 --eval-episodes 1 --final-episodes 2 --plasticity-every 0 --log-every 200 --checkpoint-every 400 " +
		"--head charbonnier --charbonnier-c 0.5 --level-sampler plr --plr-score spread --hooks drift --drift-every 300 --out "
	succeed(t, mine(flags+"unbroken"))
	killed := watch(t, mine(flags+"killed"), filepath.Join(work, "killed"))
	killed.await(t, func() bool { return killed.step() > 900 })
	killed.stop(syscall.SIGKILL)
	if out, _ := commandIn(work, "dqn", "resume", "killed").CombinedOutput(); !strings.Contains(string(out), "head charbonnier must be one of") ||
		!strings.Contains(string(out), "the program that began it, mine") {
		t.Errorf("dqn itself said: %s", out)
	}
	if out := succeed(t, mine("resume killed")); !strings.Contains(out, "resuming") {
		t.Errorf("the run did not resume: %s", out)
	}
	sameRun(t, filepath.Join(work, "killed"), filepath.Join(work, "unbroken"))
	if rows := readLog(t, filepath.Join(work, "killed"), "hook"); len(rows) != 7 || rows[6].number("distance") <= 0 {
		t.Errorf("the hook logged %v", rows)
	}
	succeed(t, mine("--env bigfish,maze --level-sampler weakest --steps 4000 --max-episode-steps 5 --eval-every 0 --final-episodes 0 --out weakest"))
	mazes := slices.DeleteFunc(readLog(t, filepath.Join(work, "weakest"), "episode"), func(r logRow) bool { return r["task"] != "maze max-episode-steps=5" })
	if len(mazes) < 600 { // of about 800, since a return of 0 is further below maze's minimum
		t.Errorf("the weakest task had %d episodes", len(mazes))
	}
	if m := must(rundir.ReadManifest(filepath.Join(work, "killed"))); m.Versions.DQN == "" {
		t.Error("run.json does not say which dqn the program holds")
	}

	spec := "base: {config: unbroken/run.json, steps: 400, eval-every: 0}\ngrid: {charbonnier-c: [0.1, 2]}\n"
	if err := os.WriteFile(filepath.Join(work, "spec.yaml"), []byte(spec), 0o666); err != nil {
		t.Fatal(err)
	}
	succeed(t, mine("sweep spec.yaml --out swept"))
	if out := succeed(t, commandIn(work, "dqn", "report", "swept", "--resamples", "100")); !strings.Contains(out, "charbonnier-c=0.1") {
		t.Errorf("the report lacks a group:\n%s", out)
	}
}

func TestDqnGoUsesTheMakefilesFlags(t *testing.T) {
	variables, exported := must(host.GoEnvironment("")), string(must(exec.Command("make", "-s", "-C", "../..", "env").Output()))
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		if strings.HasSuffix(name, "FLAGS") && name != "GOFLAGS" && !strings.Contains(exported, name+`="`+value+`"`) {
			t.Errorf("%s is not in %s", variable, exported)
		}
	}
}
