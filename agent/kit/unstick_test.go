package kit

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dqn/dqn/agent"
)

func TestAStuckActorTriesEachActionFromTheBestDown(t *testing.T) {
	estimate := QValues{Q: []float32{3, 9, 5, 1, 7}, Legal: []int{0, 2, 3, 4}}
	explorer := NewExplorer(&Exploration{rule: "greedy", unstick: true}, 1, 0)
	for name, decide := range map[string]func([]agent.Actor, []QValues) ([]agent.Decision, error){
		"evaluation": explorer.Evaluate,
		"training":   func(actors []agent.Actor, q []QValues) ([]agent.Decision, error) { return explorer.Act(0, actors, q) },
	} {
		actor := agent.Actor{Rand: rand.New(rand.NewPCG(1, 1)), Trail: &agent.Trail{}}
		var actions []int
		for _, seen := range "aabcbaaa" {
			actor.Observation = []byte{byte(seen)}
			decisions, err := decide([]agent.Actor{actor}, []QValues{estimate})
			if err != nil || decisions[0].Value != float64(estimate.Q[decisions[0].Action]) {
				t.Fatalf("%s: the value is not that of the action: %v, %v", name, decisions, err)
			}
			actions = append(actions, decisions[0].Action)
		}
		if want := []int{4, 2, 4, 4, 2, 0, 3, 4}; !slices.Equal(actions, want) {
			t.Errorf("%s took %v, want %v", name, actions, want)
		}
	}
}

func TestAnActionIsHeldForLongerAsRevisitsAddUp(t *testing.T) {
	rng, legal := rand.New(rand.NewPCG(2, 2)), QValues{Q: []float32{1, 0}}
	for revisits, longest := range map[int]int{2: 0, 11: 3, 500: 16} {
		var holds []int
		for range 300 {
			actor := agent.Actor{Observation: []byte{0}, Rand: rng, Trail: &agent.Trail{Revisits: revisits}}
			unstick(actor, legal)
			held := -1
			for ; unstick(actor, legal) == 1; held++ {
				actor.Observation[0]++
			}
			holds = append(holds, held)
		}
		if slices.Min(holds) != 0 || slices.Max(holds) != longest {
			t.Errorf("after %d revisits an action is held for %d to %d more steps, want 0 to %d", revisits, slices.Min(holds), slices.Max(holds), longest)
		}
	}
}
