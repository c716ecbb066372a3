package report

import (
	"math"
	"slices"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/logging"
)

// movingAverageWindow is in evaluations.
const movingAverageWindow = 100

// CurveMetrics are those of SLM-Lab (Keng and Graesser). An evaluation's strength is its raw return minus a random policy's.
type CurveMetrics struct {
	Strength           logging.Number `json:"strength"` // the mean
	MaxStrength        logging.Number `json:"max_strength"`
	FinalStrength      logging.Number `json:"final_strength"`
	FinalMovingAverage logging.Number `json:"final_moving_average"` // of the returns
	SampleEfficiency   logging.Number `json:"sample_efficiency"`    // its cost is in environment steps
	TrainingEfficiency logging.Number `json:"training_efficiency"`  // its cost is in updates
	Stability          logging.Number `json:"stability"`
	// StepsToReach is the step of the first evaluation at or above the score of --reach.
	StepsToReach logging.Number `json:"steps_to_reach"`
}

// fields lists the metrics that are averaged over runs, in the order of the table's columns.
func (m *CurveMetrics) fields() []*logging.Number {
	return []*logging.Number{
		&m.Strength, &m.MaxStrength, &m.FinalStrength, &m.FinalMovingAverage, &m.SampleEfficiency, &m.TrainingEfficiency, &m.Stability,
	}
}

// GameCurve holds the means of the runs' metrics, each undefined if it is for any run. StepsToReach
// is the median instead, with a run that never gets there taken as slower than all that do.
type GameCurve struct {
	CurveMetrics
	Consistency logging.Number `json:"consistency"`
	Reached     logging.Number `json:"runs_reached"`
}

// Curve returns a run's periodic raw returns, up to the step at which its group is scored.
func (r *Report) Curve(g *Group, run *Run) source.Series {
	curve := run.Source.Curve(r.Split)
	if step := g.Step.Float(); !math.IsNaN(step) {
		return curve.Until(int(step))
	}
	return curve
}

// ScoreCurve is [Report.Curve] on the report's scale.
func (r *Report) ScoreCurve(g *Group, run *Run) source.Series {
	return collect(r.Curve(g, run), func(p source.Point) source.Point {
		return source.Point{Step: p.Step, Value: r.normalized(r.Normalize, run.Source.Game, run.Source.Mode, p.Value)}
	})
}

// Random returns the mean return of a random policy on the report's split, over those of some runs that measured it, or NaN.
func (r *Report) Random(runs ...*Run) float64 {
	return stats.Mean(filter(collect(runs, func(run *Run) float64 { return valueOrNaN(run.Source.Random, r.Split) }), isDefined))
}

func (r *Report) curveMetrics(g *Group, run *Run) *CurveMetrics {
	curve := r.Curve(g, run)
	if len(curve) == 0 {
		return &CurveMetrics{}
	}
	strengths := collect(curve, func(p source.Point) float64 { return p.Value - r.Random(run) })
	steps := collect(curve, func(p source.Point) float64 { return float64(p.Step) })
	updates := collect(curve, func(p source.Point) float64 { return run.Source.UpdatesAt(p.Step) })
	return &CurveMetrics{
		Strength:           logging.Num(stats.Mean(strengths)),
		MaxStrength:        logging.Num(slices.Max(strengths)),
		FinalStrength:      logging.Num(strengths[len(curve)-1]),
		FinalMovingAverage: logging.Num(curve[max(len(curve)-movingAverageWindow, 0):].Mean()),
		SampleEfficiency:   logging.Num(stats.Efficiency(strengths, steps)),
		TrainingEfficiency: logging.Num(stats.Efficiency(strengths, updates)),
		Stability:          logging.Num(stats.Stability(strengths)),
		StepsToReach:       logging.Num(r.ScoreCurve(g, run).StepOfReaching(r.Reach.Float())),
	}
}

// gameCurve sets each run's curve metrics, and returns their summary over the game's runs. It returns
// nil if no run has a curve.
func (r *Report) gameCurve(g *Group, game *Game) *GameCurve {
	curves := collect(game.Members, func(run *Run) source.Series { return r.Curve(g, run) })
	if len(slices.Concat(curves...)) == 0 || g.OfMeans() || g.Published != nil {
		return nil
	}
	for _, run := range game.Members {
		run.Curve = r.curveMetrics(g, run)
	}
	c := &GameCurve{}
	for i, field := range c.fields() {
		*field = meanOf(game.Members, func(run *Run) float64 { return run.Curve.fields()[i].Float() })
	}
	strengths := collect(source.SharedSteps(curves), func(step int) []float64 {
		return collect(game.Members, func(run *Run) float64 { return r.Curve(g, run).At(step) - r.Random(run) })
	})
	c.Consistency = logging.Num(stats.Consistency(strengths))

	if !math.IsNaN(r.Reach.Float()) && allDefined(game.scores()) {
		c.StepsToReach, c.Reached = medianWait(collect(game.Members, func(run *Run) float64 { return run.Curve.StepsToReach.Float() }))
	}
	return c
}

// medianWait returns the median of the steps that runs took to get somewhere, and how many got there. One
// that did not has NaN, and counts as slower than all that did; so the median exists only if most did.
func medianWait(steps []float64) (median, arrived logging.Number) {
	sorted := slices.Sorted(slices.Values(filter(steps, isDefined)))
	if len(sorted) > len(steps)/2 {
		median = logging.Num((sorted[(len(steps)-1)/2] + sorted[len(steps)/2]) / 2)
	}
	return median, logging.Num(float64(len(sorted)))
}

// Band returns a statistic of curves by game and run, at the steps that all of them share, so that
// no change in it comes from a run joining or leaving.
func (r *Report) Band(games [][]source.Series, ties stats.Ties, statistic stats.Statistic) (steps []float64, estimates []Estimate) {
	for _, step := range source.SharedSteps(slices.Concat(games...)) {
		values := collect(games, func(runs []source.Series) []float64 {
			return collect(runs, func(s source.Series) float64 { return s.At(step) })
		})
		steps, estimates = append(steps, float64(step)), append(estimates, r.estimate(values, ties, bandResamples, statistic)[0])
	}
	return steps, estimates
}
