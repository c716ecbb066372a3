package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/setting"
)

type branchOptions struct {
	at    int // negative until it is given
	given *[]config.Assignment
}

func (c *call) branchCommand() *cobra.Command {
	o := branchOptions{at: -1}
	cmd := &cobra.Command{
		Use:   "branch RUN",
		Short: "go on from one of a run's checkpoints, as a new run with other settings",
		Long: fmt.Sprintf(`A branch has RUN's settings, but for those that you give as training's flags (%[1]s help all).
It may change the task, the remedies, the losses, exploration, level choice, the replay, n, γ and
what is measured. It must keep the agent, the layers' shapes, the number of actors,
what the learner sees of rewards, the warm-up, and a rollout's length.
  %[1]s branch runs/plain --at 1M --reset-at 1M --out runs/reset`, c.program),
		Args: c.operands,
		RunE: func(cmd *cobra.Command, args []string) error { return c.branch(cmd.Context(), args[0], o) },
	}
	set := flagsOf(cmd)
	countVar(set, &o.at, "at", "the step to go on from: one of RUN's --keep-checkpoints, or its latest", 0, setting.MaxCount)
	o.given = c.catalog.Flags(set, config.ForBranches)
	cmd.SetHelpFunc(func(*cobra.Command, []string) {
		usual := pflag.NewFlagSet("", pflag.ContinueOnError)
		for _, name := range []string{"at", "name", "out", "seed", "steps"} {
			usual.AddFlag(set.Lookup(name))
		}
		writeUsage(cmd, usual)
	})
	return cmd
}

func (c *call) branch(ctx context.Context, path string, o branchOptions) error {
	if o.at < 0 {
		return setting.Errorf("branch needs --at STEP")
	}
	origin := train.Origin{Folder: path}
	manifest, err := rundir.ReadManifest(origin.Folder)
	if err != nil {
		return err
	}
	both, err := unlessStopped(ctx, func() (config.Branching, error) {
		return c.catalog.ForBranch(origin.Folder, manifest, o.at, *o.given, c.console.Warn)
	})
	if err != nil {
		return err
	}
	origin.Settings, origin.Step = &both.Parent.Settings, both.Step
	summary, err := train.Branch(ctx, c.host(), origin, &both.Branch.Settings, c.line)
	if err != nil {
		return err
	}
	return c.console.Summary(summary)
}
