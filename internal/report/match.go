package report

import (
	"slices"

	"github.com/dqn/dqn/internal/stats"
)

// match is what a comparison is computed from.
type match struct {
	group, baseline *Group
	games           []duel
	paired          bool
}

// duel is the runs of two groups on one game. In a paired match, those at one index share a seed.
type duel struct{ ours, theirs *Game }

func (d duel) isScored() bool { return d.ours.isScored() && d.theirs.isScored() }

func (d duel) crossesModes() bool {
	return d.ours.mode() != d.theirs.mode() && d.ours.mode() != "" && d.theirs.mode() != ""
}

// sides returns each group's games in some duels.
func sides(duels []duel) (ours, theirs []*Game) {
	return collect(duels, func(d duel) *Game { return d.ours }), collect(duels, func(d duel) *Game { return d.theirs })
}

// pairedTies says which of a paired match's duels share their runs.
func pairedTies(duels []duel) stats.Ties {
	return tiesBySeed(collect(duels, func(d duel) []*Game { return []*Game{d.ours, d.theirs} }))
}

// match decides which runs two groups are compared on.
func (r *Report) match(g, baseline *Group) match {
	m := match{group: g, baseline: baseline}
	isPublished := g.Published != nil || baseline.Published != nil
	for _, game := range g.PerGame {
		rival := baseline.Game(game.Name)
		if rival != nil && (!isPublished || isPlain(game.Members[0]) && isPlain(rival.Members[0])) {
			m.games = append(m.games, duel{game, rival})
		}
	}
	if len(m.games) == 0 && isPublished && (g.trainsSeveral() || baseline.trainsSeveral()) {
		r.warn("%s and %s are not compared, since published results are of training on one task", g.Name, baseline.Name)
		return m
	}
	if len(m.games) == 0 {
		r.warn("%s and %s share no game and are not compared", g.Name, baseline.Name)
		return m
	}
	if i := slices.IndexFunc(m.games, duel.crossesModes); i >= 0 {
		ours, theirs := m.games[i].ours.mode(), m.games[i].theirs.mode()
		alike := filter(m.games, func(d duel) bool { return !d.crossesModes() })
		switch {
		case r.Baseline != "":
			r.warn("%s plays %s mode and %s plays %s mode, so their comparison is between different tasks", g.Name, ours, baseline.Name, theirs)
		case len(alike) > 0:
			r.warn("%s plays %s in %s mode and %s in %s mode, so they are not compared on it", g.Name, m.games[i].ours.Name, ours, baseline.Name, theirs)
			m.games = alike
		default:
			r.warn("%s plays %s mode and %s plays %s mode, so they are not compared; --baseline GROUP compares different tasks too",
				g.Name, ours, baseline.Name, theirs)
			return match{group: g, baseline: baseline}
		}
	}
	if r.Paired && g.Published == nil && baseline.Published == nil && !g.OfMeans() && !baseline.OfMeans() {
		r.pair(&m)
	}
	return m
}

// pair keeps only the runs of a match that share a seed, unless there are none.
func (r *Report) pair(m *match) {
	var pairs []duel
	var unpaired []*Run
	for _, d := range m.games {
		games, left := sharedSeeds([]*Game{d.ours, d.theirs})
		unpaired = append(unpaired, left...)
		if games[0].Runs > 0 {
			pairs = append(pairs, duel{games[0], games[1]})
		}
	}
	if len(pairs) == 0 {
		r.warn("%s and %s share no seed, so their comparison is not paired", m.group.Name, m.baseline.Name)
		return
	}
	if len(unpaired) > 0 {
		r.warn("the paired comparison of %s and %s leaves out the runs whose seed the other lacks: %s", m.group.Name, m.baseline.Name, whereAre(unpaired))
	}
	m.games, m.paired = pairs, true
}

// sharedSeeds returns each group's runs on one game, with only the seeds that all of them have, in one order.
// It also returns the other runs.
func sharedSeeds(games []*Game) (shared []*Game, left []*Run) {
	bySeed := map[string][]*Run{}
	for _, game := range games {
		shared = append(shared, &Game{Name: game.Name})
		for _, run := range game.Members {
			bySeed[run.Seed] = append(bySeed[run.Seed], run)
		}
	}
	for i, game := range games {
		for _, run := range game.Members {
			switch runs := bySeed[run.Seed]; {
			case len(runs) < len(games):
				left = append(left, run)
			case i == 0:
				for j, partner := range runs {
					shared[j].Members, shared[j].Runs = append(shared[j].Members, partner), shared[j].Runs+1
				}
			}
		}
	}
	return shared, left
}
