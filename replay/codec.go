package replay

import (
	"crypto/subtle"
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/klauspost/compress/s2"
)

// blockBytes is the size of the pieces in which a frame is compared with its key frame.
const blockBytes = 32

type block = [blockBytes]byte

// codec encodes and decodes frames. Actors borrow one from their buffer, so that its memory is likely to be in the
// processor's cache.
//
// A delta holds a bit for each block of a frame, which is set if that differs from the key frame's, and then the XOR of
// each such pair of blocks, all compressed by S2. Most blocks are alike, and S2 would spend most of its time on them.
type codec struct {
	xor          []byte // of a frame and its key frame, padded with zeros to a multiple of eight blocks
	changes      []byte // a delta that is not compressed
	alone, delta []byte // a frame compressed in either way

	// key is the key frame that was decoded last. The frames of one transition mostly share theirs, and it takes far
	// longer to decode than they do.
	key       []byte
	keyNumber int // among its actor's frames, or noKey
}

const noKey = -1

func newCodec(frameBytes int) *codec {
	bitBytes := (frameBytes + 8*blockBytes - 1) / (8 * blockBytes)
	padded := bitBytes * 8 * blockBytes
	worst := s2.MaxEncodedLen(bitBytes + padded)
	return &codec{
		xor:     make([]byte, padded),
		changes: make([]byte, bitBytes+padded),
		alone:   make([]byte, worst),
		delta:   make([]byte, worst),
		key:     make([]byte, frameBytes),
	}
}

// encodeAlone returns a frame compressed, or as it is if that is no longer, as with most vectors of floats.
func (c *codec) encodeAlone(frame []byte) []byte {
	if encoded := s2.Encode(c.alone, frame); len(encoded) < len(frame) {
		return encoded
	}
	return frame
}

// decodeAlone is the inverse of encodeAlone.
func decodeAlone(frame, encoded []byte) {
	if len(encoded) == len(frame) {
		copy(frame, encoded)
	} else {
		decompress(frame, encoded)
	}
}

// encodeDelta returns a frame's delta from a key frame.
func (c *codec) encodeDelta(frame, key []byte) []byte {
	subtle.XORBytes(c.xor, frame, key)
	size := c.bitBytes()
	for i := range c.bitBytes() {
		changed := byte(0)
		for bit := range 8 {
			if xor := (*block)(c.xor[(8*i+bit)*blockBytes:]); !isZero(xor) {
				changed |= 1 << bit
				*(*block)(c.changes[size:]) = *xor
				size += blockBytes
			}
		}
		c.changes[i] = changed
	}
	return s2.Encode(c.delta, c.changes[:size])
}

// decodeDelta is the inverse of encodeDelta, for the key frame c.key.
func (c *codec) decodeDelta(frame, encoded []byte) {
	decompress(c.changes, encoded)
	clear(c.xor)
	next := c.bitBytes()
	for i, changed := range c.changes[:c.bitBytes()] {
		for ; changed != 0; changed &= changed - 1 { // clears the lowest bit that is set
			bit := bits.TrailingZeros8(changed)
			*(*block)(c.xor[(8*i+bit)*blockBytes:]) = block(c.changes[next:])
			next += blockBytes
		}
	}
	subtle.XORBytes(frame, c.key, c.xor)
}

// bitBytes returns the size of the bits with which a delta begins.
func (c *codec) bitBytes() int { return len(c.xor) / (8 * blockBytes) }

func isZero(b *block) bool {
	order := binary.LittleEndian
	return order.Uint64(b[:])|order.Uint64(b[8:])|order.Uint64(b[16:])|order.Uint64(b[24:]) == 0
}

// decompress decodes S2's bytes into the start of dst, which must be long enough.
func decompress(dst, encoded []byte) {
	if _, err := s2.Decode(dst, encoded); err != nil {
		panic(fmt.Sprintf("replay: a stored frame was overwritten: %v", err))
	}
}
