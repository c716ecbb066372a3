package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/logging"
)

// A note says what makes some runs' figures less comparable than they look: "8,192 steps; 1 of 3 runs failed". It goes
// with the group's name into every table and figure, since those are pasted elsewhere without the report's warnings.

// Noted returns a name with its note in parentheses, if it has one.
func Noted(name, note string) string {
	if note == "" {
		return name
	}
	return name + " (" + note + ")"
}

// subject is the cell of a table that says whom a row is about.
type subject struct{ name, note string }

func (g *Group) subject() subject { return subject{g.Name, g.Note} }

// subjectOn is [Group.subject] with the note of one game's runs.
func (r *Report) subjectOn(g *Group, game string) subject { return r.subjectOf(g, g.RunsOn(game)) }

// subjectOf is [Group.subject] with the note of some of its runs.
func (r *Report) subjectOf(g *Group, runs []*Run) subject {
	return subject{g.Name, r.note(g.Name, runs, filter(runs, isCounted))}
}

// GapNote returns the note of some runs' generalisation gap, given their usual one.
func GapNote(note string, runs []*Run) string {
	if slices.ContainsFunc(aggregated(runs), func(run *Run) bool { return run.Source.Repeats }) {
		return strings.TrimPrefix(note+"; test levels repeat training's", "; ")
	}
	return note
}

func isCounted(run *Run) bool { return run.Counted }

func isRescored(run *Run) bool { return run.isRescored }

// writeNotes gives each group its note.
func (r *Report) writeNotes() {
	r.unequalBudgets = r.findUnequalBudgets()
	r.unequalBuilds = len(buildsOf(r.Runs)) > 1
	r.unequalModes = slices.ContainsFunc(r.AggregatedGames(), func(game string) bool { return len(modesOf(r.runsOn(game))) > 1 })
	for _, g := range r.Groups {
		g.Note, g.Builds = r.note(g.Name, g.Members, filter(g.Members, isCounted)), buildsOf(g.Members)
		g.Failed, g.EndedEarly = len(filter(g.Wholes(), hasFailed)), earlyEnds(g.Wholes())
	}
}

// note returns the note of some runs, of which those that are scored enter a figure. It leaves out what their name says already.
func (r *Report) note(name string, runs, scored []*Run) string {
	var parts []string
	runs, scored = aggregated(runs), aggregated(scored)
	if len(runs) > 0 && !slices.ContainsFunc(runs, func(run *Run) bool { return !run.OnlyEvaluated }) {
		parts = append(parts, "held-out task")
	}
	if r.unequalBudgets && len(scored) > 0 {
		nameHasBudget := strings.Contains(name, provisionalMark) || strings.Contains(name, publishedMark)
		if !nameHasBudget || slices.ContainsFunc(scored, isRescored) {
			parts = append(parts, budgetNote(scored))
		}
	}
	if steps := pretraining(runs); steps > 0 && !strings.Contains(name, weightsFrom+"=") {
		parts = append(parts, "from weights trained for "+exactSteps(steps)+" steps")
	}
	if i := slices.IndexFunc(scored, outlivedItsRate); i >= 0 {
		parts = append(parts, "learning rate 0 from step "+exactSteps(scored[i].Source.RateDiesAt()))
	}
	if modes := modesOf(runs); r.unequalModes && len(modes) > 0 && !strings.Contains(name, "mode=") {
		parts = append(parts, strings.Join(modes, " and ")+" mode")
	}
	if early := earlyEndNote(oncePerRun(runs)); early != "" {
		parts = append(parts, early)
	}
	parts = append(parts, mishaps(oncePerRun(runs))...)
	if most := mostSiblings(runs); most > 1 {
		parts = append(parts, fmt.Sprintf("%d runs from one parent", most))
	}
	switch builds := buildsOf(runs); {
	case len(builds) > 1:
		parts = append(parts, fmt.Sprintf("%d builds", len(builds)))
	case len(builds) == 1 && r.unequalBuilds && !strings.Contains(name, buildKey+"="):
		parts = append(parts, "built from "+builds[0])
	}
	return strings.Join(parts, "; ")
}

// earlyEnds lists the steps at which runs ended early, in order.
func earlyEnds(runs []*Run) []int {
	ended := filter(runs, func(run *Run) bool { return run.EndedBy != "" })
	return slices.Sorted(slices.Values(collect(ended, func(run *Run) int { return run.Source.End })))
}

// earlyEndNote says how many runs ended early and when, as in "2 of 5 runs ended early, at 20k to 40k steps".
func earlyEndNote(runs []*Run) string {
	steps := earlyEnds(runs)
	if len(steps) == 0 {
		return ""
	}
	when := strings.Join(collect(distinct([]int{steps[0], steps[len(steps)-1]}), exactSteps), " to ")
	if len(runs) == 1 {
		return "ended early, at " + when + " steps"
	}
	return fmt.Sprintf("%d of %d runs ended early, at %s steps", len(steps), len(runs), when)
}

// mishaps counts the runs that failed, were killed or are left out. Dropping them in silence would flatter the rest.
func mishaps(runs []*Run) []string {
	counts := map[string]int{}
	for _, run := range runs {
		switch {
		case run.Status == Failed || run.Status == Killed || run.Status == Unfinished && !run.Counted:
			counts[run.Status]++
		case !run.Counted:
			counts["without a score"]++
		case len(run.Source.EmptiedAt) > 0:
			counts["inexact"]++
		case run.Source.LostEpisodes > 0:
			counts["with lost episodes"]++
		case neverLearnt(run.Source):
			counts["without an update"]++
		}
	}
	var parts []string
	for _, what := range []string{Failed, Killed, Unfinished, "without a score", "inexact", "with lost episodes", "without an update"} {
		switch n := counts[what]; {
		case n == 0:
		case len(runs) == 1:
			parts = append(parts, what)
		default:
			parts = append(parts, fmt.Sprintf("%d of %d runs %s", n, len(runs), what))
		}
	}
	return parts
}

// neverLearnt reports whether a run reached its end before its first update.
func neverLearnt(run *source.Run) bool {
	updates := run.Updates
	return len(updates) > 0 && updates.Last() == 0 && updates[len(updates)-1].Step >= run.End
}

// outlivedItsRate reports whether a run learnt nothing in a part of its budget.
func outlivedItsRate(run *Run) bool {
	dead := run.Source.RateDiesAt()
	return dead > 0 && run.Step.Float() > (1+budgetSlack)*float64(dead)
}

// pretraining returns the most steps that went into any run's first weights.
func pretraining(runs []*Run) (most int) {
	for _, run := range runs {
		steps := 0
		for _, parent := range run.Source.Parents {
			if parent.Took == logging.TookWeights {
				steps += parent.Step
			}
		}
		most = max(most, steps)
	}
	return most
}

func buildsOf(runs []*Run) []string {
	return distinct(slices.Concat(collect(runs, func(run *Run) []string { return run.Source.Builds })...))
}

// modesOf lists the modes of Procgen or Atari that some runs are known to play.
func modesOf(runs []*Run) []string {
	return filter(distinct(collect(runs, func(run *Run) string { return run.Source.Mode })), func(mode string) bool { return mode != "" })
}
