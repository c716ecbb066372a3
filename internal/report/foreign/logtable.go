package foreign

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/dqn/dqn/internal/text/csvfile"
)

// notationRows is how many of a log's first rows settle its decimal mark.
const notationRows = 200

// logTable reads the numbers of a tool's log row by row, so the log may have any size.
type logTable struct {
	*grid   // without rows
	scanner *csvfile.Scanner
	ahead   []csvfile.Row // read, but not yet returned
}

// openLogTable finds a log's header in UTF-8 text. takesLine is as for [csvfile.NewScanner].
func openLogTable(text io.Reader, kind layout, takesLine func([]byte) bool) (*logTable, error) {
	scanner, err := csvfile.NewScanner(text, kind.isKnown, takesLine)
	if err != nil {
		return nil, kind.explain(err)
	}
	t, err := kind.assign(scanner.Header)
	if err != nil {
		return nil, err
	}
	first, err := scanner.Read(notationRows)
	if err != nil {
		return nil, err
	}
	t.notation, err = first.Notation(kind.numberColumns(t))
	return &logTable{grid: t, scanner: scanner, ahead: first.Rows}, err
}

// next returns the next row, or [io.EOF] after the last.
func (t *logTable) next() (csvfile.Row, error) {
	if len(t.ahead) == 0 {
		return t.scanner.Next()
	}
	row := t.ahead[0]
	t.ahead = t.ahead[1:]
	return row, nil
}

// errNoValue reports a cell in which nothing was logged.
var errNoValue = errors.New("no value")

// number returns a row's number for a role, or errNoValue. A logged NaN or infinity is a value: it says that
// something went wrong.
func (t *logTable) number(row csvfile.Row, role string) (float64, error) {
	column, ok := t.columns[role]
	if !ok {
		return 0, errNoValue
	}
	cell := row.Cell(column)
	x, ok := t.notation.Number(cell)
	switch {
	case ok:
		return x, nil
	case isNotFinite(cell):
		return math.NaN(), nil
	case csvfile.IsMissing(cell):
		return 0, errNoValue
	}
	return 0, fmt.Errorf("line %d: the %s %.40q is not a number", row.Line, t.names[column], cell)
}

// isNotFinite reports whether a cell is Python's NaN or infinity.
func isNotFinite(cell string) bool {
	word := strings.ToLower(strings.TrimLeft(cell, "+-"))
	return word == "nan" || word == "inf" || word == "infinity"
}

// skippedLines counts the lines of a log that are no whole rows, for one warning.
type skippedLines struct{ count, first int }

func (s *skippedLines) add(line int) {
	if s.count == 0 {
		s.first = line
	}
	s.count++
}

func (l *Reader) warnOfSkipped(path string, s skippedLines) {
	switch {
	case s.count == 1:
		l.Warn("%s: line %d is no whole row and is left out", path, s.first)
	case s.count > 1:
		l.Warn("%s: line %d and %d more are no whole rows and are left out", path, s.first, s.count-1)
	}
}
