package replay

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"unsafe"
)

// lane is one actor's share of the buffer. Keeping actors apart makes every window a run of
// neighbours, and lets actors store and restore in parallel.
type lane struct {
	capacity int
	frames   frameStore
	episodes queue[episode]
	// records reaches back to the start of the oldest episode, whose actions State needs.
	// The transitions held are those from oldest on, and the newest few have an open window.
	records      queue[record]
	oldest, open int

	// A transition's leaf is its number modulo the capacity. It is zero while the window is open.
	priorities  sumTree // nil unless the buffer is prioritized
	topPriority float32
}

type episode struct {
	level       int
	firstRecord int
	firstFrame  int
	checksum    uint32 // of its frames and scores so far
	ended       bool
}

type record struct {
	episode  int
	reward   float32
	action   int32
	terminal bool
	end      bool
}

func (l *lane) len() int { return l.records.end - l.oldest }

func (l *lane) ready() int { return l.len() - l.open }

func (l *lane) playing() bool { return l.episodes.len() > 0 && !l.episodes.last().ended }

func (l *lane) start(level int, frame []byte) error {
	l.episodes.push(episode{
		level:       level,
		firstRecord: l.records.end,
		firstFrame:  l.frames.index.end,
		checksum:    crc32.ChecksumIEEE(frame),
	})
	return l.frames.push(frame, true)
}

func (l *lane) add(step Step, config *Config) error {
	if step.Frame != nil {
		if err := l.frames.push(step.Frame, false); err != nil {
			return err
		}
	}
	current := l.episodes.last()
	current.ended = step.End
	score := binary.LittleEndian.AppendUint64(nil, math.Float64bits(step.Score))
	current.checksum = crc32.Update(crc32.Update(current.checksum, crc32.IEEETable, score), crc32.IEEETable, step.Frame)

	l.records.push(record{l.episodes.end - 1, step.Reward, int32(step.Action), step.Terminal, step.End})
	waiting := l.open + 1
	l.open = min(waiting, config.Window-1)
	if step.Terminal || step.End {
		l.open = 0
	}
	if l.priorities != nil {
		l.priorities.set((l.records.end-1)%l.capacity, 0)
		for number := l.records.end - waiting; number < l.records.end-l.open; number++ {
			l.priorities.set(number%l.capacity, float64(l.topPriority))
		}
	}
	if l.len() > l.capacity {
		l.evictOldest(config.Stack)
	}
	return nil
}

func (l *lane) evictOldest(stack int) {
	l.oldest++
	l.episodes.first = l.records.at(l.oldest).episode
	e := l.episodes.at(l.episodes.first)
	l.records.first = e.firstRecord
	l.frames.keepFrom(e.frame(l.oldest - e.firstRecord - (stack - 1)))
}

// frame returns the number of the episode's frame at time t. Before its start, that is its first.
func (e *episode) frame(t int) int { return e.firstFrame + max(t, 0) }

// readStack decodes the frames up to time t of an episode, oldest first.
func (l *lane) readStack(e *episode, t int, dst, scratch []byte) {
	size := len(scratch)
	depth := len(dst) / size
	for i := range depth {
		l.frames.read(e.frame(t-(depth-1-i)), dst[i*size:][:size], scratch)
	}
}

func (l *lane) bytes() int {
	return l.frames.bytes() + 8*len(l.priorities) +
		len(l.records.ring)*int(unsafe.Sizeof(record{})) +
		len(l.episodes.ring)*int(unsafe.Sizeof(episode{}))
}

// span returns the numbers of an episode's records, as first … end − 1.
func (l *lane) span(episode int) (first, end int) {
	end = l.records.end
	if episode+1 < l.episodes.end {
		end = l.episodes.at(episode + 1).firstRecord
	}
	return l.episodes.at(episode).firstRecord, end
}
