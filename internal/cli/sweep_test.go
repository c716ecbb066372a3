//go:build libtorch

package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dqn/dqn/internal/rundir"
)

// tinySweep is a spec's base, given its steps. Starpilot's scores differ even in short episodes.
const tinySweep = `base: {steps: %d, env: starpilot, device: cpu, num-envs: 4, warmup-steps: 100, batch-size: 8, train-every: 16,
  max-episode-steps: 60, eval-episodes: 2, final-episodes: 4, eval-every: 50%%, plasticity-every: 0, replay-capacity: 2000, target-every: 100}
`

// study is a spec and the folder of its runs.
type study struct {
	*testing.T
	spec, out string
}

func newStudy(t *testing.T, out string) study {
	dir := t.TempDir()
	return study{t, filepath.Join(dir, "spec.yaml"), filepath.Join(dir, out)}
}

func (s study) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s study) write(steps int, rest string) {
	s.must(os.WriteFile(s.spec, append(fmt.Appendf(nil, tinySweep, steps), rest...), 0o666))
}

func (s study) command(flags ...string) *exec.Cmd {
	return exec.CommandContext(s.Context(), "dqn", append([]string{"sweep", s.spec, "--out", s.out}, flags...)...)
}

// run runs a command that must end with the code, and returns all that it printed.
func (s study) run(code int, cmd *exec.Cmd) string {
	s.Helper()
	output, err := cmd.CombinedOutput()
	if exitCode(err) != code {
		s.Fatalf("%v: %v, want exit code %d\n%s", cmd.Args, err, code, output)
	}
	return string(output)
}

func (s study) expect(output string, counts map[string]int) {
	s.Helper()
	for pattern, want := range counts {
		if got := len(regexp.MustCompile("(?m)"+pattern).FindAllString(output, -1)); got != want {
			s.Errorf("%d matches of %s, want %d, in:\n%s", got, pattern, want, output)
		}
	}
}

// folders returns the runs' folders in the spec's order, whether or not they exist.
func (s study) folders() []string {
	listing, err := s.command("--dry-run", "--estimate=false").Output()
	s.must(err)
	var list []string
	for line := range strings.Lines(string(listing)) {
		list = append(list, filepath.Join(s.out, strings.Fields(line)[1]))
	}
	return list
}

func (s study) await(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(15 * time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatal("gave up waiting until " + what)
		}
	}
}

// awaitTraining waits until the run's latest process has logged an episode of its own.
func (s study) awaitTraining(folder string, resumes int) {
	s.Helper()
	s.await("the run trains", func() bool {
		m, err := rundir.ReadManifest(folder)
		if err != nil || len(m.Resumes) != resumes {
			return false
		}
		rows, from := s.rows(folder), 0
		if resumes > 0 {
			from = m.Resumes[resumes-1].Step
		}
		return len(rows) > 0 && rows[len(rows)-1]["step"].(float64) > float64(from)
	})
}

// rows returns a run's log so far, without what may differ between two runs of one command.
func (s study) rows(folder string) []map[string]any {
	data, _ := os.ReadFile(filepath.Join(folder, rundir.LogFile))
	var rows []map[string]any
	for line := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
		var row map[string]any
		s.must(json.Unmarshal(line, &row))
		if row["type"] != "perf" {
			delete(row, "run")
			delete(row, "time")
			rows = append(rows, row)
		}
	}
	return rows
}

func (s study) expectSameLog(a, b string) {
	s.Helper()
	if left, right := s.rows(a), s.rows(b); len(left) < 10 || !reflect.DeepEqual(left, right) {
		s.Errorf("%s (%d rows) differs from %s (%d rows)", a, len(left), b, len(right))
	}
}

// startUnheard starts a command whose output goes to a closed pipe, as after `| head -1` or a lost terminal.
func (s study) startUnheard(cmd *exec.Cmd) {
	reader, writer, err := os.Pipe()
	s.must(err)
	s.must(reader.Close())
	cmd.Stdout, cmd.Stderr = writer, writer
	s.must(errors.Join(cmd.Start(), writer.Close()))
}

// isFree reports whether no process holds the run.
func isFree(folder string) bool {
	dir, err := rundir.Open(folder, func(string) {})
	return err == nil && dir.Close() == nil
}

