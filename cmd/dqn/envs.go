package main

import (
	"context"
	"strings"

	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/internal/table"
)

func envsCommand(_ context.Context, c *call) error {
	set := c.flags()
	format := choiceFlag(set, "format", "of the list", table.Formats()...)
	if err := c.parse(set); err != nil {
		return err
	}
	t := table.Table{Columns: []string{"env", "actions", "time_limit", "modes"}}
	for _, game := range procgen.Games() {
		t.Add(game, procgen.Spec().Actions, procgen.Config{Game: game}.TimeLimit(), strings.Join(procgen.Modes(game), " "))
	}
	return t.Write(c.stdout, *format)
}
