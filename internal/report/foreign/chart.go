package foreign

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/text/csvfile"
	"github.com/dqn/dqn/setting"
)

// chartLine is a column of a chart that Weights & Biases exported. It is called "RUN - METRIC", and two more
// with __MIN and __MAX after that name hold the band around the line.
type chartLine struct {
	column      int
	run, metric string
}

// chartLines returns the lines of a chart, or nothing if a header is not a chart's.
func chartLines(header []string, scores layout) (lines []chartLine) {
	if slices.ContainsFunc(header, scores.only("algorithm", "game", "run", "score").isKnown) {
		return nil
	}
	for column, name := range header {
		cut := strings.LastIndex(name, " - ")
		if cut >= 0 && !strings.HasSuffix(name, "__MIN") && !strings.HasSuffix(name, "__MAX") && name[cut+3:] != "_step" {
			lines = append(lines, chartLine{column: column, run: name[:cut], metric: name[cut+3:]})
		}
	}
	return lines
}

// readChart reads each line of a chart as a run of another tool, whose name is read as a folder's is.
func (l *Reader) readChart(path string, chart *csvfile.Table, lines []chartLine, scores layout) error {
	// The chart's own Step counts the calls of the logger, unless the script gave its steps.
	steps := max(slices.IndexFunc(chart.Header.Cells, scores.only("step").isKnown), 0)
	axis := chart.Header.Cells[steps]
	if fold(axis) == fold(l.Columns["step"]) {
		l.used["--column step"] = true
	} else if fold(axis) == "step" || !scores.only("step").isKnown(axis) {
		return setting.Errorf("the chart's axis, %s, may not count environment steps; export it over global_step, or give --column step=%[1]q if it does",
			source.Plain(axis))
	}
	lines, err := l.linesOfScore(lines, scores)
	if err != nil {
		return err
	}
	var columns []int
	for _, line := range lines {
		columns = append(columns, line.column)
	}
	notation, err := chart.Notation(columns, []int{steps})
	if err != nil {
		return err
	}
	for _, line := range lines {
		if isMeanOfRuns(chart, line) {
			return setting.Errorf("the line %q is the mean of a group of runs; export the chart without grouping", source.Plain(line.run))
		}
		t := &logTable{grid: &grid{names: chart.Header.Cells, columns: map[string]int{"score": line.column}, notation: notation}}
		returns := &quantity{trace: &trace{}, name: line.metric, files: []string{path}, steps: "steps from " + axis}
		for _, row := range chart.Rows {
			value, err := t.number(row, "score")
			step, isCount := notation.Count(row.Cell(steps))
			switch {
			case errors.Is(err, errNoValue):
			case err != nil:
				return err
			case !isCount:
				l.WarnOnce("%s: line %d has no step and is left out", path, row.Line)
			default:
				returns.add(step, value)
			}
		}
		if err := l.addChartRun(path, line, returns); err != nil {
			return err
		}
	}
	return nil
}

func (l *Reader) addChartRun(path string, line chartLine, returns *quantity) error {
	where := fmt.Sprintf("%s (%s)", path, line.run)
	if returns.values == 0 {
		l.Warn("%s has no score and is left out", where)
		return nil
	}
	r := record{kind: progressKind, name: line.run, training: returns}
	if namesEvaluation(line.metric) {
		r.evaluations, r.training = returns, nil
	}
	return l.addToolRun(place{dir: filepath.Join(filepath.Dir(path), stemOf(path)), where: where}, []record{r})
}

// linesOfScore returns the lines of the one metric that is the score.
func (l *Reader) linesOfScore(lines []chartLine, scores layout) ([]chartLine, error) {
	var metrics []string
	var chosen, known [][]chartLine
	for _, group := range groupBy(lines, func(line chartLine) string { return line.metric }) {
		metrics = append(metrics, source.Plain(group[0].metric))
		if fold(group[0].metric) == fold(l.Columns["score"]) {
			chosen = append(chosen, group)
		} else if scores.only("score").isKnown(group[0].metric) {
			known = append(known, group)
		}
	}
	switch {
	case len(chosen) == 1:
		l.used["--column score"] = true
		return chosen[0], nil
	case len(known) == 1:
		return known[0], nil
	}
	return nil, setting.Errorf("the chart shows %s; say which is the return with --column score=NAME", source.JoinNames(metrics))
}

// isMeanOfRuns reports whether a line is a group's, which is called "KEY: VALUE", and has a band around it.
func isMeanOfRuns(chart *csvfile.Table, line chartLine) bool {
	least := slices.Index(chart.Header.Cells, chart.Header.Cells[line.column]+"__MIN")
	return strings.Contains(line.run, ": ") && least >= 0 &&
		slices.ContainsFunc(chart.Rows, func(row csvfile.Row) bool { return row.Cell(least) != row.Cell(line.column) })
}
