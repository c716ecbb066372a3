package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/logging"
)

// Aggregates sum up normalised scores over games.
type Aggregates struct {
	IQM           Estimate `json:"iqm"`
	Mean          Estimate `json:"mean"`
	Median        Estimate `json:"median"`
	OptimalityGap Estimate `json:"optimality_gap"`
}

// aggregateStatistics are in the order of the fields of [Aggregates].
func aggregateStatistics() []stats.Statistic {
	return []stats.Statistic{stats.IQM, stats.MeanOfGames, stats.MedianOfGames, stats.OptimalityGap}
}

// aggregatesOf names the estimates of [aggregateStatistics].
func aggregatesOf(estimates []Estimate) Aggregates {
	return Aggregates{IQM: estimates[0], Mean: estimates[1], Median: estimates[2], OptimalityGap: estimates[3]}
}

// Game is a group's counted runs on one game.
type Game struct {
	Name string `json:"game"`
	// OnlyEvaluated says that the runs do not train on this task.
	OnlyEvaluated bool           `json:"only_evaluated,omitempty"`
	Runs          int            `json:"runs"`
	Return        Estimate       `json:"return"` // the mean raw score
	Std           logging.Number `json:"return_std"`
	Score         Estimate       `json:"score"` // the mean normalised score
	// Random is the mean raw return of random play, as the runs measured it.
	Random logging.Number `json:"random"`

	Generalization SplitGap   `json:"generalization"` // in raw returns
	Curve          *GameCurve `json:"curve"`

	Members []*Run `json:"-"`
}

// unscoredGame stands for a game on which a group has no score.
func unscoredGame(name string) *Game {
	return &Game{Name: name, Return: undefined(), Score: undefined()}
}

// Returns lists the runs' raw scores.
func (g *Game) Returns() []float64 {
	return collect(g.Members, func(run *Run) float64 { return run.Return.Float() })
}

func (g *Game) mode() string { return g.Members[0].Source.Mode }

// isAside reports whether the game is kept out of the aggregates, as a task that is only evaluated.
func (g *Game) isAside() bool { return g.Members[0].isAside }

// isScored reports whether the game enters the aggregates, for which the scale must have its constants.
func (g *Game) isScored() bool { return allDefined(g.scores()) && !g.isAside() }

func (g *Game) scores() []float64 {
	return collect(g.Members, func(run *Run) float64 { return run.Score.Float() })
}

// SplitGap is the generalisation gap: the score on the train split minus that on the test split. The
// bootstrap resamples each run's difference, since a run's two scores are correlated.
type SplitGap struct {
	Train logging.Number `json:"train"`
	Test  logging.Number `json:"test"`
	Gap   Estimate       `json:"gap"`
}

// ProfilePoint is the share of a group's scores strictly above Tau.
type ProfilePoint struct {
	Tau   float64  `json:"tau"`
	Share Estimate `json:"share"`
}

// Game returns the group's counted runs on a game, or nil.
func (g *Group) Game(name string) *Game {
	if i := slices.IndexFunc(g.PerGame, func(game *Game) bool { return game.Name == name }); i >= 0 {
		return g.PerGame[i]
	}
	return nil
}

// Scored returns the games that enter the aggregates.
func (g *Group) Scored() []*Game { return filter(g.PerGame, (*Game).isScored) }

// aggregatedGames is [Group.Scored], with the games for which the scale has no constants.
func (g *Group) aggregatedGames() []*Game {
	return filter(g.PerGame, func(game *Game) bool { return !game.isAside() })
}

