package foreign

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dqn/dqn/internal/text/csvfile"
	"github.com/dqn/dqn/internal/text/textfile"
)

// progressLayout returns the columns of a logger's table. The synonyms are those of Stable-Baselines3, OpenAI's
// Baselines, RLlib, Spinning Up and garage, in that order.
func progressLayout(chosen map[string]string) layout {
	return layout{
		roles: []role{
			{name: "step", counted: true, better: "timetotaltimesteps misctotaltimesteps",
				synonyms: "totaltimesteps timestepssofar steps numenvstepssampledlifetime timestepstotal totalenvinteracts totalenvsteps"},
			{name: "score", measured: true},
			{name: "evaluation", measured: true, synonyms: "evalmeanreward evaleprewmean " +
				"evaluationenvrunnersepisodereturnmean evaluationepisoderewardmean averagetestepret evaluationaveragereturn"},
			{name: "training", measured: true, synonyms: "rollouteprewmean eprewmean mean100episodereward " +
				"envrunnersepisodereturnmean episoderewardmean averageepret"},
		},
		required: []string{"step"},
		chosen:   chosen,
		usual:    "--column step=NAME and --column score=NAME name a logger's count of steps and its return",
	}
}

// isOfScores reports whether a table says whose its rows are. RLlib logs its settings too, but among dozens of columns.
func isOfScores(t *grid) bool {
	return len(t.names) <= len(scoreRoles) && slices.ContainsFunc(t.names, layout{roles: scoreRoles}.only("algorithm", "game", "run").isKnown)
}

// isProgress tells a logger's table from a table of scores that has such a file's name.
func isProgress(path string) (found bool) {
	_ = textfile.With(path, func(contents io.Reader) error { // whoever reads the file next reports any error
		kind := progressLayout(nil)
		scanner, err := csvfile.NewScanner(textfile.NewReader(contents), kind.isKnown, nil)
		if err != nil {
			return err
		}
		t, err := kind.assign(scanner.Header)
		found = err == nil && !isOfScores(t) && (t.has("evaluation") || t.has("training"))
		return nil
	})
	return found
}

// readProgress reads a logger's table, in which a row has an evaluation, a running mean of training, or both.
func (l *Reader) readProgress(path string) ([]record, error) {
	var t *logTable
	var lastStep int
	all := starts{returns: []string{"score", "evaluation", "training"}}
	err := textfile.With(path, func(contents io.Reader) (err error) {
		if t, err = openLogTable(textfile.NewReader(contents), progressLayout(l.Columns), nil); err != nil {
			return err
		}
		if isOfScores(t.grid) && !t.has("evaluation") && !t.has("training") {
			return errors.New("it is a table of scores, which is read only if it is named")
		}
		l.noteChosenColumns(t.grid)
		lastStep, err = l.readProgressRows(path, t, &all)
		return err
	})
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(all.returns, t.has) {
		return []record{{lastStep: lastStep, lack: fmt.Errorf("%s: %w", path, progressLayout(nil).lacks(t.grid, "return"))}}, nil
	}
	runs, note, err := l.settleStarts(path, all.all)
	var records []record
	for _, columns := range runs {
		of := func(role string) *quantity {
			if columns[role] == nil {
				return nil
			}
			return &quantity{trace: columns[role], name: t.name(role), files: []string{path}, steps: "steps from " + t.name("step"), note: note}
		}
		switch {
		case !t.has("score"):
			records = append(records, record{evaluations: of("evaluation"), training: of("training")})
		case namesEvaluation(t.name("score")):
			records = append(records, record{evaluations: of("score")})
		default:
			records = append(records, record{training: of("score")})
		}
	}
	return records, err
}

// readProgressRows adds a table's returns to some starts, and returns its last row's step.
func (l *Reader) readProgressRows(path string, t *logTable, all *starts) (lastStep int, err error) {
	var skipped skippedLines
	row, err := t.next()
	for err == nil {
		following, nextErr := t.next()
		// A job that was killed may have stopped in the middle of its last line, and so of a number.
		isCut := nextErr != nil && len(row.Cells) < len(t.names)
		step, isCount := t.notation.Count(row.Cell(t.columns["step"]))
		if isCut || !isCount {
			skipped.add(row.Line)
		} else {
			if err := addProgressRow(t, row, step, all); err != nil {
				return 0, err
			}
			lastStep = step
		}
		row, err = following, nextErr
	}
	l.warnOfSkipped(path, skipped)
	if errors.Is(err, io.EOF) {
		return lastStep, nil
	}
	return 0, err
}

func addProgressRow(t *logTable, row csvfile.Row, step int, all *starts) error {
	for _, role := range all.returns {
		switch value, err := t.number(row, role); {
		case err == nil:
			all.add(role, step, value)
		case !errors.Is(err, errNoValue):
			return err
		}
	}
	return nil
}
