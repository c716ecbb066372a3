package report

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/table"
	"github.com/dqn/dqn/logging"
)

// Formats lists the formats of [Report.Write], the default first.
func Formats() []string { return []string{table.Text, table.Markdown, table.CSV, table.JSON} }

// AllSections stands for every table.
const AllSections = "all"

// Write prints one of [SectionNames], or [AllSections]. JSON is always whole.
func (r *Report) Write(w io.Writer, format, only string) error {
	sections := keep(r.Sections(), func(s *Section) bool { return s.Name == only || only == AllSections && len(s.Rows) > 0 })
	switch {
	case format == table.JSON:
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(r)
	case format == table.CSV && only == AllSections:
		return long(sections).Write(w, format)
	case format == table.CSV:
		return sections[0].wide().Write(w, format)
	case only != AllSections:
		return sections[0].Readable().Write(w, format)
	}

	var page strings.Builder
	page.WriteString(r.Scope() + "\n")
	heading := "\n%s\n"
	if format == table.Markdown { // which is pasted elsewhere, away from standard error
		heading = "\n## %s\n\n"
		for _, warning := range r.Warnings {
			page.WriteString("\n> Warning: " + table.ForMarkdown(warning) + "\n")
		}
	}
	for _, s := range keep(sections, func(s *Section) bool { return !s.Long() }) {
		fmt.Fprintf(&page, heading, s.Title)
		if err := s.Readable().Write(&page, format); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, page.String())
	return err
}

// Long reports whether a table is too long to show a reader who has not asked for it.
func (s *Section) Long() bool { return s.Name == "profiles" || s.Name == "runs" && len(s.Rows) > 20 }

// Readable returns the table with each interval in its value's cell.
func (s *Section) Readable() *table.Table {
	return &table.Table{Columns: s.Columns, Rows: collect(s.Rows, func(row []any) []any {
		return collect(row, func(cell any) any {
			if e, ok := cell.(Estimate); ok && !math.IsNaN(e.Low) {
				return fmt.Sprintf("%s (%s, %s)", table.Rounded(e.Value), table.Rounded(e.Low), table.Rounded(e.High))
			}
			return split(cell)[0]
		})
	})}
}

// split returns a cell as a table's cells: its value, and then its bounds if it is an estimate.
func split(cell any) []any {
	switch cell := cell.(type) {
	case Estimate:
		return []any{cell.Value, cell.Low, cell.High}
	case logging.Number:
		return []any{cell.Float()}
	}
	return []any{cell}
}

// wide returns the table with each bound in a column of its own.
func (s *Section) wide() *table.Table {
	t := &table.Table{}
	for i, column := range s.Columns {
		t.Columns = append(t.Columns, column)
		if len(s.Rows) > 0 && len(split(s.Rows[0][i])) > 1 {
			t.Columns = append(t.Columns, column+"_low", column+"_high")
		}
	}
	for _, row := range s.Rows {
		t.Add(slices.Concat(collect(row, split)...)...)
	}
	return t
}

// long returns the numbers of all tables as one table, a number a row.
func long(sections []*Section) *table.Table {
	keys := []string{"group", "baseline", "game", "seed", "tau"}
	t := &table.Table{Columns: slices.Concat([]string{"table"}, keys, []string{"metric", "value", "low", "high"})}
	for _, s := range sections {
		for _, row := range s.Rows {
			about := collect(keys, func(key string) any {
				if i := slices.Index(s.Columns[:s.Keys], key); i >= 0 {
					return split(row[i])[0]
				}
				return ""
			})
			for i := s.Keys; i < len(row); i++ {
				switch row[i].(type) {
				case int, logging.Number, Estimate:
					t.Add(slices.Concat([]any{s.Name}, about, []any{s.Columns[i]}, append(split(row[i]), "", "")[:3])...)
				}
			}
		}
	}
	return t
}
