package envwrap_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/envwrap"
)

func floats(values ...float32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return data
}

func TestLegalReadsTheNewestFrame(t *testing.T) {
	vector := envwrap.Spec{Height: 1, Width: 1, Channels: 4, Stack: 2, Actions: 3, Float: true, MaskChannels: 3}
	image := envwrap.Spec{Height: 1, Width: 2, Channels: 3, Stack: 1, Actions: 3, MaskChannels: 2}
	for _, c := range []struct {
		spec        envwrap.Spec
		observation []byte
		want        []bool
	}{
		{vector, floats(7, 1, 1, 0, 7, 0, 1, 1), []bool{false, true, true}},
		{vector, floats(7, 1, 0, 0, 7, 0, 0, 0), []bool{true, true, true}},
		{image, []byte{9, 255, 0, 9, 255, 0}, []bool{true, false, true}},
		{envwrap.Spec{Height: 1, Width: 1, Channels: 1, Stack: 1, Actions: 3}, []byte{1}, nil},
	} {
		if got := c.spec.Legal(c.observation); !slices.Equal(got, c.want) {
			t.Errorf("%v: got %v, want %v", c.observation, got, c.want)
		}
	}
}

// turns allows action 0 for two steps, and then only action 1.
type turns struct {
	t       int
	playing bool
}

func (g *turns) Spec() envwrap.Spec {
	return envwrap.Spec{Height: 1, Width: 1, Channels: 2, Stack: 1, Actions: 2, MaskChannels: 2}
}

func (g *turns) frame() []byte {
	if g.t < 2 {
		return []byte{255, 0}
	}
	return []byte{0, 255}
}

func (g *turns) Start(int) ([]byte, error) { g.t, g.playing = 0, true; return g.frame(), nil }
func (g *turns) Close() error              { return nil }

func (g *turns) Step(action int) (envwrap.Step, error) {
	if !g.playing || action > 1 || g.frame()[action] == 0 {
		return envwrap.Step{}, errors.New("illegal")
	}
	g.t++
	return envwrap.Step{Frame: g.frame(), Reward: 1}, nil
}

func TestRepeatAndConformTakeOnlyLegalActions(t *testing.T) {
	env := envwrap.Wrap(&turns{playing: true}, envwrap.Options{ActionRepeat: 4})
	if step, err := env.Step(envwrap.Action{Index: 0}); err != nil || step.Reward != 2 || step.Repeats != 1 {
		t.Errorf("got %+v and %v", step, err)
	}
	if err := envwrap.Conform(func() (envwrap.Env, error) { return &turns{}, nil }, []int{1, 2}, 16); err != nil {
		t.Error(err)
	}
}

// slider moves by its action, which is between −1 and high.
type slider struct {
	x, high float32
	playing bool
}

func (s *slider) Spec() envwrap.Spec {
	return envwrap.Spec{Height: 1, Width: 1, Channels: 1, Stack: 2, Float: true, ActionDims: 1}
}
func (s *slider) Bounds() (low, high []float32) { return []float32{-1}, []float32{s.high} }
func (s *slider) Start(level int) ([]byte, error) {
	s.x, s.playing = float32(level), true
	return floats(s.x), nil
}
func (s *slider) Step(int) (envwrap.Step, error) { return envwrap.Step{}, errors.New("continuous") }
func (s *slider) Close() error                   { return nil }

func (s *slider) StepVector(action []float32) (envwrap.Step, error) {
	if !s.playing || len(action) != 1 || action[0] < -1 || action[0] > s.high {
		return envwrap.Step{}, errors.New("out of bounds")
	}
	s.x += action[0]
	return envwrap.Step{Frame: floats(s.x), Reward: float64(action[0])}, nil
}

func TestAllOptionsActTogetherOnVectors(t *testing.T) {
	var shown []float64
	show := func(step envwrap.Step) { shown = append(shown, step.Reward) }
	env := envwrap.Wrap(&slider{high: 3}, envwrap.Options{TimeLimit: 3, ActionRepeat: 2, FrameStack: 3, OnStep: show})
	if got := fmt.Sprint(env.Bounds()); got != "[-1] [3]" {
		t.Errorf("the bounds are %s", got)
	}
	_, _ = env.Start(10)
	first, _ := env.Step(envwrap.Action{Vector: []float32{0.5}})
	last, err := env.Step(envwrap.Action{Vector: []float32{2}})
	if err != nil || first.Reward != 1 || last.End != envwrap.Timeout || !slices.Equal(env.Observation(), floats(10, 11, 13)) {
		t.Errorf("got %+v, %+v and %v", first, last, err)
	}
	if !slices.Equal(shown, []float64{0.5, 0.5, 2}) || env.Spec().Stack != 3 {
		t.Errorf("the steps shown are %v, and the stack has %d frames", shown, env.Spec().Stack)
	}
	zero := envwrap.Action{Vector: []float32{0}}
	if _, err := env.Step(zero); !errors.Is(err, envwrap.ErrNoEpisode) {
		t.Errorf("a step after the time limit gave %v", err)
	}
	if _, err := envwrap.Wrap(&counter{playing: true}, envwrap.Options{}).Step(zero); err == nil {
		t.Error("a discrete environment took a vector")
	}
}

func TestConformChecksContinuousActions(t *testing.T) {
	conform := func(high float64) error {
		return envwrap.Conform(func() (envwrap.Env, error) { return &slider{high: float32(high)}, nil }, []int{1, 2}, 16)
	}
	if err := conform(3); err != nil {
		t.Error(err)
	}
	for _, high := range []float64{math.Inf(1), math.NaN(), -2} {
		if err := conform(high); err == nil || !strings.Contains(err.Error(), "not a finite range") {
			t.Errorf("%v: got %v", high, err)
		}
	}
}
