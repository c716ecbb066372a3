package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dqn/dqn/internal/cli/levels"
	"github.com/dqn/dqn/internal/evaluate"
	"github.com/dqn/dqn/internal/text/table"
	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// measureLevels is dqn levels --measure. Each run, task and checkpoint is sorted on its own.
func (c *call) measureLevels(ctx context.Context, path string, o levelsOptions) (*table.Table, error) {
	agents, listErr := c.savedAgents(path, o.checkpoint, *o.given)
	if o.split == logging.SplitTrain && slices.ContainsFunc(agents, func(a savedAgent) bool { return a.Trained }) {
		agents = slices.DeleteFunc(agents, func(a savedAgent) bool { return !a.Trained })
	}
	if o.sheet != "" && slices.ContainsFunc(agents, func(a savedAgent) bool { return a.name != "" || o.checkpoint == allCheckpoints }) {
		return nil, setting.Errorf("--sheet draws the levels of one run at one checkpoint")
	}
	t, err := c.askEach(ctx, agents, func(agent savedAgent, frozen *train.Frozen) (*table.Table, error) {
		measured, err := c.measure(ctx, agent, frozen, o)
		if err != nil {
			return nil, err
		}
		t := levels.Measured(measured)
		levels.Sort(t, o.order, o.reverse)
		o.keepTop(t)
		if o.checkpoint == allCheckpoints || agent.name != "" {
			t.Prepend("step", frozen.Step)
		}
		return t, nil
	})
	return t, errors.Join(listErr, err)
}

// measure plays one agent's levels, and stores the result.
func (c *call) measure(ctx context.Context, agent savedAgent, frozen *train.Frozen, o levelsOptions) ([]evaluate.Measured, error) {
	count := o.count
	if o.split != logging.SplitTrain && o.split != evaluate.Listed {
		count = cmp.Or(count, agent.Watching.FinalEpisodes, 100)
	}
	measured, err := frozen.MeasureLevels(ctx, evaluate.Request{Splits: []string{o.split}, Episodes: count, Step: frozen.Step}, o.measure)
	if err != nil {
		return nil, err
	}
	var rows []logging.Row
	repeated := 0
	for _, l := range measured {
		rows = append(rows, &logging.Level{
			Level: l.Level, Split: o.split, Episodes: l.Episodes,
			ReturnMean: logging.Num(l.Return), ValueGapMean: logging.Num(l.Gap), ValueGapAlongMean: logging.Num(l.GapAlong),
		})
		if l.Distinct == 1 {
			repeated++
		}
	}
	if o.measure > 1 && repeated > 0 {
		c.console.Warn(fmt.Sprintf("on %d of the %d levels all %d episodes were the same, so those have no standard error; a larger --measure or more exploration varies them",
			repeated, len(measured), o.measure))
	}
	c.store(agent, frozen.Step, fmt.Sprint("levels ", o.split, " ", len(measured), " ", o.measure), rows)
	return measured, nil
}
