package replay

import (
	"errors"
	"io"
)

// WithFrames is [Buffer.State] for an environment that may not play an episode again as it did. It also returns a
// function that writes the actor's frames, raw and in order, which must run before the buffer next changes.
//
// The frames begin with the oldest transition's observation. Each step then has the frame that followed it, unless
// it was both terminal and its episode's last.
func (b *Buffer) WithFrames(actor int) (State, func(io.Writer) error) {
	a, state := &b.actors[actor], b.State(actor)
	state.Evicted = a.oldest - a.records.first
	return state, func(w io.Writer) error {
		frame := make([]byte, b.config.FrameBytes)
		c := b.borrowCodec()
		defer b.codecs.Put(c)
		for i, saved := range state.Episodes {
			first, last := 0, len(saved.Actions)
			if i == 0 {
				first = b.firstSavedFrame(state)
			}
			if saved.Ended && saved.Terminals[last-1] {
				last--
			}
			for t := first; t <= last; t++ {
				a.frames.read(a.episodes.at(a.episodes.first+i).frame(t), frame, c)
				if _, err := w.Write(frame); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// firstSavedFrame returns the time, within the first episode, of the oldest frame that a transition still needs.
func (b *Buffer) firstSavedFrame(state State) int { return max(state.Evicted-(b.config.Stack-1), 0) }

// RestoreFrames rebuilds an actor's part of a new buffer from what [Buffer.WithFrames] gave. It reads no further
// than that actor's frames. No game is played, so [Buffer.Rejoin] must still bring the actor's back.
func (b *Buffer) RestoreFrames(actor int, state State, frames io.Reader) error {
	if err := b.beginRestoring(actor, state); err != nil {
		return err
	}
	a, frame := &b.actors[actor], make([]byte, b.config.FrameBytes)
	c := b.borrowCodec()
	defer b.codecs.Put(c)
	for i, saved := range state.Episodes {
		first, evicted := 0, 0
		if i == 0 {
			first, evicted = b.firstSavedFrame(state), state.Evicted
		}
		if evicted < 0 || evicted > len(saved.Actions) {
			return errors.New("replay: more of an episode is evicted than it has")
		}
		a.episodes.push(episode{level: saved.Level, firstRecord: a.records.end, firstFrame: a.frames.index.end - first})
		for t := first; t <= evicted; t++ {
			if _, err := io.ReadFull(frames, frame); err != nil {
				return err
			}
			if err := a.frames.push(frame, t == first, c); err != nil {
				return err
			}
		}
		for t := range evicted {
			a.pushRecord(saved.step(t, b.config.ActionDims))
		}
		a.oldest += evicted
		for t := evicted; t < len(saved.Actions); t++ {
			if err := b.addWithFrame(actor, saved.step(t, b.config.ActionDims), frames, frame); err != nil {
				return err
			}
		}
		a.episodes.last().checksum = saved.Checksum
	}
	return b.restorePriorities(actor, state)
}

// addWithFrame adds a step with the next of the saved frames, if it has one.
func (b *Buffer) addWithFrame(actor int, step Step, frames io.Reader, scratch []byte) error {
	if !step.Terminal || !step.End {
		if _, err := io.ReadFull(frames, scratch); err != nil {
			return err
		}
		step.Frame = scratch
	}
	return b.Add(actor, step)
}

// Rejoin takes a simulator to where an actor stands, by playing its episode in progress again, if it has one. If that
// differs from the original, the error wraps [ErrDiverged]. The buffer does not change.
func (b *Buffer) Rejoin(actor int, simulator Simulator) error {
	if !b.Playing(actor) {
		return nil
	}
	config := b.config
	config.Actors, config.Window, config.Capacity, config.Prioritized = 1, 1, 2, false
	scratch, err := New(config)
	if err != nil {
		return err
	}
	defer scratch.Close()
	a := &b.actors[actor]
	return scratch.Restore(0, State{Episodes: []Episode{a.savedEpisode(a.episodes.end - 1)}}, simulator)
}

// Observation decodes the observation at which an actor that is playing stands.
func (b *Buffer) Observation(actor int, observation []byte) {
	a := &b.actors[actor]
	e := a.episodes.last()
	c := b.borrowCodec()
	defer b.codecs.Put(c)
	a.readStack(e, a.records.end-e.firstRecord, observation, b.config.Stack, c)
}
