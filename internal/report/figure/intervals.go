package figure

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dqn/dqn/internal/report"
)

// bar is one row of an interval plot.
type bar struct {
	label  string
	colour color.NRGBA
	report.Estimate
	runs []float64
}

// bars draws each interval on a row of its own, with a stroke at the value and a dot for each run. All the
// panels of a figure must have the same rows.
func (p *panel) bars(bars []bar) {
	for i, b := range bars {
		y := -float64(i)
		p.rowLabels = append(p.rowLabels, b.label)
		if math.IsNaN(b.Value) {
			continue
		}
		if !math.IsNaN(b.Low) {
			box := plotter.XYs{{X: b.Low, Y: y - 0.3}, {X: b.High, Y: y - 0.3}, {X: b.High, Y: y + 0.3}, {X: b.Low, Y: y + 0.3}}
			p.Add(&plotter.Polygon{XYs: []plotter.XYs{box}, Color: faded(b.colour, 0.35)})
		}
		p.line(plotter.XYs{{X: b.Value, Y: y - 0.3}, {X: b.Value, Y: y + 0.3}}, draw.LineStyle{Color: b.colour, Width: 2})
		for _, x := range b.runs {
			p.dots(plotter.XYs{{X: x, Y: y}}, draw.GlyphStyle{Color: b.colour, Radius: 1.5, Shape: draw.CircleGlyph{}})
		}
	}
	p.Y.Tick.Marker, p.Y.Tick.Length, p.Y.Width = plot.ConstantTicks{}, 0, 0
	p.Y.Min, p.Y.Max = 0.5-float64(len(bars)), 0.5
	pad := (p.X.Max - p.X.Min) / 20
	if pad == 0 {
		pad = max(math.Abs(p.X.Max)/10, 0.01)
	}
	p.X.Min, p.X.Max = p.X.Min-pad, p.X.Max+pad
}

// groupBars returns one bar for each group.
func (d drawer) groupBars(estimate func(group) report.Estimate) []bar {
	var bars []bar
	for _, g := range d.groups {
		bars = append(bars, bar{label: g.label, colour: g.colour, Estimate: estimate(g)})
	}
	return bars
}

func (d drawer) intervals() *Figure {
	f := &Figure{
		Name: "intervals", Title: "Intervals", width: 180,
		Caption: "The stroke is the value and the bar its 95% interval.",
	}
	add := func(title string, estimate func(group) report.Estimate) {
		p := newPanel(title, d.Unit(), "")
		p.bars(d.groupBars(estimate))
		f.add(p)
	}
	add("IQM", func(g group) report.Estimate { return g.IQM })
	add("Mean", func(g group) report.Estimate { return g.Mean })
	// The median of one or two games' means is their mean.
	if len(d.AggregatedGames()) > 2 {
		add("Median", func(g group) report.Estimate { return g.Median })
	}
	// The gap is zero where every run scores 1 or more, as raw returns often do.
	if slices.ContainsFunc(d.groups, func(g group) bool { return g.OptimalityGap.Value > 0 }) {
		add("Optimality gap", func(g group) report.Estimate { return g.OptimalityGap })
		f.Caption += " A lower optimality gap is better."
	}
	return f
}

func (d drawer) improvement() *Figure {
	f := &Figure{
		Name: "improvement", Title: "Probability of improvement", width: 320,
		Caption: "The chance that a run of the first group beats one of the second, on a game that both have.",
	}
	var bars []bar
	for _, c := range d.Comparisons {
		if i := slices.IndexFunc(d.groups, func(g group) bool { return g.Name == c.Group }); i >= 0 && !math.IsNaN(c.Improvement.Value) {
			label := labelOf(c.Group, c.GroupNote) + " > " + labelOf(c.Baseline, c.BaselineNote) + d.coverage(c.Games)
			bars = append(bars, bar{label: label, colour: d.groups[i].colour, Estimate: c.Improvement})
		}
	}
	p := newPanel("", "probability of improvement", "")
	p.bars(bars)
	p.rule(vertical, 0.5, neutral(dashed), "")
	p.X.Min, p.X.Max = 0, 1
	f.add(p)
	return f
}

func (d drawer) effects() *Figure {
	f := &Figure{
		Name: "effects", Title: "Effects", width: 320,
		Caption: "Each main effect is averaged over the other settings. An interaction is how much one effect changes with another setting.",
	}
	var bars []bar
	for _, e := range d.Effects {
		bars = append(bars, bar{label: report.Noted(e.Name, e.Note), colour: color.NRGBA{60, 60, 60, 255}, Estimate: e.Mean})
	}
	p := newPanel("", "effect on the mean "+d.Unit(), "")
	p.rule(vertical, 0, neutral(dashed), "")
	p.bars(bars)
	f.add(p)
	return f
}

func (d drawer) generalization() *Figure {
	f := &Figure{
		Name: "generalization", Title: "Generalization gap", width: 320,
		Caption: "The score on training levels minus that on test levels, as a mean over games, with its 95% interval.",
	}
	bars := d.groupBars(func(g group) report.Estimate { return g.Generalization.Gap })
	for i, g := range d.groups {
		bars[i].label = labelOf(g.Name, report.GapNote(g.Note, g.Members)) + d.coverage(g.Games)
	}
	bars = slices.DeleteFunc(bars, func(b bar) bool { return math.IsNaN(b.Value) })
	p := newPanel("", "train minus test, "+d.GapUnit(), "")
	p.rule(vertical, 0, neutral(dashed), "")
	p.bars(bars)
	f.add(p)
	return f
}

func (d drawer) scores() *Figure {
	f := d.byGame("scores", "Scores by game", "Each dot is a run, the stroke their mean and the bar its 95% interval.")
	for _, name := range d.GameNames() {
		var bars []bar
		for _, g := range d.groups {
			b := bar{label: labelOf(g.Name, g.Note), colour: g.colour, Estimate: report.Estimate{Value: math.NaN()}}
			if game := g.Game(name); game != nil {
				b.Estimate = game.Return
				if !g.OfMeans() {
					b.runs = game.Returns()
				}
			}
			bars = append(bars, b)
		}
		p := newPanel(name, d.Split+" return", "")
		p.bars(bars)
		f.add(p)
	}
	return f
}

func (d drawer) profiles() *Figure {
	f := &Figure{
		Name: "profiles", Title: "Performance profiles", width: 420, height: 260,
		Caption: "The share of runs, over all games, that score above each threshold, with pointwise 95% intervals.",
	}
	p := newPanel("", d.Unit(), "share of runs above")
	for _, g := range d.groups {
		var taus []float64
		var shares []report.Estimate
		for _, point := range g.Profile {
			taus, shares = append(taus, point.Tau), append(shares, point.Share)
		}
		p.band(taus, shares, g, nil)
	}
	p.Y.Min, p.Y.Max = 0, 1
	f.add(p)
	return f
}