func TestSweepDoesWhatIsLeft(t *testing.T) {
	t.Parallel()
	s := newStudy(t, "out")
	const grid = "grid: {multi-step: [1, 3]}\n"
	s.write(400, grid+"seeds: [1]")

	// A folder that cannot take its run fails that one alone.
	obstacle := filepath.Join(s.folders()[0], rundir.SummaryFile)
	s.must(os.MkdirAll(obstacle, 0o777))
	s.expect(s.run(1, s.command("--jobs", "1")), map[string]int{
		`^\[1/2\] failed .*multi-step=1.*already holds a run`: 1, `^\[2/2\] finished`: 1, `: 1 finished, 1 failed$`: 1,
	})

	s.must(os.Remove(obstacle))
	s.write(400, grid+"seeds: [1, 2]")
	s.expect(s.run(0, s.command("--jobs", "1000")), map[string]int{
		`--jobs 1000 is lowered`: 1, `^starting`: 3, `multi-step=3_seed=1`: 0, `: 4 finished$`: 1,
	})
	s.expect(s.run(0, s.command()), map[string]int{`\A4 runs in .*: 4 finished\n\z`: 1})

	t.Run("recipes", func(t *testing.T) { testRecipes(study{t, s.spec, s.out}) })
}

func TestSweepRetriesARunThatFailed(t *testing.T) {
	t.Parallel()
	s := newStudy(t, "out")
	s.write(400, "grid: {learning-rate: [1e30]}")
	s.expect(s.run(1, s.command()), map[string]int{`^starting`: 1, `^\[1/1\] failed .*finite`: 1})
	s.expect(s.run(0, s.command("--dry-run", "--estimate=false")), map[string]int{`^failed .*finite`: 1})
	s.expect(s.run(1, s.command()), map[string]int{`^retrying`: 1, `^dqn: 1 of 1 run failed`: 1})
}

func TestStoppedSweepCheckpointsAndContinuesExactly(t *testing.T) {
	t.Parallel()
	s, unbroken := newStudy(t, "out"), newStudy(t, "out")
	s.write(2000, "seeds: [1, 2]")
	folders := s.folders()

	for resumes, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGHUP, syscall.SIGKILL} {
		// Under nohup the sweep would inherit SIGHUP as ignored.
		cmd := exec.Command("env", append([]string{"--default-signal"}, s.command("--jobs", "1").Args...)...)
		s.startUnheard(cmd)
		s.awaitTraining(folders[0], resumes)
		s.must(cmd.Process.Signal(signal))
		code := exitCode(cmd.Wait())
		if signal == syscall.SIGKILL {
			s.await("the orphan ends", func() bool { return isFree(folders[0]) })
		} else if code != 128+int(signal) || !isFree(folders[0]) {
			t.Fatalf("the sweep ended with %d, want 128 + %d and no run left running", code, signal)
		}
		if m, err := rundir.ReadManifest(folders[0]); err != nil || m.Status != rundir.Interrupted || !m.Checkpointed {
			t.Fatalf("after %v the run is %s (%v), want a checkpoint", signal, m.Status, err)
		}
	}
	if _, err := os.Stat(folders[1]); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a stopped sweep began another run: %v", err)
	}

	s.write(2000, "seeds: [1]")
	s.expect(s.run(0, s.command()), map[string]int{`^resuming`: 1, `: 1 finished$`: 1})
	unbroken.write(2000, "seeds: [1]")
	unbroken.run(0, unbroken.command())
	s.expectSameLog(folders[0], unbroken.folders()[0])
}

// The archive's own spec repeats the winner without a pause, which shows both that the pause changed nothing
// and that an anonymous archive is enough to repeat a run.
func TestHalvingPausesExactlyAndItsArchiveRepeatsTheWinner(t *testing.T) {
	t.Parallel()
	s := newStudy(t, "out")
	s.write(400, "grid: {seed: [1], eval-epsilon: [0, 1]}\nhalving: {at: 50%}")
	s.expect(s.run(0, s.command()), map[string]int{`until step 200$`: 2, `^\[./2\] paused`: 2, `^resuming`: 1, `: 1 finished, 1 dropped$`: 1})

	winner, best := "", math.Inf(-1)
	for _, folder := range s.folders() {
		for _, row := range readLog(t, folder, "eval") {
			if row["split"] == "validation" && row["step"] == 200.0 && row.number("return_mean") > best {
				winner, best = folder, row.number("return_mean")
			}
		}
	}
	s.expect(s.run(0, exec.Command("dqn", "status", s.out)), map[string]int{
		"^" + filepath.Base(winner) + " +finished +400 +100%": 1, `\bdropped +200 +50%`: 1,
	})

	elsewhere := t.TempDir()
	packed := filepath.Join(elsewhere, "paper.tar.gz")
	s.run(0, exec.Command("dqn", "archive", s.out, "--out", packed, "--anonymous"))
	s.run(0, exec.Command("tar", "-xzf", packed, "-C", elsewhere))
	again := study{t, filepath.Join(elsewhere, "paper", "repeat.yaml"), filepath.Join(elsewhere, "again")}
	again.expect(again.run(0, again.command()), map[string]int{`^starting`: 1, `: 1 finished$`: 1})
	s.expectSameLog(winner, again.folders()[0])
}
