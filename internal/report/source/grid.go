package source

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/dqn/dqn/internal/text/suggest"
	"github.com/dqn/dqn/internal/text/textfile"
)

// maxTitleLines is how far into a file the header is looked for, past any title or notes.
const maxTitleLines = 100

// maxKeys is the most columns of a table in JSON.
const maxKeys = 1000

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// role is what a column means, with the other names that such a column goes by.
type role struct {
	name     string
	synonyms string // folded, apart by spaces, and the likeliest first
	// better holds synonyms that are preferred even to the role's own name.
	better string
	// exclusive says that two synonyms in one header are likely to be different quantities.
	exclusive bool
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
	line      int // the header's
	delimiter rune
	names     []string       // as the header has them
	columns   map[string]int // by role
	conflict  error          // set if two columns fit one role
	rows      []tableRow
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

// assign gives a header's columns their roles. Names are compared whatever their case and punctuation.
func (l layout) assign(line int, delimiter rune, cells []string) *grid {
	t := &grid{line: line, delimiter: delimiter, columns: map[string]int{}}
	var folded []string
	for _, cell := range cells {
		t.names, folded = append(t.names, strings.TrimLeft(Plain(cell), "# ")), append(folded, fold(cell))
	}
	claim := func(role, name string) bool {
		i := slices.Index(folded, name)
		if i < 0 || name == "" || t.has(role) {
			return false
		}
		t.columns[role], folded[i] = i, ""
		if slices.Contains(folded, name) {
			t.conflict = fmt.Errorf("two columns are called %s", strings.ToLower(t.names[i]))
		}
		return true
	}
	for _, r := range l.roles {
		claim(r.name, fold(l.chosen[r.name]))
	}
	for _, r := range l.roles {
		for name := range strings.FieldsSeq(r.better) {
			claim(r.name, name)
		}
		if claim(r.name, r.name) || t.has(r.name) {
			continue
		}
		for name := range strings.FieldsSeq(r.synonyms) {
			if i := slices.Index(folded, name); i >= 0 && !claim(r.name, name) && r.exclusive {
				t.conflict = fmt.Errorf("both %s and %s may be the %s; choose with --column %[3]s=NAME", t.names[t.columns[r.name]], t.names[i], r.name)
			}
		}
	}
	return t
}

// check refuses a header that lacks a required column, or is ambiguous.
func (l layout) check(t *grid) error {
	lacks := slices.DeleteFunc(slices.Clone(l.required), t.has)
	switch {
	case len(t.columns) == 0 || len(t.names) < 2:
		return errors.New("found no header; " + l.usual)
	case len(lacks) > 0:
		hint := suggest.Or(lacks[0], t.names, "it has "+JoinNames(t.names))
		return fmt.Errorf("line %d: the header lacks %s; %s; %s", t.line, strings.Join(lacks, ", "), hint, l.usual)
	case t.conflict != nil:
		return fmt.Errorf("line %d: %w", t.line, t.conflict)
	}
	return nil
}

func newCSVReader(text string, delimiter rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = delimiter, -1, delimiter != '\t'
	return reader
}

// readCSV reads a table with any usual delimiter. Its header is the first of the lines in which most columns
// have a role. skip hears of the lines below it that are not rows.
func (l layout) readCSV(text string, skip func(line int, why string)) (*grid, error) {
	best, body := &grid{}, ""
	text = newlines.Replace(text)
	for number := 1; number <= maxTitleLines && text != ""; number++ {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		for _, delimiter := range ",;\t|" {
			cells, _ := newCSVReader(line, delimiter).Read() // a title need not be CSV
			if t := l.assign(number, delimiter, cells); len(cells) > 1 && len(t.columns) > len(best.columns) {
				best, body = t, text
			}
		}
	}
	if err := l.check(best); err != nil {
		return nil, err
	}
	return best, best.readRows(body, skip)
}

func (t *grid) readRows(body string, skip func(line int, why string)) error {
	reader := newCSVReader(body, t.delimiter)
	isName := func(cell, name string) bool { return strings.EqualFold(strings.TrimLeft(Plain(cell), "# "), name) }
	for {
		cells, err := reader.Read()
		if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf("line %d: %w", t.line+fault.StartLine, fault.Err)
		} else if err != nil {
			return nil // a string's only other error is its end
		}
		line, _ := reader.FieldPos(0)
		line += t.line
		switch filled := slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return Plain(cell) == "" }); {
		case len(filled) == 0 || slices.EqualFunc(cells, t.names, isName): // joined tables repeat the header
		case len(filled) == 1:
			skip(line, "has a single cell")
		default:
			if err := t.addRow(line, cells); err != nil {
				return fmt.Errorf("line %d: %w", line, err)
			}
		}
	}
}

// addRow sorts a row's cells into their roles, and drops those of columns that have none.
func (t *grid) addRow(line int, cells []string) error {
	if Plain(strings.Join(cells[min(len(t.names), len(cells)):], "")) != "" {
		return fmt.Errorf("%d cells under a header of %d; quote any cell that contains %q", len(cells), len(t.names), t.delimiter)
	}
	row := tableRow{line, map[string]string{}}
	for role, i := range t.columns {
		if i >= len(cells) {
			continue
		}
		if !utf8.ValidString(cells[i]) {
			return errors.New("it is not UTF-8 text; save the file as CSV UTF-8")
		}
		row.cells[role] = Plain(cells[i])
	}
	t.rows = append(t.rows, row)
	return nil
}

// pythonNaN finds what Python writes for a missing number, though JSON has no such value.
var pythonNaN = regexp.MustCompile(`(":\s*)NaN\b`)

// readJSON reads a list of objects, as Dopamine publishes and pandas writes. Their keys are the header, and a
// row's line is that on which its object begins.
func (l layout) readJSON(text string) (*grid, error) {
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
	t := l.assign(1, ',', keys)
	line, counted, cells := 1, 0, make([]string, len(keys))
	for _, object := range objects.ForEach {
		line, counted = line+strings.Count(text[counted:object.Index], "\n"), object.Index
		clear(cells)
		for key, value := range object.ForEach {
			cells[places[key.Str]] = value.String()
		}
		if err := t.addRow(line, cells); err != nil {
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
	}
	return t, l.check(t)
}

// isList reports whether a text begins as a JSON list of objects does.
func isList(text string) bool { return listStart.MatchString(text) }

var listStart = regexp.MustCompile(`^\s*\[\s*[{\]]`)

// holdsList reports whether a file is such a list. A log may end in .json too, but begins with an object.
func holdsList(path string) (found bool) {
	_ = withFile(path, func(contents io.Reader) error { // whoever reads the file next reports any error
		start, _ := textfile.Decode(io.LimitReader(contents, 1024))
		found = isList(string(start))
		return nil
	})
	return found
}
