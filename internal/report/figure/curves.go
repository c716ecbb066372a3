package figure

import (
	"regexp"
	"strings"

	"gonum.org/v1/plot/vg/draw"

	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/stats"
)

func (d drawer) curves() *Figure {
	f := d.byGame("curves", "Learning curves", "The mean return of the periodic evaluations."+bandCaption)
	for _, name := range d.GameNames() {
		p := newPanel(name, d.stepsLabel(stepsLabel), d.Split+" return")
		var runs []*report.Run
		for _, g := range d.groups {
			for _, run := range g.RunsOn(name) {
				runs = append(runs, run)
				d.drawUncounted(p, g, run)
			}
			if game := g.Game(name); game != nil && g.Settings == nil && !g.HasCurves() {
				p.rule(horizontal, game.Return.Value, g.look, g.label+", final score")
			} else if game != nil {
				d.drawBand(p, g, runsOf(game), course{statistic: stats.MeanOfGames, series: func(run *report.Run) source.Series { return d.Curve(g.Group, run) }})
			}
		}
		p.rule(horizontal, d.Random(runs...), neutral(nil), "random policy")
		f.add(p)
	}
	return f
}

// drawUncounted draws what does not count of a run's curve, with a cross at its end. It starts at the last point
// that does count, so that the two join, or where a branch left its parent.
func (d drawer) drawUncounted(p *panel, g group, run *report.Run) {
	rest := run.Source.Curve(d.Split).Smoothed(d.options.Smooth, run.Source.ResetSteps())
	if run.Counted {
		rest = rest[max(len(d.Curve(g.Group, run))-1, 0):]
	} else {
		rest = rest[max(len(rest.Until(run.Source.BranchedAt))-1, 0):]
	}
	if run.Counted && len(rest) <= 1 || len(rest) == 0 && run.Status != report.Failed {
		return
	}
	crossed := g.look
	crossed.shape = draw.CrossGlyph{}
	// A run that failed before any evaluation has only this entry.
	p.explain(key{g.label + ", not counted", len(palette) + 1, g.pen(0.6, 0.7), crossed.marker(3, 1)})
	if len(rest) > 0 {
		p.line(points(thin(rest, maxPoints)), g.pen(0.6, 0.7))
		p.dots(points(rest[len(rest)-1:]), crossed.marker(3, 1))
	}
}

func (d drawer) aggregateCurve() *Figure {
	f := &Figure{
		Name: "aggregate-curve", Title: "Learning curve over all games", width: 420, height: 260,
		Caption: "The IQM of the periodic evaluations, in " + d.Unit() + "." + bandCaption,
	}
	p := newPanel("", d.stepsLabel(stepsLabel), "IQM of "+d.Unit())
	for _, g := range d.groups {
		if len(d.GameNames()) > 1 && !g.OfMeans() {
			d.drawBand(p, g, runsOf(g.Scored()...), course{statistic: stats.IQM, series: func(run *report.Run) source.Series { return d.ScoreCurve(g.Group, run) }})
		}
	}
	f.add(p)
	return f
}

var notInFileName = regexp.MustCompile(`[^a-z0-9]+`)

// series returns a figure for each field of --metric.
func (d drawer) series() []*Figure {
	var figures []*Figure
	for _, metric := range d.Metrics {
		name := "series-" + strings.Trim(notInFileName.ReplaceAllString(strings.ToLower(metric), "-"), "-")
		f := d.byGame(name, source.Plain(metric), "The mean over runs, at the steps that they share."+bandCaption)
		field := course{statistic: stats.MeanOfGames, series: func(run *report.Run) source.Series { return run.Source.Metrics[metric] }}
		for _, game := range d.GameNames() {
			p := newPanel(game, d.stepsLabel(stepsLabel), f.Title)
			for _, g := range d.groups {
				d.drawBand(p, g, g.runsWith(field, game), field)
			}
			f.add(p)
		}
		figures = append(figures, f)
	}
	return figures
}
