package report

import (
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/text/table"
	"github.com/dqn/dqn/logging"
)

// Formats lists the formats of [Report.Write], the default first.
func Formats() []string {
	return []string{table.Text, table.Markdown, table.CSV, table.JSON, table.LaTeX}
}

// AllSections stands for every table.
const AllSections = "all"

// Write prints one of [SectionNames], or [AllSections]. In LaTeX, all stands for the table of scores.
func (r *Report) Write(w io.Writer, format, only string) error {
	if format == table.LaTeX && only == AllSections {
		only = ScoresTable
	}
	if err := r.Ask(only); err != nil {
		return err
	}
	sections := filter(r.Sections(), func(s *Section) bool {
		return s.Name == only || (only == AllSections && s.Len() > 0)
	})
	switch {
	case format == table.JSON && only == AllSections:
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(r.withHeldOutApart())
	case format == table.CSV && only == AllSections:
		return longFormat(sections).Write(w, format)
	case format == table.CSV || format == table.JSON:
		return sections[0].wideFormat().Write(w, format)
	case format == table.LaTeX:
		return r.writeLaTeX(w, sections[0])
	case only == AllSections:
		return r.writePage(w, format, filter(sections, func(s *Section) bool { return !s.Long() }))
	case only == ResetsTable && r.Asked(ResetLayersTable):
		return r.writePage(w, format, filter(r.asked, func(s *Section) bool { return s.Name == only || s.Name == ResetLayersTable }))
	}
	return sections[0].Readable().Write(w, format)
}

// withHeldOutApart returns the report as JSON has it. A script may average its runs, so held-out tasks have a list of their own.
func (r *Report) withHeldOutApart() any {
	runs := aggregated(r.Runs)
	var heldOut []*Run
	if len(runs) < len(r.Runs) {
		heldOut = filter(r.Runs, func(run *Run) bool { return run.isAside })
	}
	return struct {
		*Report
		Runs    []*Run `json:"runs"`
		HeldOut []*Run `json:"held_out_runs,omitempty"`
	}{r, runs, heldOut}
}

// writeLaTeX writes a table under comments that hold what its caption may need.
func (r *Report) writeLaTeX(w io.Writer, s *Section) error {
	comments := []string{`Needs \usepackage{booktabs}.`, s.Title + ".", r.Scope()}
	for _, row := range r.publishedSection().rows {
		comments = append(comments, fmt.Sprintf("%s: %s.", row[0], row[2]))
	}
	for _, warning := range r.Warnings {
		comments = append(comments, "Warning: "+warning)
	}
	for _, comment := range comments {
		if _, err := fmt.Fprintf(w, "%% %s\n", source.Plain(comment)); err != nil {
			return err
		}
	}
	return s.Readable().Write(w, table.LaTeX)
}

// writePage writes tables under their titles.
func (r *Report) writePage(w io.Writer, format string, sections []*Section) error {
	var page strings.Builder
	page.WriteString(r.Scope() + "\n")
	heading := "\n%s\n"
	if format == table.Markdown { // which is pasted elsewhere, away from standard error
		heading = "\n## %s\n\n"
		for _, warning := range r.Warnings {
			page.WriteString("\n> Warning: " + table.ForMarkdown(warning) + "\n")
		}
	}
	for _, s := range sections {
		fmt.Fprintf(&page, heading, s.Title)
		if err := s.Readable().Write(&page, format); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, page.String())
	return err
}

// Long reports whether a table is too long to show a reader who has not asked for it.
func (s *Section) Long() bool { return s.Name == "profiles" || s.Name == "runs" && s.Len() > 20 }

// Readable returns the table with each interval in its value's cell.
func (s *Section) Readable() *table.Table {
	if s.Printed != nil {
		return s.Printed
	}
	return &table.Table{Columns: s.Columns, Keys: s.Keys, Stream: s.mapRows(func(row []any) []any { return collect(row, readableCell) })}
}

