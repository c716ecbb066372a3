package gym

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/dqn/dqn/envwrap"
)

// All numbers are little-endian. A batch is a uint32 count, and for each request a uint32 operation,
// a uint32 slot that names the environment, and an int64 level or action. In a vectorRequest that number
// counts the float32s that follow it. Each request gets a reply, in order: the magic, uint32 flags, a
// uint32 length, a float64 reward, and data of that length. The data is a frame, and with reportsFlag then
// a float64 for each key of a step's Info, which is NaN where there is nothing to report.
//
// On starting, the worker sends one reply that answers no request, and holds an [Info] or a [Report] as
// JSON. Replies with busyFlag may come before any other, and say only that the worker is alive. A reply
// with failedFlag holds an error message in place of a frame, and is the worker's last.
const (
	startRequest = iota
	stepRequest
	closeRequest
	vectorRequest
)

const (
	terminalFlag = 1 << iota
	timeoutFlag
	lifeLostFlag
	failedFlag
	reportsFlag
	busyFlag
)

const (
	magic         = "dqn1"
	maxFrameBytes = 16 << 20
)

var errGarbled = errors.New("something else wrote to the Python worker's descriptor 4, or a frame is over the limit of 16 MB")

// call is one request, and room for its reply.
type call struct {
	operation, slot uint32
	argument        int
	vector          []float32 // of a vectorRequest
	reply           reply
	answered        bool // the worker's mutex guards it
}

func appendBatch(data []byte, calls []*call) []byte {
	data = binary.LittleEndian.AppendUint32(data, uint32(len(calls)))
	for _, c := range calls {
		data = binary.LittleEndian.AppendUint32(data, c.operation)
		data = binary.LittleEndian.AppendUint32(data, c.slot)
		data = binary.LittleEndian.AppendUint64(data, uint64(c.argument))
		if c.operation == vectorRequest {
			for _, x := range c.vector {
				data = binary.LittleEndian.AppendUint32(data, math.Float32bits(x))
			}
		}
	}
	return data
}

type reply struct {
	head   [20]byte
	flags  uint32
	reward float64
	data   []byte
}

// failure is an error that the Python worker reported itself.
type failure string

func (f failure) Error() string { return string(f) }

// read reads the next reply that is more than a sign of life.
func (r *reply) read(from io.Reader) error {
	for {
		if err := r.readOne(from); err != nil || r.flags&busyFlag == 0 {
			return err
		}
	}
}

func (r *reply) readOne(from io.Reader) error {
	head := r.head[:]
	if _, err := io.ReadFull(from, head); err != nil {
		return err
	}
	magicField, flagsField, sizeField, rewardField := head[:4], head[4:8], head[8:12], head[12:]
	size := binary.LittleEndian.Uint32(sizeField)
	if string(magicField) != magic || size > maxFrameBytes {
		return errGarbled
	}
	r.flags = binary.LittleEndian.Uint32(flagsField)
	r.reward = math.Float64frombits(binary.LittleEndian.Uint64(rewardField))
	r.data = slices.Grow(r.data[:0], int(size))[:size]
	if _, err := io.ReadFull(from, r.data); err != nil {
		return err
	}
	if r.flags&failedFlag != 0 {
		return failure(r.data)
	}
	return nil
}

// step returns the reply as a step whose Info may have the given keys.
func (r *reply) step(infoKeys []string) envwrap.Step {
	step := envwrap.Step{Frame: r.data, Reward: r.reward, LifeLost: r.flags&lifeLostFlag != 0}
	if frameBytes := len(r.data) - 8*len(infoKeys); r.flags&reportsFlag != 0 && frameBytes >= 0 {
		step.Frame, step.Info = r.data[:frameBytes], map[string]float64{}
		for i, key := range infoKeys {
			if x := math.Float64frombits(binary.LittleEndian.Uint64(r.data[frameBytes+8*i:])); !math.IsNaN(x) && !math.IsInf(x, 0) {
				step.Info[key] = x
			}
		}
	}
	switch {
	case r.flags&terminalFlag != 0:
		step.End = envwrap.Terminal
	case r.flags&timeoutFlag != 0:
		step.End = envwrap.Timeout
	}
	return step
}
