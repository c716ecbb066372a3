package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/evaluate"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/text/table"
	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

type evalOptions struct {
	checkpoint, split, format string
	episodes                  int
	video, trajectories       string
	given                     *[]config.Assignment
}

func (c *call) evalCommand() *cobra.Command {
	var o evalOptions
	cmd := &cobra.Command{
		Use:         "eval RUN",
		Short:       "evaluate saved weights, with videos and trajectories",
		Annotations: map[string]string{forSeveral: "; `" + c.program + " report` compares several"},
		Args:        c.operands,
		RunE:        func(cmd *cobra.Command, args []string) error { return c.eval(cmd, args[0], o) },
	}
	set := flagsOf(cmd)
	choiceVar(set, &o.checkpoint, "checkpoint", "the last weights, or the best on validation", rundir.Latest, rundir.Best)
	choiceVar(set, &o.split, "split", "the list of levels", append([]string{"all"}, environment.Splits()...)...)
	countVar(set, &o.episodes, "episodes", "episodes of each split (default: the run's --final-episodes, or else 100; one for each of --levels)", 1, 1_000_000)
	set.StringVar(&o.video, "video", "", "write the first episode of the last split to a `FILE.gif`")
	set.StringVar(&o.trajectories, "trajectories", "", "write every episode's level, actions, rewards and values to a `FILE.jsonl`")
	choiceVar(set, &o.format, "format", "how the scores are printed", table.Formats()...)
	o.given = c.catalog.Flags(set, config.ForEvaluations)
	set.Lookup("levels").Usage = "play these levels in place of a split, whether or not the run trained on them"
	return cmd
}

func (c *call) eval(cmd *cobra.Command, path string, o evalOptions) (err error) {
	ctx, set := cmd.Context(), cmd.Flags()
	if err := cmp.Or(checkVideo(o.video), checkOutputs(o.trajectories)); err != nil {
		return err
	}
	splits := []string{o.split}
	if o.split == "all" {
		splits = environment.Splits()
	}

	frozen, err := c.openFrozen(path, o.checkpoint, *o.given)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, frozen.Close()) }()
	count := cmp.Or(o.episodes, frozen.Settings.Watching.FinalEpisodes, 100)
	if set.Changed("levels") || set.Changed("levels-file") {
		if set.Changed("split") {
			return setting.Errorf("--split and a list of levels each say which levels to play; give one")
		}
		splits, count = []string{evaluate.Listed}, cmp.Or(o.episodes, len(frozen.Settings.Env.Levels))
	}
	result, err := frozen.Evaluate(ctx, evaluate.Request{Splits: splits, Episodes: count, Step: frozen.Step})
	if err != nil {
		return err
	}
	rows, trajectories := result.Splits, frozen.Trajectories(result)
	scores := scoresTable(rows, frozen.Step)
	if o.format == table.Text {
		scores.DropUndefined()
	}
	if err := scores.Write(c.stdout, o.format); err != nil {
		return err
	}
	filmed := trajectories[len(trajectories)-rows[len(rows)-1].Episodes]
	return errors.Join(
		writeFile(o.trajectories, func(w io.Writer) error { return writeLines(w, trajectories) }),
		c.film(&frozen.Settings.Env, filmed.Level, actionsOf(filmed), o.video),
	)
}

// openFrozen loads a run's saved weights, with changes to its settings.
func (c *call) openFrozen(path, which string, changes []config.Assignment) (*train.Frozen, error) {
	manifest, err := rundir.ReadManifest(path)
	if err != nil {
		return nil, err
	}
	settings, err := c.catalog.ForEvaluation(path, manifest, changes, c.console.Warn)
	if err != nil {
		return nil, err
	}
	return train.OpenFrozen(c.host(), path, which, &settings.Settings)
}

func scoresTable(rows []*logging.Eval, step int) *table.Table {
	t := &table.Table{Columns: []string{
		"split", "step", "episodes", "return_mean", "return_median", "return_std", "length_mean", "minmax_normalized", "ppo_normalized",
		"human_normalized",
	}}
	for _, r := range rows {
		t.Add(r.Split, step, r.Episodes, r.ReturnMean.Float(), r.ReturnMedian.Float(), r.ReturnStd.Float(),
			r.LengthMean.Float(), r.MinMax.Float(), r.PPO.Float(), r.Human.Float())
	}
	return t
}

func writeLines[T any](w io.Writer, values []T) error {
	encoder := json.NewEncoder(w)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return err
		}
	}
	return nil
}
