package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/text/table"
	"github.com/dqn/dqn/setting"
)

// LevelRecords returns the latest record of each training level in the log of one run, in order of id.
func LevelRecords(path string, warn func(string)) ([]source.Level, error) {
	runs, warnings, err := Load([]string{path}, source.Request{Details: true})
	for _, warning := range warnings {
		warn(warning)
	}
	switch {
	case err != nil:
		return nil, err
	case len(runs) > 1:
		return nil, setting.Errorf("%s holds more than one run, and this command takes one, such as %s; `dqn report --table levels` takes several", path, runs[0].Where)
	case len(runs[0].Levels) == 0:
		return nil, fmt.Errorf("%s has no level rows: they come with each evaluation and at the end, unless levels are unlimited", path)
	}
	levels := collect(slices.Sorted(maps.Keys(runs[0].Levels)), func(id int) source.Level { return runs[0].Levels[id] })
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
	now := slices.Max(collect(levels, func(l source.Level) int { return l.Step }))
	for _, l := range levels {
		var age any = l.LastStart
		if isDefined(l.LastStart) {
			age = now - int(l.LastStart)
		}
		row := []any{l.ID, l.Episodes, l.Return, l.ReturnLast, l.ValueGap, l.Score, l.Probability, l.ReplayShare, l.SampleShare, l.TrainedGap, age, l.WarmUpOnly()}
		t.Add(append(row[:before], l.ValueGapAlong)...)
	}
	return t
}
