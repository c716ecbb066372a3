package status

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/dqn/dqn/internal/text/table"
	"github.com/dqn/dqn/logging"
)

// Table returns the runs for a spreadsheet or a program.
func Table(runs []Run) *table.Table {
	t := &table.Table{Columns: []string{"run", "state", "step", "steps", "steps_per_second", "seconds_left", "train", "validation", "test", "reason"}}
	for _, r := range runs {
		t.Add(r.Name, string(r.State), r.Step, r.Steps, r.StepsPerSecond.Float(), r.SecondsLeft.Float(),
			r.Train.Float(), r.Validation.Float(), r.Test.Float(), r.Reason)
	}
	return t
}

// WriteText prints the runs for a person, those that are running or have failed first, and then their tally.
// It lists no more than most of them.
func WriteText(w io.Writer, runs []Run, most int) error {
	listed := slices.Clone(runs)
	slices.SortStableFunc(listed, func(a, b Run) int { return slices.Index(states, a.State) - slices.Index(states, b.State) })
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "run\tstate\tstep\tdone\tsteps/s\tleft\ttrain\tvalidation\ttest")
	for _, r := range listed[:min(len(listed), most)] {
		fmt.Fprintf(columns, "%s\t%s\t%s\t%d%%\t%s\t%s\t%s\t%s\t%s\t%s\n", printable(r.Name), r.State, humanize.Comma(int64(r.Step)),
			100*r.Step/max(r.Steps, 1), orDash(r.StepsPerSecond, speed), orDash(r.SecondsLeft, duration),
			orDash(r.Train, score), orDash(r.Validation, score), orDash(r.Test, score), printable(r.Reason))
	}
	if err := columns.Flush(); err != nil {
		return err
	}
	var trimmed strings.Builder
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(&trimmed, strings.TrimRight(line, " \n"))
	}
	if len(listed) > most {
		fmt.Fprintf(&trimmed, "and %d more\n", len(listed)-most)
	}
	_, err := fmt.Fprintln(w, trimmed.String()+tally(runs))
	return err
}

// printable keeps a name or a message on its line, and from controlling the terminal.
func printable(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}

func orDash(x logging.Number, format func(float64) string) string {
	if math.IsNaN(x.Float()) {
		return "-"
	}
	return format(x.Float())
}

func score(x float64) string { return fmt.Sprintf("%.2f", x) }

func speed(x float64) string {
	if x < 10 {
		return fmt.Sprintf("%.2g", x)
	}
	return humanize.Comma(int64(math.Round(x)))
}

// duration gives 45s, 12m30s or 3h20m.
func duration(seconds float64) string {
	d := time.Duration(min(seconds, 1e9)) * time.Second
	if d < time.Hour {
		return d.String()
	}
	return strings.TrimSuffix(d.Round(time.Minute).String(), "0s")
}

// tally gives a line such as "8 runs: 2 running, 3 waiting, 3 finished; 45% of the steps; about 2h10m left".
// The time is that of all the steps still to come, at the present speed of the running runs together.
func tally(runs []Run) string {
	counts := map[State]int{}
	done, toCome, speed := 0, 0, 0.0
	for _, r := range runs {
		counts[r.State]++
		done += r.Step
		if r.State != Dropped && r.State != Failed {
			toCome += r.Steps - r.Step
		}
		if x := r.StepsPerSecond.Float(); x > 0 {
			speed += x
		}
	}
	var parts []string
	for _, state := range states {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[state], state))
		}
	}
	line := english.Plural(len(runs), "run", "") + ": " + strings.Join(parts, ", ")
	if toCome > 0 {
		line += fmt.Sprintf("; %d%% of the steps", 100*done/(done+toCome))
	}
	if speed > 0 {
		line += "; about " + duration(float64(toCome)/speed) + " left"
	}
	return line
}

// Over reports whether every run has finished, failed or been dropped.
func Over(runs []Run) bool {
	return !slices.ContainsFunc(runs, func(r Run) bool { return r.State != Finished && r.State != Failed && r.State != Dropped })
}
