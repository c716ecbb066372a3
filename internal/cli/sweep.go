package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/dqn/dqn/experiments"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/sweep"
	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/setting"
)

type sweepOptions struct {
	out               string
	jobs, perGPU      int
	dryRun, slurm     bool
	mixCode, estimate bool
}

func (c *call) sweepCommand() *cobra.Command {
	var o sweepOptions
	cmd := &cobra.Command{
		Use:   "sweep SPEC",
		Short: "run a spec's grid or search, here or on Slurm",
		Args:  c.operands,
		RunE:  func(cmd *cobra.Command, args []string) error { return c.sweep(cmd.Context(), args[0], o) },
	}
	set := flagsOf(cmd)
	set.StringVar(&o.out, "out", "", "put the runs in this `DIR` (default: runs/ and the spec's name)")
	countVar(set, &o.jobs, "jobs", "the most runs at a time (default: as many as the cores, memory and GPUs allow)", 1, experiments.MaxRuns)
	countVar(set, &o.perGPU, "runs-per-gpu", "let this many runs share a GPU of this machine (default 1)", 1, 1024)
	set.BoolVar(&o.dryRun, "dry-run", false, "validate the spec, list its runs with their states, and say what they will cost; with --slurm, print the batch script")
	set.BoolVar(&o.estimate, "estimate", true, "with --dry-run, measure the cost, which takes up to a minute")
	set.BoolVar(&o.slurm, "slurm", false, "submit the runs to Slurm as job arrays")
	set.BoolVar(&o.mixCode, "mix-code", false, "keep the runs that were trained before your code changed")
	return cmd
}

func (c *call) sweep(ctx context.Context, spec string, o sweepOptions) error {
	if o.slurm && o.perGPU > 0 {
		return setting.Errorf("--runs-per-gpu has no effect with --slurm, where the spec's gpus says what each run gets")
	}
	if !o.estimate && !o.dryRun {
		return setting.Errorf("--estimate has no effect without --dry-run")
	}
	plan, err := unlessStopped(ctx, func() (*sweep.Plan, error) { return sweep.Load(ctx, c.catalog, spec, o.out) })
	if err != nil {
		return err
	}
	if err := plan.CheckCode(rundir.ThisPlatform(""), o.mixCode); err != nil {
		return err
	}
	showSome(plan.Notes, o.dryRun, c.console.Note)
	showSome(plan.Warnings, o.dryRun, c.console.Warn)
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	local := func() sweep.Local {
		return sweep.Local{
			Executable: executable, Machine: sweep.ThisMachine(c.console.Note),
			Jobs: o.jobs, RunsPerGPU: o.perGPU, EstimateReplay: train.EstimateReplay, Watcher: c.console,
		}
	}
	if o.dryRun {
		if err := c.previewSweep(plan, executable, o.slurm); err != nil || !o.estimate {
			return err
		}
		return c.estimateSweep(ctx, plan, local(), o.slurm)
	}
	if _, _, err := torch.Inspect("cpu"); err != nil {
		return err
	}
	if o.slurm {
		err = sweep.Cluster{Executable: executable, Jobs: o.jobs, Watcher: c.console}.Submit(ctx, plan)
	} else {
		err = local().Run(ctx, plan)
	}
	c.console.Clear()
	for _, line := range plan.Standings() {
		fmt.Fprintln(c.stdout, line)
	}
	fmt.Fprintln(c.stdout, plan.Tally())
	return err
}

// showSome shows the first few messages, or all of them.
func showSome(messages []string, all bool, show func(string)) {
	const few = 10
	for i, message := range messages {
		if i == few && !all {
			show(fmt.Sprintf("and %d more, which --dry-run shows", len(messages)-i))
			return
		}
		show(message)
	}
}

func (c *call) previewSweep(plan *sweep.Plan, executable string, slurm bool) error {
	w := bufio.NewWriter(c.stdout)
	if slurm {
		script, err := plan.Script(executable, "array-ID")
		if err != nil {
			return err
		}
		fmt.Fprint(w, script)
	} else {
		for _, r := range plan.Runs {
			fmt.Fprintf(w, "%-10s  %s", r.State, r.Folder)
			for _, s := range r.Drawn {
				fmt.Fprint(w, "  ", sweep.Label(s))
			}
			if parent := r.Parent(); parent != "" {
				fmt.Fprint(w, "  init-from=", parent)
			}
			if r.Cause != "" {
				fmt.Fprint(w, "  ", r.Cause)
			}
			fmt.Fprintln(w)
		}
	}
	err := w.Flush()
	for _, line := range plan.Standings() {
		c.console.Note(line)
	}
	c.console.Note(plan.Tally())
	return err
}
