package replay_test

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/dqn/dqn/replay"
)

// counter is a game whose frame is the number of steps played in its level, and which ends after as many as the level says.
type counter struct{ level, t int }

func (c *counter) Start(level int) ([]byte, error) {
	c.level, c.t = level, 0
	return []byte{0}, nil
}

func (c *counter) Step(_ int, action []float32) (replay.Step, error) {
	c.t++
	return replay.Step{
		Vector: action, Reward: action[0], Score: float64(action[1]), Frame: []byte{byte(c.t)}, End: c.t == c.level, Terminal: c.t == 4,
	}, nil
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// filled returns a buffer that has played some steps of that game, and all those steps.
func filled(t *testing.T, config replay.Config, seed uint64, steps int) (*replay.Buffer, []replay.Step) {
	config.Actors, config.FrameBytes, config.Stack, config.ActionDims = 1, 1, 1, 2
	buffer, err := replay.New(config)
	noError(t, err)
	t.Cleanup(buffer.Close)
	var game counter
	var played []replay.Step
	for rng := rand.New(rand.NewPCG(seed, 0)); len(played) < steps; {
		if !buffer.Playing(0) {
			frame, _ := game.Start(1 + rng.IntN(12))
			noError(t, buffer.Start(0, game.level, frame))
		}
		step, _ := game.Step(0, []float32{rng.Float32(), rng.Float32()})
		noError(t, buffer.Add(0, step))
		played = append(played, step)
	}
	return buffer, played
}

func TestTheStepsAheadAreThoseThatWerePlayed(t *testing.T) {
	for seed := range uint64(20) {
		buffer, played := filled(t, replay.Config{Capacity: 30, Window: 5, Gamma: 0.9}, seed, 100)
		shorter, _ := filled(t, replay.Config{Capacity: 30, Window: 2, Gamma: 0.5}, seed, 100)
		for i := range buffer.Ready() {
			id, ahead, over := buffer.At(i), played[70+i:], false
			for k := range 8 {
				next := []byte{99}
				got, ok := buffer.Ahead(id, k, next)
				if over = over || k == len(ahead); ok == over {
					t.Fatalf("seed %d: step %d after %d exists: %v", seed, k, i, ok)
				} else if over {
					continue
				}
				want := ahead[k]
				if over = want.Terminal || want.End; !reflect.DeepEqual(got.Vector, want.Vector) || got.Reward != want.Reward || !want.Terminal && next[0] != want.Frame[0] {
					t.Fatalf("seed %d: got %v and the frame %v, want %v", seed, got, next, want)
				}
			}
			now, next, wanted := []byte{0}, []byte{0}, []byte{0}
			buffer.SetHorizon(2, 0.5)
			if got, want := buffer.Read(id, now, next), shorter.Read(id, now, wanted); !reflect.DeepEqual(got, want) || next[0] != wanted[0] {
				t.Fatalf("seed %d: a window of 2 gives %v, want %v", seed, got, want)
			}
		}
	}
}

func TestARefittedStateKeepsEachTransitionsPriority(t *testing.T) {
	from := replay.Config{Capacity: 30, Actors: 1, FrameBytes: 1, Stack: 1, ActionDims: 2, Window: 3, Prioritized: true}
	for seed := range uint64(20) {
		buffer, _ := filled(t, from, seed, 100)
		known := map[replay.ID]float32{}
		for i := range buffer.Ready() {
			known[buffer.At(i)] = float32(2 + i)
			buffer.SetPriority(buffer.At(i), float32(2+i))
		}
		to := from
		to.Capacity, to.Window = 10+5*int(seed), 1+int(seed%6)
		other, err := replay.New(to)
		noError(t, err)
		noError(t, other.Restore(0, buffer.State(0).Refit(0, from, to), &counter{}))
		for i, priority := range other.State(0).Priorities {
			want, had := known[other.At(i)]
			if !had {
				want = float32(1 + buffer.Ready())
			}
			if priority != want || had && !reflect.DeepEqual(other.Read(other.At(i), []byte{0}, nil).Vector, buffer.Read(other.At(i), []byte{0}, nil).Vector) {
				t.Fatalf("seed %d: transition %d has the priority %v, want %v", seed, i, priority, want)
			}
		}
		other.Close()
	}
}
