package report

import (
	"maps"
	"math"
	"slices"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/logging"
)

// Recovery is what one reset did to one run's raw return.
type Recovery struct {
	*logging.Reset
	// Since is the step of the reset before, or −1. Until is that of the next one, or the run's last.
	Since, Until int
	// Before is the return of the evaluation just before the reset, or else of the last periodic one since
	// the reset before.
	Before float64
	// After holds the returns up to the next reset, over the steps since this one. With --eval-resets the
	// first is at step 0.
	After source.Series
}

// Recoveries returns a run's resets, up to the step at which its group is scored.
func (r *Report) Recoveries(g *Group, run *Run) []Recovery {
	periodic, last := r.Curve(g, run), run.Source.End
	if step := g.Step.Float(); !math.IsNaN(step) {
		last = int(step)
	}
	before, after := run.Source.BeforeReset[r.Split], run.Source.AfterReset[r.Split]
	var recoveries []Recovery
	previous := -1
	for i, reset := range run.Source.Resets {
		if reset.Step >= last { // a reset follows the evaluation at its step
			break
		}
		x := Recovery{Reset: reset, Since: previous, Until: last, Before: before.At(reset.Step)}
		if i+1 < len(run.Source.Resets) {
			x.Until = min(last, run.Source.Resets[i+1].Step)
		}
		if math.IsNaN(x.Before) {
			x.Before = periodic.Between(previous, reset.Step).Last()
		}
		// The evaluations around resets all play the same levels, so one is preferred to a periodic one at its step.
		closing := before.Between(max(x.Until-1, reset.Step), x.Until)
		between := periodic.Between(reset.Step, x.Until-len(closing))
		for _, p := range slices.Concat(after.Between(reset.Step-1, reset.Step), between, closing) {
			x.After = append(x.After, source.Point{Step: p.Step - reset.Step, Value: p.Value})
		}
		recoveries, previous = append(recoveries, x), reset.Step
	}
	return recoveries
}

// Drop is the return before the reset minus the first one after it.
func (x Recovery) Drop() float64 { return x.Before - x.After.First() }

// NetGain is the last return before the next reset, or the end, minus that before this reset. It is NaN if
// nothing was evaluated once learning had gone on.
func (x Recovery) NetGain() float64 { return x.After.Between(0, x.Until).Last() - x.Before }

// Steps counts the steps until the return is again at least what it was, and is NaN if it never is.
func (x Recovery) Steps() float64 { return x.After.StepOfReaching(x.Before) }

// runRecovery is a [Recovery] with its run.
type runRecovery struct {
	Recovery
	run *source.Run
}

// eachReset visits the resets of each group on each game, with the counted runs that had one at that step. It takes
// the runs that list gives of each group, and shows visit all those on the game too.
func (r *Report) eachReset(list func(*Group) []*Run, visit func(g *Group, all []*Run, step int, runs []runRecovery)) {
	r.eachGroupGame(list, func(g *Group, _ string, all []*Run) {
		byStep := map[int][]runRecovery{}
		for _, run := range filter(all, isCounted) {
			for _, x := range r.Recoveries(g, run) {
				byStep[x.Step] = append(byStep[x.Step], runRecovery{x, run.Source})
			}
		}
		for _, step := range slices.Sorted(maps.Keys(byStep)) {
			visit(g, all, step, byStep[step])
		}
	})
}

func meanOf[T any](items []T, value func(T) float64) logging.Number {
	return logging.Num(stats.Mean(collect(items, value)))
}

func (r *Report) resetSection() *Section {
	s := &Section{
		Name: ResetsTable, Title: "Resets, in raw return", Keys: 3,
		Columns: []string{
			"game", "group", "step", "runs", "before", "drop", "drop_after_steps", "runs_recovered", "steps_to_recover", "net_gain",
			"dormant_before", "dormant_after",
		},
	}
	var late []string
	r.eachReset(members, func(g *Group, all []*Run, step int, runs []runRecovery) {
		drop, gain := r.mean(collect(runs, runRecovery.Drop), bandResamples), r.mean(collect(runs, runRecovery.NetGain), bandResamples)
		var delay, wait, recovered logging.Number
		if !math.IsNaN(drop.Value) {
			delay = logging.Num(float64(slices.Max(collect(runs, func(x runRecovery) int { return x.After[0].Step }))))
			wait, recovered = medianWait(collect(runs, runRecovery.Steps))
		}
		if delay.Float() != 0 && !all[0].isAside {
			late = append(late, g.Name)
		}
		s.add(all[0].Game, r.subjectOf(g, all), step, len(runs), meanOf(runs, func(x runRecovery) float64 { return x.Before }), drop, asCount(delay),
			asCount(recovered), asCount(wait), gain,
			meanOf(runs, func(x runRecovery) float64 { return x.DormantRatioBefore.Float() }),
			meanOf(runs, func(x runRecovery) float64 { return x.DormantRatioAfter.Float() }))
	})
	if len(late) > 0 {
		r.warn("%s was not evaluated just after each reset, as --eval-resets does; its drops are those left at the next periodic evaluation, if one came before the next reset",
			source.JoinNames(distinct(late)))
	}
	return s
}
