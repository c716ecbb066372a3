package levelsampler_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/dqn/dqn/levelsampler"
)

func Example() {
	sampler, _ := levelsampler.New(levelsampler.Config{
		Levels: levelsampler.Range(100, 3), Strategy: levelsampler.Prioritized,
		Gamma: 0.99, Alpha: 1,
		Transform: levelsampler.Rank, Temperature: 1, MinSeen: 1,
	})
	for level := 100; level < 103; level++ {
		var trace levelsampler.Trace
		trace.Add(0, float64(level-99), true) // the higher the level, the greater the surprise
		sampler.Finish(level, 1, &trace, trace.Score(levelsampler.ValueL1, 0.99))
	}
	fmt.Printf("%.3f\n", sampler.Probabilities().Tracked)
	// Output: [0.182 0.273 0.545]
}

// Ids this high fit neither a byte nor, for long, 32 bits.
const first = math.MaxInt32 - 5

func newSampler(t *testing.T, levels int, change func(*levelsampler.Config)) *levelsampler.Sampler {
	config := levelsampler.Config{
		Levels: levelsampler.Range(first, levels), Strategy: levelsampler.Prioritized,
		Gamma: 0.9, Alpha: 1,
		Transform: levelsampler.Rank, Temperature: 1, Staleness: 0.1, MinSeen: 1,
	}
	change(&config)
	sampler, err := levelsampler.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return sampler
}

func seen(scores []float64, staleness ...int) levelsampler.State {
	state := levelsampler.State{Draws: 10}
	for i, score := range scores {
		state.Levels = append(state.Levels, levelsampler.Level{ID: first + i, Episodes: 1, Score: score, LastDraw: 10 - staleness[i]})
	}
	return state
}

func TestProbabilitiesByHandAndByFrequency(t *testing.T) {
	type config = levelsampler.Config
	worked := seen([]float64{3, 1, 2}, 0, 3, 1)
	fresh := func(scores ...float64) levelsampler.State { return seen(scores, 0, 0, 0) }
	with := func(transform levelsampler.Transform, temperature float64) func(*config) {
		return func(c *config) { c.Transform, c.Temperature = transform, temperature }
	}
	gap := seen([]float64{1, 0, 2}, 0, 0, 0) // the middle level is being played for the first time
	gap.Levels[1].Episodes = 0
	for name, c := range map[string]struct {
		change func(*config)
		state  levelsampler.State
		want   []float64
	}{
		"rank with staleness":        {with("rank", 1), worked, []float64{0.490909, 0.238636, 0.270455}},
		"temperature is an exponent": {with("rank", 0.5), fresh(3, 1, 2), []float64{36.0 / 49, 4.0 / 49, 9.0 / 49}},
		"ties go to the lower level": {with("rank", 1), fresh(1, 1, 1), []float64{6.0 / 11, 3.0 / 11, 2.0 / 11}},
		"power":                      {with("power", 0.5), fresh(3, -1, 1), []float64{0.9, 0, 0.1}},
		"softmax of large scores":    {with("softmax", 2), fresh(9000, 9000+2*math.Ln2, 9000), []float64{0.25, 0.5, 0.25}},
		"max":                        {with("max", 0), fresh(1, 5, 5), []float64{0, 1, 0}},
		"scores without mass":        {with("power", 1), seen([]float64{0, -1, 0}, 0, 3, 1), []float64{0, 0.75, 0.25}},
		"nothing has mass":           {with("power", 1), fresh(0, 0, 0), []float64{1.0 / 3, 1.0 / 3, 1.0 / 3}},
		"unseen levels come first":   {with("rank", 1), gap, []float64{0, 0.5, 0, 0.5}},
		"replay from half seen":      {func(c *config) { c.MinSeen = 0.5 }, gap, []float64{1.0 / 6, 0.25, 1.0 / 3, 0.25}},
		"uniform ignores scores":     {func(c *config) { c.Strategy = "uniform" }, worked, []float64{0.25, 0.25, 0.25, 0.25}},
		"a list out of order": {
			func(c *config) { c.Levels = levelsampler.List([]int{first + 2, first + 3, first, first + 1}) }, gap, []float64{0, 0.5, 0, 0.5},
		},
	} {
		t.Run(name, func(t *testing.T) {
			sampler := newSampler(t, len(c.want), c.change)
			sampler.Restore(c.state)
			d := sampler.Probabilities()
			stated := slices.Concat(d.Tracked, slices.Repeat([]float64{d.Other}, len(c.want)-len(d.Tracked)))
			if diff := cmp.Diff(c.want, stated, cmpopts.EquateApprox(0, 1e-6)); diff != "" {
				t.Error(diff)
			}

			const draws = 20_000
			rng, drawn, entropy := rand.New(rand.NewPCG(1, 2)), make([]float64, len(c.want)), 0.0
			for range draws {
				sampler.Restore(c.state)
				drawn[sampler.Draw(rng)-first] += 1.0 / draws
			}
			for i, p := range c.want {
				if math.Abs(drawn[i]-p) > 4*math.Sqrt(p*(1-p)/draws)+1e-9 {
					t.Errorf("drawn %.4f, want %.4f", drawn, c.want)
				}
				if p > 0 {
					entropy -= p * math.Log(p)
				}
			}
			if math.Abs(d.Entropy-entropy) > 1e-5 {
				t.Errorf("the entropy is %v, want %v", d.Entropy, entropy)
			}
		})
	}
}

