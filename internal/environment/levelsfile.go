package environment

import (
	"encoding/csv"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/dqn/dqn/internal/text/textfile"
	"github.com/dqn/dqn/setting"
)

var (
	// With a comma or a space between ids, 1,000 falls into 1 and 000.
	groupedDigits = regexp.MustCompile(`^(0\d\d|\d{1,3}([.,]\d{3})+)$`)
	// A spreadsheet's error value begins with "#", but is a level that is missing, and no comment.
	spreadsheetError = regexp.MustCompile(`^#(N/A|DIV/0!|REF!|VALUE!|NAME\?|NUM!|NULL!|ERROR!)\s*([,;]|$)`)
	brackets         = strings.NewReplacer("[", "", "]", "")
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

// parseLevels reads ids that lines, commas, semicolons or spaces keep apart, without what follows a
// "#". Of a table it reads only the column that its header names for levels.
func parseLevels(text string) ([]int, error) {
	rows, comment, err := splitRows(text)
	if err != nil {
		return nil, err
	}
	rows, column, err := findColumn(rows, comment)
	if err != nil {
		return nil, err
	}
	var levels []int
	for _, row := range rows {
		words := row.words()
		if column >= 0 {
			if column >= len(row.cells) || row.cells[column] == "" {
				return nil, fmt.Errorf("line %d has no level in column %d", row.line, column+1)
			}
			words = row.cells[column : column+1] // whole, so that 1 700 is not two levels
		}
		for _, word := range words {
			level, err := parseLevel(word)
			if err != nil {
				return nil, fmt.Errorf("line %d: %.40q %w", row.line, word, err)
			}
			levels = append(levels, level)
		}
	}
	if levels == nil {
		return nil, errors.New("there are no levels in it")
	}
	return levels, nil
}

type levelsRow struct {
	line  int
	cells []string // up to the last that is not empty
	opens int      // its opening brackets
}

func (r levelsRow) words() []string { return strings.Fields(strings.Join(r.cells, " ")) }

// splitRows returns the lines that hold anything, and the words of the last comment above them.
func splitRows(text string) (rows []levelsRow, heading levelsRow, _ error) {
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		if found := spreadsheetError.FindStringSubmatch(strings.TrimSpace(line)); found != nil {
			return nil, heading, fmt.Errorf("line %d: #%s is a spreadsheet's error, where a level should be", i+1, found[1])
		}
		line, comment, _ := strings.Cut(line, "#")
		if len(rows) == 0 && strings.TrimSpace(line) == "" && comment != "" {
			names := strings.FieldsFunc(comment, func(r rune) bool { return strings.ContainsRune(",; \t", r) })
			heading = levelsRow{line: i + 1, cells: names}
		}
		opens := strings.Count(line, "[")
		line = strings.ReplaceAll(strings.TrimRight(brackets.Replace(line), " \t"), "\t", ";")
		separator := ','
		if strings.Contains(line, ";") { // a comma is then a decimal mark, and must not shift the columns
			separator = ';'
		}
		cells := strings.Split(line, string(separator))
		if strings.Contains(line, `"`) {
			reader := csv.NewReader(strings.NewReader(line))
			reader.Comma, reader.TrimLeadingSpace = separator, true
			var err error
			if cells, err = reader.Read(); err != nil {
				return nil, heading, fmt.Errorf("line %d: its quotation marks do not pair up", i+1)
			}
		}
		for j := range cells {
			cells[j] = strings.TrimSpace(cells[j])
		}
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if len(cells) > 0 {
			rows = append(rows, levelsRow{i + 1, cells, opens})
		}
	}
	return rows, heading, nil
}
