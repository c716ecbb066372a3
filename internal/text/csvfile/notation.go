package csvfile

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dqn/dqn/setting"
)

// Notation is a way to write numbers: a decimal mark, with the other mark or a space or an apostrophe
// between thousands.
type Notation struct {
	decimal rune
	pattern *regexp.Regexp
	toGo    *strings.Replacer
}

func newNotation(decimal, thousands string) Notation {
	groupMarks := thousands + " '’\u00a0\u2009\u202f"
	toGo := []string{decimal, ".", "−", "-"}
	for _, mark := range groupMarks {
		toGo = append(toGo, string(mark), "")
	}
	whole := `(?:\d*|[1-9]\d{0,2}(?:[` + groupMarks + `]\d{3})+)`
	return Notation{
		decimal: rune(decimal[0]),
		pattern: regexp.MustCompile(`^[-+−]?` + whole + `(?:[` + decimal + `]\d*)?(?:[eE][-+]?\d+)?$`),
		toGo:    strings.NewReplacer(toGo...),
	}
}

var decimalPoint, decimalComma = newNotation(".", ","), newNotation(",", ".")

// Number reads a finite number.
func (n Notation) Number(cell string) (x float64, ok bool) {
	// Long logs hold only such plain numbers, for which the pattern would take most of the time.
	if n.decimal == '.' && !strings.ContainsFunc(cell, func(r rune) bool { return (r < '0' || r > '9') && r != '.' && r != '-' }) {
		x, err := strconv.ParseFloat(cell, 64)
		return x, err == nil
	}
	x, err := strconv.ParseFloat(n.toGo.Replace(cell), 64)
	return x, err == nil && n.pattern.MatchString(cell)
}

// Count reads a whole number that is not negative, such as 500000, 500000.0, 5e5 or 0.5M.
func (n Notation) Count(cell string) (count int, ok bool) {
	if x, ok := n.Number(cell); ok {
		return int(x), x == math.Trunc(x) && x >= 0 && x <= setting.MaxCount
	}
	count, err := setting.ParseCount(cell, 0, setting.MaxCount)
	return count, err == nil
}

// IsMissing reports whether a cell is what spreadsheets, R or pandas write for a missing value.
func IsMissing(cell string) bool {
	return slices.Contains([]string{"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}, strings.ToLower(cell))
}

// Notation returns the notation of some columns of measurements and of counts. One cell that can be read in only
// one way, such as 5.2 or 5,2, settles it for all, and cells that need different notations are refused.
//
// 1,234 and 1.234 can be read in two ways, a thousand times apart. If no other cell settles it, a table with
// semicolons has decimal commas, and any other table decimal points. Such a measurement is then refused if its mark
// is not that decimal mark. Such a count, as 5.000, is refused unless commas separate the cells.
func (t *Table) Notation(measurements, counts []int) (Notation, error) {
	type place struct {
		line int
		cell string
	}
	var needsPoint, needsComma, doubtful *place
	columns := slices.Concat(measurements, counts)
	for _, row := range t.Rows {
		for _, column := range columns {
			cell := row.Cell(column)
			if !strings.ContainsAny(cell, ".,") {
				continue
			}
			_, fitsPoint := decimalPoint.Number(cell)
			_, fitsComma := decimalComma.Number(cell)
			isExpected := strings.Contains(cell, ",") == (t.Separator == ';')
			if slices.Contains(counts, column) {
				isExpected = t.Separator == ','
			}
			switch {
			case fitsPoint && !fitsComma:
				needsPoint = &place{row.Line, cell}
			case fitsComma && !fitsPoint:
				needsComma = &place{row.Line, cell}
			case fitsPoint && !isExpected && doubtful == nil:
				doubtful = &place{row.Line, cell}
			}
		}
	}
	switch {
	case needsPoint != nil && needsComma != nil:
		return Notation{}, fmt.Errorf("line %d implies a decimal point (%s) and line %d a decimal comma (%s); use one of them",
			needsPoint.line, needsPoint.cell, needsComma.line, needsComma.cell)
	case needsPoint != nil:
		return decimalPoint, nil
	case needsComma != nil:
		return decimalComma, nil
	case doubtful != nil:
		return Notation{}, fmt.Errorf("line %d: the mark in %s may set off decimals or thousands; leave out thousands marks, or add a 0 to the decimals",
			doubtful.line, doubtful.cell)
	case t.Separator == ';':
		return decimalComma, nil
	}
	return decimalPoint, nil
}
