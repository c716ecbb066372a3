package figure

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"maps"
	"math"
	"slices"
	"strconv"
	"sync"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dqn/dqn/internal/report"
)

const (
	maxMappedLevels = 200
	maxMaps         = 32 // panels in a figure
	mapPixels       = 400
	scaleWidth      = vg.Length(38)
)

// levelMaps returns heat maps of levels through time, if the report has the table of levels. A sampler treats
// each run's levels differently, so a map shows one run: a group's first on a game.
func (d drawer) levelMaps() []*Figure {
	if !d.Asked(report.LevelsTable) {
		return nil
	}
	var figures []*Figure
	for _, m := range []struct {
		name, title, what string
		value             func(report.LevelPeriod) float64
	}{
		{"level-returns", "return", "the mean return of its episodes in that period", func(p report.LevelPeriod) float64 { return p.NewReturn }},
		{"level-gaps", "value gap", "the mean gap of its episodes in that period, but for the warm-up's", func(p report.LevelPeriod) float64 { return p.NewGap }},
		{"level-sampling", "chance of being drawn", "the sampler's probability at the period's end", func(p report.LevelPeriod) float64 { return p.Probability }},
	} {
		f := &Figure{Name: m.name, Title: "Each level's " + m.title, width: 290, height: 200, Caption: fmt.Sprintf(
			"A row is a training level (at most %d), with the highest mean return at the top. Its colour is %s; white is no value. "+
				"A panel is a group's first run on a game (at most %d).", maxMappedLevels, m.what, maxMaps)}
		for _, game := range d.GameNames() {
			for _, g := range d.groups {
				if runs := g.RunsOn(game); len(runs) > 0 && len(f.panels) < maxMaps {
					p := newPanel(fmt.Sprintf("%s, %s, seed %s", game, shorten(g.Name, 40), runs[0].Seed), stepsLabel, m.title+", by level")
					if p.heatMap(runs[0], m.value) {
						f.panels = append(f.panels, p)
					}
				}
			}
		}
		figures = append(figures, f)
	}
	return figures
}

// heatMap draws a value of each level and period, and reports whether there is any.
func (p *panel) heatMap(run *report.Run, value func(report.LevelPeriod) float64) bool {
	levels := run.Source.Levels
	ids := thin(slices.SortedFunc(maps.Keys(levels), func(a, b int) int { return cmp.Or(cmp.Compare(levels[b].Return, levels[a].Return), a-b) }), maxMappedLevels)
	values, scale := map[[2]int]float64{}, &colourScale{math.Inf(1), math.Inf(-1)}
	var steps []int
	for _, period := range report.LevelPeriods(run.Source) {
		steps = append(steps, period.Step)
		if x := value(period); !math.IsNaN(x) {
			values[[2]int{period.ID, period.Step}] = x
			scale.low, scale.high = min(scale.low, x), max(scale.high, x)
		}
	}
	steps = slices.Compact(steps)
	if len(values) == 0 {
		return false
	}
	if scale.high-scale.low < 1e-9*math.Abs(scale.high) || scale.high == scale.low {
		scale.low, scale.high = min(scale.low, 0), max(2*scale.high, 0)+math.SmallestNonzeroFloat32
	}
	end := steps[len(steps)-1]
	cells := image.NewRGBA(image.Rect(0, 0, mapPixels, len(ids)))
	for y, id := range ids {
		colours := make([]color.Color, len(steps))
		for i, step := range steps {
			colours[i] = color.White
			if x, ok := values[[2]int{id, step}]; ok {
				colours[i] = scale.colour(x)
			}
		}
		for x := range mapPixels {
			period, _ := slices.BinarySearch(steps, int(math.Ceil((float64(x)+0.5)/mapPixels*float64(end))))
			cells.Set(x, y, colours[min(period, len(steps)-1)])
		}
	}
	var names plot.ConstantTicks
	for _, id := range thin(ids, 5) {
		names = append(names, plot.Tick{Value: -float64(slices.Index(ids, id)), Label: strconv.Itoa(id)})
	}
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, float64(end), 0.5-float64(len(ids)), 0.5
	p.Y.Tick.Marker, p.scale = names, scale
	p.Add(stretched{enlarge(cells, 1, mapPixels/len(ids))})
	return true
}

// stretched is an image that fills its panel.
type stretched struct{ image.Image }

// Plot implements [plot.Plotter].
func (s stretched) Plot(c draw.Canvas, _ *plot.Plot) { c.DrawImage(c.Rectangle, s.Image) }

// colourScale gives the values of a range colours that grow steadily lighter, so that they read in grey too.
type colourScale struct{ low, high float64 }

var ramp = sync.OnceValue(func() []color.Color {
	colours, _ := moreland.NewLuminance([]color.Color{ // which fails only if they do not grow lighter
		color.NRGBA{45, 15, 85, 255}, color.NRGBA{40, 105, 140, 255}, color.NRGBA{60, 175, 120, 255}, color.NRGBA{235, 215, 60, 255},
	})
	colours.SetMax(1)
	return colours.Palette(256).Colors()
})

func (s colourScale) colour(x float64) color.Color {
	return ramp()[min(max(int((x-s.low)/(s.high-s.low)*255), 0), 255)]
}

// draw draws the scale as an upright bar with some of its values.
func (s colourScale) draw(c draw.Canvas) {
	const barWidth = 6
	bar := image.NewRGBA(image.Rect(0, 0, 1, len(ramp())))
	for y, colour := range ramp() {
		bar.Set(0, len(ramp())-1-y, colour)
	}
	c.DrawImage(vg.Rectangle{Min: c.Min, Max: vg.Point{X: c.Min.X + barWidth, Y: c.Max.Y}}, enlarge(bar, barWidth, 1))
	style := textStyle(tickSize)
	style.YAlign = draw.YCenter
	for _, tick := range ticks(4).Ticks(s.low, s.high) {
		c.FillText(style, vg.Point{X: c.Min.X + barWidth + 2, Y: c.Y((tick.Value - s.low) / (s.high - s.low))}, tick.Label)
	}
}
