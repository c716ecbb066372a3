package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/dqn/dqn/internal/host"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/setting"
)

// module is dqn's Go module.
const module = "github.com/dqn/dqn"

func (c *call) newCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "new DIR",
		Short: "start a Go program that adds your own loss, level score, hook or agent",
		Args:  c.operands,
		RunE:  func(cmd *cobra.Command, args []string) error { return c.newProgram(cmd.Context(), args[0]) },
	}
}

func (c *call) newProgram(ctx context.Context, dir string) error {
	source, err := host.Source()
	if err != nil {
		return err
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return setting.Errorf("%s is not empty; give a new or empty folder", dir)
	}
	if _, err := exec.LookPath("go"); err != nil {
		return fmt.Errorf("building a program needs Go: %w", err)
	}
	if err := copyExample(source, dir); err != nil {
		return err
	}
	edit := exec.CommandContext(ctx, "go", "mod", "edit", "-module", "mine", "-require", module+"@v0.0.0", "-replace", module+"="+source)
	edit.Dir, edit.Stderr = dir, c.stderr
	if err := edit.Run(); err != nil {
		return fmt.Errorf("go mod edit: %w", err)
	}
	c.console.Note(fmt.Sprintf("wrote %s; in that folder, `%s go build` makes ./mine", filepath.Join(dir, "main.go"), c.program))
	return nil
}

// copyExample gives the program the dependencies of dqn itself, so that it builds from the modules that dqn has fetched.
func copyExample(source, dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, name := range []string{"go.mod", "go.sum", "examples/main.go"} {
		content, err := os.ReadFile(filepath.Join(source, name))
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, filepath.Base(name)), content, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// goCommand passes its arguments to go as they are, so it parses no flags.
func (c *call) goCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "go ARGS…",
		Short:              "run a go command, such as build, against this dqn's libtorch",
		DisableFlagParsing: true,
		Args:               c.operands,
		RunE:               func(cmd *cobra.Command, args []string) error { return c.runGo(cmd, args) },
	}
}

func (c *call) runGo(cmd *cobra.Command, args []string) error {
	if args[0] == "--help" || args[0] == "-h" {
		return cmd.Help()
	}
	variables, err := host.GoEnvironment(cmp.Or(host.BuiltWith(), rundir.ThisPlatform("").Revision()))
	if err != nil {
		return err
	}
	command := exec.CommandContext(cmd.Context(), "go", args...)
	command.Env, command.Stdin, command.Stdout, command.Stderr = append(os.Environ(), variables...), os.Stdin, c.stdout, c.stderr
	if err := command.Run(); err != nil {
		return fmt.Errorf("go %s: %w", args[0], cmp.Or(context.Cause(cmd.Context()), err))
	}
	return nil
}
