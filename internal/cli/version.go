package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/torch"
)

func (c *call) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "print the build",
		Args:  c.operands,
		RunE:  func(*cobra.Command, []string) error { return c.version() },
	}
}

func (c *call) version() error {
	p := rundir.ThisPlatform("")
	runtime := p.Versions.Runtime
	if _, _, err := torch.Inspect("cpu"); err != nil {
		runtime = "without libtorch"
	}
	_, err := fmt.Fprintf(c.stdout, "dqn %s (%s, %s)\n", p.Revision(), p.Versions.Go, runtime)
	return err
}