func TestActorsMayShareALevel(t *testing.T) {
	sampler, rng := newSampler(t, 1, func(c *levelsampler.Config) { c.Alpha = 0.5 }), rand.New(rand.NewPCG(1, 2))
	var one, two levelsampler.Trace
	a, b := sampler.Draw(rng), sampler.Draw(rng)
	one.Add(1, 5, true)
	two.Add(3, 1, true)
	sampler.Finish(a, 50, &one, 4)
	sampler.Finish(b, 10, &two, -2)
	want := levelsampler.State{Draws: 2, Levels: []levelsampler.Level{
		{ID: first, LastDraw: 2, Episodes: 2, Score: 0.5*(0.5*4) + 0.5*-2, ReturnSum: 60, ReturnLast: 10, ValueGapSum: 4 - 2, GapAlongSum: 4 - 2, GapAlongCount: 2},
	}}
	if diff := cmp.Diff(want, sampler.State()); diff != "" {
		t.Error(diff)
	}
}

func TestSequentialKeepsTheListsOrder(t *testing.T) {
	sampler := newSampler(t, 1, func(c *levelsampler.Config) {
		c.Strategy, c.Levels, c.Untracked = levelsampler.Sequential, levelsampler.List([]int{9, 2, 9, 5}), true
	})
	var got []int
	for range 5 {
		got = append(got, sampler.Draw(nil))
	}
	if !slices.Equal(got, []int{9, 2, 5, 9, 2}) || len(sampler.State().Levels) > 0 {
		t.Errorf("drew %v and tracked %v", got, sampler.State().Levels)
	}
}

func TestBlocksWrapAndNeverRepeatALevel(t *testing.T) {
	set := levelsampler.Range(10, 5)
	got := [][]int{set.Block(0, 3), set.Block(1, 3), set.Block(2, 3), set.Block(4, 9)}
	if diff := cmp.Diff([][]int{{10, 11, 12}, {13, 14, 10}, {11, 12, 13}, {10, 11, 12, 13, 14}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestHeldScoresCountInOrderOnceReleased(t *testing.T) {
	s := newSampler(t, 2, func(c *levelsampler.Config) { c.Hold, c.Alpha = true, 0.5 })
	episode := &levelsampler.Trace{}
	episode.Add(0, 0, true)
	level := s.Draw(rand.New(rand.NewPCG(1, 2)))
	s.Finish(level, 0, episode, 8)
	s.Finish(level, 0, episode, 2)
	saved := s.State()
	if l := saved.Levels[0]; l.Score != 0 || l.Episodes != 2 || s.Probabilities().Seen != 0 {
		t.Errorf("before the release: %+v", l)
	}
	s.Release()
	s.Restore(saved)
	s.Release()
	if l := s.State().Levels[0]; l.Score != 3 || s.Probabilities().Seen != 0.5 { // 0 → 4 → 3
		t.Errorf("after it: %+v", l)
	}
}
