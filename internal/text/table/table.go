// Package table prints rows of values for a person, a spreadsheet or a program.
package table

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dqn/dqn/logging"
)

// The formats.
const (
	Text     = "text"
	Markdown = "markdown"
	CSV      = "csv"
	JSON     = "json"  // an array of objects
	JSONL    = "jsonl" // one object on each line
)

// Formats lists the formats.
func Formats() []string { return []string{Text, Markdown, CSV, JSON, JSONL} }

// Table holds rows of cells under named columns. A cell is a string, a bool, an int or a float64, and NaN is undefined.
type Table struct {
	Columns []string
	Rows    [][]any
	// Stream, if it is set, yields the rows in place of Rows, for a table that is too long to hold. It may be run twice.
	Stream iter.Seq[[]any]

	// UsersColumns says that the columns' names are a user's text, to be escaped as cells are.
	UsersColumns bool
	// LaTeX sets the first Keys columns flush left, and a rule above the last Footer rows.
	Keys, Footer int
}

// Add appends a row.
func (t *Table) Add(cells ...any) { t.Rows = append(t.Rows, cells) }

// Prepend adds a first column, with one value in each of the Rows.
func (t *Table) Prepend(column string, value any) {
	t.Columns = append([]string{column}, t.Columns...)
	for i, row := range t.Rows {
		t.Rows[i] = append([]any{value}, row...)
	}
}

// All yields the rows.
func (t *Table) All() iter.Seq[[]any] {
	if t.Stream != nil {
		return t.Stream
	}
	return slices.Values(t.Rows)
}

// DropUndefined removes the columns in which no cell is defined.
func (t *Table) DropUndefined() {
	for i := len(t.Columns) - 1; i >= 0; i-- {
		defined := func(row []any) bool {
			x, isFloat := row[i].(float64)
			return !isFloat || !math.IsNaN(x)
		}
		if !slices.ContainsFunc(t.Rows, defined) {
			t.Columns = slices.Delete(t.Columns, i, i+1)
			for r, row := range t.Rows {
				t.Rows[r] = slices.Delete(row, i, i+1)
			}
		}
	}
}

// Write prints the table in one of [Formats]. Text and Markdown round; the others keep every digit.
func (t *Table) Write(w io.Writer, format string) error {
	out := bufio.NewWriter(w) // which keeps the first error for Flush
	var err error
	switch format {
	case Text:
		t.writeText(out)
	case Markdown:
		t.writeMarkdown(out)
	case LaTeX:
		t.writeLaTeX(out)
	case CSV:
		err = t.writeCSV(out)
	case JSON:
		err = t.writeJSON(out)
	case JSONL:
		err = t.writeJSONL(out)
	default:
		err = fmt.Errorf("no format is called %q", format)
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

// lines yields the header, as line 0, and the rows as text. A line is valid until the next is yielded.
func (t *Table) lines(format func(any) string) iter.Seq2[int, []string] {
	return func(yield func(int, []string) bool) {
		line := slices.Clone(t.Columns)
		if t.UsersColumns {
			for i, name := range t.Columns {
				line[i] = format(name)
			}
		}
		if !yield(0, line) {
			return
		}
		n := 0
		for row := range t.All() {
			n, line = n+1, line[:0]
			for _, cell := range row {
				line = append(line, format(cell))
			}
			if !yield(n, line) {
				return
			}
		}
	}
}

// writeText sets each column flush right, two spaces from the one before.
func (t *Table) writeText(out *bufio.Writer) {
	widths := make([]int, len(t.Columns))
	for _, line := range t.lines(Rounded) {
		for i, cell := range line {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, line := range t.lines(Rounded) {
		for i, cell := range line {
			fmt.Fprintf(out, "%*s", widths[i]+2, cell)
		}
		fmt.Fprintln(out)
	}
}

func (t *Table) writeCSV(out *bufio.Writer) error {
	records := csv.NewWriter(out)
	for _, line := range t.lines(forSpreadsheet) {
		if err := records.Write(line); err != nil {
			return err
		}
	}
	records.Flush()
	return records.Error()
}

// Rounded formats a cell for a person. A float gets three decimals, or two significant digits if it is
// below 0.01, and NaN is a dash. Text is put on one line.
func Rounded(cell any) string {
	x, ok := cell.(float64)
	switch {
	case !ok:
		return strings.Join(strings.Fields(fmt.Sprint(cell)), " ")
	case math.IsNaN(x):
		return "-"
	case x != 0 && math.Abs(x) < 0.01:
		return strconv.FormatFloat(x, 'g', 2, 64)
	}
	return strconv.FormatFloat(x, 'f', 3, 64)
}

// forSpreadsheet leaves an undefined cell empty, and keeps text from being taken for a formula.
func forSpreadsheet(cell any) string {
	switch cell := cell.(type) {
	case float64:
		if math.IsNaN(cell) {
			return ""
		}
	case string:
		if strings.IndexAny(cell, "=+-@\t\r") == 0 {
			return "'" + cell
		}
	}
	return fmt.Sprint(cell)
}

var markdownEscapes = strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", "&lt;", "&", "&amp;", "[", `\[`, "`", "\\`", "*", `\*`,
	"_", `\_`, "~", `\~`, "$", `\$`)

// ForMarkdown is [Rounded], with Markdown's special characters escaped.
func ForMarkdown(cell any) string {
	if _, bold := cell.(Bold); bold {
		return "**" + markdownEscapes.Replace(Rounded(cell)) + "**"
	}
	return markdownEscapes.Replace(Rounded(cell))
}

func (t *Table) writeMarkdown(out *bufio.Writer) {
	for i, cells := range t.lines(ForMarkdown) {
		fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | "))
		if i == 0 {
			fmt.Fprintf(out, "|%s\n", strings.Repeat("---|", len(cells)))
		}
	}
}

// object returns a row by column, with null for what is undefined.
func (t *Table) object(row []any) map[string]any {
	object := make(map[string]any, len(row))
	for i, cell := range row {
		if x, ok := cell.(float64); ok {
			cell = logging.Num(x)
		}
		object[t.Columns[i]] = cell
	}
	return object
}

func (t *Table) writeJSON(out *bufio.Writer) error {
	before, end := "[\n  ", "[]"
	for row := range t.All() {
		text, err := json.MarshalIndent(t.object(row), "  ", "  ")
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s%s", before, text)
		before, end = ",\n  ", "\n]"
	}
	fmt.Fprintln(out, end)
	return nil
}

func (t *Table) writeJSONL(out *bufio.Writer) error {
	encoder := json.NewEncoder(out)
	for row := range t.All() {
		if err := encoder.Encode(t.object(row)); err != nil {
			return err
		}
	}
	return nil
}
