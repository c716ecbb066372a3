package sweep

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize/english"

	"github.com/dqn/dqn/internal/native"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/logging"
)

const tailBytes = 8 << 10

// child is the process of one run.
type child struct {
	executable string
	plan       *Plan
	of         Run // a copy, since the process is watched from another goroutine
	threads    int
	gpu        string // empty for none
}

func (s *session) child(r *Run, granted share) child {
	c := child{executable: s.Executable, plan: s.plan, of: *r, threads: granted.threads}
	if granted.gpu != noGPU {
		c.gpu = s.Machine.GPUs[granted.gpu]
	}
	return c
}

func (c child) announcement() string {
	verb := map[State]string{New: "starting", Unfinished: "resuming", Failed: "retrying", Finished: "skipping", Blocked: "skipping"}[c.of.State]
	line := fmt.Sprintf("%s %s on %s", verb, c.of.Folder, english.Plural(c.threads, "thread", ""))
	if c.gpu != "" {
		line += " and GPU " + c.gpu
	}
	return line
}

func (c child) command(ctx context.Context, dir string) *exec.Cmd {
	args := []string{"resume", dir}
	if c.of.State == New {
		args = []string{"train", "--config", filepath.Join(dir, settingsFile), "--out", dir}
	}
	args = append(append(args, changeable(c.of.Config)...), fmt.Sprintf("--threads=%d", c.threads))
	if c.gpu != "" {
		args = append(args, "--device=cuda") // the only one that it sees
	}
	cmd := exec.CommandContext(ctx, c.executable, args...)
	cmd.Env = append(os.Environ(), visibleGPUs+"="+c.gpu)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.SysProcAttr = native.Tied(syscall.SIGTERM) // so it checkpoints even if the sweep is killed outright
	return cmd
}

// run takes the run as far as it goes. The error of one that fails holds its last words.
func (c child) run(ctx context.Context) error {
	if c.of.State == Finished || c.of.State == Blocked {
		return nil
	}
	dir, err := filepath.Abs(c.plan.dir(&c.of))
	if err != nil {
		return err
	}
	if err := c.plan.prepare(&c.of); err != nil {
		return err
	}
	console, err := os.OpenFile(filepath.Join(dir, consoleFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer console.Close()
	cmd := c.command(ctx, dir)
	cmd.Stdout, cmd.Stderr = console, console

	// Linux tells a child of its parent's death when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		if words, ok := strings.CutPrefix(string(lastLine(console.Name())), "dqn: "); ok {
			return fmt.Errorf("%s (%w)", words, err)
		}
	}
	if err != nil {
		return fmt.Errorf("%w; see its %s", err, consoleFile)
	}
	return nil
}

// stoppedBySignal reports whether a process ended as one does that is asked to stop: with a
// checkpoint, or before it could listen, or before it began.
func stoppedBySignal(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return !ok || !exit.Exited() || exit.ExitCode() > 128
}

// lastStep returns the step of a run's latest row, or 0.
func lastStep(dir string) int {
	var row logging.Header
	_ = json.Unmarshal(lastLine(filepath.Join(dir, rundir.LogFile)), &row) // only the bar depends on it
	return row.Step
}

// lastLine returns the last whole line of a file that may be growing, or nothing.
func lastLine(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil
	}
	tail := make([]byte, tailBytes)
	n, _ := file.ReadAt(tail, max(info.Size()-tailBytes, 0))
	lines := bytes.Split(tail[:n], []byte("\n"))
	if len(lines) < 2 {
		return nil
	}
	return lines[len(lines)-2]
}
