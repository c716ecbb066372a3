package cli

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dqn/dqn/internal/cli/levels"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/text/table"
	"github.com/dqn/dqn/setting"
)

type levelsOptions struct {
	order, format, sheet, checkpoint, split string
	reverse, ages                           bool
	top, measure, count                     int
	given                                   *[]config.Assignment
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
	checkpointVar(set, &o.checkpoint, "the weights for --measure, which also takes a folder of runs")
	choiceVar(set, &o.split, "split", "the levels for --measure", environment.Splits()...)
	countVar(set, &o.count, "count", "--measure plays only the first so many levels (default: all training levels, and of another split as many as the run's --final-episodes, or else 100)", 1, 1_000_000)
	o.given = c.catalog.Flags(set, config.ForEvaluations)
	set.Lookup("levels").Usage = "--measure plays these levels in place of a split"
	return cmd
}

// check refuses flags that would have no effect.
func (o levelsOptions) check(set *pflag.FlagSet) error {
	if o.measure > 0 && set.Changed("ages") {
		return setting.Errorf("--ages has no effect with --measure, whose gaps are all new")
	}
	forMeasure := []string{"checkpoint", "split", "count"}
	for _, a := range *o.given {
		if o.sheet == "" || a.Key != "python" && a.Key != "env-timeout" { // with which a sheet is drawn
			forMeasure = append(forMeasure, a.Key)
		}
	}
	if i := slices.IndexFunc(forMeasure, set.Changed); i >= 0 && o.measure == 0 {
		return setting.Errorf("--%s has no effect without --measure K, since the table is then the log's", forMeasure[i])
	}
	return checkSheet(o.sheet)
}

func (c *call) levels(cmd *cobra.Command, path string, o levelsOptions) error {
	set := cmd.Flags()
	if err := cmp.Or(o.check(set), chooseListed(set, &o.split)); err != nil {
		return err
	}
	if o.top > 0 && !set.Changed("sort") {
		o.order, o.reverse = "return", !o.reverse
	}
	if !set.Changed("ages") {
		o.ages = o.format != table.CSV
	}

	var t *table.Table
	var err error
	if o.measure > 0 {
		t, err = c.measureLevels(cmd.Context(), path, o)
	} else if t, err = loggedLevels(c, path, o.order, o.reverse, o.ages); err == nil {
		o.keepTop(t)
	}
	if t == nil {
		return err
	}
	if err := c.writeSheet(o.sheet, path, t, *o.given); err != nil {
		return err
	}
	return errors.Join(err, t.Write(c.stdout, o.format))
}

func (o levelsOptions) keepTop(t *table.Table) {
	if o.top > 0 {
		t.Rows = t.Rows[:min(o.top, len(t.Rows))]
	}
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
	if order == "level" && t.Columns[0] == "task" { // equal ids are unrelated levels, so each task's stay together
		slices.SortStableFunc(t.Rows, func(a, b []any) int { return cmp.Compare(a[0].(string), b[0].(string)) })
	}
	if order == "gap" || order == "gap-along" {
		stale := map[[2]any]int{} // by task and level
		for _, level := range slices.DeleteFunc(records, func(l source.Level) bool { return l.Trained > 0 }) {
			stale[[2]any{level.Task, level.ID}] = 1
		}
		rank := func(row []any) int {
			if t.Columns[0] == "task" {
				return stale[[2]any{row[0], row[1]}]
			}
			return stale[[2]any{"", row[0]}]
		}
		slices.SortStableFunc(t.Rows, func(a, b []any) int { return rank(a) - rank(b) })
	}
	return t, nil
}
