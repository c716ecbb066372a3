package environment

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/text/csvfile"
	"github.com/dqn/dqn/internal/text/textfile"
	"github.com/dqn/dqn/setting"
)

var (
	// With a comma or a space between ids, 1,000 falls into 1 and 000.
	groupedDigits = regexp.MustCompile(`^(0\d\d|\d{1,3}([.,]\d{3})+)$`)
	// A spreadsheet's error value begins with "#", but is a level that is missing, and no comment.
	spreadsheetError = regexp.MustCompile(`(?m)^[ \t]*(#(?:N/A|DIV/0!|REF!|VALUE!|NAME\?|NUM!|NULL!|ERROR!))\s*(?:[,;]|$)`)
	comment          = regexp.MustCompile(`#.*`)
	levelName        = regexp.MustCompile(`(?i)^(train(ing)?[ _-]?)?(levels?|seeds?|ids?|level[ _-]?(ids?|seeds?))$`)
	pluralName       = regexp.MustCompile(`(?i)\b(level|seed|id)s\b`)
	listWord         = regexp.MustCompile(`"([^"]*)"|([^\s,;\[\]]+)`)
	title            = regexp.MustCompile(`^\pL`)
	// pandas and R put an index before the columns, and leave its name empty.
	indexedHeader = regexp.MustCompile(`^\n*("")?[,;\t].*\n"?\d`)
)

func parseLevel(text string) (int, error) {
	if groupedDigits.MatchString(text) {
		return 0, errors.New("looks like a number with a thousands separator; write ids as plain digits")
	}
	level, err := setting.ParseCount(text, 0, maxLevel)
	if err != nil {
		return 0, fmt.Errorf("is not a level, a whole number from 0 to %d", maxLevel)
	}
	return level, heldOut(level, level)
}

// ReadLevels reads a list of training levels from a file, in any of the forms that people save one.
func ReadLevels(path string) ([]int, error) {
	data, err := textfile.Read(path)
	if err != nil {
		return nil, fmt.Errorf("--levels-file: %w", err)
	}
	levels, err := parseLevels(string(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return levels, nil
}

// parseLevels reads a list of ids, or the column of a table that its header names for levels.
func parseLevels(text string) ([]int, error) {
	text = csvfile.WithLF(text)
	if at := spreadsheetError.FindStringSubmatchIndex(text); at != nil {
		return nil, fmt.Errorf("line %d: %s is a spreadsheet's error, where a level should be", 1+strings.Count(text[:at[2]], "\n"), text[at[2]:at[3]])
	}
	var rows []csvfile.Row
	table, err := csvfile.Parse(comment.ReplaceAllString(text, ""), levelName.MatchString)
	if errors.Is(err, csvfile.ErrNoHeader) {
		rows, err = listedLevels(text)
	} else if err == nil {
		rows, err = onlyColumn(table.Rows, levelColumn(table.Header.Cells))
	}
	if err != nil {
		return nil, err
	}
	var levels []int
	for _, row := range rows {
		for _, cell := range row.Cells {
			level, err := parseLevel(cell)
			if err != nil {
				return nil, fmt.Errorf("line %d: %.40q %w", row.Line, cell, err)
			}
			levels = append(levels, level)
		}
	}
	if levels == nil {
		return nil, errors.New("there are no levels in it")
	}
	return levels, nil
}

// levelColumn returns a header's column of levels: the one called level, or else the only likely one, or else −1.
func levelColumn(names []string) int {
	likely := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !levelName.MatchString(name) })
	return slices.IndexFunc(names, func(name string) bool {
		return strings.EqualFold(name, "level") || len(likely) == 1 && name == likely[0]
	})
}

