package figure

import (
	"image"
	"image/color"
	"math"
	"sync"

	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const rampColours = 255 // an odd number, so that one is in the middle

// colourScale gives colours to the values of the heat maps that share it.
type colourScale struct {
	low, high float64 // of the values
	// signed centres it on zero, with red below and blue above. Otherwise its colours grow steadily lighter, so
	// that they read in grey too.
	signed bool
}

func newColourScale(signed bool) *colourScale {
	return &colourScale{low: math.Inf(1), high: math.Inf(-1), signed: signed}
}

func (s *colourScale) include(x float64) { s.low, s.high = min(s.low, x), max(s.high, x) }

// ends returns the values of the first and the last colour.
func (s *colourScale) ends() (low, high float64) {
	reach := max(-s.low, s.high)
	switch {
	case reach == 0 && s.signed:
		return -1, 1
	case reach == 0:
		return 0, 1
	case s.signed:
		return -reach, reach
	case s.high-s.low < 1e-9*reach:
		return min(2*s.low, 0), max(2*s.high, 0)
	}
	return s.low, s.high
}

var lighteningRamp = sync.OnceValue(func() []color.Color {
	colours, _ := moreland.NewLuminance([]color.Color{ // which fails only if they do not grow lighter
		color.NRGBA{45, 15, 85, 255}, color.NRGBA{40, 105, 140, 255}, color.NRGBA{60, 175, 120, 255}, color.NRGBA{235, 215, 60, 255},
	})
	colours.SetMax(1)
	return colours.Palette(rampColours).Colors()
})

// signedRamp is grey in the middle, since white stands for no value.
var signedRamp = sync.OnceValue(func() []color.Color {
	const lightnessOfZero = 88
	colours := moreland.NewSmoothDiverging(color.NRGBA{180, 4, 38, 255}, color.NRGBA{59, 76, 192, 255}, lightnessOfZero)
	colours.SetMax(1)
	return colours.Palette(rampColours).Colors()
})

func (s *colourScale) ramp() []color.Color {
	if s.signed {
		return signedRamp()
	}
	return lighteningRamp()
}

func (s *colourScale) colour(x float64) color.Color {
	low, high := s.ends()
	return s.ramp()[int(math.Round((x-low)/(high-low)*(rampColours-1)))]
}

// draw draws the scale as an upright bar with some of its values.
func (s *colourScale) draw(c draw.Canvas) {
	const barWidth = 6
	bar := image.NewRGBA(image.Rect(0, 0, 1, rampColours))
	for y, colour := range s.ramp() {
		bar.Set(0, rampColours-1-y, colour)
	}
	c.DrawImage(vg.Rectangle{Min: c.Min, Max: vg.Point{X: c.Min.X + barWidth, Y: c.Max.Y}}, enlarge(bar, barWidth, 1))
	style := textStyle(tickSize)
	style.YAlign = draw.YCenter
	low, high := s.ends()
	for _, tick := range ticks(6).Ticks(low, high) {
		c.FillText(style, vg.Point{X: c.Min.X + barWidth + 2, Y: c.Y((tick.Value - low) / (high - low))}, tick.Label)
	}
}
