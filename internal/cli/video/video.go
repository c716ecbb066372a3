// Package video turns an episode's frames into an animated GIF.
package video

import (
	"image"
	"image/color"
	"image/color/palette"
	"image/gif"
	"io"

	"github.com/dqn/dqn/envwrap"
)

const (
	mostPixels = 1e9
	leastWidth = 160 // pixels; smaller frames are enlarged by a whole factor
	delay      = 7   // hundredths of a second: about the 15 steps a second that the games are played at
)

// Video is the frames so far.
type Video struct {
	spec    envwrap.Spec
	scale   int
	gif     gif.GIF
	nearest map[color.RGBA]uint8 // in the palette, which is slow to search
}

// New returns an empty video of an environment with grey or RGB frames.
func New(spec envwrap.Spec) *Video {
	return &Video{spec: spec, scale: (leastWidth + spec.Width - 1) / spec.Width, nearest: map[color.RGBA]uint8{}}
}

// Capacity returns how many frames fit in the memory that a video may take.
func (v *Video) Capacity() int {
	return mostPixels / (v.scale * v.scale * v.spec.Width * v.spec.Height)
}

// Add appends a frame.
func (v *Video) Add(frame []byte) {
	s := v.spec
	picture := image.NewPaletted(image.Rect(0, 0, v.scale*s.Width, v.scale*s.Height), palette.Plan9)
	for i := range picture.Pix {
		pixel := frame[(i/picture.Stride/v.scale*s.Width+i%picture.Stride/v.scale)*s.Channels:]
		colour := color.RGBA{pixel[0], pixel[s.Channels/2], pixel[s.Channels-1], 255}
		index, known := v.nearest[colour]
		if !known {
			index = uint8(picture.Palette.Index(colour))
			v.nearest[colour] = index
		}
		picture.Pix[i] = index
	}
	v.gif.Image, v.gif.Delay = append(v.gif.Image, picture), append(v.gif.Delay, delay)
}

// Encode writes the GIF.
func (v *Video) Encode(w io.Writer) error { return gif.EncodeAll(w, &v.gif) }
