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
	groups := filter(r.Groups, func(g *Group) bool { return len(g.PerGame) > 0 })
	s := &Section{
		Name: ScoresTable, Keys: 1, Columns: []string{"game"},
		Title:   "Mean raw return ± its standard deviation over runs, the highest in bold; below, aggregates of " + r.Unit(),
		Printed: &table.Table{Columns: []string{"game"}, UsersColumns: true, Keys: 1},
	}
	for _, g := range groups {
		s.Columns, s.Printed.Columns = append(s.Columns, g.Name, g.Name+"_std"), append(s.Printed.Columns, g.Name)
	}
	for _, name := range r.GameNames() {
		games := collect(groups, func(g *Group) *Game { return cmp.Or(g.Game(name), &Game{Return: undefined()}) })
		means := collect(games, func(game *Game) float64 { return game.Return.Value })
		if !slices.ContainsFunc(means, isDefined) {
			continue
		}
		row, decimals := []any{name}, decimalsFor(means)
		for _, game := range games {
			row = append(row, logging.Num(game.Return.Value), game.Std)
		}
		s.add(row...)
		s.Printed.Add(printedRow(name, means, func(i int) string {
			if std := games[i].Std.Float(); isDefined(std) {
				return fmt.Sprintf("%.*f ± %.*f", decimals, means[i], decimals, std)
			}
			return fmt.Sprintf("%.*f", decimals, means[i])
		})...)
	}
	addAggregate(s.Printed, "IQM", groups, func(g *Group) Estimate { return g.IQM })
	addAggregate(s.Printed, "mean", groups, func(g *Group) Estimate { return g.Mean })
	return s
}

// addAggregate adds an aggregate and its interval below the games, unless no group has that aggregate. Aggregates over different games
// cannot be ranked, so none of those is bold, and each says how many games it covers.
func addAggregate(t *table.Table, name string, groups []*Group, aggregate func(*Group) Estimate) {
	values := collect(groups, func(g *Group) float64 { return aggregate(g).Value })
	if !slices.ContainsFunc(values, isDefined) {
		return
	}
	alike := !slices.ContainsFunc(groups, func(g *Group) bool { return !slices.Equal(gameNames(g.Scored()), gameNames(groups[0].Scored())) })
	decimals := decimalsFor(values)
	row := printedRow(name, values, func(i int) string { return fmt.Sprintf("%.*f", decimals, values[i]) })
	intervals := []any{"95% interval"} // on a row of their own, or they would double the table's width
	for i, g := range groups {
		if !alike && isDefined(values[i]) {
			row[i+1] = fmt.Sprintf("%s [%s]", row[i+1], english.Plural(g.Games, "game", ""))
		}
		intervals = append(intervals, math.NaN())
		if e := aggregate(g); isDefined(e.Low) {
			intervals[i+1] = fmt.Sprintf("(%.*f, %.*f)", decimals, e.Low, decimals, e.High)
		}
	}
	t.Rows, t.Footer = append(t.Rows, row, intervals), t.Footer+2
}

// printedRow returns a name and the text of each defined value. Of several values, the highest is bold.
func printedRow(name string, values []float64, text func(i int) string) []any {
	row, defined := []any{name}, filter(values, isDefined)
	for i, x := range values {
		switch {
		case !isDefined(x):
			row = append(row, x)
		case len(defined) > 1 && x == slices.Max(defined):
			row = append(row, table.Bold(text(i)))
		default:
			row = append(row, text(i))
		}
	}
	return row
}

// decimalsFor returns the decimals that give the largest of some values three digits.
func decimalsFor(values []float64) int {
	largest := slices.Max(collect(filter(values, isDefined), math.Abs))
	if largest == 0 {
		return 0
	}
	return min(max(2-int(math.Floor(math.Log10(largest))), 0), 6)
}

func isDefined(x float64) bool { return !math.IsNaN(x) }
