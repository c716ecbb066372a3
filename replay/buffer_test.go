package replay_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"testing"

	"github.com/dqn/dqn/replay"
)

func Example() {
	buffer, _ := replay.New(replay.Config{Capacity: 100, Actors: 1, FrameBytes: 1, Stack: 1, Window: 3, Gamma: 0.5})
	defer buffer.Close()
	_ = buffer.Start(0, 17, []byte{0})
	for t := range byte(4) {
		_ = buffer.Add(0, replay.Step{Reward: float32(t + 1), Terminal: t == 3, End: t == 3, Frame: []byte{t + 1}})
	}

	observation, next := make([]byte, 1), make([]byte, 1)
	for i := range buffer.Ready() {
		t := buffer.Read(buffer.At(i), observation, next)
		fmt.Printf("%v %v %v %v\n", observation, t.Return, t.Discount, next)
	}
	// Output:
	// [0] 2.75 0.125 [3]
	// [1] 4.5 0 [0]
	// [2] 5 0 [0]
	// [3] 4 0 [0]
}

func randomConfig(rng *rand.Rand) replay.Config {
	c := replay.Config{Actors: 1 + rng.IntN(3), FrameBytes: frameBytes, Stack: 1 + rng.IntN(4), Window: 1 + rng.IntN(5), Gamma: 0.5}
	c.Capacity = c.Actors*(c.Window+1) + []int{0, 1, 10, 100}[rng.IntN(4)]
	return c
}

// The games have episodes shorter than the window, time-outs and lost lives, and the rings wrap many times.
func TestEverySampleEqualsABruteForceTwins(t *testing.T) {
	for seed := range uint64(40) {
		config := randomConfig(rand.New(rand.NewPCG(seed, 1)))
		s := newSession(config, seed)
		for range 40 {
			s.play(1 + s.rng.IntN(40))
			if !reflect.DeepEqual(readAll(s.buffer, config), s.samples()) {
				t.Fatalf("seed %d, %+v: the samples differ", seed, config)
			}
			counts, total := map[int]int{}, 0
			for actor := range config.Actors {
				for _, m := range s.held(actor) {
					counts[m.level]++
					total++
				}
			}
			if s.buffer.Len() != total || !maps.Equal(s.buffer.LevelCounts(), counts) {
				t.Fatalf("seed %d: holds %d as %v, want %d as %v", seed, s.buffer.Len(), s.buffer.LevelCounts(), total, counts)
			}
		}
		s.buffer.Close()
	}
}

// goOnFrom has a session play on with a restored buffer and its games, which must keep giving the twin's samples.
func (s *session) goOnFrom(t *testing.T, restored *replay.Buffer, games []game, config replay.Config, seed uint64) {
	t.Helper()
	s.buffer.Close()
	s.buffer, s.games = restored, games
	for range 3 {
		if !reflect.DeepEqual(readAll(restored, config), s.samples()) {
			t.Fatalf("seed %d, %+v: the samples differ", seed, config)
		}
		s.play(20)
	}
	restored.Close()
}

func TestARestoredBufferGoesOnAsTheOriginalDoes(t *testing.T) {
	for seed := range uint64(40) {
		config := randomConfig(rand.New(rand.NewPCG(seed, 2)))
		s := newSession(config, seed)
		s.play(s.rng.IntN(600))
		restored, games := must(replay.New(config)), make([]game, config.Actors)
		for actor := range config.Actors {
			check(restored.Restore(actor, s.buffer.State(actor), &games[actor]))
			if !reflect.DeepEqual(restored.State(actor), s.buffer.State(actor)) {
				t.Fatalf("seed %d: the state of actor %d changed", seed, actor)
			}
		}
		for i := range s.buffer.Ready() {
			if restored.At(i) != s.buffer.At(i) {
				t.Fatalf("seed %d: transition %d has another id", seed, i)
			}
		}
		s.goOnFrom(t, restored, games, config, seed)
	}
}

