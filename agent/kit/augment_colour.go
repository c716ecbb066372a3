package kit

import (
	"math"
	"math/rand/v2"
	"slices"
)

// luma is a pixel's brightness by ITU-R BT.601. A pixel that is not RGB has its first channel's.
func luma(pixel []byte) float64 {
	if len(pixel) != 3 {
		return float64(pixel[0])
	}
	return 0.299*float64(pixel[0]) + 0.587*float64(pixel[1]) + 0.114*float64(pixel[2])
}

func toByte(x float64) byte { return byte(min(max(x, 0), 255) + 0.5) }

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
		meanLuma += luma(pixel) * float64(im.Channels) / float64(len(im.bytes))
	}
	for pixel := range slices.Chunk(im.bytes, im.Channels) {
		y := luma(pixel)
		var chroma [3]float64
		if len(pixel) == 3 {
			r, g, b := float64(pixel[0])-y, float64(pixel[1])-y, float64(pixel[2])-y
			chroma = [3]float64{turn[0]*r + turn[1]*g + turn[2]*b, turn[2]*r + turn[0]*g + turn[1]*b, turn[1]*r + turn[2]*g + turn[0]*b}
		}
		for c := range pixel {
			saturated := y + saturation*chroma[c%3]
			contrasted := meanLuma + contrast*(saturated-meanLuma)
			pixel[c] = toByte(brightness * contrasted)
		}
	}
}

// convolve applies a random 3×3 filter across the channels (Lee et al. 2020). Images reach the
// learner as bytes, so the result is stretched to fill 0 to 255.
func convolve(im image, rng *rand.Rand) {
	filter := make([]float32, 9*im.Channels*im.Channels)
	for i := range filter {
		filter[i] = float32(rng.NormFloat64())
	}
	sums, patch := make([]float32, 0, len(im.bytes)), make([]byte, 0, 9*im.Channels)
	for i := range im.Stack * im.Height * im.Width {
		frame, y, x := i/im.Width/im.Height, i/im.Width%im.Height, i%im.Width
		patch = patch[:0]
		for dy := -1; dy <= 1; dy++ {
			for dx := -1; dx <= 1; dx++ {
				patch = append(patch, im.pixel(frame, y+dy, x+dx)...)
			}
		}
		for weights := range slices.Chunk(filter, len(patch)) { // one chunk for each output channel
			var sum float32
			for k, value := range patch {
				sum += weights[k] * float32(value)
			}
			sums = append(sums, sum)
		}
	}
	low, high := slices.Min(sums), slices.Max(sums)
	for i, sum := range sums {
		im.bytes[i] = toByte(float64(255 * (sum - low) / max(high-low, 1)))
	}
}
