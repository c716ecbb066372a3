package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/dqn/dqn/envwrap/gym"
	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/text/table"
)

func (c *call) envsCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "envs",
		Short: "list what can be played; `envs check` tests a game, `envs install` adds some",
		Args:  c.operands,
		RunE:  func(*cobra.Command, []string) error { return c.listEnvs(format) },
	}
	choiceVar(flagsOf(cmd), &format, "format", "how the list is printed", table.Formats()...)
	install := &cobra.Command{
		Use:   "install PACKAGE…",
		Short: "add mujoco, box2d or any other Python package to the runtime",
		Args:  c.operands,
		RunE:  func(cmd *cobra.Command, args []string) error { return gym.Install(cmd.Context(), args, c.stderr) },
	}
	cmd.AddCommand(c.checkEnvCommand(), install)
	return cmd
}

func (c *call) listEnvs(format string) error {
	t := table.Table{Columns: []string{"env", "family", "time_limit", "modes"}}
	for _, game := range procgen.Games() {
		t.Add(game, string(environment.Procgen), procgen.Config{Game: game}.TimeLimit(), strings.Join(procgen.Modes(game), " "))
	}
	for _, game := range gym.AtariGames() {
		t.Add(environment.AtariPrefix+game, string(environment.Atari), environment.StandardTimeLimit, "")
	}
	defer c.console.Note("also gym:ID, or gym:MODULE:ID, for a Gymnasium environment; `" + c.program + " envs check ID` tries one out, and `" +
		c.program + " envs install PACKAGE` adds a package")
	return t.Write(c.stdout, format)
}
