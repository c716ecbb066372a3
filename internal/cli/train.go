package cli

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/sweep"
	"github.com/dqn/dqn/internal/train"
)

type trainOptions struct {
	printConfig bool
	dryRun      bool
	measure     bool   // for a dry run
	sweepRun    string // the folder of a sweep's run
	given       *[]config.Assignment
}

func (c *call) trainCommand() *cobra.Command {
	var o trainOptions
	cmd := &cobra.Command{
		Use:   "train",
		Short: "train one run (the default command)",
		Args:  c.operands,
		RunE:  func(cmd *cobra.Command, _ []string) error { return c.train(cmd.Context(), o) },
	}
	set := flagsOf(cmd)
	o.given = c.catalog.TrainingFlags(set)
	set.BoolVar(&o.printConfig, "print-config", false, "print the resolved settings as JSON, and do not train")
	set.BoolVar(&o.dryRun, "dry-run", false, "measure for a few seconds what the run will cost, and do not train")
	set.BoolVar(&o.measure, sweep.MeasureFlag, false, "")
	set.Lookup(sweep.MeasureFlag).Hidden = true
	set.StringVar(&o.sweepRun, sweep.RunFlag, "", "")
	set.Lookup(sweep.RunFlag).Hidden = true
	cmd.SetHelpFunc(func(*cobra.Command, []string) {
		c.writeCommands(c.stdout, cmd.Root())
		fmt.Fprint(c.stdout, `
Training takes the preset, then --config, then the flags below; --print-config shows the result.
--dry-run says what the run will cost in time, memory and disk, and does not train.
Defaults are in brackets. Counts may be written 25M, 200k or 25e6, and STEPS also as 10% of --steps.
`)
		c.catalog.WriteHelp(c.stdout, *o.given)
	})
	return cmd
}

func (c *call) train(ctx context.Context, o trainOptions) error {
	if o.sweepRun != "" {
		return c.runForSweep(ctx, o.sweepRun, *o.given)
	}
	settings, err := unlessStopped(ctx, func() (*config.Config, error) { return c.resolve(*o.given) })
	if err != nil {
		return err
	}
	switch {
	case o.printConfig:
		encoder := json.NewEncoder(c.stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(settings.Printed())
	case o.dryRun:
		return c.estimateRun(ctx, settings)
	case o.measure:
		return c.printSpeeds(ctx, settings)
	}
	summary, err := train.Start(ctx, c.host(), &settings.Settings, c.line)
	if err != nil {
		return err
	}
	return c.console.Summary(summary)
}

// resolve resolves settings and shows their warnings.
func (c *call) resolve(given []config.Assignment) (*config.Config, error) {
	settings, warnings, err := c.catalog.Resolve(given)
	for _, warning := range warnings {
		c.console.Warn(warning)
	}
	if err == nil {
		for _, note := range settings.Notes {
			c.console.Note(note)
		}
	}
	return settings, err
}
