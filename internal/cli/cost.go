package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/sweep"
	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/logging"
)

// estimateRun prints what one run will cost.
func (c *call) estimateRun(ctx context.Context, settings *config.Config) error {
	if _, _, err := torch.Inspect("cpu"); err != nil {
		return err
	}
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	machine := sweep.ThisMachine(c.console.Note)
	machine.Cores = min(machine.Cores, settings.Learner.Workers())
	e, err := sweep.Local{Executable: executable, Machine: machine}.EstimateRun(ctx, c.catalog, settings)
	if err != nil {
		return err
	}
	how := "on " + english.Plural(machine.Cores, "thread", "")
	_, err = fmt.Fprintln(c.stdout, describeCost(e, how, mayEndEarly(settings)))
	return err
}

// estimateSweep tells the cost of the rest of a sweep. Where that cannot be measured, the dry run has still done its check.
func (c *call) estimateSweep(ctx context.Context, plan *sweep.Plan, local sweep.Local, slurm bool) error {
	if _, _, err := torch.Inspect("cpu"); err != nil {
		c.console.Note("the cost is not estimated: " + err.Error())
		return nil
	}
	if slurm { // a login node is not ours to fill
		local.Jobs, local.Machine.Cores = 1, min(max(plan.Slurm.CPUs, 1), local.Machine.Cores)
	}
	c.console.Note("measuring the cost, for up to a minute; --estimate=false leaves that out")
	e, err := local.Estimate(ctx, plan)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		c.console.Warn("the cost is not estimated: " + err.Error())
		return nil
	case e.Seconds == 0:
		c.console.Note("nothing is left to run")
		return nil
	}
	early := false
	for _, r := range plan.Runs {
		early = early || mayEndEarly(r.Config)
	}
	how := fmt.Sprintf("with up to %s at a time on %s", english.Plural(e.SideBySide, "run", ""), english.Plural(local.Machine.Cores, "core", ""))
	c.console.Note(describeCost(e, how, early))
	if e.Measured < e.Kinds {
		c.console.Note(fmt.Sprintf("Only %d of %d kinds of run were measured, and each of the others is taken to be like the most similar.", e.Measured, e.Kinds))
	}
	if slurm {
		c.console.Note("These figures are for this machine, and not for the cluster's nodes. The longest task would take " + span(e.Longest) + " here.")
	}
	return nil
}

func mayEndEarly(c *config.Config) bool { return c.Ending != train.Ending{} }

func describeCost(e sweep.Estimate, how string, mayEndEarly bool) string {
	share := func(seconds float64) float64 { return 100 * seconds / e.Sum.Seconds() }
	size := func(bytes float64) string { return humanize.Bytes(uint64(bytes)) }
	text := fmt.Sprintf(`time    about %s on this machine, %s: %.0f%% training, %.0f%% evaluations, %.0f%% start-up and baselines
memory  about %s, not counting a GPU's own
disk    about %s`, span(e.Seconds), how, share(e.Sum.Training), share(e.Sum.Evaluating), share(e.Sum.Starting), size(e.MemoryBytes), size(e.Sum.DiskBytes))
	if e.Sum.Evaluating > 0 {
		text += fmt.Sprintf("\nHow long a trained agent's episodes are cannot be known, so those of random play stand in. If they grow to twice that, add %s; "+
			"if all last to the time limit, %s.", span(e.Seconds*share(e.Sum.Evaluating)/100), span(e.Seconds*share(e.Sum.EvaluatingAtMost-e.Sum.Evaluating)/100))
	}
	if mayEndEarly {
		text += "\nA run that ends early costs less."
	}
	return text
}

// span gives a time in the unit that suits it.
func span(seconds float64) string {
	switch {
	case seconds < 100:
		return fmt.Sprintf("%.0f s", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%.1f min", seconds/60)
	}
	return fmt.Sprintf("%.1f hours", seconds/3600)
}

// printSpeeds is the process that measures a run for an estimate.
func (c *call) printSpeeds(ctx context.Context, settings *config.Config) error {
	speeds, err := train.MeasureSpeeds(ctx, train.RealHost(c.program, silence{}), &settings.Settings)
	if err != nil {
		return err
	}
	return json.NewEncoder(c.stdout).Encode(speeds)
}

// silence is a [train.Watcher] that shows nothing.
type silence struct{}

func (silence) Begin(train.Plan)          {}
func (silence) Row(logging.Row)           {}
func (silence) Progress(string, int, int) {}
func (silence) Warn(string)               {}
