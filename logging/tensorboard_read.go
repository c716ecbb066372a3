package logging

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	// A TFRecord is a length of 8 bytes and its checksum, then a message and its checksum.
	recordHeadBytes, checksumBytes = 12, 4
	// maxEventBytes is the size of the largest event that is read. Larger ones hold pictures or videos, and are passed over.
	maxEventBytes = 1 << 20

	tensorStrings = 8 // a field number of tensor.proto
)

// ReadTensorBoard visits the scalars of an event file, whichever tool wrote it. It passes over images,
// histograms and text. It also passes over what a crash can leave, such as a half-written event or a stretch
// of zeros, and reports whether there was any such damage.
func ReadTensorBoard(r io.Reader, visit func(tag string, step int, value float64)) (partial bool, err error) {
	return readSummaries(r, func(step int, value message) {
		if x, ok := scalarOf(value); ok {
			visit(string(value.bytes(valueTag)), step, x)
		}
	})
}

// ReadTensorBoardText is [ReadTensorBoard] for the texts of an event file.
func ReadTensorBoardText(r io.Reader, visit func(tag, text string)) (partial bool, err error) {
	return readSummaries(r, func(_ int, value message) {
		if text := message(value.bytes(valueTensor)).bytes(tensorStrings); len(text) > 0 {
			visit(string(value.bytes(valueTag)), string(text))
		}
	})
}

// readSummaries visits each value of each event's summary.
func readSummaries(r io.Reader, visit func(step int, value message)) (partial bool, err error) {
	records := recordReader{file: bufio.NewReaderSize(r, recordHeadBytes+maxEventBytes+checksumBytes)}
	for {
		event, err := records.next()
		switch {
		case errors.Is(err, io.EOF) && records.found == 0 && records.foreignBytes:
			return false, errors.New("no event has the right checksum: the file is damaged, or is not TensorBoard's")
		case errors.Is(err, io.EOF):
			return records.damaged, nil
		case err != nil:
			return false, fmt.Errorf("event %d: %w", records.found+1, err)
		}
		step := event.integer(eventStep)
		for number, value := range message(event.bytes(eventSummary)).fields {
			if number == summaryValue {
				visit(step, value)
			}
		}
	}
}

// recordReader finds the intact records of a file.
type recordReader struct {
	file         *bufio.Reader
	found        int
	damaged      bool // some bytes belonged to no intact record
	foreignBytes bool // and were neither zeros nor the start of a record
}

// next returns the next intact record's message, which is valid until the next call. After damage it goes on
// byte by byte, until the checksums hold again.
func (r *recordReader) next() (message, error) {
	for {
		head, err := r.file.Peek(recordHeadBytes)
		if err != nil {
			r.damaged = r.damaged || len(head) > 0
			return nil, err
		}
		size := binary.LittleEndian.Uint64(head)
		switch {
		case !isIntact(head):
			r.foreignBytes = r.foreignBytes || head[0] != 0
		case size > maxEventBytes:
			if _, err := r.file.Discard(recordHeadBytes + int(min(size, math.MaxInt32)) + checksumBytes); err != nil {
				r.damaged = true
				return nil, err
			}
			continue
		default:
			record, err := r.file.Peek(recordHeadBytes + int(size) + checksumBytes)
			if err != nil {
				r.damaged = true
				return nil, err
			}
			if body := record[recordHeadBytes:]; isIntact(body) {
				r.found++
				_, err := r.file.Discard(len(record))
				return body[:size], err
			}
		}
		r.damaged = true
		if _, err := r.file.Discard(1); err != nil {
			return nil, err
		}
	}
}

// isIntact reports whether some bytes end in the checksum of the rest.
func isIntact(checked []byte) bool {
	end := len(checked) - checksumBytes
	return checksum(checked[:end]) == binary.LittleEndian.Uint32(checked[end:])
}

// message is an encoded protocol buffer.
type message []byte

// fields yields the encoded value of each field, without the length that precedes some. It ends where the
// bytes stop being a message.
func (m message) fields(yield func(protowire.Number, []byte) bool) {
	for len(m) > 0 {
		number, kind, size := protowire.ConsumeField(m)
		if size < 0 {
			return
		}
		_, _, tagSize := protowire.ConsumeTag(m)
		value := m[tagSize:size]
		if kind == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
		}
		if !yield(number, value) {
			return
		}
		m = m[size:]
	}
}

// bytes returns all the values of some fields, joined. That is also how repeated numbers are packed.
func (m message) bytes(wanted ...protowire.Number) (joined []byte) {
	for number, value := range m.fields {
		switch {
		case !slices.Contains(wanted, number):
		case joined == nil:
			joined = slices.Clip(value) // so that appending copies it
		default:
			joined = append(joined, value...)
		}
	}
	return joined
}

func (m message) integer(field protowire.Number) int {
	n, _ := protowire.ConsumeVarint(m.bytes(field)) // an absent field is 0
	return int(n)
}

// scalarOf returns the number in a summary's value. PyTorch stores it directly, and TensorFlow 2 as a tensor
// of one element.
func scalarOf(value message) (float64, bool) {
	const float32Type, float64Type = 1, 2
	data, dataType := value.bytes(valueSimple), float32Type
	if len(data) == 0 {
		tensor := message(value.bytes(valueTensor))
		data, dataType = tensor.bytes(tensorContent, tensorFloats, tensorDoubles), tensor.integer(tensorType)
	}
	switch {
	case dataType == float32Type && len(data) == 4:
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(data))), true
	case dataType == float64Type && len(data) == 8:
		return math.Float64frombits(binary.LittleEndian.Uint64(data)), true
	}
	return 0, false
}
