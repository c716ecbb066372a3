package train

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// Origin is the checkpoint that a branch starts from.
type Origin struct {
	Folder   string
	Step     int
	Settings *Settings // those of its run
}

// Branch trains a new run that goes on from another's checkpoint, with its replay, its games and its random streams,
// under settings of its own. It only reads the other run's folder, and makes its own once all has been rebuilt.
func Branch(ctx context.Context, host Host, origin Origin, s *Settings, command []string) (summary Summary, err error) {
	checkpoint, err := rundir.CheckpointAt(origin.Folder, origin.Step)
	if err != nil {
		return summary, setting.Errorf("%w", err)
	}
	logged, err := checkLogged(origin.Folder, checkpoint, origin.Settings)
	if err = cmp.Or(err, origin.check(s)); err != nil {
		return summary, err
	}
	best, err := rundir.BestAt(origin.Folder, checkpoint)
	if err != nil {
		return summary, err
	}
	if err := s.keepPrecisionOf(origin.Folder); err != nil {
		return summary, err
	}
	defer abortWhenSlow(ctx, s.Course.Tasks)()
	r, err := assemble(host, s)
	if err != nil {
		return summary, orStop(ctx, err)
	}
	defer func() { err = errors.Join(err, r.close()) }()
	if err := r.takeOver(ctx, origin, checkpoint); err != nil {
		return summary, err
	}
	s.warnOfOtherMeanings(host.Watcher.Warn, logged.Settings)
	r.Parents = slices.Concat(logged.Parents, []logging.Parent{parentOf(s, logged, origin.Step, logging.TookEverything)})

	manifest := rundir.NewManifest(s.Stored(), command, r.platform())
	manifest.BranchedAt = new(origin.Step)
	if r.dir, err = rundir.Create(s.Out, cmp.Or(s.Name, s.Course.Games()), manifest, host.Watcher.Warn); err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, r.dir.Close()) }()
	return r.proceed(ctx, nil, func() error {
		if err := r.copyParentsLog(origin, checkpoint, logged.Header); err != nil {
			return err
		}
		return r.copyBest(best)
	})
}

// takeOver puts the run where another stood at a checkpoint.
func (r *run) takeOver(ctx context.Context, origin Origin, checkpoint rundir.Checkpoint) error {
	parent := &run{policy: &policy{host: r.host, settings: origin.Settings, players: r.players}, clock: origin.Settings.Clock()}
	if err := parent.planAgent(); err != nil {
		return err
	}
	scalerGamma := r.scaler.Gamma
	actors, err := r.loadCheckpoint(checkpoint, parent.policy)
	if err != nil {
		return setting.Errorf("%s at step %d does not fit the branch: %w", origin.Folder, origin.Step, r.settings.explainMisfit(err, origin.Settings.Learning()))
	}
	for i := range actors {
		actors[i] = actors[i].Refit(i, parent.replayConfig(), r.replayConfig())
	}
	r.scaler.Gamma, r.LoggedSteps, r.EndedBy = scalerGamma, 0, ""

	// The branch's own settings decide what opens its first step, unless the parent had begun that already.
	parent.Step = r.Step
	if r.Pending == nil && r.Step > 0 && slices.Equal(r.Opening, parent.opening()) {
		r.Opening = r.opening()
	} else if origin.changesCourse(r.settings) {
		return setting.Errorf("%s had begun its next step when it saved step %d, so a branch cannot change the task there; --keep-checkpoints saves in time", origin.Folder, r.Step)
	}
	r.Closing = slices.DeleteFunc(r.Closing, func(t task) bool { return t.hook() != "" && r.hooks[t.hook()] == nil })
	// Scores compare only on equal lists of levels.
	theirs, ours := origin.Settings.Watching, r.settings.Watching
	if theirs.baselineEpisodes() != ours.baselineEpisodes() {
		r.Trivial, r.FurtherTrivial = Trivial{Baselines: map[string]float64{}}, nil
	}
	if theirs.EvalEpisodes != ours.EvalEpisodes || !slices.EqualFunc(origin.Settings.Course.Trained(), r.settings.Course.Trained(), sameTask) {
		r.Validation = validation{}
	}
	r.Closing = slices.Insert(r.Closing, 0, checkpointTask, baselineTask, constantTask)
	return orStop(ctx, r.restoreReplay(ctx, checkpoint, actors))
}

func sameTask(a, b Task) bool { return a.Name == b.Name }

// parentOf describes a run that one with the given settings comes from, by its config row.
func parentOf(s *Settings, logged logging.Config, step int, took string) logging.Parent {
	return logging.Parent{Run: logged.Run, Env: logged.Env, Step: step, Took: took, Settings: setting.Differences(logged.Settings, s.Learning())}
}

// copyParentsLog begins the log with the parent's rows, under this run's id and seed, so that it stands alone. If
// only this run has several tasks, the rows that are about the parent's one are given its name.
func (r *run) copyParentsLog(origin Origin, checkpoint rundir.Checkpoint, parent logging.Header) error {
	const run, seed = `"run":%q`, `"seed":%d,"step"`
	namesTask := len(origin.Settings.Course.Tasks) == 1 && len(r.settings.Course.Tasks) > 1
	name, err := json.Marshal(r.settings.Course.Tasks[0].Name)
	if err != nil {
		return err
	}
	return rundir.ReadLog(origin.Folder, checkpoint, func(line []byte) error {
		if namesTask && logging.IsAboutTask(gjson.GetBytes(line, "type").Str) && !gjson.GetBytes(line, "task").Exists() {
			line = bytes.Replace(line, []byte(`,"seed":`), fmt.Appendf(nil, `,"task":%s,"seed":`, name), 1)
		}
		line = bytes.Replace(line, fmt.Appendf(nil, run, parent.Run), fmt.Appendf(nil, run, r.dir.Manifest.ID), 1)
		line = bytes.Replace(line, fmt.Appendf(nil, seed, parent.Seed), fmt.Appendf(nil, seed, r.settings.Seed), 1)
		_, err := r.dir.Log.Write(append(line, '\n'))
		return err
	})
}

// copyBest saves the parent's best weights as this run's, in this run's layout.
func (r *run) copyBest(best *rundir.Checkpoint) error {
	if best == nil || r.Validation.BestStep == 0 {
		return nil
	}
	weights := slices.Clone(r.startWeights())
	if err := r.net.Adopt(best.Content[weightsFile], weights); err != nil {
		return err
	}
	target := slices.Clone(weights)
	if saved, ok := best.Content[targetFile]; ok {
		if err := r.net.Adopt(saved, target); err != nil {
			return err
		}
	}
	files := r.policyFiles(weights, target)
	files[scalerFile] = rundir.Holding(best.Content)[scalerFile]
	return r.dir.SaveBest(best.Step, files)
}
