package kit

import (
	"cmp"
	"hash/crc32"
	"slices"

	"github.com/dqn/dqn/agent"
)

// A held action lasts for at most one further step for every revisitsPerStep revisits of the episode, up to longestHold.
const revisitsPerStep, longestHold = 4, 16

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// unstick returns the action, among the legal ones, that a policy prefers if it avoids going round in circles.
//
// A greedy policy that sees an observation again does what it did before, and so loops until the time runs out. So on
// its k-th visit within an episode, the actor takes the k-th best action. Where movement is continuous, one step leaves
// the loop only to fall back into it. So it holds that action while it sees something new, for a random time that
// grows with the episode's revisits.
func unstick(actor agent.Actor, legal QValues) int {
	trail := actor.Trail
	if trail == nil {
		return argmax(legal.Q)
	}
	if trail.Visits == nil {
		trail.Visits = map[uint32]int{}
	}
	checksum := crc32.Checksum(actor.Observation, castagnoli)
	earlier := trail.Visits[checksum]
	trail.Visits[checksum]++

	if earlier > 0 {
		trail.Revisits++
		choice := ranked(legal.Q)[earlier%len(legal.Q)]
		trail.Held, trail.StepsLeft = legal.action(choice), actor.Rand.IntN(1+min(trail.Revisits/revisitsPerStep, longestHold))
		return choice
	}
	if held := legal.number(trail.Held); trail.StepsLeft > 0 && held >= 0 {
		trail.StepsLeft--
		return held
	}
	trail.StepsLeft = 0
	return argmax(legal.Q)
}

// ranked returns the actions from the best to the worst.
func ranked(q []float32) []int {
	actions := make([]int, len(q))
	for i := range actions {
		actions[i] = i
	}
	slices.SortStableFunc(actions, func(a, b int) int { return cmp.Compare(q[b], q[a]) })
	return actions
}
