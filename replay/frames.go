package replay

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	keyEvery      = 32 // the most frames from one key frame to the next
	minChunkBytes = 256 << 10
)

// frameStore holds one actor's frames in order of arrival. Each is compressed either as a delta from
// the latest key frame, or alone, which makes it the next key frame. So a read decodes at most twice.
//
// The bytes lie in chunks mapped outside Go's heap. On the heap, the collector would let garbage
// grow to the size of the replay before it ran, and so double the resident memory.
type frameStore struct {
	index      queue[frameEntry]
	chunks     queue[[]byte]
	chunkBytes int
	end        int // where the next frame goes, as an offset that also counts the released chunks

	key        []byte // the latest key frame, decoded
	keyNumber  int
	keySize    int // as it is stored
	keysInARow int // how many of the latest frames are key frames
}

// frameEntry says where a frame's bytes lie, and how to decode them.
type frameEntry struct {
	offset   int
	size     uint32
	sinceKey uint8 // frames back to its key frame, or 0 if it is one
}

func newFrameStore(frameBytes int) frameStore {
	return frameStore{chunkBytes: max(minChunkBytes, 16*frameBytes), key: make([]byte, frameBytes)}
}

// push stores a frame under the next number.
func (s *frameStore) push(frame []byte, startsEpisode bool, c *codec) error {
	encoded, isKey := s.encode(frame, startsEpisode, c)
	if mapped := s.chunks.end * s.chunkBytes; s.end+len(encoded) > mapped {
		chunk, err := unix.Mmap(-1, 0, s.chunkBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
		if err != nil {
			return fmt.Errorf("replay: no memory for more frames: %w", err)
		}
		s.chunks.push(chunk)
		s.end = mapped
	}
	if isKey {
		copy(s.key, frame)
		s.keyNumber, s.keySize = s.index.end, len(encoded)
		s.keysInARow++
	} else {
		s.keysInARow = 0
	}
	entry := frameEntry{offset: s.end, size: uint32(len(encoded)), sinceKey: uint8(s.index.end - s.keyNumber)}
	s.end += copy(s.encoded(entry), encoded)
	s.index.push(entry)
	return nil
}

// encode returns the next frame as a delta or alone, whichever is smaller. Alone it would be about as large as its key
// frame, so where the delta is clearly smaller than that, the slower encoding is not tried.
func (s *frameStore) encode(frame []byte, startsEpisode bool, c *codec) (encoded []byte, isKey bool) {
	// In a game that keeps scrolling a delta never wins, so there only every fourth is tried.
	scrolling := s.keysInARow > 8 && s.keysInARow%4 != 0
	if startsEpisode || scrolling || s.index.end-s.keyNumber == keyEvery {
		return c.encodeAlone(frame), true
	}
	delta := c.encodeDelta(frame, s.key)
	if len(delta) < s.keySize*3/4 {
		return delta, false
	}
	if alone := c.encodeAlone(frame); len(alone) <= len(delta) {
		return alone, true
	}
	return delta, false
}

// read decodes a frame into dst.
func (s *frameStore) read(number int, dst []byte, c *codec) {
	entry := *s.index.at(number)
	if entry.sinceKey == 0 {
		decodeAlone(dst, s.encoded(entry))
		return
	}
	if keyNumber := number - int(entry.sinceKey); c.keyNumber != keyNumber {
		decodeAlone(c.key, s.encoded(*s.index.at(keyNumber)))
		c.keyNumber = keyNumber
	}
	c.decodeDelta(dst, s.encoded(entry))
}

// encoded returns the part of a chunk that holds a frame.
func (s *frameStore) encoded(entry frameEntry) []byte {
	chunk := *s.chunks.at(entry.offset / s.chunkBytes)
	start := entry.offset % s.chunkBytes
	return chunk[start:][:entry.size]
}

// keepFrom drops the frames before this number's key frame, and releases the chunks that they leave empty.
func (s *frameStore) keepFrom(number int) {
	s.index.first = number - int(s.index.at(number).sinceKey)
	s.releaseChunksBefore(s.index.at(s.index.first).offset / s.chunkBytes)
}

func (s *frameStore) releaseChunksBefore(number int) {
	for ; s.chunks.first < number; s.chunks.first++ {
		_ = unix.Munmap(*s.chunks.at(s.chunks.first)) // fails only for a slice that Mmap did not give
	}
}

// bytes returns the memory in use, from the start of the oldest chunk.
func (s *frameStore) bytes() int {
	return s.end - s.chunks.first*s.chunkBytes + len(s.index.ring)*int(unsafe.Sizeof(frameEntry{}))
}
