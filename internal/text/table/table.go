// Package table prints rows of values for a person, a spreadsheet or a program.
package table

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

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

	// UsersColumns says that the columns' names are a user's text, to be escaped as cells are.
	UsersColumns bool
	// LaTeX sets the first Keys columns flush left, and a rule above the last Footer rows.
	Keys, Footer int
}

// Add appends a row.
func (t *Table) Add(cells ...any) { t.Rows = append(t.Rows, cells) }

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
	switch format {
	case Text:
		aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
		for _, cells := range t.cells(Rounded) {
			fmt.Fprintln(aligned, strings.Join(cells, "\t")+"\t")
		}
		return aligned.Flush()
	case Markdown:
		return t.writeMarkdown(w)
	case LaTeX:
		return t.writeLaTeX(w)
	case CSV:
		return csv.NewWriter(w).WriteAll(t.cells(forSpreadsheet))
	case JSON, JSONL:
		return t.writeJSON(w, format)
	}
	return fmt.Errorf("no format is called %q", format)
}

// cells returns the header and the rows as text.
func (t *Table) cells(format func(any) string) [][]string {
	lines := [][]string{slices.Clone(t.Columns)}
	if t.UsersColumns {
		for i, name := range t.Columns {
			lines[0][i] = format(name)
		}
	}
	for _, row := range t.Rows {
		line := make([]string, len(row))
		for i, cell := range row {
			line[i] = format(cell)
		}
		lines = append(lines, line)
	}
	return lines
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

func (t *Table) writeMarkdown(w io.Writer) error {
	var page strings.Builder
	for i, cells := range t.cells(ForMarkdown) {
		page.WriteString("| " + strings.Join(cells, " | ") + " |\n")
		if i == 0 {
			page.WriteString("|" + strings.Repeat("---|", len(cells)) + "\n")
		}
	}
	_, err := io.WriteString(w, page.String())
	return err
}

func (t *Table) writeJSON(w io.Writer, format string) error {
	objects := make([]map[string]any, len(t.Rows))
	for i, row := range t.Rows {
		objects[i] = map[string]any{}
		for j, cell := range row {
			if x, ok := cell.(float64); ok {
				cell = logging.Num(x)
			}
			objects[i][t.Columns[j]] = cell
		}
	}
	encoder := json.NewEncoder(w)
	if format == JSON {
		encoder.SetIndent("", "  ")
		return encoder.Encode(objects)
	}
	for _, object := range objects {
		if err := encoder.Encode(object); err != nil {
			return err
		}
	}
	return nil
}
