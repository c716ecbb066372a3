package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dqn/dqn/internal/cli/levels"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/evaluate"
	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/text/table"
	"github.com/dqn/dqn/setting"
)

type levelsOptions struct {
	order, format, sheet, checkpoint string
	reverse, ages                    bool
	top, measure                     int
	given                            *[]config.Assignment
}

func (c *call) levelsCommand() *cobra.Command {
	var o levelsOptions
	cmd := &cobra.Command{
		Use:         "levels RUN",
		Short:       "show a run's training levels, one by one",
		Annotations: map[string]string{forSeveral: "; `" + c.program + " report --table levels` takes several"},
		Args:        c.operands,
		RunE:        func(cmd *cobra.Command, args []string) error { return c.levels(cmd, args[0], o) },
	}
	set := flagsOf(cmd)
	choiceVar(set, &o.order, "sort", "the highest return, the most overestimated at the first frame or along the episode, or the most visited come first", levels.Orders()...)
	set.BoolVar(&o.reverse, "reverse", false, "sort the other way")
	countVar(set, &o.top, "top", "keep only the first so many levels; without --sort, those with the lowest return", 1, setting.MaxCount)
	set.StringVar(&o.sheet, "sheet", "", "draw the levels' first frames in a `FILE`: .png, .pdf or .svg")
	choiceVar(set, &o.format, "format", "how the table is printed", table.Formats()...)
	set.BoolVar(&o.ages, "ages", false, "add columns that say how old each gap is (default: on, except in CSV)")
	countVar(set, &o.measure, "measure", "instead of reading the log, play every level this often with frozen weights", 1, 1_000_000)
	choiceVar(set, &o.checkpoint, "checkpoint", "the weights for --measure", rundir.Latest, rundir.Best)
	o.given = c.catalog.Flags(set, config.For(setting.Evaluate))
	return cmd
}

// check refuses flags that would have no effect.
func (o levelsOptions) check(set *pflag.FlagSet) error {
	switch {
	case o.measure > 0 && set.Changed("ages"):
		return setting.Errorf("--ages has no effect with --measure, whose gaps are all new")
	case o.measure == 0 && set.Changed("checkpoint"):
		return setting.Errorf("--checkpoint has no effect without --measure K, since the table is then the log's")
	case o.measure == 0 && o.sheet == "" && len(*o.given) > 0:
		return setting.Errorf("--%s has no effect without --measure K, since the table is then the log's", (*o.given)[0].Key)
	}
	return checkSheet(o.sheet)
}

func (c *call) levels(cmd *cobra.Command, path string, o levelsOptions) (err error) {
	ctx, set := cmd.Context(), cmd.Flags()
	if err := o.check(set); err != nil {
		return err
	}
	if o.top > 0 && !set.Changed("sort") {
		o.order, o.reverse = "return", !o.reverse
	}
	if !set.Changed("ages") {
		o.ages = o.format != table.CSV
	}

	var t *table.Table
	if o.measure > 0 {
		if t, err = measureLevels(ctx, c, path, o.checkpoint, o.measure, *o.given); err == nil {
			levels.Sort(t, o.order, o.reverse)
		}
	} else {
		t, err = loggedLevels(c, path, o.order, o.reverse, o.ages)
	}
	if err != nil {
		return err
	}
	if o.top > 0 {
		t.Rows = t.Rows[:min(o.top, len(t.Rows))]
	}
	if err := c.writeSheet(o.sheet, path, t, *o.given); err != nil {
		return err
	}
	return t.Write(c.stdout, o.format)
}

// loggedLevels returns the sorted table of a log's levels. A gap from the warm-up says nothing of the network
// as it is now, so by gap those levels come last.
func loggedLevels(c *call, path, order string, reverse, ages bool) (*table.Table, error) {
	records, err := report.LevelRecords(path, c.console.Warn)
	if err != nil {
		return nil, err
	}
	t := report.LevelTable(records, ages)
	levels.Sort(t, order, reverse)
	if order == "gap" || order == "gap-along" {
		stale := map[any]int{}
		for _, level := range slices.DeleteFunc(records, func(l source.Level) bool { return l.Trained > 0 }) {
			stale[level.ID] = 1
		}
		slices.SortStableFunc(t.Rows, func(a, b []any) int { return stale[a[0]] - stale[b[0]] })
	}
	return t, nil
}

func measureLevels(ctx context.Context, c *call, path, which string, times int, given []config.Assignment) (*table.Table, error) {
	frozen, err := c.openFrozen(path, which, given)
	if err != nil {
		return nil, err
	}
	measured, err := frozen.MeasureLevels(ctx, frozen.Step, times)
	repeated := slices.DeleteFunc(slices.Clone(measured), func(l evaluate.Measured) bool { return l.Distinct > 1 })
	if times > 1 && len(repeated) > 0 {
		c.console.Warn(fmt.Sprintf("on %d of the %d levels all %d episodes were the same, so those have no standard error; a larger --measure or more exploration varies them",
			len(repeated), len(measured), times))
	}
	return levels.Measured(measured), errors.Join(err, frozen.Close())
}
