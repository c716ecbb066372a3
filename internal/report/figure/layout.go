package figure

import (
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	maxColumns = 4
	margin     = vg.Length(4)
	gutter     = vg.Length(8)  // between panels
	textLine   = vg.Length(13) // the height of a line of the legend, or of an axis's label
	swatch     = vg.Length(24) // the length of a legend entry's line
	// A panel is not made smaller than this to fit a width.
	leastWidth, leastHeight = vg.Length(84), vg.Length(78)
)

// layout is where a figure's parts go.
type layout struct {
	size, cell    vg.Point
	rows, columns int
	titleHeight   vg.Length // the top of a cell
	// A label that all panels share is written once.
	xLabel, yLabel string
	rowLabels      []string
	left, bottom   vg.Length // the room for those three
	labelWidth     vg.Length // the part of left that is for rowLabels
	legend         []placedKey
	legendHeight   vg.Length
}

// placedKey is an entry of the legend, with its place from the top left.
type placedKey struct {
	key
	at vg.Point
}

func (f *Figure) layout() layout {
	l := layout{cell: vg.Point{X: f.width, Y: f.height}}
	f.placeLabels(&l)
	most := min(maxColumns, len(f.panels))
	room := f.fixedWidth - 2*margin - l.left + gutter
	if f.fixedWidth > 0 {
		least := leastWidth
		if l.rowLabels != nil { // these panels have no numbers on their left
			least -= 2 * gutter
		}
		for _, p := range f.panels {
			least = max(least, p.leastWidth())
		}
		most = min(most, max(int(room/least), 1))
	}
	l.rows = (len(f.panels) + most - 1) / most
	l.columns = (len(f.panels) + l.rows - 1) / l.rows
	if f.fixedWidth > 0 {
		l.cell.X = room / vg.Length(l.columns)
		l.cell.Y = max(l.cell.X*min(f.height/f.width, 1), leastHeight)
	}
	if l.rowLabels != nil {
		row := tickSize + vg.Length(4)
		for _, label := range l.rowLabels {
			row = max(row, textStyle(tickSize).Height(label)+2)
		}
		l.cell.Y = 34 + row*vg.Length(len(l.rowLabels))
	}
	l.size.X = vg.Length(l.columns)*l.cell.X - gutter + l.left + 2*margin
	l.wrapAxisLabels()
	for _, p := range f.panels {
		if p.title != "" {
			l.titleHeight = max(l.titleHeight, 3+textStyle(titleSize).Height(wrap(p.title, titleSize, l.cell.X-gutter)))
		}
	}
	l.cell.Y += max(l.titleHeight-2*textLine, 0) // a long title takes no room from its plot
	f.placeLegend(&l)
	l.size.Y = vg.Length(l.rows)*l.cell.Y + l.bottom + l.legendHeight + 2*margin
	return l
}

func (f *Figure) placeLabels(l *layout) {
	first := f.panels[0]
	if !slices.ContainsFunc(f.panels, func(p *panel) bool { return p.xLabel != first.xLabel }) && first.xLabel != "" {
		l.xLabel, l.bottom = first.xLabel, textLine-gutter/2
	}
	if !slices.ContainsFunc(f.panels, func(p *panel) bool { return p.yLabel != first.yLabel }) && first.yLabel != "" {
		l.yLabel, l.left = first.yLabel, textLine
	}
	for _, label := range first.rowLabels {
		if f.fixedWidth > 0 {
			label = wrap(label, tickSize, 0.45*f.fixedWidth)
		}
		l.rowLabels, l.labelWidth = append(l.rowLabels, label), max(l.labelWidth, textStyle(tickSize).Width(label))
	}
	l.left += l.labelWidth
}

// wrapAxisLabels gives further lines to a shared label that needs them.
func (l *layout) wrapAxisLabels() {
	l.xLabel = wrap(l.xLabel, labelSize, l.size.X-2*margin)
	l.bottom += extraHeight(l.xLabel, labelSize)
	l.yLabel = wrap(l.yLabel, labelSize, vg.Length(l.rows)*l.cell.Y)
	extra := extraHeight(l.yLabel, labelSize)
	l.left += extra
	l.cell.X -= extra / vg.Length(l.columns)
}

