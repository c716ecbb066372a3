package cli

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/host"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/setting"
)

func (c *call) doctorCommand() *cobra.Command {
	var given *[]config.Assignment
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "check what is installed, and say how to mend what is not",
		Args:  c.operands,
		RunE:  func(*cobra.Command, []string) error { return c.doctor(*given) },
	}
	given = c.catalog.Flags(flagsOf(cmd), func(s *setting.Setting) bool { return s.Name == "device" || s.Name == "python" })
	return cmd
}

func (c *call) doctor(given []config.Assignment) error {
	atari, err := c.resolve(append(given, config.Assignment{Key: "env", Text: "atari:pong"}))
	if err != nil {
		return err
	}
	procgen, err := c.resolve(nil)
	if err != nil {
		return err
	}
	var verdict error
	report := func(part, found string, err error) {
		status := "ok"
		if err != nil {
			status, found, verdict = "FAIL", err.Error(), errors.New("what failed above cannot be used until it is mended")
		}
		fmt.Fprintf(c.stdout, "%-4s  %-8s  %s\n", status, part, found)
	}

	memory := humanize.Bytes(uint64(host.MemoryLimit()))
	report("machine", rundir.ThisPlatform("").InstructionSet+", "+memory+" of memory", nil)
	dir, err := host.Dir()
	report("runtime", dir, err)
	report("procgen", "plays "+procgen.Env.Name, envwrap.Conform(procgen.Env.OpenGame, []int{0}, 10))
	err = envwrap.Conform(atari.Env.OpenGame, []int{0}, 10)
	report("python", "plays "+atari.Env.Name+" with "+atari.Env.PythonVersions(), err)
	cards, err := host.InstalledGPUs()
	if err != nil {
		report("driver", "", err)
	}
	for _, card := range cards {
		report("driver", card.Name+", "+card.Driver+", "+card.Capability+" (card, driver, capability; 580 and 7.5 are the least)", nil)
	}
	library, _, err := torch.Inspect("cpu")
	report("libtorch", library, err)
	if warning := host.LibraryWarning(library); warning != "" {
		c.console.Warn(warning)
	}
	if err == nil {
		_, device, err := torch.Inspect(atari.Learner.Device)
		report("device", device, err)
	}
	return verdict
}