// summarize computes a group's figures for each game, and its aggregates over the games.
func (r *Report) summarize(g *Group) {
	g.PerGame = []*Game{}
	for _, run := range filter(g.Members, isCounted) {
		if g.Game(run.Game) == nil {
			g.PerGame = append(g.PerGame, &Game{Name: run.Game, OnlyEvaluated: run.OnlyEvaluated})
		}
		game := g.Game(run.Game)
		game.Members = append(game.Members, run)
		game.Runs++
	}
	for _, game := range g.PerGame {
		game.Return, game.Std = r.mean(game.Returns(), r.Resamples), logging.Num(stats.Std(game.Returns()))
		if run := game.Members[0].Source; g.OfMeans() {
			game.Runs, game.Std = run.Summary.Runs, logging.Num(run.Summary.StdAt(r.Split, cmp.Or(r.scoringStep(g), run.End)))
			game.Return = Estimate(stats.Contrast(game.returnTerm(1)))
		}
		// Every scale is an increasing linear function, so it maps the interval's ends too.
		scale := func(x float64) float64 { return r.normalized(r.Normalize, game.Name, game.mode(), x) }
		game.Score = Estimate{scale(game.Return.Value), scale(game.Return.Low), scale(game.Return.High)}
		game.Random = logging.Num(r.Random(game.Members...))
		game.Generalization = r.splitGap([]*Game{game}, None)
		game.Curve = r.gameCurve(g, game)
	}

	scores := collect(g.Scored(), (*Game).scores)
	g.Games = len(scores)
	if g.OfMeans() {
		for _, game := range g.Scored() {
			g.Runs += game.Runs
		}
		g.Aggregates = r.aggregateMeans(g)
	} else {
		g.Runs = len(oncePerRun(membersOf(g.Scored()...)))
		g.Aggregates = aggregatesOf(r.estimate(scores, tiesOf(g.Scored()), r.Resamples, aggregateStatistics()...))
	}
	g.Generalization = r.splitGap(g.Scored(), r.gapScale())
}

// splitGap returns means over games, which are undefined if any run lacks either split.
func (r *Report) splitGap(games []*Game, scale string) SplitGap {
	byGame := func(value func(*Run) float64) [][]float64 {
		return collect(games, func(game *Game) []float64 { return collect(game.Members, value) })
	}
	score := func(run *Run, split string) float64 {
		return r.normalized(scale, run.Game, run.Source.Mode, valueOrNaN(run.returns, split))
	}
	train := byGame(func(run *Run) float64 { return score(run, logging.SplitTrain) })
	test := byGame(func(run *Run) float64 { return score(run, logging.SplitTest) })
	gaps := byGame(func(run *Run) float64 { return score(run, logging.SplitTrain) - score(run, logging.SplitTest) })
	return SplitGap{
		Train: logging.Num(stats.MeanOfGames(train)),
		Test:  logging.Num(stats.MeanOfGames(test)),
		Gap:   r.estimate(gaps, tiesOf(games), r.Resamples, stats.MeanOfGames)[0],
	}
}

// maxHumanTau ends a profile of Atari, where one game's score can be hundreds of times a human's.
const maxHumanTau = 8

// profile gives every group its performance profile, at the same round thresholds.
func (r *Report) profile() {
	var all stats.Running
	for _, run := range aggregated(r.Runs) {
		if score := run.Score.Float(); !math.IsNaN(score) {
			all.Add(score)
		}
	}
	high := all.Max()
	if r.Normalize == Human {
		high = min(high, maxHumanTau)
	}
	taus := thresholds(min(all.Min(), 0), high)
	for _, g := range r.Groups {
		g.Profile = []ProfilePoint{}
		if g.Games == 0 || g.OfMeans() {
			continue
		}
		shares := collect(taus, func(tau float64) stats.Statistic {
			return func(games [][]float64) float64 { return stats.ShareAbove(games, tau) }
		})
		for i, share := range r.estimate(collect(g.Scored(), (*Game).scores), tiesOf(g.Scored()), bandResamples, shares...) {
			g.Profile = append(g.Profile, ProfilePoint{taus[i], share})
		}
	}
}

// thresholds returns some 40 to 100 multiples of a round number, from below low up to high or just past it.
func thresholds(low, high float64) []float64 {
	if high <= low {
		high = low + 1
	}
	// The spacing is 1, 2, 5 or 10 times a power of ten: the finest that keeps to about 100 thresholds.
	power := math.Floor(math.Log10((high - low) / 100))
	for _, unit := range []float64{1, 2, 5, 10} {
		size := unit * math.Pow(10, power)
		if first, last := math.Ceil(low/size)-1, math.Ceil(high/size); last-first <= 102 {
			var taus []float64
			for i := range int(last-first) + 1 {
				taus = append(taus, (first+float64(i))*unit/math.Pow(10, -power)) // dividing makes 0.3 exactly 0.3
			}
			return taus
		}
	}
	return nil
}
