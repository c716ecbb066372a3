//go:build libtorch

package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestKillAndResumeIsExactOnAtariWithStickyActions(t *testing.T) {
	t.Parallel()
	killAndResume(t, "--env atari:breakout --steps 1600 --num-envs 2 --warmup-steps 100 --batch-size 8 --net small --head-init uniform "+
		"--replay-capacity 500 --max-episode-steps 160 --log-every 10 --checkpoint-every 100 "+
		"--eval-every 800 --eval-episodes 1 --final-episodes 0 --plasticity-every 0", 1600, 4)
}

// children returns the ids of a process's children.
func children(p *process) []string {
	var ids []string
	for _, path := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", p.Process.Pid))) {
		list, _ := os.ReadFile(path) // a thread may have ended
		ids = append(ids, strings.Fields(string(list))...)
	}
	return ids
}

// alive reports whether a process still runs. One that has ended has no command line, even as a zombie.
func alive(id string) bool {
	line, _ := os.ReadFile("/proc/" + id + "/cmdline")
	return len(line) > 0
}

func TestProcgenStartsNoPython(t *testing.T) {
	t.Parallel()
	p := startProcess(t, "--log-every 32 --eval-every 0 --final-episodes 0 --out", filepath.Join(t.TempDir(), "run"))
	p.await(t, func() bool {
		if ids := children(p); len(ids) > 0 {
			t.Fatal("it started", ids)
		}
		return p.step() > 0
	})
}

func TestARunOutlivesItsWorkerAndNoWorkerOutlivesDQN(t *testing.T) {
	useTestEnvironments(t)
	t.Chdir(t.TempDir())
	// The fault's steps count from when the run's folder is made. Before that, dqn measures the replay for as many as fit in a second.
	const flags = "--env gym:faulty:Faulty-v0 --env-arg at=500 --threads 1 --steps 1000 --warmup-steps 800 --checkpoint-every 200 " +
		"--eval-every 0 --final-episodes 0 "

	out, err := dqnCommand(flags + "--env-arg fault=crash --env-arg since=crashed --out crashed").CombinedOutput()
	if err != nil || strings.Count(string(out), "worker died: signal: segmentation fault; starting another worker") != 2 {
		t.Errorf("got %v and %s", err, out)
	}
	if lost := readLog(t, "crashed", "lost"); lost != nil {
		t.Errorf("the crashes cost %v", lost)
	}

	// Each of this one's workers fails in its first step, and so it stops with a checkpoint.
	out, err = dqnCommand("--env gym:faulty:Faulty-v0 --env-arg fault=raise --env-arg since=raised --threads 1 --steps 80 --eval-every 0 --final-episodes 0 --out raised").CombinedOutput()
	if exitCode(err) != 1 || !strings.Contains(string(out), "ZeroDivisionError") || !strings.Contains(string(out), "the run has a checkpoint there") {
		t.Errorf("got %v and %s", err, out)
	}

	p := startProcess(t, flags+"--env-arg fault=hang --env-arg since=hung --out", "hung")
	p.await(t, func() bool { _, err := os.Stat("hanging"); return err == nil })
	workers := children(p)
	_ = p.Process.Signal(syscall.SIGKILL)
	if len(workers) != 1 {
		t.Fatalf("the workers were %v", workers)
	}
	for deadline := time.Now().Add(time.Minute); alive(workers[0]); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("a hung worker outlived dqn")
		}
	}

	t.Setenv("CURED", "1")
	if out, err := dqnCommand("resume raised").CombinedOutput(); err != nil {
		t.Errorf("got %v and %s", err, out)
	}
}
