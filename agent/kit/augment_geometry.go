package kit

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dqn/dqn/envwrap"
)

// transform changes an image in place, with parameters that it draws at random.
type transform func(image, *rand.Rand)

// image is an observation: a stack of frames.
type image struct {
	envwrap.Spec
	bytes []byte
}

// pixel returns the channels at (y, x) of a frame, or at the nearest edge if that is outside the frame.
func (im *image) pixel(frame, y, x int) []byte {
	y, x = min(max(y, 0), im.Height-1), min(max(x, 0), im.Width-1)
	index := (frame*im.Height+y)*im.Width + x
	return im.bytes[index*im.Channels:][:im.Channels]
}

// crop pads the image by replicating its edges, and crops it back at random.
func crop(pad int) transform {
	return func(im image, rng *rand.Rand) {
		dy, dx := rng.IntN(2*pad+1)-pad, rng.IntN(2*pad+1)-pad
		im.shift(dy, dx)
	}
}

// shift is move for the source (y + dy, x + dx). It is much faster, since it copies most of a row at once.
func (im *image) shift(dy, dx int) {
	before := image{im.Spec, slices.Clone(im.bytes)}
	first, end := min(max(-dx, 0), im.Width), max(min(im.Width-dx, im.Width), 0) // the columns whose source is inside
	for frame := range im.Stack {
		for y := range im.Height {
			for x := 0; x < im.Width; x++ {
				size := im.Channels
				to, from := im.pixel(frame, y, x), before.pixel(frame, y+dy, x+dx)
				if x == first && first < end {
					size, x = (end-first)*im.Channels, end-1
				}
				copy(to[:size], from[:size])
			}
		}
	}
}

// shiftAndScale crops with a padding of 4, and multiplies by 1 + 0.05·clip(z, −2, 2) for a standard normal z.
// The result is rounded to bytes.
func shiftAndScale(im image, rng *rand.Rand) {
	crop(4)(im, rng)
	factor := 1 + 0.05*min(max(rng.NormFloat64(), -2), 2)
	var scaled [256]byte
	for value := range scaled {
		scaled[value] = byte(min(math.Round(factor*float64(value)), 255))
	}
	for i, value := range im.bytes {
		im.bytes[i] = scaled[value]
	}
}

// flip mirrors half of the images, left to right.
func flip(im image, rng *rand.Rand) {
	if rng.IntN(2) == 1 {
		im.move(func(y, x int) (int, int) { return y, im.Width - 1 - x })
	}
}

// rotate makes up to three quarter turns. An image that is not square makes only half turns.
func rotate(im image, rng *rand.Rand) {
	turns := rng.IntN(4)
	if turns >= 2 {
		im.move(func(y, x int) (int, int) { return im.Height - 1 - y, im.Width - 1 - x })
	}
	if turns%2 == 1 && im.Height == im.Width {
		im.move(func(y, x int) (int, int) { return x, im.Width - 1 - y })
	}
}

// move sets each pixel (y, x) to the old value at source(y, x), or at the nearest edge if that is outside.
func (im *image) move(source func(y, x int) (int, int)) {
	before := image{im.Spec, slices.Clone(im.bytes)}
	for frame := range im.Stack {
		for y := range im.Height {
			for x := range im.Width {
				fromY, fromX := source(y, x)
				copy(im.pixel(frame, y, x), before.pixel(frame, fromY, fromX))
			}
		}
	}
}

// cutout covers a box of 7 to 21 pixels a side, in black or in a random colour.
func cutout(coloured bool) transform {
	return func(im image, rng *rand.Rand) {
		height, width := min(7+rng.IntN(15), im.Height), min(7+rng.IntN(15), im.Width)
		top, left := rng.IntN(im.Height-height+1), rng.IntN(im.Width-width+1)
		colour := make([]byte, im.Channels)
		if coloured {
			for c := range colour {
				colour[c] = byte(rng.IntN(256))
			}
		}
		for frame := range im.Stack {
			for y := top; y < top+height; y++ {
				for x := left; x < left+width; x++ {
					copy(im.pixel(frame, y, x), colour)
				}
			}
		}
	}
}
