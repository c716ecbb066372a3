package logging

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/dqn/dqn/internal/text/textfile"
)

// The limits of a line. The stack of gjson's check grows with each bracket that is open.
const (
	maxLineBytes = 16 << 20
	maxBrackets  = 100_000
)

// lenient accepts what encoding/json does, and more spellings of an integer.
var lenient = json.JoinOptions(
	jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), json.MatchCaseInsensitiveNames(true),
	json.WithUnmarshalers(json.UnmarshalFunc(unmarshalInt)),
)

// unmarshalInt also reads 32.0, as pandas writes an integer in a column with gaps.
func unmarshalInt(data []byte, n *int) error {
	var x float64
	if err := json.Unmarshal(data, &x); err != nil || x != math.Trunc(x) || math.Abs(x) > 1<<53 {
		return errors.New("expected a whole number")
	}
	*n = int(x)
	return nil
}

// Reader reads the rows of a log, also of one that is still being written. It passes over blank
// lines, and over the fields and row types of later versions, but for numbers that can be [Fields].
type Reader struct {
	lines   *bufio.Scanner
	types   map[string]reflect.Type // the wanted rows' structs, by the name of their type
	line    int                     // the number of the latest line, from 1
	unended bool                    // the latest line had no newline
	partial bool
	skim    func(rowType string, line []byte)
}

// NewReader returns a reader of the given row types, or of all if none is given.
func NewReader(log io.Reader, types ...string) *Reader {
	r := &Reader{lines: bufio.NewScanner(textfile.NewReader(log)), types: map[string]reflect.Type{}}
	r.lines.Buffer(nil, maxLineBytes)
	r.lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		r.unended = atEOF && !bytes.ContainsRune(data, '\n')
		return bufio.ScanLines(data, atEOF)
	})
	for _, row := range blankRows() {
		if len(types) == 0 || slices.Contains(types, row.rowType()) {
			r.types[row.rowType()] = reflect.TypeOf(row).Elem()
		}
	}
	return r
}

// Skim has the reader show visit each row of a type that it was not asked for, as a line of valid JSON.
// Picking a few fields from a line is much faster than decoding it. The line is valid only during the call.
func (r *Reader) Skim(visit func(rowType string, line []byte)) { r.skim = visit }

// Rows yields the rows that remain, each with a nil error. If a line cannot be read, it yields a nil row
// with an error that names the line, and stops. The end of the log is not an error.
func (r *Reader) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for r.lines.Scan() {
			r.line++
			row, err := r.decode(bytes.TrimSpace(r.lines.Bytes()))
			if err != nil {
				yield(nil, fmt.Errorf("line %d: %w", r.line, err))
				return
			}
			if row != nil && !yield(row, nil) {
				return
			}
		}
		if err := r.lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(nil, fmt.Errorf("line %d: longer than the limit of 16 MB", r.line+1))
		} else if err != nil {
			yield(nil, fmt.Errorf("line %d: %w", r.line+1, err))
		}
	}
}

// Partial reports whether the log ended in a half-written line, which was left out.
func (r *Reader) Partial() bool { return r.partial }

// decode parses a line. It returns no row and no error if the line is blank, half written or of a type that is
// not wanted. Most of a log's rows are not wanted, and gjson checks those several times faster than a decoder.
func (r *Reader) decode(line []byte) (Row, error) {
	switch {
	case len(line) == 0:
		return nil, nil
	case bytes.Count(line, []byte("["))+bytes.Count(line, []byte("{")) > maxBrackets:
		return nil, errors.New("its lists and objects exceed any row's in depth or number")
	case !gjson.ValidBytes(line):
		return nil, r.explain(line)
	case line[0] != '{':
		return nil, errors.New("expected one JSON object a line")
	}
	name := gjson.GetBytes(line, "type").Str
	if name == "" {
		return nil, errors.New(`the row has no "type"`)
	}
	rowType, wanted := r.types[name]
	if !wanted {
		if r.skim != nil {
			r.skim(name, line)
		}
		return nil, nil
	}
	row := reflect.New(rowType).Interface().(Row)
	if err := json.Unmarshal(line, row, lenient); err != nil {
		return nil, err
	}
	readFields(line, row)
	if config, ok := row.(*Config); ok && config.Format > Format {
		return nil, fmt.Errorf("the log has format %d, and this dqn reads up to %d; use a newer dqn", config.Format, Format)
	}
	return row, nil
}

// explain says what is wrong with a line that is not JSON, or returns nil if it is only half written.
func (r *Reader) explain(line []byte) error {
	switch {
	case !r.unended:
		return fmt.Errorf("expected one JSON object a line: %w", json.Unmarshal(line, new(jsontext.Value), lenient))
	case bytes.ContainsRune(line, '\r'):
		return errors.New("its rows end in CR alone; save the file with LF or CRLF")
	}
	r.partial = true
	return nil
}
