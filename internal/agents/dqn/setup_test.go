//go:build libtorch

package dqn_test

import (
	"fmt"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/agents/dqn"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/replay"
	"github.com/dqn/dqn/setting"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// newHead returns what --head name gives with these flags, and with the defaults of the others.
func newHead(name string, flags map[string]any) agent.Head {
	heads, set := dqn.Heads(), setting.NewSet(new(int))
	construct := heads[slices.Index(agent.Names(heads), name)].Declare(set)
	for _, s := range set.All() {
		check(s.Assign(s.Default))
	}
	for flag, value := range flags {
		check(set.Lookup(flag).Assign(fmt.Sprint(value)))
	}
	return must(construct(agent.Run{}))
}

func adam(rate, epsilon float64) learner.Optimizer {
	return learner.Optimizer{Rate: learner.Rate{Schedule: learner.Schedule{Start: rate}}, Epsilon: epsilon}
}

// put writes a transition of weight 1 into a learner's batch. Any further view of an image is its negative.
func put(l dqn.Learner, i int, observation, next []byte, t replay.Transition) {
	b := l.Batch()
	b.Actions[i], b.Returns[i], b.Discounts[i], b.Weights[i] = int64(t.Action), t.Return, t.Discount, 1
	for view := range b.Observations {
		for k := range observation {
			b.Observations[view][i][k], b.Next[view][i][k] = observation[k]^byte(255*view), next[k]^byte(255*view)
		}
	}
}
