package kit

import (
	"fmt"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/setting"
)

// maxRollout is the most transitions in a rollout, over all actors.
const maxRollout = 1 << 24

// RolloutSettings are those of an on-policy agent. It collects a rollout of Length actions from every
// actor, and then learns from that alone, for some epochs of shuffled minibatches.
//
// The replay buffer holds exactly one rollout. Once that is full, actor i's action t is at i·Length + t.
type RolloutSettings struct{ Length, Epochs, Minibatches int }

// Declare declares the settings, with the given defaults.
func (r *RolloutSettings) Declare(set *setting.Set, length, epochs, minibatches string) {
	r.DeclareLength(set, length)
	set.Int(&r.Epochs, "epochs", epochs, 1, 1000, "passes over a rollout")
	set.Int(&r.Minibatches, "minibatches", minibatches, 1, maxRollout, "updates in each pass")
}

// DeclareLength declares only --rollout, for an agent that fixes the other two.
func (r *RolloutSettings) DeclareLength(set *setting.Set, length string) {
	set.Int(&r.Length, "rollout", length, 2, maxRollout, "each actor's actions between two rounds of learning").With(setting.KeptByBranches)
}

// BatchSize returns the number of transitions in a minibatch.
func (r *RolloutSettings) BatchSize(run agent.Run) int { return run.Actors * r.Length / r.Minibatches }

// Plan checks the settings, and returns a plan that has only the buffer and the warnings filled in.
func (r *RolloutSettings) Plan(run agent.Run) (agent.Plan, error) {
	plan := agent.Plan{Capacity: run.Actors * r.Length, Window: 1, Rollout: r.Length}
	switch {
	case plan.Capacity > maxRollout:
		return plan, fmt.Errorf("--num-envs × --rollout is %d, above the limit of %d", plan.Capacity, maxRollout)
	case plan.Capacity%r.Minibatches != 0:
		return plan, fmt.Errorf("--minibatches %d must divide --num-envs × --rollout, which is %d", r.Minibatches, plan.Capacity)
	case r.BatchSize(run) > learner.MaxBatch:
		return plan, fmt.Errorf("a minibatch has %d transitions, above the limit of %d; raise --minibatches", r.BatchSize(run), learner.MaxBatch)
	case run.End < run.Stride*r.Length:
		plan.Warnings = []string{fmt.Sprintf("the run ends within its first rollout of %d steps, so it learns nothing; lower --rollout", run.Stride*r.Length)}
	}
	return plan, nil
}

// Shuffle returns one epoch's minibatches, as indices of the buffer. Each rollout and epoch has its own order, in
// which sequences of the given length stay whole.
func (r *RolloutSettings) Shuffle(run agent.Run, rollout, epoch, sequence int) [][]int {
	var order []int
	for _, i := range run.Rand("minibatches", rollout, epoch).Perm(run.Actors * r.Length / sequence) {
		for t := range sequence {
			order = append(order, i*sequence+t)
		}
	}
	return slices.Collect(slices.Chunk(order, r.BatchSize(run)))
}

// Transition is what an on-policy agent keeps of one action. Its observation is in the loop's buffer.
type Transition struct {
	// Vector is an action vector as it was drawn, before it was scaled and clipped for the game.
	Vector         []float32 `json:"vector,omitempty"`
	LogProbability float32   `json:"log_probability,omitempty"` // of the action, when it was chosen
	Value          float32   `json:"value"`                     // of the observation, as returns bootstrap from it
	Reward         float32   `json:"reward"`
	Terminal       bool      `json:"terminal,omitempty"` // no value follows
	Ended          bool      `json:"ended,omitempty"`    // it was its episode's last
	// Cut says that the next transition does not continue from this one, because the episode timed out or
	// the rollout ended. NextValue is then the value of the observation that followed.
	Cut       bool    `json:"cut,omitempty"`
	NextValue float32 `json:"next_value,omitempty"`
}

// Rollout holds, by actor, the transitions since the agent last learnt. It is nil before the first.
type Rollout [][]Transition

// Begin adds a transition for each actor, with what is known once its action has been chosen.
func (r *Rollout) Begin(transitions []Transition) {
	if *r == nil {
		*r = make(Rollout, len(transitions))
	}
	for actor, t := range transitions {
		(*r)[actor] = append((*r)[actor], t)
	}
}

// Len returns how many transitions each actor has.
func (r Rollout) Len() int { return len(r[0]) }

// Latest returns an actor's latest transition.
func (r Rollout) Latest(actor int) *Transition { return &r[actor][r.Len()-1] }

// Observe completes each actor's latest transition.
func (r Rollout) Observe(outcomes []agent.Outcome) {
	for actor, outcome := range outcomes {
		t := r.Latest(actor)
		t.Reward, t.Terminal, t.Ended = outcome.Reward, outcome.Terminal, outcome.Ended != nil
	}
}

// Cut marks the latest transitions that have a next state but will have no next transition: those of a time-out,
// or all at the rollout's end. It returns their actors, for the agent to fill in NextValue.
func (r Rollout) Cut(atEnd bool) (actors []int) {
	for actor := range r {
		if t := r.Latest(actor); !t.Terminal && (t.Ended || atEnd) {
			t.Cut = true
			actors = append(actors, actor)
		}
	}
	return actors
}
