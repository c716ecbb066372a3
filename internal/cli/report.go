package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/figure"
	"github.com/dqn/dqn/internal/report/foreign"
	"github.com/dqn/dqn/internal/report/page"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/setting"
)

func (c *call) reportCommand() *cobra.Command {
	o := &reportOptions{analysis: report.Options{Absent: c.catalog.Absent(), Note: c.console.Note, Resamples: report.DefaultResamples}}
	cmd := &cobra.Command{
		Use:   "report PATH…",
		Short: "compare runs: tables, intervals, plots and a page",
		Args:  c.operands,
		RunE: func(cmd *cobra.Command, paths []string) error {
			o.infer(cmd.Flags(), paths)
			if err := o.check(cmd.Flags()); err != nil {
				return err
			}
			if set := cmd.Flags(); (set.Changed("rename-axis") || set.Changed("hide-seeds")) && !o.draws() {
				return setting.Errorf("--rename-axis and --hide-seeds change only figures, so they need --plots DIR or --html FILE")
			}
			_, err := unlessStopped(cmd.Context(), func() (any, error) { return nil, o.run(c) })
			return err
		},
	}
	set := flagsOf(cmd)
	o.analysisFlags(set)
	o.likenessFlags(set)
	o.outputFlags(set)
	o.labelFlags(set)
	o.inputFlags(set)
	return cmd
}

// likenessFlags adds the flags that let a report take unlike runs for like.
func (o *reportOptions) likenessFlags(set *pflag.FlagSet) {
	set.BoolVar(&o.analysis.AcrossBudgets, "across-budgets", false, "compare and rank groups by their final scores, even after unequal steps")
	set.BoolVar(&o.analysis.PoolBuilds, "pool-builds", false, "take runs of your changed code for seeds of one group")
}

// labelFlags adds the flags that fit tables and figures to a paper.
func (o *reportOptions) labelFlags(set *pflag.FlagSet) {
	set.StringArrayVar(&o.analysis.GameRenames, "rename-game", nil, "show a game under another name, as `GAME:NAME`; may be repeated")
	set.StringArrayVar(&o.figures.AxisRenames, "rename-axis", nil, "give the axes with some label another, as `LABEL:NAME`; may be repeated")
	set.BoolVar(&o.figures.HideSeeds, "hide-seeds", false, "leave out the thin line of each seed")
}

func (o *reportOptions) run(c *call) error {
	r, shown, err := o.analyse(c)
	if err != nil {
		return err
	}
	var figures []*figure.Figure
	if o.draws() {
		figures = figure.All(r, o.figures)
		if err := figure.RenameAxes(figures, o.figures.AxisRenames); err != nil {
			return err
		}
	}
	for _, warning := range r.Warnings[shown:] {
		c.console.Warn(warning)
	}
	if err := o.writeFiles(c, r, figures); err != nil {
		return err
	}
	return r.Write(c.stdout, o.format, o.table)
}

// analyse reads the inputs and makes the report, of whose warnings it has shown so many.
func (o *reportOptions) analyse(c *call) (r *report.Report, shown int, err error) {
	if err := checkReportOutput("--html", o.html, append([]string{o.ranges}, o.paths...)); err != nil {
		return nil, 0, err
	}
	if o.ranges != "" {
		if o.analysis.Ranges, err = foreign.LoadRanges(o.ranges, c.console.Warn); err != nil {
			return nil, 0, fmt.Errorf("--ranges: %w", err)
		}
	}
	runs, warnings, err := report.Load(o.paths, o.request)
	for _, warning := range warnings {
		c.console.Warn(warning)
	}
	if err != nil {
		return nil, 0, err
	}
	markCrashes(runs, o.paths)
	if r, err = report.New(runs, warnings, o.analysis); err != nil {
		return nil, 0, err
	}
	if o.table == report.ForgettingTable && len(r.Forgetting) == 0 {
		return nil, 0, setting.Errorf("--table forgetting: no run has --stages that change the task")
	}
	return r, len(warnings), r.Ask(o.table)
}

// checkReportOutput refuses an output file that belongs to a run, or is one of the command's inputs.
func checkReportOutput(flag, path string, inputs []string) error {
	if path == "" {
		return nil
	}
	if err := rundir.CheckOutput(path); err != nil {
		return setting.Errorf("%s: %w", flag, err)
	}
	output, err := os.Stat(path)
	isOutput := func(input string) bool {
		info, err := os.Stat(input)
		return err == nil && os.SameFile(info, output)
	}
	if err == nil && (slices.ContainsFunc(inputs, isOutput) || foreign.IsToolFile(path)) {
		return setting.Errorf("%s: %s holds results, which would be lost; name another file", flag, path)
	}
	return nil
}

func (o *reportOptions) writeFiles(c *call, r *report.Report, figures []*figure.Figure) error {
	if o.plots != "" {
		if err := o.writePlots(c, figures); err != nil {
			return err
		}
	}
	if o.events != "" {
		if err := checkReportOutput("--tensorboard", o.events, nil); err != nil {
			return err
		}
		if err := r.WriteTensorBoard(o.events); err != nil {
			return err
		}
	}
	return writeFile(o.html, func(w io.Writer) error { return page.Write(w, r, figures) })
}

func (o *reportOptions) writePlots(c *call, figures []*figure.Figure) error {
	if len(figures) == 0 {
		c.console.Warn("--plots: the runs have nothing to draw yet")
	}
	if missing := figure.Undrawable(figures, o.plotFormat); missing != "" {
		c.console.Warn(fmt.Sprintf("the figures' font lacks %q, drawn as question marks; use --rename, or --plot-format svg", missing))
	}
	if err := checkReportOutput("--plots", o.plots, nil); err != nil {
		return err
	}
	if err := os.MkdirAll(o.plots, 0o777); err != nil {
		return err
	}
	for _, plot := range figures {
		path := filepath.Join(o.plots, plot.Name+"."+o.plotFormat)
		if err := checkReportOutput("--plots", path, o.paths); err != nil {
			return err
		}
		if err := writeFile(path, func(w io.Writer) error { return plot.Write(w, o.plotFormat) }); err != nil {
			return err
		}
	}
	return nil
}
