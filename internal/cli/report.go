package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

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
			_, err := unlessStopped(cmd.Context(), func() (any, error) { return nil, o.run(c) })
			return err
		},
	}
	set := flagsOf(cmd)
	o.analysisFlags(set)
	o.outputFlags(set)
	o.inputFlags(set)
	return cmd
}

func (o *reportOptions) run(c *call) error {
	r, shown, err := o.analyse(c)
	if err != nil {
		return err
	}
	var figures []*figure.Figure
	if o.draws() {
		figures = figure.All(r, o.figures)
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
	if r, err = report.New(runs, warnings, o.analysis); err != nil {
		return nil, 0, err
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