type tampered struct {
	game
	change func(*replay.Step)
}

func (g *tampered) Step(action int, vector []float32) (replay.Step, error) {
	step, err := g.game.Step(action, vector)
	g.change(&step)
	return step, err
}

func TestRestoreNoticesAChangedEnvironment(t *testing.T) {
	config := replay.Config{Capacity: 50, Actors: 1, FrameBytes: frameBytes, Stack: 1, Window: 3, Gamma: 0.9}
	s := newSession(config, 1)
	defer s.buffer.Close()
	s.play(300)
	for name, simulator := range map[string]replay.Simulator{
		"frames":  &game{salt: 1},
		"rewards": &tampered{change: func(s *replay.Step) { s.Score++ }},
		"ends":    &tampered{change: func(s *replay.Step) { s.End = !s.End }},
	} {
		restored := must(replay.New(config))
		if err := restored.Restore(0, s.buffer.State(0), simulator); !errors.Is(err, replay.ErrDiverged) {
			t.Errorf("other %s gave %v", name, err)
		}
		restored.Close()
	}
}

func TestSamplingIsUniformOverActorsOfUnequalLength(t *testing.T) {
	s := newSession(replay.Config{Capacity: 100, Actors: 3, FrameBytes: frameBytes, Stack: 1, Window: 3, Gamma: 0.9}, 5)
	defer s.buffer.Close()
	s.play(40)
	ids, counts := make([]replay.ID, 100_000), map[replay.ID]float64{}
	s.buffer.Sample(s.rng, ids)
	for _, id := range ids {
		counts[id]++
	}
	want := float64(len(ids)) / float64(s.buffer.Ready())
	for i := range s.buffer.Ready() {
		if got := counts[s.buffer.At(i)]; math.Abs(got-want) > 4*math.Sqrt(want) {
			t.Errorf("transition %d was drawn %v times, want about %.0f", i, got, want)
		}
	}
}

func TestFramesStayOffTheHeapAndAreReleased(t *testing.T) {
	const size, capacity = 4096, 4000
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	before := heap()
	buffer := must(replay.New(replay.Config{Capacity: capacity, Actors: 1, FrameBytes: size, Stack: 1, Window: 1, Gamma: 1}))
	defer buffer.Close()
	noise, frame := rand.NewChaCha8([32]byte{}), make([]byte, size)
	check(buffer.Start(0, 0, frame))
	for range 4 * capacity {
		_, _ = noise.Read(frame)
		check(buffer.Add(0, replay.Step{Frame: frame}))
	}
	if used := float64(buffer.Bytes()) / (size * capacity); used < 1 || used > 1.1 {
		t.Errorf("incompressible frames take %.2f of their size", used)
	}
	if grown := (heap() - before) / (size * capacity); grown > 0.05 {
		t.Errorf("the heap grew by %.2f of the frames' size", grown)
	}
}

func TestMisuseIsAnError(t *testing.T) {
	config := replay.Config{Capacity: 8, Actors: 2, FrameBytes: 1, Stack: 1, Window: 3, Gamma: 0.9}
	buffer := must(replay.New(config))
	defer buffer.Close()
	check(buffer.Start(0, 0, []byte{0}))
	config.Capacity--
	_, tooSmall := replay.New(config)
	for name, err := range map[string]error{
		"a capacity below the open windows": tooSmall,
		"a step before a start":             buffer.Add(1, replay.Step{Frame: []byte{0}}),
		"a start within an episode":         buffer.Start(0, 0, []byte{0}),
		"a frame of the wrong size":         buffer.Add(0, replay.Step{Frame: []byte{0, 0}}),
		"a time-out without its frame":      buffer.Add(0, replay.Step{End: true}),
		"a restore over what was played":    buffer.Restore(0, replay.State{}, &game{}),
	} {
		if err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}
