// Package csvfile reads tables as people and spreadsheets save them: with any usual separator, below a title,
// and with a decimal point or a decimal comma. An error that concerns one place begins "line N: ".
package csvfile

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// maxTitleLines is how far into a file the header is looked for.
const maxTitleLines = 100

// ErrNoHeader reports a text in which no line names a known column.
var ErrNoHeader = errors.New("found no header")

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

// Parse reads a table of two or more columns. Its header is the first line that a comma, semicolon, tab or bar
// splits into two known names or, if there is none such, into one among others. Whatever precedes it is a title.
// Blank rows are left out, and so are repeats of the header, which tables have that were joined end to end.
func Parse(text string, isKnown func(name string) bool) (*Table, error) {
	text = WithLF(text)
	for _, wanted := range []int{2, 1} {
		line, rest := "", text
		for number := 1; number <= maxTitleLines && rest != ""; number++ {
			line, rest, _ = strings.Cut(rest, "\n")
			for _, separator := range ",;\t|" {
				names, _ := newReader(line, separator).Read() // a title need not be CSV
				trim(names)
				if len(names) > 1 && count(names, isKnown) >= wanted {
					t := &Table{Header: Row{Line: number, Cells: names}, Separator: separator}
					return t, t.readRows(rest)
				}
			}
		}
	}
	return nil, ErrNoHeader
}

func (t *Table) readRows(body string) error {
	reader, width := newReader(body, t.Separator), len(t.Header.Cells)
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf("line %d: %w", t.Header.Line+fault.StartLine, fault.Err)
		}
		trim(cells)
		line, _ := reader.FieldPos(0)
		row := Row{Line: t.Header.Line + line, Cells: cells}
		switch {
		case row.Filled() == 0 || slices.EqualFunc(cells, t.Header.Cells, strings.EqualFold):
		case len(cells) > width && strings.Join(cells[width:], "") != "":
			return fmt.Errorf("line %d: %d cells under a header of %d, on line %d; quote any cell that contains %q",
				row.Line, len(cells), width, t.Header.Line, t.Separator)
		default:
			t.Rows = append(t.Rows, row)
		}
	}
}

// Filled counts the cells that are not empty.
func (r Row) Filled() int { return count(r.Cells, func(cell string) bool { return cell != "" }) }

func newReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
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
