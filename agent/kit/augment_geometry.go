package kit

import (
	"encoding/binary"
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

// shift sets each pixel (y, x) to the old value at (y + dy, x + dx), or at the nearest edge if that is outside.
func (im *image) shift(dy, dx int) {
	rowBytes := im.Width * im.Channels
	edge := min(max(dx, -dx), im.Width-1) * im.Channels // the bytes of a row that repeat its edge
	for frame := range slices.Chunk(im.bytes, im.Height*rowBytes) {
		for y := range im.Height {
			if dy < 0 { // from the bottom up, so that no row changes before it has been read
				y = im.Height - 1 - y
			}
			to := frame[y*rowBytes:][:rowBytes]
			from := frame[min(max(y+dy, 0), im.Height-1)*rowBytes:][:rowBytes]
			if dx >= 0 {
				copy(to, from[edge:])
				for i := rowBytes - edge; i < rowBytes; i++ {
					to[i] = to[i-im.Channels]
				}
			} else {
				copy(to[edge:], from)
				for i := edge - 1; i >= 0; i-- {
					to[i] = to[i+im.Channels]
				}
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
	translate(im.bytes, &scaled)
}

// translate replaces each value by its entry in a table. Most of a game's picture is even, so eight values that equal
// the eight before them take the same result.
func translate(values []byte, table *[256]byte) {
	order := binary.LittleEndian
	before, after := uint64(0), uint64(table[0])*0x0101010101010101 // eight zeros, and their result
	for ; len(values) >= 8; values = values[8:] {
		if word := order.Uint64(values); word != before {
			v := (*[8]byte)(values)
			before = word
			after = uint64(table[v[0]]) | uint64(table[v[1]])<<8 | uint64(table[v[2]])<<16 | uint64(table[v[3]])<<24 |
				uint64(table[v[4]])<<32 | uint64(table[v[5]])<<40 | uint64(table[v[6]])<<48 | uint64(table[v[7]])<<56
		}
		order.PutUint64(values, after)
	}
	for i, value := range values {
		values[i] = table[value]
	}
}

// flip mirrors half of the images, left to right.
func flip(im image, rng *rand.Rand) {
	if rng.IntN(2) == 1 {
		im.move(im.Width-1, im.Width, -1)
	}
}

// rotate makes up to three quarter turns. An image that is not square makes only half turns.
func rotate(im image, rng *rand.Rand) {
	turns, pixels := rng.IntN(4), im.Height*im.Width
	if im.Height != im.Width {
		turns -= turns % 2
	}
	switch turns {
	case 1:
		im.move(im.Width-1, -1, im.Width)
	case 2:
		im.move(pixels-1, -im.Width, -1)
	case 3:
		im.move(pixels-im.Width, 1, -im.Width)
	}
}

// move sets each pixel (y, x) to the old value of the pixel first + y·perRow + x·perColumn, where a frame's pixels are
// numbered row by row.
func (im *image) move(first, perRow, perColumn int) {
	channels, before := im.Channels, make([]byte, im.FrameBytes())
	for frame := range slices.Chunk(im.bytes, len(before)) {
		copy(before, frame)
		for y := range im.Height {
			row := frame[y*im.Width*channels:][:im.Width*channels]
			for c := range channels {
				from := (first+y*perRow)*channels + c
				for to := c; to < len(row); to += channels {
					row[to] = before[from]
					from += perColumn * channels
				}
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
