package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/dqn/dqn/internal/cli/levels"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/text/table"
	"github.com/dqn/dqn/setting"
)

func levelsCommand(ctx context.Context, c *call) (err error) {
	set := c.flags()
	order := choiceFlag(set, "sort", "the highest return, the most overestimated or the most visited come first", levels.Orders()...)
	reverse := set.Bool("reverse", false, "sort the other way")
	top := countFlag(set, "top", "keep only the first so many levels; without --sort, those with the lowest return", 1, setting.MaxCount)
	sheet := set.String("sheet", "", "draw the levels' first frames in a `FILE`: .png, .pdf or .svg")
	format := choiceFlag(set, "format", "of the table", table.Formats()...)
	ages := set.Bool("ages", false, "add columns that say how old each gap is (default: on, except in CSV)")
	times := countFlag(set, "measure", "instead of reading the log, play every level this often with frozen weights", 1, 1_000_000)
	which := choiceFlag(set, "checkpoint", "the weights for --measure", rundir.Latest, rundir.Best)
	given := c.catalog.Flags(set, config.For(setting.Evaluate))
	if err := c.parse(set); set.NArg() > 1 && !slices.Contains([]string{"true", "false"}, set.Arg(1)) {
		return setting.Errorf("levels takes one run, and was given %d; `%s report --table levels` takes several", set.NArg(), c.program)
	} else if err != nil {
		return err
	}
	if err := checkSheet(*sheet); err != nil {
		return err
	}
	if *top > 0 && !set.Changed("sort") {
		*order, *reverse = "return", !*reverse
	}
	if !set.Changed("ages") {
		*ages = *format != table.CSV
	}

	var t *table.Table
	if *times > 0 {
		if set.Changed("ages") {
			c.console.Warn("--ages has no effect with --measure, whose gaps are all new")
		}
		if t, err = measureLevels(ctx, c, set.Arg(0), *which, *times, *given); err == nil {
			levels.Sort(t, *order, *reverse)
		}
	} else {
		if set.Changed("checkpoint") {
			c.console.Warn("--checkpoint has no effect without --measure")
		}
		for _, a := range *given {
			if *sheet == "" {
				c.console.Warn("--" + a.Key + " has no effect without --measure")
			}
		}
		t, err = loggedLevels(c, set.Arg(0), *order, *reverse, *ages)
	}
	if err != nil {
		return err
	}
	if *top > 0 {
		t.Rows = t.Rows[:min(*top, len(t.Rows))]
	}
	if err := c.writeSheet(*sheet, set.Arg(0), t, *given); err != nil {
		return err
	}
	return t.Write(c.stdout, *format)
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
	if order == "gap" {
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
	measured, err := frozen.Measure(ctx, times)
	return levels.Measured(measured), errors.Join(err, frozen.Close())
}
