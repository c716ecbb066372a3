package envwrap_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/dqn/dqn/envwrap"
)

func TestRandomPlayTakesEachOptionOfAChoiceAsOften(t *testing.T) {
	const draws = 6000
	spec, rng := envwrap.Spec{ActionDims: 2, ChoiceDims: 1}, rand.New(rand.NewPCG(1, 2))
	options, others := map[float32]float64{}, map[float32]bool{}
	for range draws {
		action := envwrap.RandomAction(spec, []float32{0, 0}, []float32{2, 2}, nil, rng).Vector
		options[action[0]]++
		others[action[1]] = true
	}
	for _, option := range []float32{0, 1, 2} {
		if share := options[option] / draws; math.Abs(share-1.0/3) > 0.02 {
			t.Errorf("option %v has a share of %v", option, share)
		}
	}
	if len(options) != 3 || len(others) < draws/2 {
		t.Errorf("the choice had %d values, and the continuous dimension %d", len(options), len(others))
	}
}

// chooser claims that the slider's one dimension, which starts at −1, is a choice.
type chooser struct {
	slider
	choices int
}

func (c *chooser) Spec() envwrap.Spec {
	spec := c.slider.Spec()
	spec.ChoiceDims = c.choices
	return spec
}

func TestConformChecksChoices(t *testing.T) {
	for choices, want := range map[int]string{1: "its bounds must be 0 and a whole number", 2: "cannot be choices"} {
		err := envwrap.Conform(func() (envwrap.Env, error) { return &chooser{slider{high: 3}, choices}, nil }, []int{1}, 4)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
