package main

import (
	"context"
	"fmt"

	"github.com/dqn/dqn/internal/agent"
	"github.com/dqn/dqn/internal/rundir"
)

func versionCommand(_ context.Context, c *call) error {
	if err := c.parse(c.flags()); err != nil {
		return err
	}
	p := rundir.ThisPlatform("")
	runtime := p.Versions.Runtime
	if _, _, err := agent.Inspect("cpu"); err != nil {
		runtime = "without libtorch"
	}
	_, err := fmt.Fprintf(c.stdout, "dqn %s (%s, %s)\n", p.Revision(), p.Versions.Go, runtime)
	return err
}
