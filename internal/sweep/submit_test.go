package sweep

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// notes is a [Watcher] that keeps what it is told.
type notes []string

func (n *notes) Note(line string)          { *n = append(*n, line) }
func (n *notes) Warn(message string)       { n.Note(message) }
func (n *notes) Progress(string, int, int) {}

// fakeSlurm puts three scripts in the place of Slurm's commands, and returns their folder. They keep a queue
// in the file queue, for the cluster $WANTED only, and refuse an array that would take it past 10 tasks. The
// words of that refusal are Slurm's.
func fakeSlurm(t *testing.T) string {
	dir := t.TempDir()
	for name, script := range map[string]string{
		"scontrol": `echo "$@" >>calls; echo "MaxArraySize = 1001"`,
		"squeue":   `[ -n "$WANTED" ] && [ "$1" != "--clusters=$WANTED" ] || cat queue`,
		"sbatch": `env >environment
last=${2#--array=0-}
if (($(wc -l <queue) + last >= 10)); then
  echo "sbatch: error: QOSMaxSubmitJobPerUserLimit" >&2
  echo "sbatch: error: Batch job submission failed: Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)" >&2
  exit 1
fi
for task in $(seq 0 "$last"); do echo "$task ${*: -1}" >>queue; done
echo 7`,
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/bash\ncd "+quote(dir)+"\ntouch queue\n"+script+"\n"), 0o777))
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return dir
}

func read(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(path...))
	return string(data)
}

func submit(t *testing.T, out, spec string) (*Plan, error) {
	t.Helper()
	p := load(t, out, spec)
	return p, Cluster{Executable: "dqn", Watcher: new(notes)}.Submit(t.Context(), p)
}

func TestALimitOnJobsIsFilledAndLaterRefilled(t *testing.T) {
	slurm, out := fakeSlurm(t), t.TempDir()
	const spec = "grid: {env: procgen}"
	for range 2 {
		p, err := submit(t, out, spec)
		if err == nil || !strings.Contains(err.Error(), "that leaves 6 runs") || len(p.in(Queued)) != 10 {
			t.Fatalf("%s: %v", p.Tally(), err)
		}
	}
	if scripts, _ := filepath.Glob(filepath.Join(out, slurmDir, "*.sh")); len(scripts) != 2 { // of 8 and 2 tasks
		t.Errorf("the scripts are %q", scripts)
	}
	p := load(t, out, spec)
	for _, r := range p.Runs[:10] {
		reachGoal(t, p, r, func(int) float64 { return 0 })
	}
	must(t, os.Remove(filepath.Join(slurm, "queue")))
	if p, err := submit(t, out, spec); err != nil || len(p.in(Queued)) != 6 {
		t.Errorf("%s: %v", p.Tally(), err)
	}
}

func TestTheQueueOfTheClusterThatHasTheJobsIsRead(t *testing.T) {
	for spec, variable := range map[string]string{
		"slurm: {options: [--clusters=far]}": "near", "slurm: {options: [--cluster far]}": "",
		"slurm: {options: [--qos=long -M far]}": "", "name: x": "far",
	} {
		slurm, out := fakeSlurm(t), t.TempDir()
		t.Setenv("WANTED", "far")
		t.Setenv("SBATCH_CLUSTERS", variable)
		for _, edit := range []string{"", "", "\nbase: {log-every: 256}"} {
			_, err := submit(t, out, spec+edit)
			must(t, err)
		}
		if queue := read(slurm, "queue"); strings.Count(queue, "\n") != 1 || !strings.HasPrefix(read(slurm, "calls"), "--clusters=far show config") {
			t.Errorf("%s left the queue:\n%s", spec, queue)
		}
	}
	for _, option := range []string{"--clusters=all", "'--clusters=a,b'", "--array=1-3"} {
		if _, err := submit(t, t.TempDir(), "slurm: {options: ["+option+"]}"); err == nil || !strings.Contains(err.Error(), "a sweep") {
			t.Errorf("%s gives %v", option, err)
		}
	}
}

