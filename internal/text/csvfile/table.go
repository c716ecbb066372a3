// Package csvfile reads tables as people and spreadsheets save them: with any usual separator, below a title,
// and with a decimal point or a decimal comma. An error that concerns one place begins "line N: ".
package csvfile

import (
	"encoding/csv"
	"io"
	"math"
	"strings"
)

// Table is a header and the rows below it.
type Table struct {
	Header    Row
	Rows      []Row
	Separator rune
}

// Row holds the cells of a line, without the space around them.
type Row struct {
	Line  int
	Cells []string
}

// Cell returns a column's cell, which is empty if the row ends sooner.
func (r Row) Cell(column int) string {
	if column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

// WithLF returns a text with each line ended by LF, whether it had that, CRLF or CR.
func WithLF(text string) string { return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text) }

// Parse reads a whole table, as a [Scanner] finds it.
func Parse(text string, isKnown func(name string) bool) (*Table, error) {
	s, err := NewScanner(strings.NewReader(text), isKnown, nil)
	if err != nil {
		return nil, err
	}
	return s.Read(math.MaxInt)
}

// Filled counts the cells that are not empty.
func (r Row) Filled() int { return count(r.Cells, func(cell string) bool { return cell != "" }) }

func newReader(text io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return reader
}

// trim removes the space around each cell, and the byte order mark that joining two files leaves in one.
func trim(cells []string) {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(strings.TrimPrefix(cell, "\ufeff"))
	}
}

func count(cells []string, holds func(string) bool) (n int) {
	for _, cell := range cells {
		if holds(cell) {
			n++
		}
	}
	return n
}
