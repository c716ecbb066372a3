package foreign

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/dqn/dqn/internal/text/csvfile"
	"github.com/dqn/dqn/setting"
)

// WideChoices lists what a wide table can have a column for.
func WideChoices() []string { return []string{"run", "algorithm", "game", "step"} }

// runColumn matches seed1, Run 2 and ppo_seed_3, and captures any algorithm.
var runColumn = regexp.MustCompile(`(?i)^(?:(.*?)[-_ ])?(?:seed|run|trial)[-_ =#]?(\d+)$`)

// lengthen turns a wide table, which has a column of scores for each run, algorithm, game or step, into one with
// a row for each score. It returns any other table as it is, and otherwise also what the columns were.
func (l *Reader) lengthen(table *csvfile.Table, scores layout) (long *csvfile.Table, columnRole string, err error) {
	var keys, wide []int
	var keyNames, wideNames []string
	for i, name := range table.Header.Cells {
		switch {
		case scores.only("score").isKnown(name):
			return table, "", nil
		case scores.isKnown(name):
			keys, keyNames = append(keys, i), append(keyNames, name)
		case name != "": // pandas leaves its index unnamed
			wide, wideNames = append(wide, i), append(wideNames, name)
		}
	}
	if columnRole = l.Wide; columnRole == "" {
		columnRole = roleOfColumns(wideNames)
	}
	if columnRole == "" || len(wide) == 0 {
		return table, "", nil
	}
	l.used["--wide"] = true
	if slices.ContainsFunc(keyNames, scores.only(columnRole).isKnown) {
		return nil, "", setting.Errorf("line %d: one column gives the %s, so the others are not one for each; choose with --wide", table.Header.Line, columnRole)
	}
	header := slices.Concat(keyNames, []string{"score", columnRole})
	namesAlgorithms := columnRole == "run" && !slices.ContainsFunc(keyNames, scores.only("algorithm").isKnown) &&
		every(wideNames, func(name string) bool {
			return runColumn.ReplaceAllString(name, "$1") != "" && runColumn.MatchString(name)
		})
	if namesAlgorithms {
		header = append(header, "algorithm")
	}
	long = &csvfile.Table{Header: csvfile.Row{Line: table.Header.Line, Cells: header}, Separator: table.Separator}
	hasSteps := slices.ContainsFunc(header, scores.only("step").isKnown)
	for _, row := range table.Rows {
		if row.Filled() == 1 { // a note, which the reader names once
			long.Rows = append(long.Rows, csvfile.Row{Line: row.Line, Cells: []string{"note"}})
			continue
		}
		for i, column := range wide {
			if hasSteps && row.Cell(column) == "" { // curves need not share their steps
				continue
			}
			var cells []string
			for _, key := range keys {
				cells = append(cells, row.Cell(key))
			}
			cells = append(cells, row.Cell(column), wideNames[i])
			if m := runColumn.FindStringSubmatch(wideNames[i]); m != nil && columnRole == "run" && (namesAlgorithms || m[1] == "") {
				cells = append(cells[:len(cells)-1], m[2], m[1])
			}
			long.Rows = append(long.Rows, csvfile.Row{Line: row.Line, Cells: cells})
		}
	}
	return long, columnRole, nil
}

// roleOfColumns returns what some columns are if their names leave no doubt, and otherwise "".
func roleOfColumns(names []string) string {
	countsFrom := func(first int) bool {
		for i, name := range names {
			if number, err := strconv.ParseFloat(name, 64); err != nil || number != float64(first+i) {
				return false
			}
		}
		return true
	}
	switch {
	case countsFrom(0) || countsFrom(1) || every(names, runColumn.MatchString):
		return "run"
	case every(names, isAlgorithm):
		return "algorithm"
	case every(names, IsListedGame):
		return "game"
	}
	return ""
}

func every[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}
