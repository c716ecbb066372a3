// Package cli is dqn's command line, with one file for each command. The public package of the same name
// leads here.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/agents"
	"github.com/dqn/dqn/internal/cli/console"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/text/suggest"
	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/setting"
)

// Main runs the process's command line with the built-in components and some more, and exits.
func Main(more agent.Extensions) {
	os.Exit(run(untilSignalled(), agents.Builtin().With(more), os.Args, os.Stdout, os.Stderr))
}

// call is one use of a command.
type call struct {
	program        string // the executable's name
	catalog        *config.Catalog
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
		{"branch", "RUN", "go on from one of a run's checkpoints, as a new run with other settings", branchCommand},
		{"sweep", "SPEC", "run a spec's grid or search, here or on Slurm", sweepCommand},
		{"status", "DIR", "show each run's progress, speed, score and time left", statusCommand},
		{"eval", "RUN", "evaluate saved weights, with videos and trajectories", evalCommand},
		{"levels", "RUN", "show a run's training levels, one by one", levelsCommand},
		{"report", "PATH…", "compare runs: tables, intervals, plots and a page", reportCommand},
		{"archive", "DIR", "pack runs for a paper's supplement, anonymously if need be", archiveCommand},
		{"play", "", "play one episode again, from its level and actions", playCommand},
		{"envs", "", "list what can be played; `envs check ID` tests one, `envs install PACKAGE` adds one", envsCommand},
		{"doctor", "", "check what is installed, and say how to mend what is not", doctorCommand},
		{"new", "DIR", "start a Go program that adds your own loss, level score, hook or agent", newCommand},
		{"go", "ARGS…", "run a go command, such as build, against this dqn's libtorch", goCommand},
		{"version", "", "print the build", versionCommand},
	}
}

// run runs a command line and returns its exit code.
func run(ctx context.Context, parts agent.Extensions, line []string, stdout, stderr io.Writer) int {
	program, args := filepath.Base(line[0]), line[1:]
	c := &call{program: program, line: append([]string{program}, args...), stdout: stdout, stderr: stderr, console: console.New(stdout, stderr)}
	var err error
	if c.catalog, err = config.NewCatalog(parts); err == nil {
		err = c.dispatch(ctx, args)
	}
	if err == nil || errors.Is(err, pflag.ErrHelp) {
		return 0
	}
	if errors.Is(err, syscall.EPIPE) { // nobody reads the output any more
		return 128 + int(syscall.SIGPIPE)
	}
	c.console.Note(c.program + ": " + err.Error())
	if errors.Is(err, train.ErrPaused) {
		return 0
	}
	if sig, ok := errors.AsType[signalled](err); ok {
		return 128 + int(sig)
	}
	if _, ok := errors.AsType[setting.Error](err); ok {
		return 2
	}
	return 1
}

func (c *call) dispatch(ctx context.Context, args []string) error {
	switch {
	case len(args) == 0:
		c.writeCommands(c.stderr)
		return setting.Errorf("say what to do, as in `%s --env bigfish`", c.program)
	case isHelp(args[0]):
		return c.help(ctx, args[1:])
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
	return setting.Errorf("no command is called %q; %s", args[0], suggest.Or(args[0], names, "`"+c.program+" --help` lists them"))
}

func (c *call) host() train.Host { return train.RealHost(c.program, c.console) }

func (c *call) writeCommands(w io.Writer) {
	fmt.Fprintf(w, "Usage: %s [COMMAND] [FLAGS]\n\nCommands (each has its own --help):\n", c.program)
	for _, command := range commands() {
		fmt.Fprintf(w, "  %-14s %s\n", command.name+" "+command.operands, command.summary)
	}
}
