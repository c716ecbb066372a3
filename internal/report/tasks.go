package report

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/setting"
)

// Each task of a run is a game of its own, so such a run is a [Run] for each. This file names those games, and has
// the ways to count the run once.

// nameTasks returns copies of the runs, with names under which like meets like, and nothing else does.
//
// A run that trains on one task goes by its game, so that a report can compare 20 levels with 200. But where other
// runs train on that very task among others, it takes the task's name, to stand beside them.
func (r *Report) nameTasks(runs []*source.Run) []*source.Run {
	if !slices.ContainsFunc(runs, func(run *source.Run) bool { return run.Course != nil }) {
		return runs
	}
	runs = collect(runs, func(run *source.Run) *source.Run { return new(*run) })
	r.taskSettings = environment.TaskSettings()
	amongOthers := map[string]string{} // the tasks' names, by taskKey
	for _, run := range runs {
		if run.TrainsSeveral() && !run.OnlyEvaluated {
			amongOthers[r.taskKey(run)] = run.Game
		}
	}
	for _, run := range runs {
		if !run.FromTable() && !run.TrainsSeveral() && !run.OnlyEvaluated {
			run.Game = cmp.Or(amongOthers[r.taskKey(run)], run.Game)
		}
	}
	r.partEvaluated(filter(runs, func(run *source.Run) bool { return !run.FromTable() }))
	r.envs = map[string]string{}
	for _, run := range runs {
		r.envs[run.Game] = run.Env()
	}
	return runs
}

// partEvaluated lengthens the name of a task that is only evaluated, where its scores would be pooled with unlike ones:
// with those of the game that its own run trains on, or with those of runs which train on other games.
func (r *Report) partEvaluated(runs []*source.Run) {
	for _, run := range filter(runs, func(run *source.Run) bool { return run.OnlyEvaluated }) {
		if i := slices.IndexFunc(runs, func(own *source.Run) bool { return own.SameRun(run) && !own.OnlyEvaluated && own.Game == run.Game }); i >= 0 {
			differences := setting.Differences(r.taskValues(run), r.taskValues(runs[i]))
			for _, key := range slices.Sorted(maps.Keys(differences)) {
				run.Game += " " + key + "=" + settingText(key, cmp.Or[any](differences[key], unset))
			}
		}
	}
	places := collect(runs, func(run *source.Run) string {
		settings := groupedSettings(run)
		delete(settings, episodeLimit)
		return run.Game + groupKey(member{run, settings})
	})
	trainedOn := map[string][]string{} // by place
	for i, run := range runs {
		trainedOn[places[i]] = distinct(append(trainedOn[places[i]], run.Games()))
	}
	for i, run := range runs {
		if run.OnlyEvaluated && len(trainedOn[places[i]]) > 1 {
			run.Game += " after " + run.Games()
		}
	}
}

// taskValues returns, as they are typed, the settings that make a run's task the one that it is, but for its game.
func (r *Report) taskValues(run *source.Run) map[string]any {
	values := map[string]any{}
	for _, key := range r.taskSettings {
		if value, ok := run.Task.Settings[key]; ok && key != "env" {
			values[key] = setting.Text(value)
		} else if text, ok := r.Absent[key]; ok {
			values[key] = text
		}
	}
	return values
}

// taskKey returns a text that is equal for runs on one task, whether or not their logs name it.
func (r *Report) taskKey(run *source.Run) string {
	key, _ := json.Marshal(r.taskValues(run)) // of texts, and maps are written in order
	return run.Env() + string(key)
}

// envOf returns the game of a task, whose constants apply to it. A game is its own.
func (r *Report) envOf(game string) string { return cmp.Or(r.envs[game], game) }

// groupedSettings returns a copy of a run's settings, as they are compared with those of others. One curriculum on
// several games is one group, but where the stages change the game, the first game is a part of them too.
func groupedSettings(run *source.Run) map[string]any {
	settings := maps.Clone(run.Settings)
	stages := readList(settings[stagesKey])
	if len(stages) > 0 && run.Course != nil && strings.Contains(run.Games(), ",") {
		stages[0]["env"] = run.Course.Trained[0].Env
		text, _ := json.Marshal(stages) // it came from JSON
		settings[stagesKey] = string(text)
	}
	return settings
}

// setsAside reports whether a run's task stays out of the aggregates: it is only evaluated, and --games does not name it.
func (r *Report) setsAside(run *source.Run) bool {
	return run.OnlyEvaluated && !slices.Contains(r.named, run.Game)
}

// aggregated returns the runs whose games enter the aggregates, or all if there are none. A task that is only
// evaluated then changes nothing that is said of a whole group.
func aggregated(runs []*Run) []*Run {
	if !slices.ContainsFunc(runs, func(run *Run) bool { return !run.isAside }) {
		return runs
	}
	return filter(runs, func(run *Run) bool { return !run.isAside })
}

// AggregatedGames lists the games that enter any group's aggregates, if the scale has constants for them.
func (r *Report) AggregatedGames() []string { return gamesOf(aggregated(r.Runs)) }

func gamesOf(runs []*Run) []string {
	return distinct(collect(runs, func(run *Run) string { return run.Game }))
}

// oncePerRun keeps only the first task of each run, in each group.
func oncePerRun(runs []*Run) []*Run {
	type membership struct {
		group  string
		course *source.Course
	}
	var firsts []*Run
	seen := map[membership]bool{}
	for _, run := range runs {
		m := membership{run.Group, run.Source.Course}
		if m.course == nil || !seen[m] {
			firsts = append(firsts, run)
		}
		seen[m] = true
	}
	return firsts
}

// whereAre lists some runs' paths for a message.
func whereAre(runs []*Run) string {
	return source.JoinNames(collect(oncePerRun(runs), func(run *Run) string { return run.Where }))
}

// Wholes returns each of the group's runs once, for what is about a whole run: its updates, plasticity and resets. The
// Game of one that trains on several tasks names all its games.
func (g *Group) Wholes() []*Run {
	return collect(oncePerRun(aggregated(g.Members)), func(run *Run) *Run {
		if !run.Source.TrainsSeveral() {
			return run
		}
		whole := *run
		whole.Game = run.Source.Games() + " (all tasks)"
		return &whole
	})
}

// TiesOf says which of some games, each a list of runs, were played by the same runs.
func TiesOf(games [][]*Run) stats.Ties {
	return stats.FindTies(len(games), func(i, j int) bool { return areSameRuns(games[i], games[j]) })
}

func areSameRuns(a, b []*Run) bool {
	return slices.EqualFunc(a, b, func(x, y *Run) bool { return x.Source.Course != nil && x.Source.SameRun(y.Source) })
}

func tiesOf(games []*Game) stats.Ties {
	return TiesOf(collect(games, func(game *Game) []*Run { return game.Members }))
}

// tiesBySeed takes several groups' runs, by game and then by group. It ties two games if in some group they have the
// same runs, and in the others the same seeds.
func tiesBySeed(games [][]*Game) stats.Ties {
	return stats.FindTies(len(games), func(i, j int) (tied bool) {
		for group := range games[i] {
			a, b := games[i][group].Members, games[j][group].Members
			if !slices.EqualFunc(a, b, func(x, y *Run) bool { return x.Seed == y.Seed }) {
				return false
			}
			tied = tied || areSameRuns(a, b)
		}
		return tied
	})
}
