package sweep

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/logging"
)

func TestArrayLimit(t *testing.T) {
	for settings, want := range map[string]int{
		"MailProg = x\nMaxArraySize            = 1001\nMaxJobCount = 5":                1001,
		"MaxArraySize = 100001\nSchedulerParameters = bf_continue,max_array_tasks=500": 500,
		"MaxArraySize = 0": 0,
		"":                 0,
	} {
		if got, err := arrayLimit(settings); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gives %d, %v; want %d", settings, got, err, want)
		}
	}
}

func TestMarkQueued(t *testing.T) {
	p := load(t, t.TempDir(), "seeds: [1, 2, 3, 4]")
	list := filepath.Join(p.Out, slurmDir, "array-aaaaaaaaaaaa.txt")
	must(t, writeFile(list, formatList(p.Runs[1:])))
	p.Runs[3].State = Finished
	queue := "N/A (null)\n1 /a b/slurm/array-aaaaaaaaaaaa.sh\n2 /a b/slurm/array-aaaaaaaaaaaa.sh\n0 /other/slurm/array-bbbbbbbbbbbb.sh\n0 /x.sh"
	must(t, p.markQueued(queue))
	if want := []State{New, New, Queued, Finished}; !slices.Equal(states(p), want) {
		t.Errorf("states %v, want %v", states(p), want)
	}
	must(t, writeFile(list, []byte("dqn sweep array, format 2\n")))
	if err := p.markQueued(queue); err == nil || !strings.Contains(err.Error(), "newer dqn") {
		t.Errorf("a later format gives %v", err)
	}
}

// The script runs in a real shell, with echo in the place of dqn.
func TestScriptKeepsNamesAsText(t *testing.T) {
	work := t.TempDir()
	out := filepath.Join(work, "it's $(touch hit) `touch hit` <script> \"a\" *")
	p := load(t, out, `{name: "=$(touch hit)\ntouch hit", variants: {a: {}, "../$(touch hit)": {threads: 5, seed: 2}}, slurm: {setup: echo set up}}`)
	r := p.Runs[1]
	must(t, p.prepare(r))
	must(t, writeFile(filepath.Join(out, slurmDir, "list.txt"), formatList(p.Runs)))
	script, err := p.Script("echo", "list")
	must(t, err)
	cmd := exec.Command("bash", "-c", script)
	cmd.Dir, cmd.Env = work, append(os.Environ(), "SLURM_ARRAY_JOB_ID=9", "SLURM_ARRAY_TASK_ID=1", "SLURM_CPUS_ON_NODE=2")
	output, err := cmd.CombinedOutput()
	if want := "set up\ntask 9_1 is " + p.dir(r) + "\n"; err != nil || string(output) != want {
		t.Errorf("the script printed %q (%v), want %q", output, err, want)
	}
	want := "train --for-sweep " + p.dir(r) +
		" --threads=2 --threads=5 --device=auto --cuda-graphs=auto --serial-updates=false --check=false --eval-envs=16 --checkpoint-every=15m0s"
	if got := string(logging.LastLine(filepath.Join(p.dir(r), consoleFile))); got != want {
		t.Errorf("it ran\n%s, want\n%s", got, want)
	}
	if _, err := os.Stat(filepath.Join(work, "hit")); err == nil {
		t.Error("a name ran as a command")
	}
}

func TestATaskRefusesAProgramThatWasReplaced(t *testing.T) {
	p := load(t, t.TempDir(), "name: x")
	must(t, p.prepare(p.Runs[0]))
	must(t, writeFile(filepath.Join(p.Out, slurmDir, "list.txt"), formatList(p.Runs)))
	program := filepath.Join(t.TempDir(), "dqn")
	must(t, os.WriteFile(program, []byte("#!/bin/sh\necho dqn: first\n"), 0o777))
	script, err := p.Script(program, "list")
	must(t, err)
	for _, want := range []string{"first", "the program has been replaced"} {
		cmd := exec.Command("bash", "-c", script)
		cmd.Env = append(os.Environ(), "SLURM_ARRAY_TASK_ID=0")
		if err := cmd.Run(); (err == nil) != (want == "first") || !strings.HasPrefix(LastError(p.dir(p.Runs[0])), want) {
			t.Errorf("it ends with %v and %q, want %q", err, LastError(p.dir(p.Runs[0])), want)
		}
		must(t, os.WriteFile(program, []byte("#!/bin/sh\necho dqn: second\n"), 0o777))
	}
}