// placeLegend flows the entries into lines.
func (f *Figure) placeLegend(l *layout) {
	keys := f.legend()
	width := func(k key) vg.Length { return swatch + 4 + textStyle(tickSize).Width(k.label) }
	for _, k := range keys {
		if f.fixedWidth == 0 {
			l.size.X = max(l.size.X, width(k)+2*margin+1)
		}
	}
	x, top := margin, margin
	for _, k := range keys {
		k.label = wrap(k.label, tickSize, l.size.X-2*margin-swatch-4)
		if x > margin && x+width(k) > l.size.X-margin {
			x, top = margin, l.legendHeight
		}
		height := textLine + extraHeight(k.label, tickSize)
		l.legend = append(l.legend, placedKey{k, vg.Point{X: x, Y: top + height/2}})
		x, l.legendHeight = x+width(k)+12, max(l.legendHeight, top+height)
	}
}

// legend returns what the panels have drawn, each once: the groups in their order, and then the rest.
func (f *Figure) legend() []key {
	var keys []key
	for _, p := range f.panels {
		for _, k := range p.keys {
			if !slices.ContainsFunc(keys, func(other key) bool { return other.label == k.label && other.order == k.order }) {
				keys = append(keys, k)
			}
		}
	}
	slices.SortStableFunc(keys, func(a, b key) int { return a.order - b.order })
	if f.remark != "" {
		keys = append(keys, key{label: f.remark})
	}
	return keys
}

func (f *Figure) draw(c draw.Canvas, l layout) {
	c.SetColor(color.White)
	c.Fill(c.Path())
	for _, k := range l.legend {
		k.draw(c, vg.Point{X: k.at.X, Y: c.Max.Y - k.at.Y})
	}
	grid := draw.Crop(c, margin+l.left, -margin, margin+l.bottom, -margin-l.legendHeight)
	style := textStyle(labelSize)
	style.XAlign = draw.XCenter
	// A label that is wider than the panels moves left, under the rows' labels.
	c.FillText(style, vg.Point{X: min(grid.Center().X, c.Max.X-margin-style.Width(l.xLabel)/2), Y: margin}, l.xLabel)
	style.Rotation, style.YAlign = math.Pi/2, draw.YTop
	c.FillText(style, vg.Point{X: margin, Y: grid.Center().Y}, l.yLabel)

	for i, p := range f.panels {
		column, rowFromBottom := i%l.columns, l.rows-1-i/l.columns
		corner := grid.Min.Add(vg.Point{X: vg.Length(column) * l.cell.X, Y: vg.Length(rowFromBottom)*l.cell.Y + gutter/2})
		cell := draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{Min: corner, Max: corner.Add(l.cell).Sub(vg.Point{X: gutter, Y: gutter / 2})}}
		p.draw(cell, l, column == 0)
	}
}

// draw draws a copy of the panel that is fitted to its cell.
func (p *panel) draw(cell draw.Canvas, l layout, startsRow bool) {
	fitted := *p.Plot
	title := textStyle(titleSize)
	title.XAlign = draw.XCenter
	cell = draw.Crop(cell, 0, 0, 0, -l.titleHeight)
	cell.FillText(title, vg.Point{X: cell.Center().X, Y: cell.Max.Y + 3}, wrap(p.title, titleSize, cell.Size().X))
	if l.xLabel == "" {
		fitted.X.Label.Text = p.xLabel
	}
	if l.yLabel == "" {
		fitted.Y.Label.Text = p.yLabel
	}
	if p.scale != nil {
		p.scale.draw(draw.Crop(cell, cell.Size().X-scaleWidth+4, 0, textLine, -2))
		cell = draw.Crop(cell, 0, -scaleWidth, 0, 0)
	}
	fitted.X.Tick.Marker = ticksAcross(cell.Size().X - 20)
	if p.Y.Tick.Marker == nil {
		fitted.Y.Tick.Marker = ticks(float64(cell.Size().Y-20) / 16)
	}
	if startsRow && l.rowLabels != nil {
		var names plot.ConstantTicks
		for i, label := range l.rowLabels {
			names = append(names, plot.Tick{Value: -float64(i), Label: label})
		}
		fitted.Y.Tick.Marker = names
		cell.Min.X -= l.labelWidth
	} else if l.rowLabels != nil {
		cell.Min.X += gutter // with no numbers on its left, its first tick's label would run into its neighbour's last
	}
	if p.picture {
		fitted.HideAxes()
	}
	fitted.BackgroundColor = nil
	fitted.Draw(cell)
}

// leastWidth returns the width that the panel needs for its title, in up to two lines. A heat map's title may take more.
func (p *panel) leastWidth() vg.Length {
	if p.scale != nil {
		return leastWidth + 2*scaleWidth + gutter
	}
	width := textStyle(titleSize).Width(p.title)
	if strings.Contains(p.title, " ") {
		width *= 0.65
	}
	return width + gutter
}
