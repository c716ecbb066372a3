package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// freshAgent is a group's plain runs on a task, each with its score after about some number of steps.
type freshAgent struct {
	group      *Group
	game       *Game
	step       int
	isPeriodic bool // the scores are not final ones
}

// forwardTransfer compares some staged runs, at the end of their first stretch on a task, with a fresh agent after
// as many steps. It also returns that agent's group, and a remark that says why the result is undefined, if it is.
func (r *Report) forwardTransfer(g *Group, runs []*Run, first stretch) (transfer Estimate, group, remark string) {
	switch {
	case first.start == 0:
		return undefined(), "", "trained first"
	case first.isMixed:
		return undefined(), "", "first trained in a mixture"
	case !allDefined(r.milestoneScores(runs, first.end)):
		return undefined(), "", fmt.Sprintf("no score at step %d", first.end)
	}
	fresh, remark := r.findFresh(g, runs[0], first.end-first.start)
	if remark != "" {
		return undefined(), "", remark
	}
	if fresh.isPeriodic {
		remark = fmt.Sprintf("against a periodic evaluation at step %d", fresh.step)
	}
	transfer = Estimate(stats.Contrast(stats.Weighted(1, r.milestoneScores(runs, first.end)), stats.Weighted(-1, fresh.game.scores())))
	if pairs, _ := sharedSeeds([]*Game{{Members: runs}, fresh.game}); r.Paired && pairs[0].Runs > 0 {
		transfer = pairedDifference(r.milestoneScores(pairs[0].Members, first.end), pairs[1].scores())
	}
	return transfer, fresh.group.Name, remark
}

// findFresh returns the plain runs on a staged run's task that learn as it does and were scored after as many steps.
// Final scores are preferred to periodic ones, and then the nearest step. If there are none, it says what to run.
func (r *Report) findFresh(staged *Group, run *Run, steps int) (fresh freshAgent, remark string) {
	var found []freshAgent
	remark = "no fresh agent"
	for _, g := range r.loggedGroups() {
		plain := filter(g.RunsOn(run.Game), func(other *Run) bool { return isFresh(g, other) && r.taskKey(other.Source) == r.taskKey(run.Source) })
		if len(plain) == 0 {
			continue
		}
		if differences := r.learningDifferences(staged, g); len(differences) > 0 {
			if remark == "no fresh agent" {
				remark = "its plain runs differ in " + source.JoinNames(differences)
			}
			continue
		}
		remark = "the fresh agent has no score after as many steps"
		if agent, ok := r.scoreFresh(g, plain, steps); ok {
			found = append(found, agent)
		}
	}
	if len(found) == 0 {
		return fresh, fmt.Sprintf("%s; train on it alone, with each setting in its name and --steps %d", remark, steps)
	}
	if final := filter(found, func(agent freshAgent) bool { return !agent.isPeriodic }); len(final) > 0 {
		found = final
	}
	return slices.MinFunc(found, func(a, b freshAgent) int {
		return cmp.Or(distance(a.step, steps)-distance(b.step, steps), r.budget(a.group)-r.budget(b.group))
	}), ""
}

// isFresh reports whether a group's run trained on one task from the start, from new weights and with one set of settings.
func isFresh(g *Group, run *Run) bool {
	return !run.Source.OnlyEvaluated && g.Settings[stagesKey] == nil && g.Settings[mixKey] == nil && g.Settings[weightsFrom] == nil && g.Settings[branchedAt] == nil
}

// scoreFresh scores some plain runs after about so many steps: by their final evaluation if that is their length, and
// otherwise by the nearest periodic one.
func (r *Report) scoreFresh(g *Group, plain []*Run, steps int) (agent freshAgent, ok bool) {
	agent = freshAgent{group: g, game: &Game{}, step: plain[0].Source.PlannedEnd}
	if agent.isPeriodic = !isSameBudget(agent.step, steps); agent.isPeriodic {
		for _, run := range plain {
			for _, p := range run.Source.Curve(r.Split) {
				if distance(p.Step, steps) < distance(agent.step, steps) {
					agent.step = p.Step
				}
			}
		}
	}
	for _, run := range plain {
		raw := run.Source.Milestones[r.Split].At(agent.step)
		if agent.isPeriodic {
			raw = run.Source.Curve(r.Split).At(agent.step)
		}
		if isDefined(raw) {
			scored := *run
			scored.Score = logging.Num(r.normalized(r.Normalize, run.Game, run.Source.Mode, raw))
			agent.game.Members = append(agent.game.Members, &scored)
		}
	}
	return agent, len(agent.game.Members) > 0 && isSameBudget(agent.step, steps)
}

func distance(a, b int) int { return max(a-b, b-a) }

// lengthSettings are usually a share of the run's length, or what the warm-up leaves of it.
var lengthSettings = []string{"epsilon-steps", "epsilon-until", "augment-every", "per-beta-steps", "learning-rate-steps"}

// learningDifferences lists the settings in which a plain group learns otherwise than a staged one. It passes over their
// tasks, their lengths and what follows from those, where the staged runs came from, and the resets at their stages.
func (r *Report) learningDifferences(staged, plain *Group) []string {
	passed := slices.Concat(r.taskSettings, []string{stagesKey, mixKey, "repeat-stages", "steps", branchedAt, branchedFrom, weightsFrom, weightsSettings})
	number := func(g *Group, key string) float64 {
		if x, ok := g.Settings[key].(float64); ok {
			return x
		}
		return math.NaN()
	}
	ourSteps, theirSteps := number(staged, "steps"), number(plain, "steps")
	return filter(slices.Sorted(maps.Keys(setting.Differences(staged.Settings, plain.Settings))), func(key string) bool {
		ours, theirs := number(staged, key), number(plain, key)
		switch {
		case slices.Contains(passed, key):
			return false
		case slices.Contains(lengthSettings, key):
			sameShare := math.Abs(ours/ourSteps-theirs/theirSteps) <= 1/min(ourSteps, theirSteps) // but for rounding
			sameRest := ourSteps-ours == theirSteps-theirs
			return !sameShare && !sameRest
		case strings.HasPrefix(key, "reset-") && key != "reset-at":
			return plain.Settings[key] != nil // a run without resets stores nothing of how they are made
		}
		return true
	})
}
