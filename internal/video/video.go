// Package video turns an episode's frames into an animated GIF.
package video

import (
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"image/gif"
	"io"

	"github.com/dqn/dqn/envwrap"
)

const (
	leastWidth = 192 // pixels; smaller frames are enlarged by a whole factor
	delay      = 7   // hundredths of a second: about the 15 steps a second that the games are played at
)

// Video is the frames so far.
type Video struct {
	spec envwrap.Spec
	gif  gif.GIF
}

// New returns an empty video of an environment with grey or RGB frames.
func New(spec envwrap.Spec) *Video { return &Video{spec: spec} }

// Add appends a frame.
func (v *Video) Add(frame []byte) {
	s := v.spec
	rgb := image.NewRGBA(image.Rect(0, 0, s.Width, s.Height))
	for i := range s.Width * s.Height {
		pixel := frame[i*s.Channels:][:s.Channels]
		rgb.SetRGBA(i%s.Width, i/s.Width, color.RGBA{pixel[0], pixel[s.Channels/2], pixel[s.Channels-1], 255})
	}
	small := image.NewPaletted(rgb.Rect, palette.Plan9)
	draw.Draw(small, small.Rect, rgb, image.Point{}, draw.Src)

	scale := (leastWidth + s.Width - 1) / s.Width
	large := image.NewPaletted(image.Rect(0, 0, scale*s.Width, scale*s.Height), small.Palette)
	for i := range large.Pix {
		large.Pix[i] = small.ColorIndexAt(i%large.Stride/scale, i/large.Stride/scale)
	}
	v.gif.Image, v.gif.Delay = append(v.gif.Image, large), append(v.gif.Delay, delay)
}

// Encode writes the GIF.
func (v *Video) Encode(w io.Writer) error { return gif.EncodeAll(w, &v.gif) }
