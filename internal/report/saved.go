package report

import (
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/logging"
)

func (r *Report) savedSection() *Section {
	s := &Section{
		Name: SavedTable, Title: "Stored evaluations of saved weights, of a split or of one level", Keys: 6,
		Columns: []string{"task", "group", "seed", "split", "step", "level", "episodes", "return", "value_gap", "value_gap_along"},
	}
	s.stream = func(yield func([]any) bool) {
		for who, run := range r.runsByGame(members) {
			for _, x := range run.Source.Saved {
				var level any = x.Level
				if x.Level == source.WholeSplit {
					level = ""
				}
				if !yield([]any{run.Game, who, run.Seed, x.Split, x.Step, level, x.Episodes, logging.Num(x.Return), logging.Num(x.ValueGap), logging.Num(x.ValueGapAlong)}) {
					return
				}
			}
		}
	}
	return s
}

// checkEvaluatedOnly warns of a task that is only evaluated, where some runs have a curve on it but no score.
func (r *Report) checkEvaluatedOnly(g *Group) {
	for _, game := range gamesOf(g.Members) {
		lacking := filter(g.RunsOn(game), func(run *Run) bool {
			return run.isAside && !run.Counted && len(run.Source.Curve(r.Split)) > 0 && g.counts(run.Source)
		})
		if len(lacking) > 0 {
			r.warn("%s was not evaluated on %s at the step by which %s is scored, so it has no score there", whereAre(lacking), game, g.Name)
		}
	}
}

// counts reports whether a run counts in the group, on any of its tasks.
func (g *Group) counts(run *source.Run) bool {
	return len(filter(g.Members, func(member *Run) bool { return member.Counted && member.Source.SameRun(run) })) > 0
}
