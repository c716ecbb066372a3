package cli

import (
	"context"
	"strings"

	"github.com/dqn/dqn/envwrap/gym"
	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/text/table"
)

// envsCommand lists the games, unless its first word is one of its own commands.
func envsCommand(ctx context.Context, c *call) error {
	for _, sub := range []command{
		{"check", "ID", "say whether an environment will train, repeat and resume exactly, and why not", checkEnvCommand},
		{"install", "PACKAGE…", "add mujoco, box2d or any other Python package to the runtime", installCommand},
	} {
		if len(c.args) > 0 && c.args[0] == sub.name {
			sub.name = c.command.name + " " + sub.name
			c.command, c.args = sub, c.args[1:]
			return sub.run(ctx, c)
		}
	}
	set := c.flags()
	format := choiceFlag(set, "format", "of the list", table.Formats()...)
	if err := c.parse(set); err != nil {
		return err
	}
	t := table.Table{Columns: []string{"env", "family", "time_limit", "modes"}}
	for _, game := range procgen.Games() {
		t.Add(game, string(environment.Procgen), procgen.Config{Game: game}.TimeLimit(), strings.Join(procgen.Modes(game), " "))
	}
	for _, game := range gym.AtariGames() {
		t.Add(environment.AtariPrefix+game, string(environment.Atari), environment.StandardTimeLimit, "")
	}
	defer c.console.Note("also gym:ID, or gym:MODULE:ID, for a Gymnasium environment; `" + c.program + " envs check ID` tries one out, and `" +
		c.program + " envs install PACKAGE` adds a package")
	return t.Write(c.stdout, *format)
}

func installCommand(ctx context.Context, c *call) error {
	set := c.flags()
	if err := c.parse(set); err != nil {
		return err
	}
	return gym.Install(ctx, set.Args(), c.stderr)
}