// onlyColumn cuts each row down to its cell in a column, which is −1 if the header names none.
func onlyColumn(rows []csvfile.Row, column int) ([]csvfile.Row, error) {
	for i, row := range rows {
		switch {
		case column < 0:
			return nil, fmt.Errorf(`line %d: there seem to be %d columns; let a header call one "level", or put a list in [brackets] or one id on each line`,
				row.Line, row.Filled())
		case row.Cell(column) == "":
			return nil, fmt.Errorf("line %d has no level in column %d", row.Line, column+1)
		}
		rows[i].Cells = row.Cells[column : column+1]
	}
	return rows, nil
}

// listedLevels returns the ids of a text that is not CSV with a column of levels. It is a list, or a table whose
// cells spaces keep apart. Several lines of equal length could be either, and need a header or brackets to say which.
func listedLevels(text string) ([]csvfile.Row, error) {
	heading, rows := splitList(text)
	if len(rows) == 0 {
		return nil, nil
	}
	names, width := words(heading), len(rows[0].Cells)
	uneven := slices.IndexFunc(rows, func(row csvfile.Row) bool { return len(row.Cells) != width })
	couldBeTable := len(rows) > 1 && uneven < 0 && strings.Count(comment.ReplaceAllString(text, ""), "[") != 1
	header := comment.ReplaceAllString(heading, "")
	column := levelColumn(names)
	// "my levels" and "level ids" are titles, and a comment above a plain list is only a comment.
	if pluralName.MatchString(heading) || strings.TrimSpace(header) == "" && !couldBeTable {
		column = -1
	}
	switch {
	case indexedHeader.MatchString(text) && len(names) == 1 && width == 2:
		return onlyColumn(rows, 1)
	case indexedHeader.MatchString(text):
		return onlyColumn(rows, -1)
	case width == 1:
		return rows, nil
	case column >= 0 && len(names) == width && uneven >= 0:
		return nil, fmt.Errorf("line %d has %d of the header's %d columns", rows[uneven].Line, len(rows[uneven].Cells), width)
	case column >= 0 && len(names) == width:
		return onlyColumn(rows, column)
	case column >= 0 && len(names)+1 == width && couldBeTable && rows[0].Cell(0) == "0" && rows[1].Cell(0) == "1":
		return onlyColumn(rows, column+1) // as pandas prints a frame, with its index
	case couldBeTable || strings.ContainsAny(strings.TrimSpace(header), ",;\t"):
		return onlyColumn(rows, -1)
	}
	return rows, nil
}

// splitList returns the words of each line of ids, and the line that heads them. That is a title, or a header
// below a title, or else the last comment above them, which is how numpy writes a header.
func splitList(text string) (heading string, rows []csvfile.Row) {
	hasTitle, hasLoneID := false, false
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		content, _, isComment := strings.Cut(line, "#")
		switch cells := words(content); {
		case len(cells) == 0:
			if isComment && len(rows) == 0 && !hasTitle {
				heading = line
			}
		case len(rows) == 0 && !hasTitle && (title.MatchString(cells[0]) || indexedHeader.MatchString(text)),
			len(rows) == 0 && title.MatchString(cells[0]) && levelColumn(cells) >= 0:
			heading, hasTitle = strings.Trim(content, ",;\t "), true
		default:
			rows = append(rows, csvfile.Row{Line: i + 1, Cells: cells})
			hasLoneID = hasLoneID || len(cells) == 1
		}
	}
	// Beside lines of one id, 12,500 is likely to be one too. Left whole, it is refused.
	for i, row := range rows {
		if whole := strings.TrimSpace(lines[row.Line-1]); hasLoneID && groupedDigits.MatchString(whole) {
			rows[i].Cells = []string{whole}
		}
	}
	return heading, rows
}

// words splits a line at commas, semicolons, spaces and brackets, but not within quotation marks.
func words(line string) (list []string) {
	for _, match := range listWord.FindAllStringSubmatch(strings.TrimLeft(line, "# "), -1) {
		if word := strings.TrimSpace(match[1] + match[2]); word != "" {
			list = append(list, word)
		}
	}
	return list
}
