package replay

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"unsafe"
)

// actorBuffer is one actor's part of the buffer. Keeping actors apart makes the steps of every
// n-step window consecutive, and lets actors store and restore in parallel.
//
// Steps, episodes and frames are each numbered in order of arrival, and keep their numbers when older
// ones are evicted. A transition has the number of its first step.
type actorBuffer struct {
	capacity int
	frames   frameStore
	episodes queue[episode]
	// records has one entry for each step. It reaches back past the oldest transition to the start of
	// its episode, whose actions State needs.
	records    queue[record]
	vectors    vectorStore // numbered as the records are
	oldest     int         // the number of the oldest transition held
	incomplete int         // how many of the newest transitions still await the rest of their n steps

	// priorities is nil unless the buffer is prioritised. A transition's leaf is its number modulo the
	// capacity, and is zero while the transition is incomplete, so that it cannot be sampled.
	priorities  sumTree
	maxPriority float32 // the largest so far, which each new transition gets
}

type episode struct {
	level       int
	firstRecord int
	firstFrame  int
	checksum    uint32 // of its frames and scores so far
	ended       bool
}

// record is one step, without its frame.
type record struct {
	episode  int
	reward   float32
	action   int32
	terminal bool
	end      bool
}

func (a *actorBuffer) len() int { return a.records.end - a.oldest }

// ready returns the number of transitions that can be sampled.
func (a *actorBuffer) ready() int { return a.len() - a.incomplete }

func (a *actorBuffer) playing() bool { return a.episodes.len() > 0 && !a.episodes.last().ended }

func (a *actorBuffer) start(level int, frame []byte, c *codec) error {
	a.episodes.push(episode{
		level:       level,
		firstRecord: a.records.end,
		firstFrame:  a.frames.index.end,
		checksum:    crc32.ChecksumIEEE(frame),
	})
	return a.frames.push(frame, true, c)
}

func (a *actorBuffer) add(step Step, config *Config, c *codec) error {
	if step.Frame != nil {
		if err := a.frames.push(step.Frame, false, c); err != nil {
			return err
		}
	}
	current := a.episodes.last()
	current.ended = step.End
	score := binary.LittleEndian.AppendUint64(nil, math.Float64bits(step.Score))
	current.checksum = crc32.Update(current.checksum, crc32.IEEETable, score)
	current.checksum = crc32.Update(current.checksum, crc32.IEEETable, step.Frame)

	a.pushRecord(step)

	// This step completes the transition that began n steps ago. A terminal or last step completes all.
	newest := a.records.end - 1
	firstIncomplete := newest - a.incomplete
	a.incomplete = min(a.incomplete+1, config.Window-1)
	if step.Terminal || step.End {
		a.incomplete = 0
	}
	if a.priorities != nil {
		a.priorities.set(newest%a.capacity, 0)
		for number := firstIncomplete; number <= newest-a.incomplete; number++ {
			a.priorities.set(number%a.capacity, float64(a.maxPriority))
		}
	}
	if a.len() > a.capacity {
		a.evictOldest(config.Stack)
	}
	return nil
}

// pushRecord adds a step to the latest episode, without its frame.
func (a *actorBuffer) pushRecord(step Step) {
	a.vectors.put(a.records.end, step.Vector)
	a.records.push(record{
		episode: a.episodes.end - 1, reward: step.Reward, action: int32(step.Action), terminal: step.Terminal, end: step.End,
	})
}

// evictOldest drops one transition, along with the episodes, records and frames that only it needed.
// The next transition's observation still needs the stack − 1 frames before its own.
func (a *actorBuffer) evictOldest(stack int) {
	a.oldest++
	a.episodes.first = a.records.at(a.oldest).episode
	e := a.episodes.at(a.episodes.first)
	a.records.first = e.firstRecord
	a.vectors.keepFrom(e.firstRecord)
	t := a.oldest - e.firstRecord
	a.frames.keepFrom(e.frame(t - (stack - 1)))
}

// frame returns the number of the episode's frame at time t. A negative t gives its first frame.
func (e *episode) frame(t int) int { return e.firstFrame + max(t, 0) }

// frameOf returns the number of the frame at which a step was chosen.
func (a *actorBuffer) frameOf(step int) int {
	e := a.episodes.at(a.records.at(step).episode)
	return e.frame(step - e.firstRecord)
}

// readStack decodes the frames up to time t of an episode, oldest first.
func (a *actorBuffer) readStack(e *episode, t int, dst []byte, stack int, c *codec) {
	frameBytes := len(c.key)
	for i := range stack {
		age := stack - 1 - i
		a.frames.read(e.frame(t-age), dst[i*frameBytes:][:frameBytes], c)
	}
}

func (a *actorBuffer) bytes() int {
	return a.frames.bytes() + a.vectors.bytes() + 8*len(a.priorities) +
		len(a.records.ring)*int(unsafe.Sizeof(record{})) +
		len(a.episodes.ring)*int(unsafe.Sizeof(episode{}))
}

// span returns the numbers of an episode's records, as first … end − 1.
func (a *actorBuffer) span(episode int) (first, end int) {
	end = a.records.end
	if episode+1 < a.episodes.end {
		end = a.episodes.at(episode + 1).firstRecord
	}
	return a.episodes.at(episode).firstRecord, end
}
