package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/setting"
)

type resumeOptions struct {
	emptyReplay bool
	given       *[]config.Assignment
}

func (c *call) resumeCommand() *cobra.Command {
	var o resumeOptions
	cmd := &cobra.Command{
		Use:   "resume RUN",
		Short: "continue a run exactly, or extend it",
		Args:  c.operands,
		RunE:  func(cmd *cobra.Command, args []string) error { return c.resume(cmd.Context(), args[0], o) },
	}
	set := flagsOf(cmd)
	o.given = c.catalog.Flags(set, config.For(setting.Resume))
	set.BoolVar(&o.emptyReplay, "empty-replay", false, "give up the replay and the episodes in flight; the resume is then not exact")
	return cmd
}

func (c *call) resume(ctx context.Context, path string, o resumeOptions) (err error) {
	dir, err := rundir.Open(path, c.console.Warn)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dir.Close()) }()
	settings, err := unlessStopped(ctx, func() (*config.Config, error) { return c.catalog.ForResume(dir, *o.given, c.console.Warn) })
	if errors.Is(err, config.ErrFinished) {
		_, err = fmt.Fprintln(c.stdout, err)
		return err
	} else if err != nil {
		return err
	}
	summary, err := train.Resume(ctx, c.host(), dir, &settings.Settings, o.emptyReplay)
	if err != nil {
		return err
	}
	return c.console.Summary(summary)
}
