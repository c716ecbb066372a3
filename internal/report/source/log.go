package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dqn/dqn/internal/migrate"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/logging"
)

// runBuilder gathers the rows of a run. Its [Run] has what is about the whole run, and its tasks the rest.
type runBuilder struct {
	*Run
	tasks    []*taskBuilder // never empty
	stages   []logging.Stage
	earlyEnd *logging.EarlyEnd
	builds   []logging.Build // of the config rows
	wanted   *Request
}

// rowTypes lists the types of the rows that the request needs decoded.
func (l *Reader) rowTypes() []string {
	types := []string{"config", "eval", "baseline", "train", "reset", "lost", "early-end"}
	if l.Details {
		types = append(types, "plasticity", "layer", "level")
	}
	for _, tag := range l.Metrics {
		types = append(types, rowTypeOf(tag))
	}
	return types
}

// ReadLog adds the runs of a log, which may be several joined end to end. A log in its run's folder brings the
// evaluations that are stored there.
func (l *Reader) ReadLog(path string) error {
	var inOrder []*runBuilder
	byKey := map[Key]*runBuilder{}
	var onEpisode func(Key, episode)
	if l.Details {
		onEpisode = func(key Key, e episode) {
			if r := byKey[key]; r != nil {
				r.addEpisode(e)
			}
		}
	}
	partial, err := scanLog(path, l.rowTypes(), onEpisode, func(key Key, row logging.Row) error {
		if byKey[key] == nil {
			byKey[key] = newRunBuilder(path, key, &l.Request)
			inOrder = append(inOrder, byKey[key])
		}
		byKey[key].add(row)
		return l.addMetrics(byKey[key], row)
	})
	if err != nil {
		return err
	}
	if partial {
		l.Warn("%s ends in a half-written line, which is left out", path)
	}
	manifest, err := rundir.ReadManifest(filepath.Dir(path))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.Warn("%v; the report goes by the log alone", err)
	}
	if len(inOrder) == 0 {
		l.Warn("%s holds no run and is left out%s", path, failureClause(manifest))
	}
	for _, r := range inOrder {
		if len(inOrder) > 1 {
			r.Where = Plain(fmt.Sprintf("%s (run %s)", path, r.Key.ID))
		}
		if err := r.finish(); err != nil {
			return fmt.Errorf("%s: %w", r.Where, err)
		}
		switch {
		case manifest.ID != r.Key.ID || manifest.Config == nil:
			r.nameBuilds(nil)
		case manifest.BranchedAt != nil && !r.isBranchAt(*manifest.BranchedAt):
			l.Warn("%s is a branch whose log has only its parent's rows, and is left out%s", r.Where, failureClause(manifest))
			continue
		default:
			r.addManifest(&manifest)
		}
		if len(inOrder) == 1 && strings.HasPrefix(filepath.Base(path), rundir.LogFile) {
			l.readSaved(r)
		}
		l.Runs = append(l.Runs, r.runs(l.Warn)...)
	}
	return nil
}

// failureClause returns the end of a warning about a run that is left out: why it failed, if it did.
func failureClause(manifest rundir.Manifest) string {
	if manifest.Status != rundir.Failed {
		return ""
	}
	return "; it failed: " + manifest.Error
}

func (r *runBuilder) isBranchAt(step int) bool {
	return slices.ContainsFunc(r.Parents, func(p logging.Parent) bool { return p.Took == logging.TookEverything && p.Step == step })
}

func newRunBuilder(path string, key Key, wanted *Request) *runBuilder {
	where := path
	if filepath.Base(path) == rundir.LogFile && filepath.Dir(path) != "." {
		where = filepath.Dir(path)
	}
	return &runBuilder{tasks: []*taskBuilder{newTaskBuilder(logging.Task{})}, wanted: wanted, Run: &Run{
		Path: path, Where: Plain(where), Key: key, Started: time.Unix(0, 0),
		Metrics: map[string]Series{}, Plasticity: map[string]Series{}, Layers: map[string]map[string]Series{},
	}}
}

