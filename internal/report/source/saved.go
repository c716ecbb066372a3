package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/migrate"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// Saved is what a run's saved weights scored on a split, or on one level of it, when a later command played them.
type Saved struct {
	Split                           string
	Step, Episodes                  int
	Level                           int // or WholeSplit
	Return, ValueGap, ValueGapAlong float64
}

// WholeSplit is the level of a [Saved] that is about no single level.
const WholeSplit = -1

// readSaved gives a run's tasks the evaluations that are stored beside its log. A task that the log lacks is added.
func (l *Reader) readSaved(r *runBuilder) {
	folder := filepath.Join(filepath.Dir(r.Path), rundir.EvaluationsDir)
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.Warn("the stored evaluations are left out: %v", err)
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if filepath.Ext(path) != ".jsonl" || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		config, results, random, err := l.readSavedFile(path, r.Key.ID)
		if err != nil {
			l.Warn("%s is left out: %s", path, strings.TrimPrefix(err.Error(), path+": "))
		} else if len(results) > 0 || random != nil {
			task := r.savedTask(config)
			task.saved = append(task.saved, results...)
			if random != nil {
				if _, logged := task.random[random.Split]; !logged {
					task.random[random.Split] = random.ReturnMean.Float()
				}
			}
		}
	}
}

// readSavedFile returns the config row and the results, or random play's, of one stored evaluation, which must be of the given run.
func (l *Reader) readSavedFile(path, run string) (config *logging.Config, results []Saved, random *logging.Baseline, err error) {
	types := []string{"config", "eval", "baseline"}
	if l.SavedLevels {
		types = append(types, "level")
	}
	partial, err := scanLog(path, types, nil, func(key Key, row logging.Row) error {
		if key.ID != run {
			return fmt.Errorf("it is of run %q, and the log beside it of %q", key.ID, run)
		}
		switch row := row.(type) {
		case *logging.Config:
			if config != nil {
				return errors.New("it has two config rows")
			}
			config = row
		case *logging.Baseline:
			random = row
		case *logging.Eval:
			results = append(results, Saved{
				Split: Plain(row.Split), Step: row.Step, Episodes: row.Episodes, Level: WholeSplit,
				Return: row.ReturnMean.Float(), ValueGap: row.ValueGapMean.Float(), ValueGapAlong: row.ValueGapAlongMean.Float(),
			})
		case *logging.Level:
			results = append(results, Saved{
				Split: Plain(row.Split), Step: row.Step, Episodes: row.Episodes, Level: row.Level,
				Return: row.ReturnMean.Float(), ValueGap: row.ValueGapMean.Float(), ValueGapAlong: row.ValueGapAlongMean.Float(),
			})
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, nil, nil, err
	case partial:
		return nil, nil, nil, errors.New("it ends in a half-written line")
	case config == nil || len(config.Tasks) != 1 || config.Tasks[0].Name == "" || config.Tasks[0].Settings == nil:
		return nil, nil, nil, errors.New("it has no config row that lists its one task")
	}
	migrate.UpgradeRow(config)
	return config, results, random, nil
}

// savedTask returns the task of a stored evaluation's config row.
func (r *runBuilder) savedTask(config *logging.Config) *taskBuilder {
	task, first := config.Tasks[0], r.tasks[0]
	if i := slices.IndexFunc(r.tasks, func(t *taskBuilder) bool { return t.Name == task.Name && t.Settings != nil }); i >= 0 {
		return r.tasks[i]
	}
	// A plain run's log does not name its task, so that goes by its settings.
	differences := setting.Differences(config.Settings, r.Settings)
	ofTask := slices.AppendSeq(environment.TaskSettings(), maps.Keys(task.Settings))
	differs := slices.ContainsFunc(ofTask, func(name string) bool {
		_, ok := differences[name]
		return ok && name != "env"
	})
	if len(r.stages) == 0 && task.Env == first.Env && !differs {
		return first
	}
	r.tasks = append(r.tasks, newTaskBuilder(task))
	return r.tasks[len(r.tasks)-1]
}

// fillFromSaved takes from stored evaluations what the log lacks: a split's curve, its final score, or its score at
// the end of a stage. It never adds a point to a curve of the log's. Of several at a step, that with most episodes counts.
func (r *Run) fillFromSaved(saved []Saved) {
	r.Saved = slices.SortedStableFunc(slices.Values(saved), func(a, b Saved) int {
		return cmp.Or(cmp.Compare(a.Split, b.Split), a.Step-b.Step, a.Level-b.Level, b.Episodes-a.Episodes)
	})
	curves, logged := map[string]Series{}, len(r.Final)
	for _, s := range r.Saved {
		if s.Level != WholeSplit || math.IsNaN(s.Return) || !math.IsNaN(curves[s.Split].At(s.Step)) {
			continue
		}
		point := Point{s.Step, s.Return}
		curves[s.Split] = append(curves[s.Split], point)
		isMilestone := s.Step == r.End || slices.Contains(r.StageStarts(), s.Step)
		if isMilestone && math.IsNaN(r.Milestones[s.Split].At(s.Step)) {
			r.Milestones[s.Split] = SortedSeries(append(r.Milestones[s.Split], point))
		}
		if _, ok := r.Final[s.Split]; s.Step == r.End && !ok {
			r.Final[s.Split] = s.Return
			if logged == 0 {
				r.FinalEpisodes, r.FinalIsSaved = max(r.FinalEpisodes, s.Episodes), true
			}
		}
	}
	for split, curve := range curves {
		if len(r.Curves[split]) == 0 {
			r.Curves[split] = curve
		}
	}
}
