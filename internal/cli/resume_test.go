//go:build libtorch

package cli

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/dqn/dqn/internal/rundir"
)

// sameRun checks that two runs have the same rows, but for run, time and perf, and the same weights.
func sameRun(t *testing.T, dir, other string) {
	t.Helper()
	rows := func(dir string) []logRow {
		return slices.DeleteFunc(readLog(t, dir, ""), func(row logRow) bool {
			delete(row, "run")
			delete(row, "time")
			return row["type"] == "perf"
		})
	}
	if diff := cmp.Diff(rows(other), rows(dir)); diff != "" {
		t.Errorf("the rows differ:\n%.3000s", diff)
	}
	for _, which := range []string{"latest", "best"} {
		weights := func(dir string) []byte {
			return must(os.ReadFile(filepath.Join(dir, "checkpoints", which, "weights.safetensors")))
		}
		if !bytes.Equal(weights(dir), weights(other)) {
			t.Errorf("the %s weights differ", which)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// process is a dqn at work on a folder.
type process struct {
	*exec.Cmd
	dir    string
	output bytes.Buffer
	ended  chan struct{}
}

func startProcess(t *testing.T, line, dir string) *process {
	return watch(t, dqnCommand(line+" "+dir), dir)
}

func watch(t *testing.T, command *exec.Cmd, dir string) *process {
	p := &process{Cmd: command, dir: dir, ended: make(chan struct{})}
	p.Stdout, p.Stderr = &p.output, &p.output
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	go func() { _ = p.Wait(); close(p.ended) }()
	t.Cleanup(func() { p.stop(syscall.SIGKILL) })
	return p
}

func (p *process) await(t *testing.T, condition func() bool) {
	t.Helper()
	for !condition() {
		select {
		case <-p.ended:
			t.Fatalf("dqn ended too soon:\n%s", &p.output)
		case <-time.After(200 * time.Microsecond):
		}
	}
}

func (p *process) stop(signal syscall.Signal) int {
	_ = p.Process.Signal(signal)
	<-p.ended
	return p.ProcessState.ExitCode()
}

// step returns the step of the log's last whole row.
func (p *process) step() int {
	data, _ := os.ReadFile(filepath.Join(p.dir, rundir.LogFile))
	data = data[:max(bytes.LastIndexByte(data, '\n'), 0)]
	var row struct{ Step int }
	_ = json.Unmarshal(data[bytes.LastIndexByte(data, '\n')+1:], &row)
	return row.Step
}

func (p *process) checkpointing() bool {
	partial, _ := fs.Glob(os.DirFS(p.dir), "checkpoints/0*.partial")
	return len(partial) > 0
}

// killAndResume kills a run at random steps, every other time while it writes a checkpoint, and
// compares the outcome with an unbroken run on another number of threads.
func killAndResume(t *testing.T, flags string, steps, kills int) {
	dir, rng := filepath.Join(t.TempDir(), "run"), rand.New(rand.NewPCG(1, 2))
	line, halfWritten := flags+" --threads 2 --out", 0
	for kill := range kills {
		p, target := startProcess(t, line, dir), (kill*100+1+rng.IntN(100))*steps/(125*kills)
		last := p.step()
		p.await(t, func() bool { return p.step() > max(target, last) })
		if kill%2 == 1 {
			p.await(t, p.checkpointing)
		}
		time.Sleep(time.Duration(rng.IntN(3000)) * time.Microsecond)
		if p.stop(syscall.SIGKILL); p.checkpointing() {
			halfWritten++
		}
		line = "resume"
	}
	if out, err := dqnCommand("resume " + dir).CombinedOutput(); err != nil || strings.Contains(string(out), "warning") {
		t.Fatalf("%v\n%s", err, out)
	}
	if t.Logf("%d of %d kills left a checkpoint half written", halfWritten, kills); halfWritten == 0 {
		t.Error("no kill came during a checkpoint")
	}
	sameRun(t, dir, trainRun(t, flags+" --threads 1"))
}

func TestARunKilledTwentyTimesEqualsAnUnbrokenOne(t *testing.T) {
	t.Parallel()
	killAndResume(t, "--env bigfish --steps 6000 --num-envs 4 --warmup-steps 200 --batch-size 8 --train-every 16 "+
		"--target-every 64 --replay-capacity 1500 --reward scale --head-init uniform --max-episode-steps 90 "+
		"--num-levels 6 --level-sampler plr --reset-every 1100 --log-every 20 --checkpoint-every 100 "+
		"--eval-every 700 --eval-episodes 2 --final-episodes 2 --plasticity-every 0", 6000, 20)
}

func TestASignalStopsWithACheckpointAndASecondProcessIsRefused(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "run")
	line := "--num-envs 4 --warmup-steps 100 --batch-size 8 --log-every 40 --eval-every 0 --final-episodes 0 --out"
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR2, syscall.SIGXCPU} {
		p := startProcess(t, line, dir)
		last := p.step()
		p.await(t, func() bool { return p.step() > last })
		if signal == syscall.SIGINT {
			if out, err := dqnCommand("resume " + dir).CombinedOutput(); exitCode(err) != 1 || !strings.Contains(string(out), "another dqn is using this run") {
				t.Errorf("a second process gave %v and %s", err, out)
			}
		}
		if code := p.stop(signal); code != 128+int(signal) || must(rundir.ReadCheckpoint(dir, rundir.Latest)).Step < p.step() {
			t.Errorf("%v gave exit code %d and\n%s", signal, code, &p.output)
		}
		line = "resume"
	}
}