func readableCell(cell any) any {
	switch cell := cell.(type) {
	case subject:
		return Noted(cell.name, cell.note)
	case Estimate:
		if !math.IsNaN(cell.Low) {
			return fmt.Sprintf("%s (%s, %s)", table.Rounded(cell.Value), table.Rounded(cell.Low), table.Rounded(cell.High))
		}
	}
	return valueAndBounds(cell)[0]
}

// mapRows yields each row in another form.
func (s *Section) mapRows(convert func([]any) []any) iter.Seq[[]any] {
	return func(yield func([]any) bool) {
		for row := range s.all() {
			if !yield(convert(row)) {
				return
			}
		}
	}
}

// rowNote returns the note of a row's subject. Where a row has two, each note follows its name.
func rowNote(row []any) string {
	var subjects []subject
	for _, cell := range row {
		if s, ok := cell.(subject); ok {
			subjects = append(subjects, s)
		}
	}
	if len(subjects) == 1 {
		return subjects[0].note
	}
	noted := filter(subjects, func(s subject) bool { return s.note != "" })
	return strings.Join(collect(noted, func(s subject) string { return Noted(s.name, s.note) }), " against ")
}

// hasNotes reports whether any row has a note. Formats for programs then have a last column for it, so that
// a group's name is the same whatever else is in the report.
func (s *Section) hasNotes() bool {
	for row := range s.all() {
		if rowNote(row) != "" {
			return true
		}
	}
	return false
}

// valueAndBounds returns a cell's plain value, followed by its interval's bounds if it is an estimate.
func valueAndBounds(cell any) []any {
	switch cell := cell.(type) {
	case Estimate:
		return []any{cell.Value, cell.Low, cell.High}
	case logging.Number:
		return []any{cell.Float()}
	case subject:
		return []any{cell.name}
	}
	return []any{cell}
}

// wideFormat returns the table with each bound in a column of its own.
func (s *Section) wideFormat() *table.Table {
	t := &table.Table{UsersColumns: s.Printed != nil}
	for i, column := range s.Columns {
		t.Columns = append(t.Columns, column)
		if len(s.rows) > 0 && len(valueAndBounds(s.rows[0][i])) > 1 {
			t.Columns = append(t.Columns, column+"_low", column+"_high")
		}
	}
	noted := s.hasNotes()
	if noted {
		t.Columns = append(t.Columns, "note")
	}
	t.Stream = s.mapRows(func(row []any) []any {
		cells := slices.Concat(collect(row, valueAndBounds)...)
		if noted {
			cells = append(cells, rowNote(row))
		}
		return cells
	})
	return t
}

// longFormat returns the numbers of all tables as one table, with a row for each number.
func longFormat(sections []*Section) *table.Table {
	keys := []string{"group", "baseline", "game", "seed", "tau"}
	if slices.ContainsFunc(sections, func(s *Section) bool { return s.Name == EffectsTable }) {
		keys = append(keys, "effect")
	}
	t := &table.Table{Columns: slices.Concat([]string{"table"}, keys, []string{"metric", "value", "low", "high"})}
	noted := slices.ContainsFunc(sections, (*Section).hasNotes)
	if noted {
		t.Columns = append(t.Columns, "note")
	}
	for _, s := range sections {
		for row := range s.all() {
			keyCells := collect(keys, func(key string) any {
				if key == "game" && s.Name == ForgettingTable {
					key = "task"
				}
				if i := slices.Index(s.Columns[:s.Keys], key); i >= 0 {
					return valueAndBounds(row[i])[0]
				}
				return ""
			})
			for i := s.Keys; i < len(row); i++ {
				switch row[i].(type) {
				case int, logging.Number, Estimate:
					numbers := valueAndBounds(row[i])
					if len(numbers) == 1 {
						numbers = append(numbers, "", "") // it has no interval
					}
					if noted {
						numbers = append(numbers, rowNote(row))
					}
					t.Add(slices.Concat([]any{s.Name}, keyCells, []any{s.Columns[i]}, numbers)...)
				}
			}
		}
	}
	return t
}
