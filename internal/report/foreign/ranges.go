package foreign

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/text/textfile"
)

// Range gives the returns of a game that score 0 and 1.
type Range struct {
	Game string  `json:"game"`
	Mode string  `json:"mode,omitempty"` // "" for every mode
	Min  float64 `json:"min"`
	Max  float64 `json:"max"`
}

var rangeLayout = layout{
	roles: []role{
		{name: "game", synonyms: "env envid envname environment task"},
		{name: "min", measured: true, synonyms: "minimum rmin low random"},
		{name: "max", measured: true, synonyms: "maximum rmax high human expert"},
		{name: "mode", synonyms: "distributionmode"},
	},
	required: []string{"game", "min", "max"},
	usual:    "a table of ranges has the columns game, min and max",
}

// LoadRanges reads a table of ranges. Its games are spelt as the file spells them.
func LoadRanges(path string, warn func(string)) (ranges []Range, err error) {
	err = textfile.WithText(path, func(text string) error {
		table, err := rangeLayout.parse(text)
		if err != nil {
			return err
		}
		t, err := rangeLayout.arrange(table, func(line int, why string) {
			warn(source.Plain(fmt.Sprintf("%s: line %d %s and is left out", path, line, why)))
		})
		if err == nil {
			ranges, err = parseRanges(t)
		}
		return err
	})
	return ranges, err
}

func parseRanges(t *grid) ([]Range, error) {
	bounds, err := t.numbers("min", "max")
	if err != nil {
		return nil, err
	}
	var ranges []Range
	given := map[[2]string]Range{}
	for i, row := range t.rows {
		game, mode, _ := parseGame(row.cells["game"])
		r := Range{row.cells["game"], cmp.Or(modeOf(row), mode), bounds["min"][i], bounds["max"][i]}
		key := [2]string{gameKey(game), r.Mode}
		switch first, repeated := given[key]; {
		case r.Game == "" || !(r.Min < r.Max):
			return nil, fmt.Errorf("line %d: a range needs a game, and a min that is below its max", row.line)
		case r.Mode != "" && isProcgen(game) && !slices.Contains(procgen.Modes(game), r.Mode):
			return nil, fmt.Errorf("line %d: %s has no mode %s, only %s", row.line, game, r.Mode, source.JoinNames(procgen.Modes(game)))
		case repeated && (first.Min != r.Min || first.Max != r.Max):
			return nil, fmt.Errorf("line %d: %s has a second range", row.line, r.Game)
		case !repeated:
			given[key], ranges = r, append(ranges, r)
		}
	}
	if len(ranges) == 0 {
		return nil, fmt.Errorf("line %d: no range follows the header", t.line)
	}
	return ranges, nil
}
