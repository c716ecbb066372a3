package report

import (
	"iter"
	"math"
	"slices"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/logging"
)

// RunsOn returns those of some runs that are on a game, whether or not they have a score.
func RunsOn(runs []*Run, game string) []*Run {
	return filter(runs, func(run *Run) bool { return run.Game == game })
}

// RunsOn returns all the group's runs on a game.
func (g *Group) RunsOn(game string) []*Run { return RunsOn(g.Members, game) }

// runsOn returns every group's runs on a game.
func (r *Report) runsOn(game string) []*Run { return RunsOn(r.Runs, game) }

// eachGroupGame is [Report.eachGame] for what needs no score. It visits the runs that list gives of each group.
func (r *Report) eachGroupGame(list func(*Group) []*Run, visit func(g *Group, game string, runs []*Run)) {
	listed := collect(r.Groups, list)
	for _, game := range gamesOf(slices.Concat(listed...)) {
		for i, g := range r.Groups {
			visit(g, game, RunsOn(listed[i], game))
		}
	}
}

// runsByGame yields the runs that list gives of each group, with the group as a table names it on the run's game.
func (r *Report) runsByGame(list func(*Group) []*Run) iter.Seq2[subject, *Run] {
	return func(yield func(subject, *Run) bool) {
		wanted := true
		r.eachGroupGame(list, func(g *Group, _ string, runs []*Run) {
			who := r.subjectOf(g, runs)
			for _, run := range runs {
				if wanted {
					wanted = yield(who, run)
				}
			}
		})
	}
}

// Measuring returns a function that lists a group's runs as a logged field is measured: on each task, or once.
func Measuring(metric string) func(*Group) []*Run {
	if source.IsAboutTask(metric) {
		return members
	}
	return (*Group).Wholes
}

func members(g *Group) []*Run { return g.Members }

// GamesOf lists the games of the runs that list gives of each group.
func (r *Report) GamesOf(list func(*Group) []*Run) []string {
	return gamesOf(slices.Concat(collect(r.Groups, list)...))
}

func (r *Report) seriesSection() *Section {
	s := &Section{Name: SeriesTable, Title: "Logged fields", Keys: 5, Columns: []string{"metric", "game", "group", "seed", "step", "value"}}
	s.stream = func(yield func([]any) bool) {
		for _, metric := range r.Metrics {
			name := source.Plain(metric)
			for who, run := range r.runsByGame(Measuring(metric)) {
				for _, p := range run.Source.Metrics[metric] {
					if !yield([]any{name, run.Game, who, run.Seed, p.Step, logging.Num(p.Value)}) {
						return
					}
				}
			}
		}
	}
	return s
}

// LevelPeriod is what happened on a training level since its record before.
type LevelPeriod struct {
	source.Level // the totals at the period's end

	NewEpisodes int
	// The means of those episodes. The gap leaves out any that began in the warm-up.
	NewReturn, NewGap float64
	// EpisodeShare is its share of all the episodes of the period.
	EpisodeShare float64
}

// LevelPeriods turns a run's running totals into what each period added, in order of step.
func LevelPeriods(run *source.Run) []LevelPeriod {
	// meanSince returns the mean of the values that took a mean of n0 values to one of n.
	meanSince := func(mean0 float64, n0 int, mean float64, n int) float64 {
		if n0 == 0 {
			mean0 = 0
		}
		return stats.Ratio(mean*float64(n)-mean0*float64(n0), float64(n-n0))
	}
	var periods []LevelPeriod
	latest, episodes := map[int]source.Level{}, map[int]int{}
	for _, now := range run.LevelHistory {
		before, seen := latest[now.ID]
		if seen && before.Step == now.Step { // an evaluation and the end may both log it
			continue
		}
		periods = append(periods, LevelPeriod{
			now, now.Episodes - before.Episodes,
			meanSince(before.Return, before.Episodes, now.Return, now.Episodes), meanSince(before.TrainedGap, before.Trained, now.TrainedGap, now.Trained),
			math.NaN(),
		})
		latest[now.ID] = now
		episodes[now.Step] += now.Episodes - before.Episodes
	}
	for i, p := range periods {
		periods[i].EpisodeShare = stats.Ratio(float64(p.NewEpisodes), float64(episodes[p.Step]))
	}
	return periods
}

func (r *Report) levelSection() *Section {
	s := &Section{
		Name: LevelsTable, Title: "Training levels: the episodes since the step before, and the sampler's state", Keys: 5,
		Columns: []string{"game", "group", "seed", "step", "level", "episodes", "return", "value_gap", "episode_share", "probability", "sample_share"},
	}
	namesTasks := slices.ContainsFunc(r.Groups, (*Group).trainsSeveral)
	if namesTasks {
		s.Keys, s.Columns = s.Keys+1, slices.Insert(s.Columns, 0, "task")
	}
	num := logging.Num
	s.stream = func(yield func([]any) bool) {
		for who, run := range r.runsByGame(members) {
			for _, p := range LevelPeriods(run.Source) {
				row := []any{run.Game, who, run.Seed, p.Step, p.ID, p.NewEpisodes, num(p.NewReturn), num(p.NewGap), num(p.EpisodeShare), num(p.Probability), num(p.SampleShare)}
				if namesTasks {
					row = append([]any{run.Game, run.Source.Env()}, row[1:]...)
				}
				if !yield(row) {
					return
				}
			}
		}
	}
	return s
}
