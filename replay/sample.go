package replay

import "math/rand/v2"

// ID names a transition for as long as the buffer holds it.
type ID struct{ actor, number int }

// Transition is a window without its observations. The learning target for Action is
// Return + Discount × the value of the next observation.
type Transition struct {
	Action   int
	Return   float32
	Discount float32
}

// At returns the i-th transition that is ready, for 0 ≤ i < Ready: actor by actor, oldest first.
func (b *Buffer) At(i int) ID {
	for actor := range b.lanes {
		l := &b.lanes[actor]
		if i < l.ready() {
			return ID{actor, l.oldest + i}
		}
		i -= l.ready()
	}
	panic("replay: At is past the transitions that are ready")
}

// Sample fills ids with independent draws, uniform or prioritized. It panics if no transition is ready.
func (b *Buffer) Sample(rng *rand.Rand, ids []ID) {
	ready := b.Ready()
	for i := range ids {
		if b.config.Prioritized {
			ids[i] = b.samplePrioritized(rng)
		} else {
			ids[i] = b.At(rng.IntN(ready))
		}
	}
}

// Level returns the level on which a transition was played.
func (b *Buffer) Level(id ID) int {
	l := &b.lanes[id.actor]
	return l.episodes.at(l.records.at(id.number).episode).level
}

// Read returns a transition and decodes the observations at both ends of its window, each into
// Stack × FrameBytes bytes. An observation is its frames, oldest first; the episode's first frame
// stands in for any before it. After a terminal step, next is zeros. It may be nil if not wanted.
func (b *Buffer) Read(id ID, observation, next []byte) Transition {
	l := &b.lanes[id.actor]
	if id.number < l.oldest {
		panic("replay: Read of a transition that has left the buffer")
	}
	total, discount, k := 0.0, 1.0, 0
	var last *record
	for k < b.config.Window && (last == nil || !last.terminal && !last.end) {
		last = l.records.at(id.number + k)
		total += discount * float64(last.reward)
		discount *= b.config.Gamma
		k++
	}

	scratch := b.scratch.Get().(*[]byte)
	defer b.scratch.Put(scratch)
	size := b.config.Stack * b.config.FrameBytes
	e := l.episodes.at(last.episode)
	t := id.number - e.firstRecord
	l.readStack(e, t, observation[:size], *scratch)
	if last.terminal {
		discount = 0
		clear(next)
	} else if next != nil {
		l.readStack(e, t+k, next[:size], *scratch)
	}
	return Transition{int(l.records.at(id.number).action), float32(total), float32(discount)}
}
