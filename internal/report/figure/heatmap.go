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

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/stats"
)

const (
	maxMappedLevels = 200
	maxMaps         = 32 // panels in a figure
	mapPixels       = 400
	scaleWidth      = vg.Length(38)
)

// levelQuantity is what a heat map shows of each level and period.
type levelQuantity struct {
	name, title, what string
	value             func(report.LevelPeriod) float64
	// signed gives the whole figure one scale, centred on zero. Otherwise the panels of each game share one.
	signed bool
}

// levelMaps returns heat maps of levels through time, if the report has the table of levels.
func (d drawer) levelMaps() []*Figure {
	if !d.Asked(report.LevelsTable) {
		return nil
	}
	return []*Figure{
		d.levelMap(levelQuantity{
			name: "level-returns", title: "return", what: "the mean return of its episodes in that period",
			value: func(p report.LevelPeriod) float64 { return p.NewReturn },
		}),
		d.levelMap(levelQuantity{
			name: "level-gaps", title: "value gap", what: "the mean gap of its episodes in that period, but for the warm-up's", signed: true,
			value: func(p report.LevelPeriod) float64 { return p.NewGap },
		}),
		d.levelMap(levelQuantity{
			name: "level-sampling", title: "chance of being drawn", what: "the sampler's probability at the period's end",
			value: func(p report.LevelPeriod) float64 { return p.Probability },
		}),
	}
}

// levelMap draws one quantity. A sampler treats each run's levels differently, so a panel shows one run: a group's
// first on a game.
func (d drawer) levelMap(q levelQuantity) *Figure {
	f := &Figure{Name: q.name, Title: "Each level's " + q.title, width: 290, height: 200, Caption: fmt.Sprintf(
		"A row is a training level (at most %d), in one order for all a game's panels, with the highest mean return at the top. "+
			"Its colour is %s; white is no value. A panel is a group's first run on a game (at most %d).", maxMappedLevels, q.what, maxMaps)}
	scale := newColourScale(q.signed)
	for _, game := range d.GameNames() {
		if !q.signed {
			scale = newColourScale(false)
		}
		order := d.levelsByReturn(game)
		for _, g := range d.groups {
			runs := g.RunsOn(game)
			if len(runs) == 0 || len(f.panels) == maxMaps {
				continue
			}
			p := newPanel(fmt.Sprintf("%s, %s, seed %s", game, report.Noted(shorten(g.Name, 40), g.Note), runs[0].Seed), stepsLabel, q.title+", by level")
			if m := newHeatMap(runs[0], order, q, scale); len(m.values) > 0 {
				p.heatMap(m)
				f.panels = append(f.panels, p)
			}
		}
	}
	return f
}

// levelsByReturn lists the levels of every group's first run on a game, by their mean return in those runs.
func (d drawer) levelsByReturn(game string) []int {
	returns := map[int][]float64{}
	for _, g := range d.groups {
		if runs := g.RunsOn(game); len(runs) > 0 {
			for id, level := range runs[0].Source.Levels {
				returns[id] = append(returns[id], level.Return)
			}
		}
	}
	means := map[int]float64{}
	for id, all := range returns {
		means[id] = stats.Mean(slices.DeleteFunc(all, math.IsNaN))
	}
	return slices.SortedFunc(maps.Keys(means), func(a, b int) int { return cmp.Or(cmp.Compare(means[b], means[a]), a-b) })
}

// heatMap is a value of each level and period. It takes its colours only when it is drawn, since later maps may
// widen its scale.
type heatMap struct {
	levels, steps []int
	values        map[[2]int]float64 // by level, and by the period's last step
	scale         *colourScale
}

func newHeatMap(run *report.Run, order []int, q levelQuantity, scale *colourScale) heatMap {
	isUnplayed := func(id int) bool {
		_, played := run.Source.Levels[id]
		return !played
	}
	m := heatMap{levels: thin(order, maxMappedLevels), values: map[[2]int]float64{}, scale: scale}
	if own := slices.DeleteFunc(slices.Clone(order), isUnplayed); 2*len(own) < len(order) { // the other runs have other levels
		m.levels = thin(own, maxMappedLevels)
	}
	for _, period := range report.LevelPeriods(run.Source) {
		m.steps = append(m.steps, period.Step)
		if x := q.value(period); !math.IsNaN(x) && slices.Contains(m.levels, period.ID) {
			m.values[[2]int{period.ID, period.Step}] = x
			scale.include(x)
		}
	}
	m.steps = slices.Compact(m.steps)
	return m
}

func (m heatMap) end() float64 { return float64(m.steps[len(m.steps)-1]) }

func (p *panel) heatMap(m heatMap) {
	var names plot.ConstantTicks
	for _, id := range thin(m.levels, 5) {
		names = append(names, plot.Tick{Value: -float64(slices.Index(m.levels, id)), Label: strconv.Itoa(id)})
	}
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, m.end(), 0.5-float64(len(m.levels)), 0.5
	p.Y.Tick.Marker, p.scale = names, m.scale
	p.Add(m)
}

// Plot implements [plot.Plotter].
func (m heatMap) Plot(c draw.Canvas, _ *plot.Plot) {
	cells := image.NewRGBA(image.Rect(0, 0, mapPixels, len(m.levels)))
	for x := range mapPixels {
		period, _ := slices.BinarySearch(m.steps, int(math.Ceil((float64(x)+0.5)/mapPixels*m.end())))
		step := m.steps[min(period, len(m.steps)-1)]
		for y, id := range m.levels {
			cells.Set(x, y, color.White)
			if value, ok := m.values[[2]int{id, step}]; ok {
				cells.Set(x, y, m.scale.colour(value))
			}
		}
	}
	c.DrawImage(c.Rectangle, enlarge(cells, 1, mapPixels/len(m.levels)))
}
