package foreign

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/text/csvfile"
	"github.com/dqn/dqn/internal/text/suggest"
	"github.com/dqn/dqn/internal/text/textfile"
)

// maxKeys is the most columns of a table in JSON.
const maxKeys = 1000

// role is what a column means, with the other names that such a column goes by.
type role struct {
	name     string
	synonyms string // folded, apart by spaces, and the likeliest first
	// better holds synonyms that are preferred even to the role's own name.
	better string
	// exclusive says that two synonyms in one header are likely to be different quantities.
	exclusive bool
	// measured says that its cells are real numbers, and counted that they are whole ones.
	measured, counted bool
}

// layout describes one kind of table.
type layout struct {
	roles    []role
	required []string
	usual    string            // says what columns such a table has
	chosen   map[string]string // the user's names for some roles
}

// grid is a table whose columns have been given their roles.
type grid struct {
	line     int            // the header's
	names    []string       // as the header has them
	columns  map[string]int // by role
	notation csvfile.Notation
	rows     []tableRow
}

// tableRow is a row's cells by role.
type tableRow struct {
	line  int
	cells map[string]string
}

func (t *grid) has(role string) bool {
	_, ok := t.columns[role]
	return ok
}

// name returns the name of a role's column.
func (t *grid) name(role string) string { return t.names[t.columns[role]] }

// only returns the layout with just some of its roles.
func (l layout) only(names ...string) layout {
	l.roles = slices.DeleteFunc(slices.Clone(l.roles), func(r role) bool { return !slices.Contains(names, r.name) })
	return l
}

// isKnown reports whether a column's name would give it a role. Names are compared whatever their case and punctuation.
func (l layout) isKnown(name string) bool {
	name = fold(name)
	return name != "" && slices.ContainsFunc(l.roles, func(r role) bool {
		return name == r.name || name == fold(l.chosen[r.name]) || slices.Contains(strings.Fields(r.better+" "+r.synonyms), name)
	})
}

// assign gives a header's columns their roles. It refuses one that lacks a required column, or is ambiguous.
func (l layout) assign(header csvfile.Row) (*grid, error) {
	t := &grid{line: header.Line, columns: map[string]int{}}
	var folded []string
	for _, cell := range header.Cells {
		t.names, folded = append(t.names, strings.TrimLeft(source.Plain(cell), "# ")), append(folded, fold(cell))
	}
	var conflict error
	claim := func(role, name string) {
		if i := slices.Index(folded, name); i >= 0 && name != "" && !t.has(role) {
			t.columns[role], folded[i] = i, ""
			if slices.Contains(folded, name) {
				conflict = fmt.Errorf("two columns are called %s", strings.ToLower(t.names[i]))
			}
		}
	}
	for _, r := range l.roles {
		claim(r.name, fold(l.chosen[r.name]))
	}
	for _, r := range l.roles {
		for name := range strings.FieldsSeq(r.better + " " + r.name) {
			claim(r.name, name)
		}
		if t.has(r.name) {
			continue
		}
		for name := range strings.FieldsSeq(r.synonyms) {
			if i := slices.Index(folded, name); i >= 0 && t.has(r.name) && r.exclusive {
				conflict = fmt.Errorf("both %s and %s may be the %s; choose with --column %[3]s=NAME", t.names[t.columns[r.name]], t.names[i], r.name)
			}
			claim(r.name, name)
		}
	}
	if lacks := slices.DeleteFunc(slices.Clone(l.required), t.has); len(lacks) > 0 {
		return nil, l.lacks(t, lacks...)
	}
	if conflict != nil {
		return nil, fmt.Errorf("line %d: %w", t.line, conflict)
	}
	return t, nil
}

// lacks returns the error of a header without some columns.
func (l layout) lacks(t *grid, roles ...string) error {
	names := slices.DeleteFunc(slices.Clone(t.names), func(name string) bool { return name == "" })
	hint := suggest.Or(roles[0], names, "it has "+source.JoinNames(names))
	return fmt.Errorf("line %d: the header lacks %s; %s; %s", t.line, strings.Join(roles, ", "), hint, l.usual)
}

// explain adds the usual columns to the error of a table without a header.
func (l layout) explain(err error) error {
	if errors.Is(err, csvfile.ErrNoHeader) {
		return fmt.Errorf("%w; %s", err, l.usual)
	}
	return err
}

