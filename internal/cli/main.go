// Package cli is dqn's command line, with one file for each command. The public package of the same name
// leads here.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/agents"
	"github.com/dqn/dqn/internal/cli/console"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/setting"
)

func init() { cobra.EnableCommandSorting = false }

// Main runs the process's command line with the built-in components and some more, and exits.
func Main(more agent.Extensions) {
	os.Exit(Run(untilSignalled(), agents.Builtin().With(more), os.Args, os.Stdout, os.Stderr))
}

// call is what the commands share in one use of the program.
type call struct {
	program        string   // the executable's name
	line           []string // the whole command line
	catalog        *config.Catalog
	stdout, stderr io.Writer
	console        *console.Console
}

func (c *call) host() train.Host { return train.RealHost(c.program, c.console) }

// Run runs a command line and returns its exit code.
func Run(ctx context.Context, parts agent.Extensions, line []string, stdout, stderr io.Writer) int {
	program := filepath.Base(line[0])
	c := &call{
		program: program,
		line:    append([]string{program}, line[1:]...),
		stdout:  stdout,
		stderr:  stderr,
		console: console.New(stdout, stderr),
	}
	err := c.execute(ctx, parts)
	if err != nil && !errors.Is(err, syscall.EPIPE) {
		c.console.Note(program + ": " + err.Error())
	}
	return exitCodeOf(err)
}

// exitCodeOf returns 0 for success or a pause, 2 for a fault in the settings, 128 plus the number of a signal
// that stopped the command, and otherwise 1.
func exitCodeOf(err error) int {
	if errors.Is(err, syscall.EPIPE) { // nobody reads the output any more
		return 128 + int(syscall.SIGPIPE)
	}
	if err == nil || errors.Is(err, train.ErrPaused) {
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

func (c *call) execute(ctx context.Context, parts agent.Extensions) (err error) {
	if c.catalog, err = config.NewCatalog(parts); err != nil {
		return err
	}
	root := c.rootCommand()
	if err := c.addCompletions(root); err != nil {
		return err
	}
	args := withCommand(c.line[1:])
	if command, _, err := root.Find(args); err == nil {
		args = joinPythonSwitches(command.Flags(), args)
	}
	root.SetArgs(args)
	return root.ExecuteContext(ctx)
}

// rootCommand returns the tree of commands. The root itself runs only when the line names none of them.
func (c *call) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:                c.program,
		Args:               c.operands,
		DisableFlagParsing: true,
		SilenceErrors:      true,
		SilenceUsage:       true,
		RunE: func(root *cobra.Command, _ []string) error {
			c.writeCommands(c.stderr, root)
			return setting.Errorf("say what to do, as in `%s --env bigfish`", c.program)
		},
	}
	root.AddCommand(
		c.trainCommand(), c.resumeCommand(), c.branchCommand(), c.sweepCommand(), c.statusCommand(),
		c.evalCommand(), c.levelsCommand(), c.reportCommand(), c.archiveCommand(), c.playCommand(),
		c.envsCommand(), c.doctorCommand(), c.newCommand(), c.goCommand(), c.completionCommand(), c.versionCommand(),
	)
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	root.SetHelpCommand(c.helpCommand())
	root.SetHelpFunc(func(cmd *cobra.Command, _ []string) { writeUsage(cmd, cmd.LocalFlags()) })
	root.SetFlagErrorFunc(c.flagError)
	root.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(setting.Key(name))
	})
	root.PersistentFlags().BoolP("help", "h", false, "explain the command")
	return root
}

// withCommand gives a command to arguments that begin with a flag: help, version, or else train.
func withCommand(args []string) []string {
	if len(args) == 0 {
		return args
	}
	switch first, rest := args[0], args[1:]; {
	case first == cobra.ShellCompRequestCmd, first == cobra.ShellCompNoDescRequestCmd: // the line to complete follows
		return append([]string{first}, withCommand(rest)...)
	case isHelp(first):
		return append([]string{"help"}, rest...)
	case first == "--version":
		return []string{"version"}
	case strings.HasPrefix(first, "-"):
		return append([]string{"train"}, args...)
	}
	return args
}
