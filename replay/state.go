package replay

import (
	"errors"
	"fmt"
)

// ErrDiverged reports that an episode, played again, is not the one that was stored.
var ErrDiverged = errors.New("the environment no longer reproduces a stored episode")

// State is one actor's part of a buffer, without its frames.
type State struct {
	Skipped  int       `json:"Skipped"` // the actor's steps before the first of these episodes
	Episodes []Episode `json:"Episodes"`
	// Evicted counts the first episode's steps whose frames are gone. Only the state of [Buffer.WithFrames] has it.
	Evicted int `json:"Evicted,omitempty"`
	// Of a prioritized buffer: each ready transition's priority, oldest first, and the largest so far.
	Priorities  []float32 `json:"Priorities"`
	TopPriority float32   `json:"TopPriority"`
}

// Episode is an episode of which the buffer still holds any part. It is listed from its start, since
// it can only be played again from there.
type Episode struct {
	Level     int       `json:"Level"`
	Actions   []int32   `json:"Actions"`
	Vectors   []float32 `json:"Vectors,omitempty"` // the continuous actions, one after another
	Rewards   []float32 `json:"Rewards"`
	Terminals []bool    `json:"Terminals"`
	Ended     bool      `json:"Ended"`
	Checksum  uint32    `json:"Checksum"` // CRC-32 of its frames and scores
}

// step returns the episode's step t, without its score and its frame.
func (e Episode) step(t, actionDims int) Step {
	return Step{
		Action: int(e.Actions[t]), Vector: e.Vectors[t*actionDims:][:actionDims], Reward: e.Rewards[t],
		Terminal: e.Terminals[t], End: e.Ended && t == len(e.Actions)-1,
	}
}

// Simulator plays episodes again for [Buffer.Restore].
type Simulator interface {
	// Start begins a level and returns its first frame.
	Start(level int) (frame []byte, err error)
	// Step takes an action, which is the vector if Config.ActionDims is positive. Of its result, Restore
	// reads Score, End and Frame.
	Step(action int, vector []float32) (Step, error)
}

// State exports one actor's part of the buffer.
func (b *Buffer) State(actor int) State {
	a := &b.actors[actor]
	state := State{Skipped: a.records.first}
	for number := a.episodes.first; number < a.episodes.end; number++ {
		state.Episodes = append(state.Episodes, a.savedEpisode(number))
	}
	state.TopPriority = a.maxPriority
	if b.config.Prioritized {
		for i := range a.ready() {
			state.Priorities = append(state.Priorities, float32(b.priority(ID{actor, a.oldest + i})))
		}
	}
	return state
}

// savedEpisode exports one of the episodes that the actor holds.
func (a *actorBuffer) savedEpisode(number int) Episode {
	e := a.episodes.at(number)
	saved := Episode{Level: e.level, Ended: e.ended, Checksum: e.checksum}
	for i, end := a.span(number); i < end; i++ {
		r := a.records.at(i)
		saved.Actions = append(saved.Actions, r.action)
		saved.Vectors = append(saved.Vectors, a.vectors.at(i)...)
		saved.Rewards = append(saved.Rewards, r.reward)
		saved.Terminals = append(saved.Terminals, r.terminal)
	}
	return saved
}

// Restore rebuilds an actor's part of a new buffer with the same Config, by playing its episodes
// again. That leaves the simulator where the actor was. If a frame, a score or an episode's end
// differs from the original, the error wraps [ErrDiverged] and the buffer should be closed.
func (b *Buffer) Restore(actor int, state State, simulator Simulator) error {
	if err := b.beginRestoring(actor, state); err != nil {
		return err
	}
	for _, saved := range state.Episodes {
		if err := b.resimulate(actor, saved, simulator); err != nil {
			return fmt.Errorf("level %d: %w", saved.Level, err)
		}
	}
	return b.restorePriorities(actor, state)
}

// beginRestoring checks a state, and has an empty actor's steps numbered as they were.
func (b *Buffer) beginRestoring(actor int, state State) error {
	a := &b.actors[actor]
	if a.episodes.end > 0 {
		return fmt.Errorf("replay: actor %d is restored after it has played", actor)
	}
	for _, e := range state.Episodes {
		if n := len(e.Actions); len(e.Rewards) != n || len(e.Terminals) != n || len(e.Vectors) != n*b.config.ActionDims {
			return errors.New("replay: an episode's actions, rewards and terminals differ in number")
		}
	}
	a.records.first, a.records.end, a.oldest = state.Skipped, state.Skipped, state.Skipped
	return nil
}

func (b *Buffer) restorePriorities(actor int, state State) error {
	a := &b.actors[actor]
	if !b.config.Prioritized {
		return nil
	}
	if len(state.Priorities) != a.ready() {
		return fmt.Errorf("replay: actor %d has %d priorities for %d transitions", actor, len(state.Priorities), a.ready())
	}
	a.maxPriority = state.TopPriority
	for i, priority := range state.Priorities {
		a.priorities.set((a.oldest+i)%a.capacity, float64(priority))
	}
	return nil
}

// resimulate plays a saved episode's actions again and adds its steps to the buffer.
func (b *Buffer) resimulate(actor int, saved Episode, simulator Simulator) error {
	frame, err := simulator.Start(saved.Level)
	if err != nil {
		return err
	}
	if err := b.Start(actor, saved.Level, frame); err != nil {
		return err
	}
	for t := range saved.Actions {
		step := saved.step(t, b.config.ActionDims)
		played, err := simulator.Step(step.Action, step.Vector)
		if err != nil {
			return err
		}
		step.Score, step.Frame = played.Score, played.Frame
		// An episode that was cut short goes on when it is played again. The checksum tells that from any other end.
		if lacksFrame := step.Frame == nil && !step.Terminal; played.End && !step.End || lacksFrame {
			return fmt.Errorf("%w: it ends differently, at step %d", ErrDiverged, t+1)
		}
		if err := b.Add(actor, step); err != nil {
			return err
		}
	}
	if b.actors[actor].episodes.last().checksum != saved.Checksum {
		return fmt.Errorf("%w: its frames or rewards differ", ErrDiverged)
	}
	return nil
}
