package kit

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dqn/dqn/envwrap"
)

// blotches returns an image in which a byte mostly repeats the one before it, as in a game's picture.
func blotches(spec envwrap.Spec, rng *rand.Rand) image {
	im, value := image{Spec: spec}, byte(0)
	for range spec.ObservationBytes() {
		if rng.IntN(40) == 0 {
			value = byte(rng.IntN(256))
		}
		im.bytes = append(im.bytes, value)
	}
	return im
}

// eachPixel calls visit for every pixel in order.
func eachPixel(im image, visit func(frame, y, x int)) {
	for i := range im.Stack * im.Height * im.Width {
		visit(i/im.Width/im.Height, i/im.Width%im.Height, i%im.Width)
	}
}

func naiveMove(im image, source func(y, x int) (int, int)) {
	before := image{im.Spec, slices.Clone(im.bytes)}
	eachPixel(im, func(frame, y, x int) {
		fromY, fromX := source(y, x)
		copy(im.pixel(frame, y, x), before.pixel(frame, fromY, fromX))
	})
}

func naiveShiftAndScale(im image, rng *rand.Rand) {
	dy, dx := rng.IntN(9)-4, rng.IntN(9)-4
	naiveMove(im, func(y, x int) (int, int) { return y + dy, x + dx })
	factor := 1 + 0.05*min(max(rng.NormFloat64(), -2), 2)
	for i, value := range im.bytes {
		im.bytes[i] = byte(min(math.Round(factor*float64(value)), 255))
	}
}

func naiveFlip(im image, rng *rand.Rand) {
	if rng.IntN(2) == 1 {
		naiveMove(im, func(y, x int) (int, int) { return y, im.Width - 1 - x })
	}
}

func naiveRotate(im image, rng *rand.Rand) {
	turns := rng.IntN(4)
	if turns >= 2 {
		naiveMove(im, func(y, x int) (int, int) { return im.Height - 1 - y, im.Width - 1 - x })
	}
	if turns%2 == 1 && im.Height == im.Width {
		naiveMove(im, func(y, x int) (int, int) { return x, im.Width - 1 - y })
	}
}

func naiveConvolve(im image, rng *rand.Rand) {
	filter := make([]float32, 9*im.Channels*im.Channels)
	for i := range filter {
		filter[i] = float32(rng.NormFloat64())
	}
	var sums []float32
	eachPixel(im, func(frame, y, x int) {
		var patch []byte
		for k := range 9 {
			patch = append(patch, im.pixel(frame, y+k/3-1, x+k%3-1)...)
		}
		for weights := range slices.Chunk(filter, len(patch)) {
			var sum float32
			for k, value := range patch {
				sum += weights[k] * float32(value)
			}
			sums = append(sums, sum)
		}
	})
	low, high := slices.Min(sums), slices.Max(sums)
	for i, sum := range sums {
		im.bytes[i] = toByte(float64(255 * (sum - low) / max(high-low, 1)))
	}
}

func TestTransformsAgreeWithNaiveTwinsOnRandomShapes(t *testing.T) {
	for name, pair := range map[string][2]transform{
		"shift and scale": {shiftAndScale, naiveShiftAndScale},
		"flip":            {flip, naiveFlip},
		"rotate":          {rotate, naiveRotate},
		"convolve":        {convolve, naiveConvolve},
	} {
		for seed := range uint64(300) {
			rng := rand.New(rand.NewPCG(seed, 0))
			spec := envwrap.Spec{Height: 1 + rng.IntN(12), Width: 1 + rng.IntN(12), Channels: 1 + rng.IntN(4), Stack: 1 + rng.IntN(3)}
			if seed%2 == 0 {
				spec.Width = spec.Height
			}
			got := blotches(spec, rng)
			for range len(got.bytes) / 2 * int(seed%3) {
				got.bytes[rng.IntN(len(got.bytes))] = byte(rng.IntN(256))
			}
			want := image{spec, slices.Clone(got.bytes)}
			pair[0](got, rand.New(rand.NewPCG(seed, 1)))
			pair[1](want, rand.New(rand.NewPCG(seed, 1)))
			if !bytes.Equal(got.bytes, want.bytes) {
				t.Fatalf("%s, seed %d, %+v: got %v, want %v", name, seed, spec, got.bytes, want.bytes)
			}
		}
	}
}

// BenchmarkTransforms changes one of Atari's observations by shift-intensity, and one of Procgen's by each of the arms.
func BenchmarkTransforms(b *testing.B) {
	measure := func(name string, change transform, spec envwrap.Spec) {
		b.Run(name, func(b *testing.B) {
			rng := rand.New(rand.NewPCG(1, 1))
			original, im := blotches(spec, rng), blotches(spec, rng)
			for b.Loop() {
				copy(im.bytes, original.bytes)
				change(im, rng)
			}
		})
	}
	measure(shiftIntensity, shiftAndScale, envwrap.Spec{Height: 84, Width: 84, Channels: 1, Stack: 4})
	for _, arm := range arms {
		measure(arm.name, arm.transform, envwrap.Spec{Height: 64, Width: 64, Channels: 3, Stack: 1})
	}
}