// parse reads a table in CSV or JSON.
func (l layout) parse(text string) (*csvfile.Table, error) {
	if isList(text) {
		return parseList(text)
	}
	table, err := csvfile.Parse(text, l.isKnown)
	return table, l.explain(err)
}

// arrange gives a table's columns their roles, and drops the others. skip hears of the lines that are not rows.
func (l layout) arrange(table *csvfile.Table, skip func(line int, why string)) (*grid, error) {
	t, err := l.assign(table.Header)
	if err != nil {
		return nil, err
	}
	for _, row := range table.Rows {
		if row.Filled() == 1 && len(table.Header.Cells) > 1 {
			skip(row.Line, "has a single cell")
			continue
		}
		cells := map[string]string{}
		for role, column := range t.columns {
			if !utf8.ValidString(row.Cell(column)) {
				return nil, fmt.Errorf("line %d: it is not UTF-8 text; save the file as CSV UTF-8", row.Line)
			}
			cells[role] = source.Plain(row.Cell(column))
		}
		t.rows = append(t.rows, tableRow{line: row.Line, cells: cells})
	}
	t.notation, err = table.Notation(l.numberColumns(t))
	return t, err
}

// numberColumns returns the columns that hold real numbers, and those that hold whole ones.
func (l layout) numberColumns(t *grid) (measurements, counts []int) {
	for _, r := range l.roles {
		if column, ok := t.columns[r.name]; ok && r.measured {
			measurements = append(measurements, column)
		} else if ok && r.counted {
			counts = append(counts, column)
		}
	}
	return measurements, counts
}

// numbers reads some columns, and returns them by role. A missing value is NaN.
func (t *grid) numbers(roles ...string) (map[string][]float64, error) {
	columns := map[string][]float64{}
	for _, role := range roles {
		for _, row := range t.rows {
			x, ok := t.notation.Number(row.cells[role])
			if csvfile.IsMissing(row.cells[role]) {
				x = math.NaN()
			} else if !ok {
				return nil, fmt.Errorf("line %d: the %s %.40q is not a number", row.line, role, row.cells[role])
			}
			columns[role] = append(columns[role], x)
		}
	}
	return columns, nil
}

// pythonNaN finds what Python writes for a missing number, though JSON has no such value.
var pythonNaN = regexp.MustCompile(`(":\s*)NaN\b`)

// parseList reads a list of objects, as Dopamine publishes and pandas writes. Their keys are the header, and a
// row's line is that on which its object begins.
func parseList(text string) (*csvfile.Table, error) {
	text = pythonNaN.ReplaceAllString(text, "${1}null")
	err := json.Unmarshal([]byte(text), new([]struct{}))
	if fault, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: %w", 1+strings.Count(text[:fault.Offset], "\n"), err)
	} else if err != nil {
		return nil, errors.New("expected a JSON list of objects")
	}
	objects, places := gjson.Parse(text), map[string]int{}
	var keys []string
	for _, object := range objects.ForEach {
		for key := range object.ForEach {
			if _, known := places[key.Str]; !known {
				places[key.Str], keys = len(keys), append(keys, key.Str)
			}
		}
	}
	if len(keys) > maxKeys {
		return nil, fmt.Errorf("its objects have more than the limit of %d different keys", maxKeys)
	}
	table := &csvfile.Table{Header: csvfile.Row{Line: 1, Cells: keys}, Separator: ','}
	line, counted := 1, 0
	for _, object := range objects.ForEach {
		line, counted = line+strings.Count(text[counted:object.Index], "\n"), object.Index
		row := csvfile.Row{Line: line, Cells: make([]string, len(keys))}
		for key, value := range object.ForEach {
			row.Cells[places[key.Str]] = value.String()
		}
		table.Rows = append(table.Rows, row)
	}
	return table, nil
}

// isList reports whether a text begins as a JSON list of objects does.
func isList(text string) bool { return listStart.MatchString(text) }

var listStart = regexp.MustCompile(`^\s*\[\s*[{\]]`)

// HoldsList reports whether a file is such a list. A log may end in .json too, but begins with an object.
func HoldsList(path string) (found bool) {
	_ = textfile.With(path, func(contents io.Reader) error { // whoever reads the file next reports any error
		start, _ := textfile.Decode(io.LimitReader(contents, 1024))
		found = isList(string(start))
		return nil
	})
	return found
}
