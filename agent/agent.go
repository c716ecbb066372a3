// Package agent is the seam between the training loop and what it trains.
//
// The loop owns the games, the levels, the replay buffer, evaluation and checkpoints. An [Agent] owns
// acting and learning. Its [Definition] declares its settings, presets and log fields. The built-in
// agents use this package exactly as a researcher's own does, which reaches the commands through
// [Extensions]. Package agent/kit has the parts that they are built from.
//
// Whatever is written against this package keeps dqn's guarantees by two rules. Draw random numbers only
// from [Run.Rand] or [Actor.Rand], and save all that lasts from one vector step to the next.
package agent

import (
	"math/rand/v2"

	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/levelsampler"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/replay"
)

// Agent acts and learns. In a vector step, in which every actor plays one action, the loop calls
//
//	Act → Learn, while the games step → (the loop stores the steps) → Observe
//
// The step that each method gets is the count of environment steps so far.
type Agent interface {
	// Model returns the networks, which the loop initialises, saves, measures, resets and closes.
	Model() learner.Model

	// Act chooses every actor's action in training.
	Act(step int, actors []Actor) ([]Decision, error)
	// Learn may learn from the steps before this one. An off-policy agent does its updates here.
	Learn(step int, buffer Replay) error
	// Observe is told what each action led to. An on-policy agent learns here once its rollout is full.
	Observe(step int, outcomes []Outcome, buffer Replay) error
	// Restart says that the replay has been emptied and every episode abandoned.
	Restart(step int)

	// Evaluate chooses actions for any number of other episodes. It must change nothing in the agent.
	Evaluate(actors []Actor) ([]Decision, error)

	// Updates returns the number of the optimiser's steps so far.
	Updates() int
	// Report fills the agent's own fields of a train row, and clears the meters behind them.
	Report(step int, row *logging.Train) error
	Stateful
}

// ResetListener is an agent that is told of each reset of whole layers.
type ResetListener interface{ AfterReset() }

// Prefetcher is an agent that prepares its learning before it acts. Acting needs the latest weights, so it waits
// for an update that [learner.Learner.Queue] left on a GPU, and whatever comes before it overlaps that update.
type Prefetcher interface {
	// Prefetch is called just before Act, with the step and the transitions that Learn will get. No checkpoint
	// falls between the two.
	Prefetch(step int, buffer Replay) error
}

// Actor is one game that waits for an action.
type Actor struct {
	Observation []byte // valid only during the call
	Rand        *rand.Rand
	// Memory is a recurrent network's state, of the size that the network says, which the agent changes in
	// place. The loop clears it at the start of an episode, and saves it.
	Memory []float32
	// Trail is the agent's to change in place too. It is nil where an observation is only valued, as after a time-out.
	Trail *Trail
}

// Trail is what an actor remembers of its episode so as not to get stuck. The loop clears and saves it.
type Trail struct {
	Visits    map[uint32]int `json:"visits"`   // by an observation's checksum
	Revisits  int            `json:"revisits"` // the visits that were not an observation's first
	Held      int            `json:"held"`     // an action
	StepsLeft int            `json:"steps_left"`
}

// Decision is an actor's action, with the agent's estimate of the observation's value under the policy that
// chose it. Level replay's scores and the value gaps come from those estimates.
type Decision struct {
	Action int `json:"action"`
	// Vector is the action where that is a vector, in the game's units. The loop clips it to the bounds.
	Vector []float32 `json:"vector,omitempty"`
	Value  float64   `json:"value"`
	// Bonus is what the agent's earlier values counted for reaching this observation, beside the game's reward, such as
	// SAC's α times the policy's entropy here. The returns with which those values are compared then count it too.
	Bonus float64 `json:"bonus,omitempty"`
	// Policy holds every action's probability, if the plan's Estimates say so.
	Policy []float64 `json:"policy,omitempty"`
}

// Outcome is what an actor's action led to.
type Outcome struct {
	Reward   float32 // as the learner is to see it
	Terminal bool    // no value follows
	// Next is the observation that follows, unless Terminal. After a time-out it is the episode's last.
	// It is valid only during the call.
	Next []byte
	// Memory is the actor's, as the action left it. It too is valid only during the call.
	Memory []float32
	// Ended is the whole episode if this was its last step, and otherwise nil.
	Ended *levelsampler.Trace
}

// Replay is the loop's [replay.Buffer], as an agent may use it. The loop keeps one for every agent,
// since playing its episodes again is what returns each game to its position after a resume.
type Replay interface {
	Ready() int
	At(i int) replay.ID
	Sample(rng *rand.Rand, ids []replay.ID)
	Weights(ids []replay.ID, beta float64, weights []float32)
	SetPriority(id replay.ID, priority float32)
	SetHorizon(n int, gamma float64)
	// Read counts, in its level's record, as learning once from the transition.
	Read(id replay.ID, observation, next []byte) replay.Transition
	Ahead(id replay.ID, k int, next []byte) (replay.Step, bool)
}
