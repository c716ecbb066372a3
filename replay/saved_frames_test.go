package replay_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/dqn/dqn/replay"
)

// withFrames returns every actor's state, and all their frames in one stream.
func withFrames(b *replay.Buffer, actors int) (states []replay.State, frames *bytes.Buffer) {
	frames = &bytes.Buffer{}
	for actor := range actors {
		state, write := b.WithFrames(actor)
		states = append(states, state)
		check(write(frames))
	}
	return states, frames
}

func TestABufferRestoredFromItsFramesGoesOnAsTheOriginalDoes(t *testing.T) {
	for seed := range uint64(200) {
		config := randomConfig(rand.New(rand.NewPCG(seed, 3)))
		s := newSession(config, seed)
		s.play(s.rng.IntN(400))
		states, frames := withFrames(s.buffer, config.Actors)
		saved := bytes.Clone(frames.Bytes())
		restored, games := must(replay.New(config)), make([]game, config.Actors)
		for actor := range config.Actors {
			check(restored.RestoreFrames(actor, states[actor], frames))
			check(restored.Rejoin(actor, &games[actor]))
		}
		statesAgain, framesAgain := withFrames(restored, config.Actors)
		if frames.Len() > 0 || !reflect.DeepEqual(statesAgain, states) || !bytes.Equal(framesAgain.Bytes(), saved) {
			t.Fatalf("seed %d, %+v: the restored buffer is saved otherwise", seed, config)
		}
		s.goOnFrom(t, restored, games, config, seed)
	}
}

func TestSavedFramesFitABufferOfAnotherSize(t *testing.T) {
	from := replay.Config{Capacity: 30, Actors: 1, FrameBytes: 1, Stack: 1, ActionDims: 2, Window: 3, Prioritized: true}
	for seed := range uint64(20) {
		buffer, _ := filled(t, from, seed, 100)
		to := from
		to.Capacity = 10 + 5*int(seed)
		states, frames := withFrames(buffer, 1)
		other := must(replay.New(to))
		noError(t, other.RestoreFrames(0, states[0].Refit(0, from, to), frames))
		if other.Len() != min(30, to.Capacity) {
			t.Fatalf("seed %d: it holds %d transitions", seed, other.Len())
		}
		for i := range other.Ready() {
			got, want := make([]byte, 4), make([]byte, 4)
			if id := other.At(i); !reflect.DeepEqual(other.Read(id, got[:2], got[2:]), buffer.Read(id, want[:2], want[2:])) || !bytes.Equal(got, want) {
				t.Fatalf("seed %d: transition %d differs", seed, i)
			}
		}
		other.Close()
	}
}

func TestAnotherGameCannotRejoinAndTheObservationIsStillKnown(t *testing.T) {
	config := replay.Config{Capacity: 2, Actors: 1, FrameBytes: frameBytes, Stack: 2, Window: 1}
	buffer, played := must(replay.New(config)), &game{}
	defer buffer.Close()
	want := bytes.Clone(must(played.Start(5)))
	check(buffer.Start(0, 5, want))
	step := must(played.Step(0, nil))
	check(buffer.Add(0, replay.Step{Frame: step.Frame}))
	if err := buffer.Rejoin(0, &game{salt: 1}); !errors.Is(err, replay.ErrDiverged) {
		t.Errorf("got %v", err)
	}
	got := make([]byte, 2*frameBytes)
	if buffer.Observation(0, got); !bytes.Equal(got, append(want, step.Frame...)) {
		t.Error("the observation differs")
	}

	states, frames := withFrames(buffer, 1)
	frames.Truncate(frameBytes + 1)
	short := must(replay.New(config))
	defer short.Close()
	if err := short.RestoreFrames(0, states[0], frames); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("too few frames gave %v", err)
	}
}
