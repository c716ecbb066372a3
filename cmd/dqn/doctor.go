package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/agent"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/native"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/train"
)

func doctorCommand(ctx context.Context, c *call) error {
	set := c.flags()
	given := config.Flags(set, "device", "python")
	if err := c.parse(set); err != nil {
		return err
	}
	atari, err := c.resolve(append(*given, config.Assignment{Key: "env", Text: "atari:pong"}))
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

	memory := humanize.Bytes(uint64(train.RealHost(c.console).MemoryLimit))
	report("machine", rundir.ThisPlatform("").InstructionSet+", "+memory+" of memory", nil)
	dir, err := native.Dir()
	report("runtime", dir, err)
	report("procgen", "plays "+procgen.Env, envwrap.Conform(procgen.OpenEnv, []int{0}, 10))
	err = envwrap.Conform(atari.OpenEnv, []int{0}, 10)
	report("python", "plays "+atari.Env+" with "+atari.PythonVersions(), err)
	if _, err := exec.LookPath("nvidia-smi"); err == nil {
		cards, err := exec.CommandContext(ctx, "nvidia-smi", "--query-gpu=name,driver_version,compute_cap", "--format=csv,noheader").Output()
		report("driver", strings.TrimSpace(string(cards))+" (card, driver, capability; 580 and 7.5 are the least)", err)
	}
	library, _, err := agent.Inspect("cpu")
	report("libtorch", library, err)
	if err == nil {
		_, device, err := agent.Inspect(atari.Device)
		report("device", device, err)
	}
	return verdict
}
