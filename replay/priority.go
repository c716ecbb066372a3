package replay

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// sumTree holds leaves under their partial sums; node i has the children 2i and 2i + 1. A parent is
// always summed afresh, never adjusted by a difference, so rounding cannot build up, and the tree
// depends only on its leaves.
type sumTree []float64

func (t sumTree) leaves() int { return len(t) / 2 }

func (t sumTree) total() float64 { return t[1] }

func (t sumTree) get(leaf int) float64 { return t[t.leaves()+leaf] }

func (t sumTree) set(leaf int, value float64) {
	i := t.leaves() + leaf
	for t[i] = value; i > 1; i /= 2 {
		t[i/2] = t[i&^1] + t[i|1]
	}
}

// find returns the leaf that holds a point of the total. Even at the edges it is never an empty one.
func (t sumTree) find(point float64) int {
	i := 1
	for i < t.leaves() {
		if i *= 2; point >= t[i] && t[i+1] > 0 {
			point -= t[i]
			i++
		}
	}
	return i - t.leaves()
}

// samplePrioritized draws one transition in proportion to its priority.
func (b *Buffer) samplePrioritized(rng *rand.Rand) ID {
	total := 0.0
	for i := range b.lanes {
		total += b.lanes[i].priorities.total()
	}
	point, actor := rng.Float64()*total, -1
	for i := range b.lanes {
		mass := b.lanes[i].priorities.total()
		if mass > 0 {
			if actor = i; point < mass {
				break
			}
			point -= mass
		}
	}
	l := &b.lanes[actor]
	slot := l.priorities.find(point)
	return ID{actor, l.oldest + (slot-l.oldest%l.capacity+l.capacity)%l.capacity}
}

// priority returns a transition's priority, which is 1 in a buffer that is not prioritized.
func (b *Buffer) priority(id ID) float64 {
	if !b.config.Prioritized {
		return 1
	}
	l := &b.lanes[id.actor]
	return l.priorities.get(id.number % l.capacity)
}

// SetPriority sets a transition's priority, and panics unless that is positive and finite. A new
// transition gets the largest priority so far, which starts at 1. Without Config.Prioritized this
// does nothing.
func (b *Buffer) SetPriority(id ID, priority float32) {
	if !b.config.Prioritized {
		return
	}
	l := &b.lanes[id.actor]
	if !(priority > 0 && priority <= math.MaxFloat32) || id.number < l.oldest {
		panic(fmt.Sprintf("replay: priority %v for transition %v", priority, id))
	}
	l.priorities.set(id.number%l.capacity, float64(priority))
	if priority > l.topPriority {
		for i := range b.lanes { // each has a copy, so that actors share nothing
			b.lanes[i].topPriority = priority
		}
	}
}

// Weights writes a batch's importance weights: priority^−beta, over the largest in the batch
// (Schaul et al. 2016).
func (b *Buffer) Weights(ids []ID, beta float64, weights []float32) {
	least := math.Inf(1)
	for _, id := range ids {
		least = min(least, b.priority(id))
	}
	for i, id := range ids {
		weights[i] = float32(math.Pow(least/b.priority(id), beta))
	}
}