func (r *runBuilder) add(row logging.Row) {
	step := row.Head().Step
	switch row := row.(type) {
	case *logging.Config:
		migrate.UpgradeRow(row)
		if r.Settings != nil && !reflect.DeepEqual(r.Settings["steps"], row.Settings["steps"]) {
			r.ExtendedAt = step
		}
		if len(row.Parents) > len(r.Parents) { // a branch goes on where its parent may have ended
			r.earlyEnd = nil
		}
		r.Settings, r.EmptiedAt, r.Parents = row.Settings, row.ReplayEmptiedAt, row.Parents
		r.Label, r.Game, r.Seed = Plain(row.Name), Plain(row.Env), strconv.Itoa(row.Seed)
		r.builds = append(r.builds, row.Build)
		r.listTasks(row)
	case *logging.EarlyEnd:
		r.earlyEnd = row
	case *logging.Eval:
		r.taskNamed(row.Task).addEval(row)
	case *logging.Baseline:
		r.taskNamed(row.Task).random[row.Split] = row.ReturnMean.Float()
	case *logging.Train:
		r.Updates = append(r.Updates, Point{step, float64(row.Updates)})
	case *logging.Lost:
		r.LostEpisodes++
	case *logging.Reset:
		r.Resets = append(r.Resets, row)
	default:
		r.addDetail(row)
		return // these rows are read only on request, so the tables' Step must ignore them
	}
	r.Step = max(r.Step, step)
}

func (r *runBuilder) addDetail(row logging.Row) {
	extend := func(series map[string]Series, fields []string, values []logging.Number) {
		for i, field := range fields {
			series[field] = append(series[field], Point{row.Head().Step, values[i].Float()})
		}
	}
	switch row := row.(type) {
	case *logging.Plasticity:
		extend(r.Plasticity, PlasticityFields(), plasticityValues(row))
	case *logging.Layer:
		name := Plain(row.Net + "/" + row.Layer)
		if r.Layers[name] == nil {
			r.Layers[name], r.LayerNames = map[string]Series{}, append(r.LayerNames, name)
		}
		extend(r.Layers[name], LayerFields(), layerValues(row))
	case *logging.Level:
		r.addLevel(row)
	case *logging.Episode:
		r.addEpisode(episode{
			task: row.Task, step: row.Step, level: row.Level, length: row.Length, valueGap: row.ValueGap.Float(), training: row.Phase == logging.PhaseTrain,
		})
	}
}

// finish settles what depends on the last config row.
func (r *runBuilder) finish() error {
	if r.Settings == nil {
		return fmt.Errorf("the rows with run %q, env %q and seed %d have no config row, so their settings are unknown", r.Key.ID, r.Key.Env, r.Key.Seed)
	}
	r.End = r.Boundary(r.intSetting("steps"))
	r.PlannedEnd = r.End
	if r.End <= 0 {
		return errors.New(`the config row has no "steps", so the run's end is unknown`)
	}
	if r.earlyEnd != nil && r.earlyEnd.Step == r.Step {
		r.End, r.EndedBy = r.earlyEnd.Step, cmp.Or(Plain(r.earlyEnd.Cause), "a rule")
	}
	delete(r.Settings, "env")
	delete(r.Settings, "seed")
	r.Updates = SortedSeries(r.Updates)
	for tag, points := range r.Metrics {
		r.Metrics[tag] = AveragedSeries(points)
	}
	sortEach(r.Plasticity)
	for _, layer := range r.Layers {
		sortEach(layer)
	}
	for _, parent := range r.Parents {
		if parent.Took == logging.TookWeights { // the run's own steps begin here
			r.BranchedAt = 0
		} else if len(parent.Settings) > 0 {
			r.BranchedAt = parent.Step
		}
	}
	return nil
}

// addManifest adds what only run.json knows.
func (r *runBuilder) addManifest(manifest *rundir.Manifest) {
	label, _ := manifest.Config["name"].(string)
	preset, _ := manifest.Config["preset"].(string)
	r.Label, r.Preset, r.Started = cmp.Or(Plain(label), r.Label), Plain(preset), manifest.Started
	r.Running = manifest.Status == rundir.Running
	if manifest.Status == rundir.Failed {
		r.Failure = cmp.Or(Plain(manifest.Error), "run.json gives no cause")
	}
	r.nameBuilds(manifest)
}
