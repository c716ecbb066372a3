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
	t[i] = value
	for parent := i / 2; parent >= 1; parent /= 2 {
		t[parent] = t[2*parent] + t[2*parent+1]
	}
}

// find lays the leaves end to end, each as long as its value, and returns the one that covers a
// point between 0 and the total. It never returns a leaf of value zero, even after rounding.
func (t sumTree) find(point float64) int {
	i := 1
	for i < t.leaves() {
		left, right := 2*i, 2*i+1
		if point >= t[left] && t[right] > 0 {
			point -= t[left]
			i = right
		} else {
			i = left
		}
	}
	return i - t.leaves()
}

// samplePrioritized draws one transition in proportion to its priority: first the actor, by the sum
// of its priorities, and then a leaf of that actor's tree.
func (b *Buffer) samplePrioritized(rng *rand.Rand) ID {
	total := 0.0
	for i := range b.actors {
		total += b.actors[i].priorities.total()
	}
	point, actor := rng.Float64()*total, -1
	for i := range b.actors {
		mass := b.actors[i].priorities.total()
		if mass > 0 {
			actor = i // if rounding carries the point past the end, the last actor with any mass takes it
			if point < mass {
				break
			}
			point -= mass
		}
	}
	a := &b.actors[actor]
	leaf, oldestLeaf := a.priorities.find(point), a.oldest%a.capacity
	sinceOldest := (leaf - oldestLeaf + a.capacity) % a.capacity
	return ID{actor, a.oldest + sinceOldest}
}

// priority returns a transition's priority in a prioritized buffer.
func (b *Buffer) priority(id ID) float64 {
	a := &b.actors[id.actor]
	return a.priorities.get(id.number % a.capacity)
}

// SetPriority sets a transition's priority, and panics unless that is positive and finite. A new
// transition gets the largest priority so far, which starts at 1. Without Config.Prioritized this
// does nothing.
func (b *Buffer) SetPriority(id ID, priority float32) {
	if !b.config.Prioritized {
		return
	}
	a := &b.actors[id.actor]
	if !(priority > 0 && priority <= math.MaxFloat32) || id.number < a.oldest {
		panic(fmt.Sprintf("replay: priority %v for transition %v", priority, id))
	}
	a.priorities.set(id.number%a.capacity, float64(priority))
	if priority > a.maxPriority {
		for i := range b.actors { // each has a copy, so that actors share nothing
			b.actors[i].maxPriority = priority
		}
	}
}

// Weights writes a batch's importance weights: priority^−beta, over the largest in the batch
// (Schaul et al. 2016). Without Config.Prioritized they are all 1.
func (b *Buffer) Weights(ids []ID, beta float64, weights []float32) {
	if !b.config.Prioritized {
		for i := range ids {
			weights[i] = 1
		}
		return
	}
	least := math.Inf(1)
	for _, id := range ids {
		least = min(least, b.priority(id))
	}
	for i, id := range ids {
		weights[i] = float32(math.Pow(least/b.priority(id), beta))
	}
}
