package cli

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/sweep"
	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/setting"
)

// runForSweep is the process of a sweep's run. It begins or resumes the run in a folder, and then makes each extension
// that is ordered there. The flags are those that a resume takes.
func (c *call) runForSweep(ctx context.Context, dir string, flags []config.Assignment) error {
	orders, err := sweep.ReadOrders(dir)
	if err != nil {
		return err
	}
	manifest, err := rundir.ReadManifest(dir)
	unbornBranch := manifest.BranchedAt != nil && !manifest.Checkpointed && !rundir.HasCheckpoint(dir)
	if errors.Is(err, fs.ErrNotExist) || unbornBranch {
		err = c.beginForSweep(ctx, dir, orders, flags)
	}
	if err != nil {
		return err
	}
	for _, end := range orders.Ends() {
		if manifest, err = rundir.ReadManifest(dir); err != nil {
			return err
		}
		steps, _ := manifest.Config["steps"].(float64)
		if end < int(steps) || end == int(steps) && manifest.Status == rundir.Finished {
			continue
		}
		given := append(slices.Clone(flags), config.Assignment{Key: "steps", Text: setting.Text(end)})
		if err := c.resume(ctx, dir, resumeOptions{given: &given}); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) beginForSweep(ctx context.Context, dir string, orders sweep.Orders, flags []config.Assignment) error {
	given := append([]config.Assignment{{Key: "config", Text: sweep.OrdersPath(dir)}, {Key: "out", Text: dir}}, flags...)
	if orders.Shared == "" {
		return c.train(ctx, trainOptions{given: &given})
	}
	origin := train.Origin{Folder: filepath.Join(filepath.Dir(dir), orders.Shared), Step: orders.BranchedAt}
	manifest, err := rundir.ReadManifest(origin.Folder)
	if err != nil {
		return err
	}
	both, err := unlessStopped(ctx, func() (both config.Branching, err error) {
		if both, err = c.catalog.ForBranch(origin.Folder, manifest, origin.Step, nil, c.console.Warn); err != nil {
			return both, err
		}
		both.Branch, _, err = c.catalog.Resolve(given) // the sweep has given the warnings
		return both, err
	})
	if err != nil {
		return err
	}
	origin.Settings = &both.Parent.Settings
	summary, err := train.Branch(ctx, c.host(), origin, &both.Branch.Settings, c.line)
	if err != nil {
		return err
	}
	return c.console.Summary(summary)
}
