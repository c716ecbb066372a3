package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/logging"
)

// Forgetting is what a group's stages did to its score on one task that they train on. Scores are normalised, and
// intervals are Student's.
type Forgetting struct {
	Group string `json:"group"`
	Task  string `json:"task"`
	Note  string `json:"note,omitempty"`
	Runs  int    `json:"runs"`
	// LeftAt is the end of the last stage that trains on the task. It is undefined if that is the run's last stage,
	// and so are Left and Lost.
	LeftAt logging.Number `json:"left_at"`
	Left   logging.Number `json:"left"`
	End    logging.Number `json:"end"`
	Lost   Estimate       `json:"forgetting"` // Left − End, run by run
	// Transfer is the score when the task is first left, or at the end, minus that of the group Fresh, which
	// trained on it alone for as many steps.
	Transfer Estimate `json:"forward_transfer"`
	Fresh    string   `json:"fresh,omitempty"`
	// Remark says why there is no Transfer, or what is unusual about it.
	Remark string `json:"remark,omitempty"`
}

// stretch is some stages in a row that train on a task.
type stretch struct {
	start, end int
	isMixed    bool // other tasks are trained on too, in some of it
}

// stretchesOf returns the stretches in which a run trains on its task.
func stretchesOf(run *Run) (stretches []stretch) {
	stages := run.Source.Course.Stages
	for i, stage := range stages {
		if !slices.Contains(stage.Tasks, run.Source.Task.Name) {
			continue
		}
		if len(stretches) == 0 || stretches[len(stretches)-1].end != stage.Start {
			stretches = append(stretches, stretch{start: stage.Start})
		}
		last := &stretches[len(stretches)-1]
		last.end, last.isMixed = run.Source.End, last.isMixed || len(stage.Tasks) > 1
		if i+1 < len(stages) {
			last.end = stages[i+1].Start
		}
	}
	return stretches
}

// measureForgetting fills [Report.Forgetting], for the groups whose stages change the task. Its tasks are in the order
// in which they are first trained on.
func (r *Report) measureForgetting() {
	if r.At > 0 { // which is of periodic evaluations
		return
	}
	for _, g := range r.Groups {
		staged := filter(g.Members, func(run *Run) bool {
			return run.Source.TrainsSeveral() && len(run.Source.Course.Stages) > 1 && len(stretchesOf(run)) > 0
		})
		tasks := collect(gamesOf(staged), func(game string) []*Run { return RunsOn(staged, game) })
		slices.SortStableFunc(tasks, func(a, b []*Run) int { return stretchesOf(a[0])[0].start - stretchesOf(b[0])[0].start })
		for _, runs := range tasks {
			r.Forgetting = append(r.Forgetting, r.forgetting(g, runs))
		}
	}
}

// forgetting measures one task, given all the group's runs on it. Those that have finished count. While none has,
// those that have left the task give what is known so far.
func (r *Report) forgetting(g *Group, all []*Run) Forgetting {
	stretches, end := stretchesOf(all[0]), all[0].Source.End
	first, last := stretches[0], stretches[len(stretches)-1]
	runs := all
	for _, step := range []int{end, last.end, first.end} {
		runs = filter(all, func(run *Run) bool { return !hasFailed(run) && isDefined(run.Source.Milestones[r.Split].At(step)) })
		if len(runs) > 0 {
			break
		}
	}
	f := Forgetting{Group: g.Name, Task: all[0].Game, Note: r.subjectOf(g, all).note, Runs: len(runs), Lost: undefined()}
	atEnd := r.milestoneScores(runs, end)
	f.End = logging.Num(stats.Mean(atEnd))
	if last.end < end {
		left := r.milestoneScores(runs, last.end)
		f.LeftAt, f.Left, f.Lost = logging.Num(float64(last.end)), logging.Num(stats.Mean(left)), pairedDifference(left, atEnd)
	}
	f.Transfer, f.Fresh, f.Remark = r.forwardTransfer(g, runs, first)
	if math.IsNaN(r.normalized(r.Normalize, all[0].Game, all[0].Source.Mode, 0)) {
		f.Remark = fmt.Sprintf("--normalize %s has no constants for it", r.Normalize)
	}
	return f
}

// milestoneScores returns each run's normalised score at the end of a stage or of the run, or NaN.
func (r *Report) milestoneScores(runs []*Run, step int) []float64 {
	return collect(runs, func(run *Run) float64 {
		return r.normalized(r.Normalize, run.Game, run.Source.Mode, run.Source.Milestones[r.Split].At(step))
	})
}

// pairedDifference returns the mean of x[i] − y[i], with its t interval.
func pairedDifference(x, y []float64) Estimate {
	return Estimate(stats.Contrast(stats.Ties(nil).PairedTerms([][]float64{x}, [][]float64{y})...))
}

func (r *Report) forgettingSection() *Section {
	s := &Section{
		Name: ForgettingTable, Title: "Forgetting (when left, minus at the end) and forward transfer, in " + r.Unit() + ", with t intervals", Keys: 2,
		Columns: []string{"group", "task", "runs", "left_at", "left", "end", "forgetting", "forward_transfer"},
	}
	for _, f := range r.Forgetting {
		s.add(subject{f.Group, f.Note}, f.Task, f.Runs, asCount(f.LeftAt), f.Left, f.End, f.Lost, f.Transfer)
	}
	s.addColumn("fresh", collect(r.Forgetting, func(f Forgetting) string { return f.Fresh }))
	s.addColumn("remark", collect(r.Forgetting, func(f Forgetting) string { return f.Remark }))
	return s
}
