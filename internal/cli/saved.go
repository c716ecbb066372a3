package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/text/table"
	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// allCheckpoints is the --checkpoint for every kept one, and the latest.
const allCheckpoints = "all"

// checkpointVar adds --checkpoint.
func checkpointVar(set *pflag.FlagSet, field *string, help string) {
	*field = rundir.Latest
	set.Var(parsed{"latest|best|all|STEP", rundir.Latest, func(text string) (err error) {
		if step, err := setting.ParseCount(text, 0, setting.MaxCount); err == nil {
			*field = strconv.Itoa(step)
			return nil
		}
		if *field, err = setting.ParseChoice(text, []string{rundir.Latest, rundir.Best, allCheckpoints}); err != nil {
			return fmt.Errorf("%w, or a step such as 500k", err)
		}
		return nil
	}}, "checkpoint", help)
}

// savedAgent is one checkpoint of a run, with one task for it to play.
type savedAgent struct {
	config.Evaluation
	path, checkpoint string
	manifest         rundir.Manifest
	isLast           bool   // of the run's checkpoints that are asked for
	name             string // of the run within the folder that was given; "" if that is the run's own
}

// savedAgents lists what a command is asked to play, in a run's folder or in a folder of runs. Among several, a run that
// cannot play does not hold up the others, so there may be both agents and an error.
func (c *call) savedAgents(path, checkpoint string, changes []config.Assignment) (agents []savedAgent, err error) {
	folders, walkErr := rundir.Folders(path, c.console.Warn)
	runs := slices.DeleteFunc(folders, func(f rundir.Folder) bool { return !slices.Contains(f.Files, rundir.ManifestFile) })
	if walkErr != nil || len(runs) == 0 || runs[0].Name == "" { // reading the manifest says best why this is no run
		return c.agentsOfRun(rundir.Folder{Path: path}, checkpoint, changes)
	}
	for _, run := range runs {
		own, runErr := c.agentsOfRun(run, checkpoint, changes)
		if agents = append(agents, own...); runErr != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", run.Name, runErr))
		}
	}
	return agents, err
}

func (c *call) agentsOfRun(run rundir.Folder, checkpoint string, changes []config.Assignment) (agents []savedAgent, err error) {
	manifest, err := rundir.ReadManifest(run.Path)
	if err != nil {
		return nil, err
	}
	evaluations, err := c.catalog.ForEvaluation(run.Path, manifest, changes, c.console.Warn)
	if err != nil {
		return nil, err
	}
	checkpoints := []string{checkpoint}
	if step, err := strconv.Atoi(checkpoint); err == nil { // --keep-checkpoints rounds a step up too
		checkpoints[0] = strconv.Itoa(evaluations[0].Clock().Boundary(step))
	} else if steps := rundir.SavedSteps(run.Path); checkpoint == allCheckpoints && steps != nil {
		checkpoints = nil
		for _, step := range steps {
			checkpoints = append(checkpoints, strconv.Itoa(step))
		}
	} else if checkpoint == allCheckpoints {
		return nil, fmt.Errorf("%s has no checkpoint", run.Path)
	}
	for _, evaluation := range evaluations {
		for i, which := range checkpoints {
			agents = append(agents, savedAgent{Evaluation: evaluation, path: run.Path, checkpoint: which, manifest: manifest, name: run.Name, isLast: i == len(checkpoints)-1})
		}
	}
	return agents, nil
}

// askEach has each agent answer a question, and joins their tables. Where that tells rows apart, they begin with the run
// and the task. It goes on past a failure, and returns nil for the table if there is no answer at all.
func (c *call) askEach(ctx context.Context, agents []savedAgent, ask func(savedAgent, *train.Frozen) (*table.Table, error)) (all *table.Table, err error) {
	namesTask := slices.ContainsFunc(agents, func(a savedAgent) bool { return a.OneOfSeveral || a.name != "" })
	for i, agent := range agents {
		if len(agents) > 1 {
			c.console.Note(fmt.Sprintf("%d of %d: %s, checkpoint %s, %s", i+1, len(agents), agent.path, agent.checkpoint, agent.Task.Name))
		}
		answer, askErr := c.ask(agent, ask)
		if err = errors.Join(err, askErr); ctx.Err() != nil {
			return all, context.Cause(ctx)
		}
		if answer == nil {
			continue
		}
		if namesTask {
			answer.Prepend("task", agent.Task.Name)
		}
		if agent.name != "" {
			answer.Prepend("run", agent.name)
		}
		if all == nil {
			all = &table.Table{Columns: answer.Columns}
		}
		all.Rows = append(all.Rows, answer.Rows...)
	}
	return all, err
}

func (c *call) ask(agent savedAgent, ask func(savedAgent, *train.Frozen) (*table.Table, error)) (*table.Table, error) {
	frozen, err := train.OpenFrozen(c.host(), agent.path, agent.checkpoint, &agent.Settings)
	if err != nil {
		return nil, err
	}
	answer, err := ask(agent, frozen)
	return answer, errors.Join(err, frozen.Close())
}

// store keeps an answer in the run's folder, for reports. Someone else's run can still be evaluated, so it only warns if it cannot.
func (c *call) store(agent savedAgent, step int, question string, rows []logging.Row) {
	build := rundir.ThisPlatform("").Build
	rows = slices.Insert(rows, 0, logging.Row(&logging.Config{Format: logging.Format, Build: build, Settings: agent.Learning(), Tasks: []logging.Task{agent.Task}}))
	for _, row := range rows {
		*row.Head() = logging.Header{Run: agent.manifest.ID, Env: agent.Task.Env, Task: agent.Task.Name, Seed: agent.Seed, Step: step}
	}
	if err := rundir.StoreEvaluation(agent.path, step, agent.Task.Name+"\n"+question, rows); err != nil {
		c.console.Warn("the result is not stored, so reports will not have it: " + err.Error())
	}
}
