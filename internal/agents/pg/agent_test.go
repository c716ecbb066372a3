package pg

import (
	"errors"
	"testing"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/replay"
)

// play returns a transition of reward 1 for each character. T ends an episode, and O ends it by a time-out.
// L loses a life, which is terminal but ends nothing, and C is cut by the collection's end.
func play(steps string) []kit.Transition {
	var transitions []kit.Transition
	for _, c := range steps {
		transitions = append(transitions, kit.Transition{Reward: 1, Terminal: c == 'T' || c == 'L', Ended: c == 'T' || c == 'O', Cut: c == 'O' || c == 'C'})
	}
	return transitions
}

func collectionOf(actors ...[]kit.Transition) collection {
	return collection{Transitions: actors, Memories: make([][]float32, len(actors))}
}

// numberedBuffer returns a buffer in which each actor has played some steps, and actor i's step t took action i·steps + t.
func numberedBuffer(t *testing.T, actors, capacity, steps int) *replay.Buffer {
	frame := make([]byte, 3)
	buffer, err := replay.New(replay.Config{Capacity: capacity, Actors: actors, FrameBytes: len(frame), Stack: 1, Window: 1})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(buffer.Close)
	for actor := range actors {
		err = errors.Join(err, buffer.Start(actor, 0, frame))
		for step := range steps {
			err = errors.Join(err, buffer.Add(actor, replay.Step{Action: actor*steps + step, Frame: frame}))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return buffer
}

func TestSamplesAreTheLatestOfEachActorInTheBuffer(t *testing.T) {
	// The buffer holds only the collection, holds more, or is full and has dropped the oldest.
	for _, c := range []struct{ capacity, steps int }{{12, 4}, {12, 8}, {30, 4}, {30, 7}, {30, 23}} {
		a := &policyAgent{settings: &settings{lambda: 1}, run: agent.Run{Actors: 3, Gamma: 0.9}}
		a.state.Collected = collectionOf(play("...C"), play(".T.C"), play("O.LT"))
		a.state.Collected.Memories = [][]float32{{0}, {1}, {2}}
		starts := [][]bool{{false, false, false, false}, {false, false, true, false}, {false, true, false, false}}
		buffer := numberedBuffer(t, 3, c.capacity, c.steps)
		for actor, samples := range a.samples(buffer) {
			if len(samples) != 4 || samples[0].memory[0] != float32(actor) {
				t.Fatalf("%+v: actor %d has the samples %+v", c, actor, samples)
			}
			for i, s := range samples {
				got, want := buffer.Read(buffer.At(s.index), make([]byte, 3), nil).Action, (actor+1)*c.steps-4+i
				if got != want || s.startEpisode != starts[actor][i] {
					t.Errorf("%+v: actor %d's sample %d is %+v, and reads action %d, want %d", c, actor, i, s, got, want)
				}
			}
		}
	}
}

func TestREINFORCETakesTheFirstWholeEpisodes(t *testing.T) {
	for _, c := range []struct {
		steps    string
		midway   bool
		from, to int // 0 and 0 if there are not yet two
	}{
		{".T..T", false, 0, 5},
		{".T..T.T.", false, 0, 5},
		{"OT", false, 0, 2},
		{".L.T..", false, 0, 0},
		{".T..T", true, 0, 0},
		{".T..T.O.T", true, 2, 7},
		{"TTT", true, 1, 3},
	} {
		collected := collectionOf(play(c.steps))
		collected.Midway = []bool{c.midway}
		if from, to, complete := (&episodes{count: 2}).span(&collected, 0); from != c.from || to != c.to || complete != (c.to > 0) {
			t.Errorf("%+v: got %d to %d, and %v", c, from, to, complete)
		}
	}
}

func TestREINFORCEWaitsForTheSlowestActor(t *testing.T) {
	for _, c := range []struct {
		midway []bool
		want   int
	}{{nil, 4}, {[]bool{false, true}, 6}, {[]bool{true, false}, 5}} {
		for length := 1; length <= c.want; length++ {
			collected := collectionOf(play("T...T."[:length]), play("...T.T"[:length]))
			collected.Midway = c.midway
			if due := (&episodes{count: 1}).due(&collected); due != (length == c.want) {
				t.Errorf("with Midway %v, due is %v after %d steps", c.midway, due, length)
			}
		}
	}
}
