package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/train"
)

func resumeCommand(ctx context.Context, c *call) error {
	set := c.flags()
	given := config.Flags(set, "steps", "threads", "device", "cuda-graphs", "check", "checkpoint-every", "python", "env-timeout")
	emptyReplay := set.Bool("empty-replay", false, "give up the replay and the episodes in flight; the resume is then not exact")
	if err := c.parse(set); err != nil {
		return err
	}
	summary, err := train.Resume(ctx, train.RealHost(c.console), set.Arg(0), train.Changes{Settings: *given, EmptyReplay: *emptyReplay})
	if errors.Is(err, train.ErrFinished) {
		_, err = fmt.Fprintf(c.stdout, "%v; a larger --steps extends it\n", err)
		return err
	} else if err != nil {
		return err
	}
	return c.console.Summary(summary)
}
