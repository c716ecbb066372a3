package figure

import (
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dqn/dqn/internal/report"
)

// panel is a plot that knows what was drawn on it.
type panel struct {
	*plot.Plot
	title, xLabel, yLabel string
	keys                  []key
	filled                bool
	rowLabels             []string     // of its bars
	scale                 *colourScale // of a heat map
	picture               bool         // it has no axes
}

func newPanel(title, xLabel, yLabel string) *panel {
	p := plot.New()
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = textStyle(labelSize).Font, textStyle(tickSize).Font
		axis.Tick.Marker, axis.Tick.Length, axis.Padding = nil, 2, 1 // the ticks depend on the panel's size
	}
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{232}, color.Gray{232}
	p.Add(grid)
	return &panel{Plot: p, title: title, xLabel: xLabel, yLabel: yLabel}
}

// ticks marks round values, with at most so many spaces between them if that leaves two. It writes large
// values as 200k or 25M.
func ticks(spaces float64) plot.Ticker {
	spaces = min(max(spaces, 2), 6.5)
	return plot.TickerFunc(func(low, high float64) []plot.Tick {
		var marks []plot.Tick
		power := math.Pow(10, math.Floor(math.Log10(high-low)))
		for _, unit := range []float64{5, 2, 1, 0.5, 0.2, 0.1} {
			size := unit * power
			if len(marks) >= 2 && (high-low)/size > spaces {
				break
			}
			marks = nil
			for i := range 12 {
				if x := (math.Ceil(low/size) + float64(i)) * size; x <= high+size*1e-9 {
					marks = append(marks, plot.Tick{Value: min(x, high), Label: tickLabel(x, size)})
				}
			}
		}
		return marks
	})
}

// ticksAcross is [ticks] for a level axis of some length, with as few spaces as keep their labels apart.
func ticksAcross(length vg.Length) plot.Ticker {
	return plot.TickerFunc(func(low, high float64) []plot.Tick {
		widest := vg.Length(18)
		for _, mark := range ticks(float64(length/28)).Ticks(low, high) {
			widest = max(widest, textStyle(tickSize).Width(mark.Label))
		}
		marks := ticks(float64(length/(widest+10))).Ticks(low, high)
		if len(marks) > 2 && vg.Length((marks[1].Value-marks[0].Value)/(high-low))*length < widest+2 {
			return []plot.Tick{marks[0], marks[len(marks)-1]}
		}
		return marks
	})
}

func tickLabel(x, spacing float64) string {
	suffix := ""
	switch {
	case x == 0:
		return "0"
	case spacing >= 1e5 && math.Abs(x) >= 1e6:
		x, suffix = x/1e6, "M"
	case spacing >= 1e3:
		x, suffix = x/1e3, "k"
	}
	return strconv.FormatFloat(x, 'g', 10, 64) + suffix
}

// line draws a line, or a dot where it has a single point.
func (p *panel) line(points plotter.XYs, style draw.LineStyle) {
	if len(points) < 2 {
		p.dots(points, draw.GlyphStyle{Color: style.Color, Radius: style.Width + 0.5, Shape: draw.CircleGlyph{}})
		return
	}
	p.Add(&plotter.Line{XYs: points, LineStyle: style})
	p.filled = true
}

func (p *panel) dots(points plotter.XYs, style draw.GlyphStyle) {
	if len(points) > 0 {
		p.Add(&plotter.Scatter{XYs: points, GlyphStyle: style})
		p.filled = true
	}
}

// explain adds an entry to the legend.
func (p *panel) explain(k key) { p.keys = append(p.keys, k) }

// band draws a group's estimates as a line, with their intervals as a shade where they have any. The line
// is broken wherever one of the breaks lies at a point or before the next.
func (p *panel) band(xs []float64, estimates []report.Estimate, g group, breaks []int) {
	var lower, upper plotter.XYs
	for i, e := range estimates {
		if !math.IsNaN(e.Low) {
			lower, upper = append(lower, plotter.XY{X: xs[i], Y: e.Low}), append(upper, plotter.XY{X: xs[i], Y: e.High})
		}
	}
	slices.Reverse(upper) // the outline runs along the lower bounds and back along the upper
	if len(upper) > 0 {
		p.Add(&plotter.Polygon{XYs: []plotter.XYs{append(lower, upper...)}, Color: faded(g.colour, 0.16)})
	}
	for _, part := range broken(xs, estimates, breaks) {
		p.line(part, g.pen(1.3, 1))
		p.explain(key{label: g.label, order: g.order, line: g.pen(1.3, 1)})
	}
}

// broken returns the line through some estimates, cut into the parts between breaks, none of them empty. A point
// at a break comes before it.
func broken(xs []float64, estimates []report.Estimate, breaks []int) (parts []plotter.XYs) {
	var part plotter.XYs
	for i, x := range xs {
		part = append(part, plotter.XY{X: x, Y: estimates[i].Value})
		next, _ := slices.BinarySearch(breaks, int(math.Ceil(x)))
		if i == len(xs)-1 || next < len(breaks) && float64(breaks[next]) < xs[i+1] {
			parts, part = append(parts, part), nil
		}
	}
	return parts
}

type orientation int

const (
	horizontal orientation = iota
	vertical
)

// rule is a reference line right across a panel: vertical at an x, or horizontal at a y.
type rule struct {
	orientation orientation
	at          float64
	style       draw.LineStyle
}

// rule draws a reference line, unless at is NaN, and widens the axis to include it. A label puts it in the legend.
func (p *panel) rule(o orientation, at float64, l look, label string) {
	if math.IsNaN(at) {
		return
	}
	if label != "" {
		p.explain(key{label: label, order: l.order, line: l.pen(0.7, 1)})
	}
	axis := &p.Y
	if o == vertical {
		axis = &p.X
	}
	axis.Min, axis.Max = min(axis.Min, at), max(axis.Max, at)
	p.Add(rule{o, at, l.pen(0.7, 1)})
}

// Plot implements [plot.Plotter].
func (r rule) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	if r.orientation == vertical {
		c.StrokeLine2(r.style, x(r.at), c.Min.Y, x(r.at), c.Max.Y)
	} else {
		c.StrokeLine2(r.style, c.Min.X, y(r.at), c.Max.X, y(r.at))
	}
}
