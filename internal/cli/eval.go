package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/spf13/pflag"

	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/evaluate"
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
		Long:        "RUN may also be a folder of runs, such as a sweep's. Each result is kept in its run's folder, where a report finds it.",
		Annotations: map[string]string{forSeveral: "; give the folder that holds them"},
		Args:        c.operands,
		RunE:        func(cmd *cobra.Command, args []string) error { return c.eval(cmd, args[0], o) },
	}
	set := flagsOf(cmd)
	checkpointVar(set, &o.checkpoint, "the last weights, the best on validation, every kept checkpoint and the last, or those of one step")
	choiceVar(set, &o.split, "split", "the list of levels", append([]string{"all"}, environment.Splits()...)...)
	countVar(set, &o.episodes, "episodes", "episodes of each split (default: the run's --final-episodes, or else 100; one for each of --levels)", 1, 1_000_000)
	set.StringVar(&o.video, "video", "", "write the first episode of the last split to a `FILE.gif`")
	set.StringVar(&o.trajectories, "trajectories", "", "write every episode's level, actions, rewards and values to a `FILE.jsonl`")
	choiceVar(set, &o.format, "format", "how the scores are printed", table.Formats()...)
	o.given = c.catalog.Flags(set, config.ForEvaluations)
	set.Lookup("levels").Usage = "play these levels in place of a split, whether or not the run trained on them"
	return cmd
}

func (c *call) eval(cmd *cobra.Command, path string, o evalOptions) error {
	ctx, set := cmd.Context(), cmd.Flags()
	if err := cmp.Or(checkVideo(o.video), checkOutputs(o.trajectories), chooseListed(set, &o.split)); err != nil {
		return err
	}
	agents, listErr := c.savedAgents(path, o.checkpoint, *o.given)
	if len(agents) > 1 && (o.video != "" || o.trajectories != "") {
		return setting.Errorf("--video and --trajectories take one run, checkpoint and task, and these are %d; --env and the game's settings choose a task", len(agents))
	}
	scores, err := c.askEach(ctx, agents, func(agent savedAgent, frozen *train.Frozen) (*table.Table, error) {
		return c.evaluate(ctx, agent, frozen, o)
	})
	if scores == nil {
		return errors.Join(listErr, err)
	}
	if o.format == table.Text {
		scores.DropUndefined()
	}
	return errors.Join(listErr, err, scores.Write(c.stdout, o.format))
}

// chooseListed makes a list of levels the split, if one is given.
func chooseListed(set *pflag.FlagSet, split *string) error {
	if !set.Changed("levels") && !set.Changed("levels-file") {
		return nil
	}
	if set.Changed("split") {
		return setting.Errorf("--split and a list of levels each say which levels to play; give one")
	}
	*split = evaluate.Listed
	return nil
}

// evaluate plays one agent, and stores and returns its scores.
func (c *call) evaluate(ctx context.Context, agent savedAgent, frozen *train.Frozen, o evalOptions) (*table.Table, error) {
	request := evaluate.Request{Splits: []string{o.split}, Episodes: cmp.Or(o.episodes, agent.Watching.FinalEpisodes, 100), Step: frozen.Step, Trigger: logging.TriggerSaved}
	switch o.split {
	case "all":
		request.Splits = environment.Splits()
	case evaluate.Listed:
		request.Episodes = cmp.Or(o.episodes, len(agent.Env.Levels))
	}
	result, err := frozen.Evaluate(ctx, request)
	if err != nil {
		return nil, err
	}
	for _, row := range result.Splits {
		c.store(agent, frozen.Step, fmt.Sprint("eval ", row.Split, " ", row.Episodes), []logging.Row{row})
	}
	if agent.OtherGame && agent.isLast && o.split != evaluate.Listed {
		if err := c.storeRandomPlay(ctx, agent, frozen, request); err != nil {
			return nil, err
		}
	}
	rows, trajectories := result.Splits, frozen.Trajectories(result)
	filmed := trajectories[len(trajectories)-rows[len(rows)-1].Episodes]
	return scoresTable(rows, frozen.Step), errors.Join(
		writeFile(o.trajectories, func(w io.Writer) error { return writeLines(w, trajectories) }),
		c.film(&agent.Env, filmed.Level, actionsOf(filmed), o.video),
	)
}

// storeRandomPlay measures a random policy on a request's levels, for a report to show beside the agent.
func (c *call) storeRandomPlay(ctx context.Context, agent savedAgent, frozen *train.Frozen, request evaluate.Request) error {
	baselines, _, err := frozen.Random(ctx, request.Splits, request.Episodes)
	for _, row := range baselines {
		c.store(agent, 0, "random "+row.Split, []logging.Row{row})
	}
	return err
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
