package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/dqn/dqn/internal/text/table"
	"github.com/dqn/dqn/logging"
)

// scoresSection returns a paper's table: a row for each game and a column for each group, and the aggregates below.
func (r *Report) scoresSection() *Section {
	groups := filter(r.Groups, func(g *Group) bool { return len(g.PerGame) > 0 || g.Failed > 0 })
	s := &Section{
		Name: ScoresTable, Keys: 1, Columns: []string{"game"},
		Title:   "Mean raw return ± its standard deviation over runs, the highest in bold where they can be ranked; below, aggregates of " + r.Unit(),
		Printed: &table.Table{Columns: []string{"game"}, UsersColumns: true, Keys: 1},
	}
	for _, g := range groups {
		s.Columns, s.Printed.Columns = append(s.Columns, g.Name, g.Name+"_std"), append(s.Printed.Columns, Noted(g.Name, g.Note))
	}
	var shown []string
	for _, name := range r.GameNames() {
		if slices.ContainsFunc(groups, func(g *Group) bool { return g.Game(name) != nil || slices.ContainsFunc(g.RunsOn(name), hasFailed) }) {
			r.addScores(s, groups, name)
			shown = append(shown, name)
		}
	}
	r.addAggregate(s.Printed, "IQM", groups, func(g *Group) Estimate { return g.IQM })
	r.addAggregate(s.Printed, "mean", groups, func(g *Group) Estimate { return g.Mean })
	if isDefined(r.Random(r.Runs...)) {
		r.addRandom(s, shown)
	}
	for _, g := range groups {
		s.addColumn(g.Name+"_note", collect(shown, func(game string) string { return r.subjectOn(g, game).note }))
	}
	return s
}

// addScores adds a game's row.
func (r *Report) addScores(s *Section, groups []*Group, name string) {
	games := collect(groups, func(g *Group) *Game { return cmp.Or(g.Game(name), unscoredGame(name)) })
	means := collect(games, func(game *Game) float64 { return game.Return.Value })
	row, printed := []any{name}, []any{name}
	decimals, bold := decimalsFor(means), r.winners(groups, means, name)
	for i, game := range games {
		row = append(row, logging.Num(means[i]), game.Std)
		text := fmt.Sprintf("%.*f", decimals, means[i])
		if std := game.Std.Float(); isDefined(std) {
			text += fmt.Sprintf(" ± %.*f", decimals, std)
		}
		if game.OnlyEvaluated {
			text += " [held-out task]"
		}
		switch failed := len(filter(groups[i].RunsOn(name), hasFailed)); {
		case failed > 0 && !isDefined(means[i]):
			printed = append(printed, Failed)
		case failed > 0:
			printed = append(printed, fmt.Sprintf("%s [%d failed]", text, failed))
		default:
			printed = append(printed, printedCell(means[i], text, bold[i]))
		}
	}
	s.add(row...)
	s.Printed.Add(printed...)
}

// addRandom adds a column with the return of random play on each game.
func (r *Report) addRandom(s *Section, games []string) {
	s.Columns, s.Printed.Columns = append(s.Columns, "random_play"), append(s.Printed.Columns, "random play")
	for i := range s.Printed.Rows {
		var cell any = math.NaN() // below the games
		if i < len(games) {
			random := r.Random(r.runsOn(games[i])...)
			s.rows[i] = append(s.rows[i], logging.Num(random))
			cell = printedCell(random, fmt.Sprintf("%.*f", decimalsFor([]float64{random}), random), false)
		}
		s.Printed.Rows[i] = append(s.Printed.Rows[i], cell)
	}
}

// addAggregate adds an aggregate and its interval below the games, unless no group has that aggregate. Aggregates over different games
// cannot be ranked, so none of those is bold, and each says how many games it covers. Nor is one of several games' raw returns.
func (r *Report) addAggregate(t *table.Table, name string, groups []*Group, aggregate func(*Group) Estimate) {
	values := collect(groups, func(g *Group) float64 { return aggregate(g).Value })
	scored := filter(groups, func(g *Group) bool { return len(g.PerGame) > 0 })
	if !slices.ContainsFunc(values, isDefined) {
		return
	}
	games := gameNames(scored[0].Scored())
	alike := !slices.ContainsFunc(scored, func(g *Group) bool { return !slices.Equal(gameNames(g.Scored()), games) })
	decimals, bold := decimalsFor(values), r.winners(groups, values, games...)
	if r.poolsRawReturns() {
		name += " of raw returns"
	}
	row := []any{name}
	intervals := []any{"95% interval"} // on a row of their own, or they would double the table's width
	for i, g := range groups {
		text := fmt.Sprintf("%.*f", decimals, values[i])
		if !alike {
			text += " [" + english.Plural(g.Games, "game", "") + "]"
		}
		e := aggregate(g)
		row = append(row, printedCell(values[i], text, alike && bold[i] && !r.poolsRawReturns()))
		intervals = append(intervals, printedCell(e.Low, fmt.Sprintf("(%.*f, %.*f)", decimals, e.Low, decimals, e.High), false))
	}
	t.Rows, t.Footer = append(t.Rows, row, intervals), t.Footer+2
}

// winners says which groups' values over some games are set in bold: the highest of several. None is if budgets or
// modes are unequal on any of the games, nor is that of a group which failed on one.
func (r *Report) winners(groups []*Group, values []float64, games ...string) []bool {
	bold, defined := make([]bool, len(groups)), filter(values, isDefined)
	for _, game := range games {
		runs := filter(r.runsOn(game), isCounted)
		if !r.AcrossBudgets && !haveSameBudget(runs) || len(modesOf(runs)) > 1 {
			return bold
		}
	}
	for i, g := range groups {
		failed := slices.ContainsFunc(g.Members, func(run *Run) bool { return hasFailed(run) && slices.Contains(games, run.Game) })
		bold[i] = len(defined) > 1 && values[i] == slices.Max(defined) && !failed
	}
	return bold
}

// printedCell returns a value's text, or NaN if the value is undefined.
func printedCell(value float64, text string, bold bool) any {
	switch {
	case !isDefined(value):
		return value
	case bold:
		return table.Bold(text)
	}
	return text
}

// decimalsFor returns the decimals that give the largest of some values three digits.
func decimalsFor(values []float64) int {
	largest := slices.Max(append(collect(filter(values, isDefined), math.Abs), 0))
	if largest == 0 {
		return 0
	}
	return min(max(2-int(math.Floor(math.Log10(largest))), 0), 6)
}

func isDefined(x float64) bool { return !math.IsNaN(x) }