func TestVariablesDoNotOverrideTheSpec(t *testing.T) {
	slurm := fakeSlurm(t)
	dropped := strings.Fields("PARTITION TIMELIMIT GRES GPUS SIGNAL MEM_PER_CPU QOS NO_REQUEUE WAIT")
	kept := strings.Fields("ACCOUNT CONSTRAINT")
	for _, name := range slices.Concat(dropped, kept) {
		t.Setenv("SBATCH_"+name, "1")
	}
	_, err := submit(t, t.TempDir(), "slurm: {partition: a, time: 60, gpus: 0, mem: 1G, options: [--qos=long]}")
	must(t, err)
	for _, name := range slices.Concat(dropped, kept) {
		if passed := strings.Contains(read(slurm, "environment"), "SBATCH_"+name+"="); passed != slices.Contains(kept, name) {
			t.Errorf("SBATCH_%s reaches sbatch: %v", name, passed)
		}
	}
}

func TestHalvingOnSlurmSubmitsARungAtATime(t *testing.T) {
	slurm, out := fakeSlurm(t), t.TempDir()
	const spec = searchBase + "grid: {multi-step: [1, 2]}\nhalving: {at: 10%}"
	p, err := submit(t, out, spec)
	must(t, err)
	for _, r := range p.Runs {
		reachGoal(t, p, r, func(int) float64 { return float64(multiStep(r)) })
	}
	if p, err = submit(t, out, spec); err != nil || strings.Count(read(slurm, "queue"), "\n") != 2 {
		t.Errorf("while its tasks are in the queue: %v, %v", states(p), err)
	}
	must(t, os.Remove(filepath.Join(slurm, "queue")))
	if p, err = submit(t, out, spec); err != nil || !slices.Equal(states(p), []State{Dropped, Queued}) {
		t.Errorf("after them: %v, %v", states(p), err)
	}
	lists, _ := filepath.Glob(filepath.Join(out, slurmDir, "*.txt"))
	if len(lists) != 2 || strings.Count(read(lists[0])+read(lists[1]), "--stop-at=3200") != 2 {
		t.Errorf("only the first array's two tasks should pause: %q", lists)
	}
}

func TestAWarningReachesTheScript(t *testing.T) {
	for option, want := range map[string]string{
		"--signal=USR2@90": "--signal=B:USR2@90", "--signal=R:10": "--signal=RB:10", "--signal=B:INT@5": "--signal=B:INT@5", "--qos=long": "--qos=long",
	} {
		if got := toBatchShell(option); got != want {
			t.Errorf("%s becomes %s, want %s", option, got, want)
		}
	}
}

// In the place of dqn is a script that, like it, saves its work when it gets SIGTERM.
func TestEverySignalToATaskIsPassedOn(t *testing.T) {
	slurm := fakeSlurm(t)
	dqn := filepath.Join(slurm, "dqn")
	must(t, os.WriteFile(dqn, []byte(`#!/bin/bash
trap 'echo saved; exit 143' TERM
echo row >"$3/metrics.jsonl"
for _ in $(seq 600); do sleep 0.05; done`), 0o777))
	for signal, requeued := range map[syscall.Signal]bool{
		syscall.SIGUSR1: true, syscall.SIGUSR2: true, syscall.SIGXCPU: true, syscall.SIGTERM: false, syscall.SIGHUP: false,
	} {
		must(t, os.RemoveAll(filepath.Join(slurm, "calls")))
		p := load(t, t.TempDir(), "name: x")
		must(t, p.prepare(p.Runs[0]))
		must(t, writeFile(filepath.Join(p.Out, slurmDir, "list.txt"), formatList(p.Runs)))
		script, err := p.Script(dqn, "list")
		must(t, err)
		// Under nohup the shell would inherit SIGHUP as ignored, and could not trap it.
		task := exec.Command("env", "--default-signal", "SLURM_ARRAY_JOB_ID=9", "SLURM_ARRAY_TASK_ID=0", "bash", "-c", script)
		must(t, task.Start())
		for deadline := time.Now().Add(time.Minute); read(p.dir(p.Runs[0]), "metrics.jsonl") == "" && time.Now().Before(deadline); {
			time.Sleep(5 * time.Millisecond)
		}
		must(t, task.Process.Signal(signal))
		_ = task.Wait()
		printed, calls := read(p.dir(p.Runs[0]), consoleFile), read(slurm, "calls")
		if !strings.HasSuffix(printed, "saved\n") || task.ProcessState.ExitCode() != 143 || (calls == "requeue 9_0\n") != requeued {
			t.Errorf("after %v the run printed %q, the task %v, and scontrol got %q", signal, printed, task.ProcessState, calls)
		}
	}
}
