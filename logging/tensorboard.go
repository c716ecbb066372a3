package logging

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"
	"math/bits"
	"path"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// Field numbers of TensorBoard's event.proto, summary.proto and tensor.proto.
const (
	eventWallTime    = 1
	eventStep        = 2
	eventFileVersion = 3
	eventSummary     = 5
	summaryValue     = 1
	valueTag         = 1
	valueSimple      = 2
	valueTensor      = 8
	tensorType       = 1
	tensorContent    = 4
	tensorFloats     = 5
	tensorDoubles    = 6
)

// TensorBoard writes rows as the scalars of an event file, whose name must contain "tfevents" for
// TensorBoard to find it. Each record reaches the underlying writer whole, in one call.
type TensorBoard struct {
	w       io.Writer
	started float64 // Unix seconds
}

// NewTensorBoard writes the record that begins an event file. A row's wall time is started plus
// its Time.
func NewTensorBoard(w io.Writer, started time.Time) (*TensorBoard, error) {
	t := &TensorBoard{w, float64(started.UnixMilli()) / 1000}
	if err := t.writeEvent(&Header{}, eventFileVersion, []byte("brain.Event:2")); err != nil {
		return nil, err
	}
	return t, nil
}

// Write writes a row's scalars, as [EachScalar] names them, as one event. It passes over config, episode,
// lost and level rows. A confusion row's tags are just confusion/FIELD, so that TensorBoard draws the splits in one
// chart: give each split's rows to a file of its own.
func (t *TensorBoard) Write(row Row) error {
	switch row.(type) {
	case *Config, *Episode, *Lost, *Level:
		return nil
	}
	var summary []byte
	err := EachScalar(row, func(tag string, value float64) {
		if _, ok := row.(*Confusion); ok {
			tag = "confusion/" + path.Base(tag)
		}
		scalar := appendField(nil, valueTag, []byte(tag))
		scalar = protowire.AppendTag(scalar, valueSimple, protowire.Fixed32Type)
		scalar = protowire.AppendFixed32(scalar, math.Float32bits(float32(value)))
		summary = appendField(summary, summaryValue, scalar)
	})
	if err != nil || len(summary) == 0 {
		return err
	}
	return t.writeEvent(row.Head(), eventSummary, summary)
}

// appendField appends a length-delimited field, such as a string or a nested message.
func appendField(message []byte, field protowire.Number, content []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, field, protowire.BytesType), content)
}

// writeEvent writes an Event message with a row's time and step, and one more field.
func (t *TensorBoard) writeEvent(at *Header, field protowire.Number, content []byte) error {
	event := protowire.AppendTag(nil, eventWallTime, protowire.Fixed64Type)
	event = protowire.AppendFixed64(event, math.Float64bits(t.started+at.Time))
	if at.Step != 0 { // proto3 leaves out a zero
		event = protowire.AppendTag(event, eventStep, protowire.VarintType)
		event = protowire.AppendVarint(event, uint64(at.Step))
	}
	event = appendField(event, field, content)
	_, err := t.w.Write(record(event))
	return err
}

// record frames a message as a TFRecord: its length and then the message, each followed by its checksum.
func record(message []byte) []byte {
	return appendChecked(appendChecked(nil, binary.LittleEndian.AppendUint64(nil, uint64(len(message)))), message)
}

// appendChecked appends data and its checksum.
func appendChecked(dst, data []byte) []byte {
	return binary.LittleEndian.AppendUint32(append(dst, data...), checksum(data))
}

// checksum returns the CRC-32C of data, masked as TFRecord defines it.
func checksum(data []byte) uint32 {
	return bits.RotateLeft32(crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)), -15) + 0xa282ead8
}
