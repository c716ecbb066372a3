package sweep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"syscall"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/dqn/dqn/internal/host"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/logging"
)

// child is the process of one run.
type child struct {
	executable string
	replaced   bool // another program has taken that path since the sweep began
	plan       *Plan
	run        Run // a copy, since the process is watched from another goroutine
	threads    int
	gpu        string // empty for none
}

func (s *scheduler) child(r *Run, granted resources) child {
	c := child{executable: s.Executable, plan: s.plan, run: *r, threads: granted.threads}
	if s.program != nil {
		now, err := os.Stat(s.Executable)
		c.replaced = err != nil || !os.SameFile(now, s.program)
	}
	if granted.gpu != noGPU {
		c.gpu = s.Machine.GPUs[granted.gpu]
	}
	return c
}

func (c child) announcement() string {
	var verb string
	switch c.run.State {
	case New:
		verb = "starting"
	case Finished, Blocked:
		verb = "skipping"
	case Failed:
		verb = "retrying"
	default:
		verb = "resuming"
	}
	line := fmt.Sprintf("%s %s on %s", verb, c.run.Folder, english.Plural(c.threads, "thread", ""))
	if c.gpu != "" {
		line += " and GPU " + c.gpu
	}
	if c.run.stopAt > 0 {
		line += fmt.Sprintf(", until step %d", c.run.stopAt)
	}
	return line
}

func (c child) command(ctx context.Context, dir string) *exec.Cmd {
	args := append([]string{"train", "--" + RunFlag, dir}, c.run.flags()...)
	args = append(args, fmt.Sprintf("--threads=%d", c.threads))
	if c.gpu != "" {
		args = append(args, "--device=cuda") // the only one that it sees
	}
	cmd := exec.CommandContext(ctx, c.executable, args...)
	if c.replaced { // so that one program trains all the runs
		cmd.Path, cmd.Err = "/proc/self/exe", nil
	}
	cmd.Env = append(os.Environ(), host.VisibleDevices+"="+c.gpu)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.SysProcAttr = host.Tied(syscall.SIGTERM) // so it checkpoints even if the sweep is killed outright
	return cmd
}

// execute starts or resumes the run, and waits for its process. If that fails, the error quotes the
// message that it printed last.
func (c child) execute(ctx context.Context) error {
	if c.run.State == Finished || c.run.State == Blocked {
		return nil
	}
	dir, err := filepath.Abs(c.plan.dir(&c.run))
	if err != nil {
		return err
	}
	if err := c.plan.prepare(&c.run); err != nil {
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
		if message := LastError(dir); message != "" {
			return fmt.Errorf("%s (%w)", message, err)
		}
	}
	if err != nil {
		return fmt.Errorf("%w; see its %s", err, consoleFile)
	}
	return nil
}

// errorLine is how a program ends on an error: with its name, which is a researcher's own or dqn, and the message.
var errorLine = regexp.MustCompile(`^([\w.+-]+): (.+)$`)

// LastError returns the error with which the process of a sweep's run ended, or "" if it printed none last.
func LastError(dir string) string {
	match := errorLine.FindSubmatch(logging.LastLine(filepath.Join(dir, consoleFile)))
	if match == nil || string(match[1]) == "warning" {
		return ""
	}
	return string(match[2])
}

// LastPrinted returns when a process of a sweep's run last printed anything, or zero if none has.
func LastPrinted(dir string) time.Time {
	info, err := os.Stat(filepath.Join(dir, consoleFile))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// stoppedBySignal reports whether a process's error is what a request to stop would cause. Either
// it never started, or the signal killed it before it had a handler, or it wrote a checkpoint and
// exited with 128 + the signal.
func stoppedBySignal(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return !ok || !exit.Exited() || exit.ExitCode() > 128
}

// lastStep returns the step of a run's latest row, or 0.
func lastStep(dir string) int {
	step, _ := logging.Latest(filepath.Join(dir, rundir.LogFile))
	return step
}
