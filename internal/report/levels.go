package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/text/table"
	"github.com/dqn/dqn/setting"
)

// LevelRecords returns the latest record of each training level in the log of one run, in order of task and id. They
// name their task only if the run trains on several.
func LevelRecords(path string, warn func(string)) (levels []source.Level, err error) {
	runs, warnings, err := Load([]string{path}, source.Request{Details: true})
	for _, warning := range warnings {
		warn(warning)
	}
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		if !run.SameRun(runs[0]) {
			return nil, setting.Errorf("%s holds more than one run, and this command takes one, such as %s; `dqn report --table levels` takes several", path, runs[0].Where)
		}
		for _, id := range slices.Sorted(maps.Keys(run.Levels)) {
			level := run.Levels[id]
			if run.TrainsSeveral() {
				level.Task = run.Task.Name
			}
			levels = append(levels, level)
		}
	}
	if len(levels) == 0 {
		return nil, fmt.Errorf("%s has no level rows: they come with each evaluation and at the end, unless levels are unlimited", path)
	}
	if stale := len(filter(levels, source.Level.WarmUpOnly)); stale > 0 {
		warn(fmt.Sprintf("%d of the %d levels were last played in the warm-up, so their gaps are those of an untrained network; --measure K gives today's", stale, len(levels)))
	}
	return levels, nil
}

// LevelTable returns a row for each level. With ages it also says how old each gap is: the steps from the start
// of the level's last episode to the latest record.
func LevelTable(levels []source.Level, ages bool) *table.Table {
	t := &table.Table{Columns: []string{
		"level", "episodes", "return_mean", "return_last", "value_gap_mean", "score", "probability", "replay_share", "sample_share",
	}}
	if ages {
		t.Columns = append(t.Columns, "gap_after_warmup", "gap_age", "warmup_only")
	}
	before := len(t.Columns)
	t.Columns = append(t.Columns, "value_gap_along_mean")
	namesTasks := levels[0].Task != ""
	if namesTasks {
		t.Columns = slices.Insert(t.Columns, 0, "task")
	}
	now := slices.Max(collect(levels, func(l source.Level) int { return l.Step }))
	for _, l := range levels {
		var age any = l.LastStart
		if isDefined(l.LastStart) {
			age = now - int(l.LastStart)
		}
		row := []any{l.ID, l.Episodes, l.Return, l.ReturnLast, l.ValueGap, l.Score, l.Probability, l.ReplayShare, l.SampleShare, l.TrainedGap, age, l.WarmUpOnly()}
		row = append(row[:before], l.ValueGapAlong)
		if namesTasks {
			row = slices.Insert(row, 0, any(l.Task))
		}
		t.Add(row...)
	}
	return t
}
