package report

import (
	"math"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/logging"
)

// RunsOn returns all the group's runs on a game, whether or not they have a score.
func (g *Group) RunsOn(game string) []*Run {
	return filter(g.Members, func(run *Run) bool { return run.Game == game })
}

// runsOn returns every group's runs on a game.
func (r *Report) runsOn(game string) []*Run {
	return filter(r.Runs, func(run *Run) bool { return run.Game == game })
}

// eachGroupGame is [Report.eachGame] for what needs no score.
func (r *Report) eachGroupGame(visit func(g *Group, game string, runs []*Run)) {
	for _, game := range r.GameNames() {
		for _, g := range r.Groups {
			visit(g, game, g.RunsOn(game))
		}
	}
}

// runsByGame yields every run, with its group as a table names it on the run's game.
func (r *Report) runsByGame(yield func(subject, *Run) bool) {
	for _, game := range r.GameNames() {
		for _, g := range r.Groups {
			who := r.subjectOn(g, game)
			for _, run := range g.RunsOn(game) {
				if !yield(who, run) {
					return
				}
			}
		}
	}
}

func (r *Report) seriesSection() *Section {
	s := &Section{Name: SeriesTable, Title: "Logged fields", Keys: 5, Columns: []string{"metric", "game", "group", "seed", "step", "value"}}
	s.stream = func(yield func([]any) bool) {
		for _, metric := range r.Metrics {
			name := source.Plain(metric)
			for who, run := range r.runsByGame {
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
	num := logging.Num
	s.stream = func(yield func([]any) bool) {
		for who, run := range r.runsByGame {
			for _, p := range LevelPeriods(run.Source) {
				row := []any{run.Game, who, run.Seed, p.Step, p.ID, p.NewEpisodes, num(p.NewReturn), num(p.NewGap), num(p.EpisodeShare), num(p.Probability), num(p.SampleShare)}
				if !yield(row) {
					return
				}
			}
		}
	}
	return s
}
