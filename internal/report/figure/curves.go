package figure

import (
	"math"
	"regexp"
	"slices"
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
		isTrained := slices.ContainsFunc(report.RunsOn(d.Runs, name), func(run *report.Run) bool { return !run.OnlyEvaluated })
		if !isTrained {
			p.title += " (held-out task)"
		}
		var runs []*report.Run
		for _, g := range d.groups {
			own := g.RunsOn(name)
			if isTrained && len(own) > 0 && own[0].OnlyEvaluated {
				g.label += " [held-out task]"
			}
			runs = append(runs, own...)
			d.drawCurves(p, g, name)
		}
		p.rule(horizontal, d.Random(runs...), neutral(nil), "random policy")
		f.add(p)
	}
	return f
}

// drawCurves draws a group's learning curves on a game.
func (d drawer) drawCurves(p *panel, g group, name string) {
	returns := course{statistic: stats.MeanOfGames, series: func(run *report.Run) source.Series { return d.Curve(g.Group, run) }}
	game, runs := g.Game(name), g.RunsOn(name)
	if game == nil && len(runs) > 0 && runs[0].OnlyEvaluated { // its checkpoints make a curve, even if the last is not among them
		d.drawBand(p, g, runsWith(runs, returns, name), returns)
		return
	}
	for _, run := range runs {
		d.drawUncounted(p, g, run)
	}
	switch {
	case game == nil:
	case g.Settings == nil && !g.HasCurves():
		p.rule(horizontal, game.Return.Value, g.look, g.label+", final score")
	default:
		d.drawBand(p, g, runsOf(game), returns)
		d.drawEarlyEnds(p, g, game.Members, returns)
	}
}

// drawEarlyEnds marks where runs ended early. A mean ends with the first of them, so from there each run is drawn alone.
func (d drawer) drawEarlyEnds(p *panel, g group, runs []*report.Run, returns course) {
	first := math.MaxInt
	for _, run := range runs {
		if run.EndedBy != "" {
			first = min(first, run.Source.End)
		}
	}
	ringed := g.look
	ringed.shape = draw.RingGlyph{}
	for _, run := range runs {
		curve := d.smoothed(returns, run)
		rest := curve[curve.Search(first):]
		if len(rest) > 1 {
			p.line(points(thin(rest, maxPoints)), g.pen(0.4, 0.5))
			p.explain(key{label: "one seed", order: len(palette), line: neutral(nil).pen(0.4, 0.6)})
		}
		if last := len(rest) - 1; last >= 0 && run.EndedBy != "" && rest[last].Step == run.Source.End {
			p.dots(points(rest[last:]), ringed.marker(3, 1))
			p.explain(key{label: "ended early", order: len(palette), marker: draw.GlyphStyle{Color: grey, Radius: 3, Shape: ringed.shape}})
		}
	}
}

// drawUncounted draws what does not count of a run's curve, with a cross at its end. It starts at the last point
// that does count, so that the two join, or where a branch left its parent.
func (d drawer) drawUncounted(p *panel, g group, run *report.Run) {
	rest := run.Source.Curve(d.Split).Smoothed(d.options.Smooth, run.Source.Breaks())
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
		if len(d.AggregatedGames()) > 1 && !g.OfMeans() {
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
		measuring := report.Measuring(metric)
		for _, game := range d.GamesOf(measuring) {
			p := newPanel(game, d.stepsLabel(stepsLabel), f.Title)
			for _, g := range d.groups {
				d.drawBand(p, g, runsWith(measuring(g.Group), field, game), field)
			}
			f.add(p)
		}
		figures = append(figures, f)
	}
	return figures
}
