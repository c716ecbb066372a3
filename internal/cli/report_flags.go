package cli

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"gonum.org/v1/plot/vg"

	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/figure"
	"github.com/dqn/dqn/internal/report/foreign"
	"github.com/dqn/dqn/internal/report/published"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/text/table"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// reportOptions is the command line of dqn report.
type reportOptions struct {
	paths    []string
	ranges   string
	request  source.Request
	analysis report.Options
	figures  figure.Options

	format, table                   string // of standard output
	html, plots, plotFormat, events string
}

func (o *reportOptions) draws() bool { return o.html != "" || o.plots != "" }

// infer fills the options that follow from the parsed flags: the table to print, and how much of each run to read.
func (o *reportOptions) infer(set *pflag.FlagSet, paths []string) {
	switch {
	case set.Changed("table"):
	case len(o.request.Metrics) > 0:
		o.table = report.SeriesTable
	case o.format == table.LaTeX && len(o.analysis.By) > 0:
		o.table = report.EffectsTable
	case o.format == table.LaTeX:
		o.table = report.ScoresTable
	}
	o.paths, o.request.Split, o.analysis.Metrics = paths, o.analysis.Split, o.request.Metrics
	o.request.LevelHistory = o.table == report.LevelsTable
	o.request.SavedLevels = o.table == report.SavedTable
	o.request.Details = o.draws() || slices.Contains([]string{report.ResetsTable, report.ResetLayersTable, report.LayersTable, report.LevelsTable}, o.table)
}

// check refuses flags that would have no effect, or that contradict each other.
func (o *reportOptions) check(set *pflag.FlagSet) error {
	switch a := o.analysis; {
	case a.PPOReference != "" && a.Normalize != report.Auto && a.Normalize != report.PPO:
		return setting.Errorf("--ppo-reference gives the constants of --normalize ppo, so it does not go with --normalize %s", a.Normalize)
	case o.ranges != "" && a.Normalize == report.None:
		return setting.Errorf("--ranges does not go with --normalize none")
	case set.Changed("minmax-table") && (a.Normalize == report.Human || a.Normalize == report.None):
		return setting.Errorf("--minmax-table does not go with --normalize %s", a.Normalize)
	case set.Changed("plot-format") && o.plots == "":
		return setting.Errorf("--plot-format needs --plots DIR")
	case (set.Changed("plot-width") || set.Changed("smooth")) && !o.draws():
		return setting.Errorf("--plot-width and --smooth change only figures, so they need --plots DIR or --html FILE")
	case set.Changed("smooth") && o.figures.Smooth%2 == 0:
		return setting.Errorf("--smooth centres its window on each point, so it takes an odd number, such as %d", o.figures.Smooth+1)
	case o.table == report.EffectsTable && len(a.By) == 0:
		return setting.Errorf("--table effects needs the settings that the sweep varies, as in --by multi-step,reset-every")
	case o.table == report.ForgettingTable && a.At > 0:
		return setting.Errorf("--table forgetting is of the evaluations at the ends of stages, so it does not go with --at")
	case o.table == report.SeriesTable && len(a.Metrics) == 0:
		return setting.Errorf("--table series needs a logged field, as in --metric train/loss")
	case len(a.Metrics) > 0 && o.table != report.SeriesTable && !o.draws():
		return setting.Errorf("--metric needs --table series, --plots DIR or --html FILE")
	}
	return nil
}

// analysisFlags adds the flags that decide a report's numbers.
func (o *reportOptions) analysisFlags(set *pflag.FlagSet) {
	a := &o.analysis
	choiceVar(set, &a.Split, "split", "the levels that are scored", logging.SplitTest, logging.SplitTrain, logging.SplitValidation)
	choiceVar(set, &a.Normalize, "normalize", "auto is minmax for Procgen, human for Atari, and otherwise none", report.Scales()...)
	choiceVar(set, &a.Table, "minmax-table", "rliable's has lower easy minima for jumper and leaper", report.MinMaxTables()...)
	set.StringVar(&o.ranges, "ranges", "", "normalise by your own constants, from a `FILE` with the columns game, min and max")
	set.StringVar(&a.Baseline, "baseline", "", "compare each group with this `GROUP`: its name, its label, or settings such as multi-step=1")
	set.StringVar(&a.PPOReference, "ppo-reference", "", "normalise by the mean returns of this `GROUP`, such as your own PPO runs")
	set.StringSliceVar(&a.Published, "published", nil, "add the published results in this `LIST`: "+strings.Join(published.Names(), ", "))
	set.BoolVar(&a.Paired, "paired", false, "compare groups seed by seed, on the seeds that they share")
	set.StringSliceVar(&a.By, "by", nil, "estimate the main effects and interactions of the settings in this `LIST`")
	set.StringArrayVar(&a.Renames, "rename", nil, "show a group under another name, as `GROUP:NAME`; may be repeated")
	set.StringSliceVar(&a.Order, "order", nil, "put the groups in this `LIST` first, in tables, legends and colours")
	set.StringSliceVar(&a.OnlyGames, "games", nil, "use only the games or tasks in this `LIST`")
	countVar(set, &a.At, "at", "score every run by its periodic evaluation at this step, not by its final one", 1, 1<<53)
	set.Var(parsed{"SCORE", "", func(text string) error {
		x, err := strconv.ParseFloat(text, 64)
		a.Reach = logging.Num(x)
		if err != nil || math.IsNaN(a.Reach.Float()) {
			return errors.New("is not a number such as 0.5")
		}
		return nil
	}}, "reach", "also count the steps taken to reach this normalised score")
	countVar(set, &a.Resamples, "resamples", "the bootstrap's resamples (default 50k)", 100, 1_000_000)
	countVar(set, &a.Seed, "seed", "the bootstrap's seed (default 0)", 0, math.MaxInt32)
}

