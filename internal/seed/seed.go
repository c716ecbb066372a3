// Package seed derives every random stream of a run from its one seed.
//
// A stream is named by its consumer and by the moment of use, as in ("actor", step, i). It is made
// when needed and then dropped. So no consumer can disturb another, and a checkpoint has no
// generator to save.
package seed

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
)

// Seed is the root of a run's randomness.
type Seed int

// Stream returns the generator of one consumer at one place. Equal arguments give equal streams.
func (s Seed) Stream(consumer string, place ...int) *rand.Rand {
	key := binary.LittleEndian.AppendUint64(make([]byte, 0, 64), uint64(s))
	key = append(append(key, consumer...), 0)
	for _, index := range place {
		key = binary.LittleEndian.AppendUint64(key, uint64(index))
	}
	hash := sha256.Sum256(key)
	return rand.New(rand.NewPCG(binary.LittleEndian.Uint64(hash[:8]), binary.LittleEndian.Uint64(hash[8:])))
}
