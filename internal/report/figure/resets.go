package figure

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/stats"
)

func (d drawer) resets() *Figure {
	f := d.byGame("resets", "Return after a reset", "The return minus that before the reset, as a mean over a run's resets and then over runs. "+
		"Only a run with --eval-resets has a point at step 0."+bandCaption)
	for _, name := range d.GameNames() {
		p := newPanel(name, d.stepsLabel("environment steps since a reset"), "change in "+d.Split+" return")
		for _, g := range d.groups {
			if game := g.Game(name); game != nil {
				d.drawBand(p, g, runsOf(game), course{statistic: stats.MeanOfGames, aligned: true, series: func(run *report.Run) source.Series {
					return alignedOnResets(d.Recoveries(g.Group, run), run.Source.Boundary(1))
				}})
			}
		}
		p.rule(horizontal, 0, neutral(nil), "return before the reset")
		p.X.Min = 0
		f.add(p)
	}
	return f
}

// alignedOnResets returns the mean change in return over the steps since a reset. Resets and evaluations
// are each put off to the end of a vector step, so times that differ by at most one of those are one time.
// The mean is over all the resets that last until then, or it would zigzag between different ones.
func alignedOnResets(recoveries []report.Recovery, stride int) source.Series {
	recoveries = slices.DeleteFunc(recoveries, func(x report.Recovery) bool { return math.IsNaN(x.Drop()) })
	changes := map[int][]float64{}
	for _, x := range recoveries {
		for _, p := range x.After {
			changes[p.Step] = append(changes[p.Step], p.Value-x.Before)
		}
	}
	var all, complete source.Series
	for steps := slices.Sorted(maps.Keys(changes)); len(steps) > 0; {
		step, together := steps[0], []float64{}
		for ; len(steps) > 0 && (steps[0] == step || step > 0 && steps[0] <= step+stride); steps = steps[1:] {
			together = append(together, changes[steps[0]]...)
		}
		point := source.Point{Step: step, Value: stats.Mean(together)}
		lasting := slices.DeleteFunc(slices.Clone(recoveries), func(x report.Recovery) bool { return x.Until-x.Step < step })
		all = append(all, point)
		if len(together) >= len(lasting) {
			complete = append(complete, point)
		}
	}
	if len(complete.Between(0, math.MaxInt-1)) == 0 { // evaluations fall differently after each reset, so there is only the zigzag
		return all
	}
	return complete
}

func (d drawer) plasticity() *Figure {
	f := &Figure{
		Name: "plasticity", Title: "Plasticity", width: 285, height: 185,
		Caption: "The mean over runs and games. A line is broken at a reset whose effect on it was not measured." + bandCaption,
	}
	for _, field := range source.PlasticityFields() {
		p := newPanel(strings.ReplaceAll(field, "_", " "), d.stepsLabel(stepsLabel), "")
		measure := course{statistic: stats.MeanOfGames, jumps: true, series: func(run *report.Run) source.Series { return run.Source.PlasticityCurve(field) }}
		d.drawOverGames(p, measure)
		f.add(p)
	}
	return f
}

// drawOverGames draws each group's mean over its counted runs, or over all its runs if none has a score.
func (d drawer) drawOverGames(p *panel, measure course) {
	for _, g := range d.groups {
		var runs [][]*report.Run
		counted := slices.DeleteFunc(g.Wholes(), func(run *report.Run) bool { return !run.Counted })
		for len(counted) > 0 {
			game := counted[0].Game
			runs = append(runs, report.RunsOn(counted, game))
			counted = slices.DeleteFunc(counted, func(run *report.Run) bool { return run.Game == game })
		}
		if len(runs) == 0 {
			runs = runsWith(g.Wholes(), measure, d.GamesOf((*report.Group).Wholes)...)
		}
		d.drawBand(p, g, runs, measure)
	}
}

func (d drawer) layers() *Figure {
	f := &Figure{
		Name: "layers", Title: "Dormant units by layer", width: 215, height: 150,
		Caption: "The mean over runs and games. A line is broken at each reset." + bandCaption,
	}
	for _, layer := range report.LayerNames(d.Runs) {
		p := newPanel(layer, d.stepsLabel(stepsLabel), "dormant ratio")
		d.drawOverGames(p, course{statistic: stats.MeanOfGames, jumps: true, series: func(run *report.Run) source.Series {
			return run.Source.Layers[layer]["dormant_ratio"]
		}})
		f.add(p)
	}
	return f
}