// outputFlags adds the flags that say what is written.
func (o *reportOptions) outputFlags(set *pflag.FlagSet) {
	choiceVar(set, &o.format, "format", "how the tables are printed", report.Formats()...)
	tables := append([]string{report.AllSections}, report.SectionNames()...)
	choiceVar(set, &o.table, "table", "print only this table", tables...)
	set.StringSliceVar(&o.request.Metrics, "metric", nil, "print and plot the logged fields in this `LIST`, such as train/loss")
	set.StringVar(&o.html, "html", "", "write a self-contained page with every plot and table to a `FILE`")
	set.StringVar(&o.plots, "plots", "", "write each plot to a file in a `DIR`")
	choiceVar(set, &o.plotFormat, "plot-format", "the format of the plots' files", figure.Formats()...)
	set.Var(parsed{"LENGTH", "", func(text string) (err error) {
		o.figures.Width, err = vg.ParseLength(strings.ReplaceAll(setting.Fold(text), " ", ""))
		if err != nil || !(o.figures.Width >= 2*vg.Inch && o.figures.Width <= 40*vg.Inch) {
			return errors.New("must be a length from 2in to 40in, such as 5.5in, 14cm or 396pt")
		}
		return nil
	}}, "plot-width", "the printed width of every plot, such as 5.5in or 14cm; its text stays at 8 to 9 points")
	countVar(set, &o.figures.Smooth, "smooth", "draw each curve as a centred moving average of this odd number of points", 1, 100_001)
	set.StringVar(&o.events, "tensorboard", "", "write the runs as TensorBoard event files under a `DIR`")
}

// inputFlags adds the flags that say how to read other people's files.
func (o *reportOptions) inputFlags(set *pflag.FlagSet) {
	o.request.Columns = assignmentFlag(set, "column", "ROLE=NAME", "a table's own name for one of the columns", foreign.ColumnRoles())
	o.request.Assumed = assignmentFlag(set, "assume", "KEY=VALUE", "for the tables and other tools' runs that do not give their", foreign.AssumedKeys())
	set.StringVar(&o.request.Tag, "tag", "", "the `NAME` of the scalar that is the score, in another tool's TensorBoard events")
	set.StringVar(&o.request.Folders, "folders", "", "what the names of other tools' folders mean, as a `PATTERN` such as {game}/{algorithm}_{seed}/*")
	settlingFlag(set, &o.request.Monitors, "monitors", "the monitors in a folder are one run's environments, or a run each", foreign.MonitorChoices())
	settlingFlag(set, &o.request.Restarts, "restarts", "where another tool's run begins again, count each start as a run, join them, or keep the last", foreign.RestartChoices())
	settlingFlag(set, &o.request.Wide, "wide", "a table has a column of scores for each of these", foreign.WideChoices())
}

// settlingFlag adds a flag that takes one of some words, and has no default.
func settlingFlag(set *pflag.FlagSet, field *string, name, help string, words []string) {
	set.Var(parsed{strings.Join(words, "|"), "", func(text string) (err error) {
		*field, err = setting.ParseChoice(text, words)
		return err
	}}, name, help)
}

// assignmentFlag adds a flag that gives a value to one of some keys, and may be repeated.
func assignmentFlag(set *pflag.FlagSet, name, placeholder, help string, keys []string) map[string]string {
	values := map[string]string{}
	set.Var(parsed{placeholder, "", func(text string) error {
		key, value, _ := strings.Cut(text, "=")
		if key, value = setting.Fold(key), strings.TrimSpace(value); !slices.Contains(keys, key) || value == "" {
			return errors.New("must be " + placeholder + ", for one of " + strings.Join(keys, ", "))
		}
		values[key] = value
		return nil
	}}, name, help+" "+strings.Join(keys, ", ")+"; may be repeated")
	return values
}
