package csvfile

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"
)

func isKnown(name string) bool { return name == "game" || name == "score" }

// Whatever encoding/csv writes below a header reads back, with any separator.
func FuzzCellsSurviveAnySeparator(f *testing.F) {
	f.Add("a,b;c", "\"1\"|2", uint8(1))
	f.Fuzz(func(t *testing.T, game, score string, choice uint8) {
		want := []string{game, score, "note"}
		if slices.ContainsFunc(want, func(cell string) bool {
			return cell != strings.TrimSpace(cell) || strings.ContainsFunc(cell, func(r rune) bool { return !unicode.IsPrint(r) })
		}) {
			return
		}
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = rune(",;\t|"[choice%4]), choice&4 != 0
		if err := w.WriteAll([][]string{{"score", "", ""}, {"game", "score", "other"}, {"", "", ""}, want}); err != nil {
			t.Fatal(err)
		}
		table, err := Parse(text.String(), isKnown)
		if err != nil || len(table.Rows) != 1 || table.Rows[0].Line != 4 || !slices.Equal(table.Rows[0].Cells, want) {
			t.Errorf("%q gives %+v, %v", text.String(), table, err)
		}
	})
}

// The notation that a table is given reads every cell that either notation can.
func FuzzNotation(f *testing.F) {
	f.Add("title\r\ngame;score\r\na;1.234,5\r\nb;7\r\n")
	f.Add("game,score\na,\"1,234\"\nb,-0.5e3")
	f.Fuzz(func(t *testing.T, text string) {
		table, err := Parse(text, isKnown)
		if err != nil {
			return
		}
		notation, err := table.Notation([]int{1}, nil)
		if err != nil {
			return
		}
		for _, row := range table.Rows {
			_, fitsPoint := decimalPoint.Number(row.Cell(1))
			_, fitsComma := decimalComma.Number(row.Cell(1))
			if x, ok := notation.Number(row.Cell(1)); ok != (fitsPoint || fitsComma) || ok && math.IsInf(x, 0) {
				t.Errorf("%q gives %v, %v", row.Cell(1), x, ok)
			}
		}
	})
}

func TestAScannerNumbersLinesWhateverEndsThem(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		text := strings.Join([]string{"# one", "game,score", "a,1", `# "two`, "", "b,2", "\x00\x00"}, end)
		var taken []string
		s, err := NewScanner(iotest.OneByteReader(strings.NewReader(text)), isKnown, func(line []byte) bool {
			if !bytes.HasPrefix(line, []byte("#")) {
				return false
			}
			taken = append(taken, string(line))
			return true
		})
		if err != nil {
			t.Fatal(err)
		}
		table, err := s.Read(10)
		if got := fmt.Sprint(table.Rows, taken); got != `[{3 [a 1]} {6 [b 2]}] [# one # "two]` || err != nil {
			t.Errorf("%q: got %s, %v", end, got, err)
		}
	}
}

// The short cut for plain numbers accepts what the pattern does.
func FuzzPlainNumbers(f *testing.F) {
	for _, cell := range []string{"", "-", ".", "1.", ".5", "-0.25", "1-2", "--1", "1.2.3", "007"} {
		f.Add(cell)
	}
	patternOnly := decimalPoint
	patternOnly.decimal = 0
	f.Fuzz(func(t *testing.T, cell string) {
		got, ok := decimalPoint.Number(cell)
		if want, fits := patternOnly.Number(cell); ok != fits || ok && got != want {
			t.Errorf("%q gives %v, %v", cell, got, ok)
		}
	})
}
