package kit

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
)

// luma is a pixel's brightness by ITU-R BT.601. A pixel that is not RGB has its first channel's.
func luma(pixel []byte) float64 {
	if len(pixel) != 3 {
		return float64(pixel[0])
	}
	return 0.299*float64(pixel[0]) + 0.587*float64(pixel[1]) + 0.114*float64(pixel[2])
}

// toByte rounds, and clips as an integer, which is several times faster than as a float.
func toByte(x float64) byte { return byte(min(max(int(x+0.5), 0), 255)) }

func grey(im image, _ *rand.Rand) {
	for pixel := range slices.Chunk(im.bytes, im.Channels) {
		value := toByte(luma(pixel))
		for c := range pixel {
			pixel[c] = value
		}
	}
}

// jitter scales brightness, contrast and saturation by factors from 0.6 to 1.4, and turns the hue by
// any angle, as a rotation about the axis of greys.
func jitter(im image, rng *rand.Rand) {
	factor := func() float64 { return 0.6 + 0.8*rng.Float64() }
	brightness, contrast, saturation := factor(), factor(), factor()
	sin, cos := math.Sincos(2 * math.Pi * rng.Float64())
	// The first row of the rotation's matrix. Each further row is the one above, shifted right.
	turn := [3]float64{cos + (1-cos)/3, (1-cos)/3 - sin/math.Sqrt(3), (1-cos)/3 + sin/math.Sqrt(3)}
	meanLuma := 0.0
	for pixel := range slices.Chunk(im.bytes, im.Channels) {
		meanLuma += luma(pixel)
	}
	meanLuma /= float64(len(im.bytes) / im.Channels)
	adjust := func(y, chroma float64) byte {
		saturated := y + saturation*chroma
		contrasted := meanLuma + contrast*(saturated-meanLuma)
		return toByte(brightness * contrasted)
	}
	for pixel := range slices.Chunk(im.bytes, im.Channels) {
		y := luma(pixel)
		if len(pixel) != 3 {
			for c := range pixel {
				pixel[c] = adjust(y, 0)
			}
			continue
		}
		r, g, b := float64(pixel[0])-y, float64(pixel[1])-y, float64(pixel[2])-y
		pixel[0] = adjust(y, turn[0]*r+turn[1]*g+turn[2]*b)
		pixel[1] = adjust(y, turn[2]*r+turn[0]*g+turn[1]*b)
		pixel[2] = adjust(y, turn[1]*r+turn[2]*g+turn[0]*b)
	}
}

// convolve applies a random 3×3 filter across the channels (Lee et al. 2020). Images reach the
// learner as bytes, so the result is stretched to fill 0 to 255.
func convolve(im image, rng *rand.Rand) {
	filter := make([]float32, 9*im.Channels*im.Channels)
	for i := range filter {
		filter[i] = float32(rng.NormFloat64())
	}
	// With a border of one pixel, each weight adds a shifted copy of one channel's whole plane to another's.
	channels, stride := im.Channels, im.Width+2
	size := im.Stack * (im.Height + 2) * stride
	planes, sums := im.borderedPlanes(), make([]float32, channels*size)
	n := size - 2*stride - 2
	for i, weight := range filter {
		out, tap, in := i/(9*channels), i/channels%9, i%channels
		source := blas32.Vector{N: n, Inc: 1, Data: planes[in*size+tap/3*stride+tap%3:]}
		blas32.Axpy(weight, source, blas32.Vector{N: n, Inc: 1, Data: sums[out*size:]})
	}

	// rowOf returns a channel's sums for one row of the stacked frames.
	rowOf := func(c, row int) []float32 { return sums[c*size+(row+row/im.Height*2)*stride:][:im.Width] }
	rows, low, high := im.Stack*im.Height, sums[0], sums[0]
	for i := range channels * rows {
		for _, sum := range rowOf(i/rows, i%rows) {
			if sum < low {
				low = sum
			} else if sum > high {
				high = sum
			}
		}
	}
	span := max(high-low, 1)
	for i := range channels * rows {
		c, row := i/rows, i%rows
		pixels := im.bytes[row*im.Width*channels:]
		for x, sum := range rowOf(c, row) {
			pixels[x*channels+c] = toByte(float64(255 * (sum - low) / span))
		}
	}
}

// borderedPlanes returns the image by channel, frame, row and column, with each frame's edges repeated once.
func (im *image) borderedPlanes() []float32 {
	planes := make([]float32, im.Channels*im.Stack*(im.Height+2)*(im.Width+2))
	rest := planes
	for c := range im.Channels {
		for frame := range im.Stack {
			for y := -1; y <= im.Height; y++ {
				row := im.bytes[(frame*im.Height+min(max(y, 0), im.Height-1))*im.Width*im.Channels:]
				for x := range im.Width {
					rest[1+x] = float32(row[x*im.Channels+c])
				}
				rest[0], rest[im.Width+1] = rest[1], rest[im.Width]
				rest = rest[im.Width+2:]
			}
		}
	}
	return planes
}
