package report

import (
	"math"

	"github.com/dqn/dqn/internal/stats"
)

// OfMeans reports whether the group has only each game's mean, and not its runs' own scores.
func (g *Group) OfMeans() bool { return g.Members[0].Source.Summary != nil }

func undefined() Estimate { return Estimate{math.NaN(), math.NaN(), math.NaN()} }

// exact returns a value without an interval.
func exact(x float64) Estimate { return Estimate{x, math.NaN(), math.NaN()} }

// returnTerm returns a weight times a game's mean raw return.
func (game *Game) returnTerm(weight float64) stats.Term {
	return stats.Term{Weight: weight, Mean: game.Return.Value, Std: game.Std.Float(), Size: game.Runs}
}

// scoreTerm returns a weight times a game's mean normalised score.
func (r *Report) scoreTerm(game *Game, weight float64) stats.Term {
	term := game.returnTerm(weight)
	term.Mean = r.normalized(r.Normalize, game.Name, game.mode(), game.Return.Value)
	term.Std = r.normalized(r.Normalize, game.Name, game.mode(), game.Return.Value+term.Std) - term.Mean
	return term
}

// aggregateMeans returns the aggregates that means and deviations support. The IQM and the optimality gap need
// every run's score, as does an interval of the median.
func (r *Report) aggregateMeans(g *Group) Aggregates {
	games := g.Scored()
	terms := collect(games, func(game *Game) stats.Term { return r.scoreTerm(game, 1/float64(len(games))) })
	return Aggregates{
		IQM: exact(r.publishedIQM(g)), Mean: Estimate(stats.Contrast(terms...)),
		Median: exact(stats.MedianOfGames(collect(games, (*Game).scores))), OptimalityGap: undefined(),
	}
}
