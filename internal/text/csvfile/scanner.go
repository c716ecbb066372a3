package csvfile

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	// maxTitleLines is how far into a file the header is looked for.
	maxTitleLines = 100
	maxLineBytes  = 16 << 20
)

// ErrNoHeader reports a text in which no line names a known column.
var ErrNoHeader = errors.New("found no header")

// Scanner reads a table of two or more columns row by row, so the table may have any size. It leaves out blank
// rows, and repeats of the header, which tables have that were joined end to end.
type Scanner struct {
	Header    Row
	Separator rune
	reader    *csv.Reader
}

// NewScanner finds a table's header. That is the first line that a comma, semicolon, tab or bar splits into two
// known names or, if there is none such, into one among others. Whatever precedes it is a title.
// If takesLine is not nil it is offered each line first, and those that it takes are no part of the table.
func NewScanner(text io.Reader, isKnown func(name string) bool, takesLine func(line []byte) bool) (*Scanner, error) {
	lines := &lineReader{lines: bufio.NewScanner(text), takesLine: takesLine}
	lines.lines.Buffer(nil, maxLineBytes)
	lines.lines.Split(splitLines)
	var first []string
	for len(first) < maxTitleLines && lines.scan() {
		first = append(first, string(lines.unread))
	}
	lines.unread = nil
	if err := lines.lines.Err(); err != nil {
		return nil, err
	}
	for _, wanted := range []int{2, 1} {
		for i, line := range first {
			for _, separator := range ",;\t|" {
				names, _ := newReader(strings.NewReader(line), separator).Read() // a title need not be CSV
				trim(names)
				if len(names) > 1 && count(names, isKnown) >= wanted {
					body := io.MultiReader(strings.NewReader(strings.Join(first[i+1:], "")), lines)
					return &Scanner{Header: Row{Line: i + 1, Cells: names}, Separator: separator, reader: newReader(body, separator)}, nil
				}
			}
		}
	}
	return nil, ErrNoHeader
}

// Next returns the next row, or [io.EOF] after the last.
func (s *Scanner) Next() (Row, error) {
	for {
		cells, err := s.reader.Read()
		if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			return Row{}, fmt.Errorf("line %d: %w", s.Header.Line+fault.StartLine, fault.Err)
		} else if err != nil {
			return Row{}, err
		}
		trim(cells)
		line, _ := s.reader.FieldPos(0)
		row, width := Row{Line: s.Header.Line + line, Cells: cells}, len(s.Header.Cells)
		switch {
		case row.Filled() == 0 || slices.EqualFunc(cells, s.Header.Cells, strings.EqualFold):
		case len(cells) > width && strings.Join(cells[width:], "") != "":
			return Row{}, fmt.Errorf("line %d: %d cells under a header of %d, on line %d; quote any cell that contains %q",
				row.Line, len(cells), width, s.Header.Line, s.Separator)
		default:
			return row, nil
		}
	}
}

// Read returns the header with at most so many of the next rows.
func (s *Scanner) Read(most int) (*Table, error) {
	t := &Table{Header: s.Header, Separator: s.Separator}
	for len(t.Rows) < most {
		row, err := s.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return t, err
		}
		t.Rows = append(t.Rows, row)
	}
	return t, nil
}

// lineReader passes on a text with each line ended by LF. A line that takesLine takes is left blank, so that
// the others keep their numbers.
type lineReader struct {
	lines     *bufio.Scanner
	takesLine func(line []byte) bool
	buffer    []byte
	unread    []byte // of the current line
}

func (r *lineReader) scan() bool {
	if !r.lines.Scan() {
		return false
	}
	line := bytes.Trim(r.lines.Bytes(), "\x00") // a crash can leave zeros at a file's end
	if r.takesLine != nil && r.takesLine(line) {
		line = nil
	}
	r.buffer = append(append(r.buffer[:0], line...), '\n')
	r.unread = r.buffer
	return true
}

func (r *lineReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 && !r.scan() {
		return 0, cmp.Or(r.lines.Err(), io.EOF)
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// splitLines is a [bufio.SplitFunc] for lines that end in LF, CRLF or CR.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end < 0 && atEOF && len(data) > 0:
		return len(data), data, nil
	case end < 0 || !atEOF && string(data[end:]) == "\r": // an LF may follow
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	}
	return end + 1, data[:end], nil
}
