package replay

import (
	"math/rand/v2"
	"runtime"
)

// ID names a transition for as long as the buffer holds it.
type ID struct{ actor, number int }

// Transition is an n-step transition, less its observations. The learning target for Action is
// Return + Discount × the value of the next observation.
type Transition struct {
	Action   int
	Vector   []float32 // a continuous action, which the caller must not change
	Return   float32
	Discount float32
}

// At returns the i-th transition that is ready, for 0 ≤ i < Ready: actor by actor, oldest first.
func (b *Buffer) At(i int) ID {
	for actor := range b.actors {
		a := &b.actors[actor]
		if i < a.ready() {
			return ID{actor, a.oldest + i}
		}
		i -= a.ready()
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
	b.prefetch(ids)
}

// prefetch brings the start of some transitions into the processor's cache. Read would wait for the memory three times
// a transition, which for a vector is nearly all of its time. These short loops let the processor wait for many at once.
func (b *Buffer) prefetch(ids []ID) {
	sum := 0
	for _, id := range ids {
		sum += b.actors[id.actor].records.at(id.number).episode
	}
	for _, id := range ids {
		a := &b.actors[id.actor]
		sum += a.frames.index.at(a.frameOf(id.number)).offset
	}
	for _, id := range ids {
		a := &b.actors[id.actor]
		sum += int(a.frames.encoded(*a.frames.index.at(a.frameOf(id.number)))[0])
		if vector := a.vectors.at(id.number); vector != nil {
			sum += int(vector[0])
		}
	}
	runtime.KeepAlive(sum) // or the compiler would drop the loads
}

// Level returns the level on which a transition was played.
func (b *Buffer) Level(id ID) int {
	a := &b.actors[id.actor]
	return a.episodes.at(a.records.at(id.number).episode).level
}

// SetHorizon gives the returns that Read computes from now on another n, from 1 to Config.Window, and another
// discount. It must not run at once with Read.
func (b *Buffer) SetHorizon(n int, gamma float64) {
	if n < 1 || n > b.config.Window {
		panic("replay: a horizon of more steps than Config.Window, or of none")
	}
	b.n, b.gamma = n, gamma
}

// Read returns a transition and decodes the observations at both ends of its window, each into
// Stack × FrameBytes bytes. An observation is its frames, oldest first; the episode's first frame
// stands in for any before it. After a terminal step, next is zeros. It may be nil if not wanted.
func (b *Buffer) Read(id ID, observation, next []byte) Transition {
	a := &b.actors[id.actor]
	if id.number < a.oldest {
		panic("replay: Read of a transition that has left the buffer")
	}
	total, discount := 0.0, 1.0
	k := 0           // steps in the window
	var last *record // the window's last step
	for k < b.n {
		last = a.records.at(id.number + k)
		total += discount * float64(last.reward)
		discount *= b.gamma
		k++
		if last.terminal || last.end {
			break
		}
	}

	c := b.borrowCodec()
	defer b.codecs.Put(c)
	e := a.episodes.at(last.episode)
	t := id.number - e.firstRecord // the time within the episode
	a.readStack(e, t, observation, b.config.Stack, c)
	if last.terminal {
		discount = 0
		clear(next)
	} else if next != nil {
		a.readStack(e, t+k, next, b.config.Stack, c)
	}
	return Transition{Action: int(a.records.at(id.number).action), Vector: a.vectors.at(id.number), Return: float32(total), Discount: float32(discount)}
}
