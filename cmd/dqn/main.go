// Command dqn runs DQN experiments on Procgen, Atari and Gymnasium. `dqn --help` lists what it can do.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/console"
	"github.com/dqn/dqn/internal/suggest"
)

func main() {
	ctx, stop := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGUSR1)
	go func() { stop(signalled((<-signals).(syscall.Signal))) }()
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// signalled is the cause of a stop.
type signalled syscall.Signal

func (s signalled) Error() string { return syscall.Signal(s).String() }

// call is one use of a command.
type call struct {
	command        command
	args           []string // after the command's name
	line           []string // the whole command line
	stdout, stderr io.Writer
	console        *console.Console
}

type command struct {
	name, operands, summary string
	run                     func(context.Context, *call) error
}

func commands() []command {
	return []command{
		{"train", "", "train one run (the default command)", trainCommand},
		{"resume", "RUN", "continue a run exactly, or extend it", resumeCommand},
		{"sweep", "SPEC", "run a spec's grid or search, here or on Slurm", sweepCommand},
		{"eval", "RUN", "evaluate saved weights, with videos and trajectories", evalCommand},
		{"levels", "RUN", "show a run's training levels, one by one", levelsCommand},
		{"report", "PATH…", "compare runs: tables, intervals, plots and a page", reportCommand},
		{"play", "", "play one episode again, from its level and actions", playCommand},
		{"envs", "", "list what can be played", envsCommand},
		{"doctor", "", "check what is installed, and say how to mend what is not", doctorCommand},
		{"version", "", "print the build", versionCommand},
	}
}

// run runs a command line and returns its exit code.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	c := &call{line: append([]string{"dqn"}, args...), stdout: stdout, stderr: stderr, console: console.New(stdout, stderr)}
	err := c.dispatch(ctx, args)
	if err == nil || errors.Is(err, pflag.ErrHelp) {
		return 0
	}
	c.console.Note("dqn: " + err.Error())
	if sig, ok := errors.AsType[signalled](err); ok {
		return 128 + int(sig)
	}
	if _, ok := errors.AsType[config.Error](err); ok {
		return 2
	}
	return 1
}

func (c *call) dispatch(ctx context.Context, args []string) error {
	switch {
	case len(args) == 0:
		writeCommands(c.stderr)
		return config.Errorf("say what to do, as in `dqn --env bigfish`")
	case args[0] == "help":
		return c.dispatch(ctx, append(args[1:], "--help"))
	case args[0] == "--version":
		args = []string{"version"}
	case strings.HasPrefix(args[0], "-"):
		args = append([]string{"train"}, args...)
	}
	var names []string
	for _, command := range commands() {
		if command.name == args[0] {
			c.command, c.args = command, args[1:]
			return command.run(ctx, c)
		}
		names = append(names, command.name)
	}
	return config.Errorf("no command is called %q; %s", args[0], suggest.Or(args[0], names, "`dqn --help` lists them"))
}

func writeCommands(w io.Writer) {
	fmt.Fprint(w, "Usage: dqn [COMMAND] [FLAGS]\n\nCommands (each has its own --help):\n")
	for _, c := range commands() {
		fmt.Fprintf(w, "  %-14s %s\n", c.name+" "+c.operands, c.summary)
	}
}
