package replay

import (
	"errors"
	"fmt"
	"sync"
)

// Config describes a [Buffer].
type Config struct {
	Capacity   int     // transitions, shared evenly among the actors
	Actors     int     // environments that add episodes in parallel
	FrameBytes int     // the size of every frame
	Stack      int     // frames in an observation
	Window     int     // n, the most steps in a return
	Gamma      float64 // the discount
	// Prioritized samples in proportion to what [Buffer.SetPriority] sets, instead of uniformly.
	Prioritized bool
	// ActionDims is the length of a continuous action, or 0 for discrete ones.
	ActionDims int
}

// share returns an actor's part of the capacity. The first Capacity % Actors actors hold one transition more.
func (c Config) share(actor int) int { return (c.Capacity + c.Actors - 1 - actor) / c.Actors }

// Step is an action and what followed from it.
type Step struct {
	Action int
	// Vector is a continuous action, exactly as the environment got it.
	Vector []float32
	// Reward is what the learner is to see. Score is the environment's own reward; it is not
	// stored, but [Buffer.Restore] verifies it.
	Reward float32
	Score  float64
	// Terminal says that a target must not bootstrap from the next state, and End that the episode
	// is over. A death is both, a time-out only End, and a lost life may be only Terminal.
	Terminal, End bool
	// Frame is the next frame. It may be nil only on a step that is both Terminal and End.
	Frame []byte
}

// Buffer holds the latest transitions of several actors.
//
// Start, Add and Restore may run at once for different actors. The methods that only read may run
// at once with each other, but not with those three or with SetPriority.
type Buffer struct {
	config Config
	n      int // the most steps in a return; see SetHorizon
	gamma  float64
	actors []actorBuffer
	codecs sync.Pool // of *codec
}

// New returns an empty buffer. Its memory grows as it fills, and only Close gives it back.
func New(config Config) (*Buffer, error) {
	if min(config.Actors, config.FrameBytes, config.Stack, config.Window) < 1 {
		return nil, fmt.Errorf("replay: Actors, FrameBytes, Stack and Window must be positive in %+v", config)
	}
	if least := config.Actors * (config.Window + 1); config.Capacity < least {
		return nil, fmt.Errorf("replay: a capacity of %d is below actors × (window + 1) = %d", config.Capacity, least)
	}
	if !(config.Gamma >= 0 && config.Gamma <= 1) {
		return nil, fmt.Errorf("replay: a discount of %v is outside 0 to 1", config.Gamma)
	}
	b := &Buffer{config: config, n: config.Window, gamma: config.Gamma, actors: make([]actorBuffer, config.Actors)}
	for actor := range b.actors {
		a := &b.actors[actor]
		a.capacity = config.share(actor)
		a.frames, a.vectors.dims = newFrameStore(config.FrameBytes), config.ActionDims
		if config.Prioritized {
			a.priorities, a.maxPriority = make(sumTree, 2*a.capacity), 1
		}
	}
	b.codecs.New = func() any { return newCodec(config.FrameBytes) }
	return b, nil
}

// borrowCodec returns a codec for the frames of one actor, which must be put back into b.codecs.
func (b *Buffer) borrowCodec() *codec {
	c := b.codecs.Get().(*codec)
	c.keyNumber = noKey
	return c
}

// Start begins an actor's next episode, on the given level and with its first frame.
func (b *Buffer) Start(actor, level int, frame []byte) error {
	if b.actors[actor].playing() {
		return fmt.Errorf("replay: actor %d starts an episode before its last has ended", actor)
	}
	if err := b.checkFrame(frame); err != nil {
		return err
	}
	c := b.borrowCodec()
	defer b.codecs.Put(c)
	return b.actors[actor].start(level, frame, c)
}

// Add appends a step to an actor's episode. If the actor's share of the capacity is full, its
// oldest transition is evicted.
func (b *Buffer) Add(actor int, step Step) error {
	if !b.actors[actor].playing() {
		return fmt.Errorf("replay: actor %d adds a step outside an episode", actor)
	}
	if len(step.Vector) != b.config.ActionDims {
		return fmt.Errorf("replay: an action has %d dimensions, not %d", len(step.Vector), b.config.ActionDims)
	}
	if step.Frame != nil {
		if err := b.checkFrame(step.Frame); err != nil {
			return err
		}
	} else if !step.Terminal || !step.End {
		return errors.New("replay: only a step that is both Terminal and End may lack its next frame")
	}
	c := b.borrowCodec()
	defer b.codecs.Put(c)
	return b.actors[actor].add(step, &b.config, c)
}

func (b *Buffer) checkFrame(frame []byte) error {
	if len(frame) != b.config.FrameBytes {
		return fmt.Errorf("replay: a frame has %d bytes, not %d", len(frame), b.config.FrameBytes)
	}
	return nil
}

// Playing reports whether an actor has started an episode that has not ended.
func (b *Buffer) Playing(actor int) bool { return b.actors[actor].playing() }

// Len returns the number of transitions held.
func (b *Buffer) Len() int { return b.sum((*actorBuffer).len) }

// Ready returns the number of transitions that can be sampled: those whose window is complete.
func (b *Buffer) Ready() int { return b.sum((*actorBuffer).ready) }

// Bytes returns the memory in use for frames and their metadata.
func (b *Buffer) Bytes() int { return b.sum((*actorBuffer).bytes) }

// sum adds up a quantity over the actors.
func (b *Buffer) sum(measure func(*actorBuffer) int) int {
	total := 0
	for i := range b.actors {
		total += measure(&b.actors[i])
	}
	return total
}

// LevelCounts returns the number of transitions held from each level.
func (b *Buffer) LevelCounts() map[int]int {
	counts := map[int]int{}
	for i := range b.actors {
		a := &b.actors[i]
		for number := a.episodes.first; number < a.episodes.end; number++ {
			first, end := a.span(number)
			if held := end - max(first, a.oldest); held > 0 {
				counts[a.episodes.at(number).level] += held
			}
		}
	}
	return counts
}

// Close releases the frames. The buffer must not be used afterwards.
func (b *Buffer) Close() {
	for i := range b.actors {
		frames := &b.actors[i].frames
		frames.releaseChunksBefore(frames.chunks.end)
	}
	b.actors = nil
}
