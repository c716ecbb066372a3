package report

import "github.com/dqn/dqn/internal/report/source"

// match is what a comparison is computed from.
type match struct {
	group, baseline *Group
	games           []duel
	paired          bool
}

// duel is the runs of two groups on one game. In a paired match, those at one index share a seed.
type duel struct{ ours, theirs *Game }

func (d duel) isScored() bool { return allDefined(d.ours.scores()) && allDefined(d.theirs.scores()) }

// match decides which runs two groups are compared on.
func (r *Report) match(g, baseline *Group) match {
	m := match{group: g, baseline: baseline}
	for _, game := range g.PerGame {
		if rival := baseline.Game(game.Name); rival != nil {
			m.games = append(m.games, duel{game, rival})
		}
	}
	if len(m.games) == 0 {
		r.warn("%s and %s share no game and are not compared", g.Name, baseline.Name)
		return m
	}
	if g.mode != baseline.mode && g.mode != "" && baseline.mode != "" {
		if r.Baseline == "" {
			r.warn("%s plays %s mode and %s plays %s mode, so they are not compared; --baseline GROUP compares different tasks too",
				g.Name, g.mode, baseline.Name, baseline.mode)
			return match{group: g, baseline: baseline}
		}
		r.warn("%s plays %s mode and %s plays %s mode, so their comparison is between different tasks", g.Name, g.mode, baseline.Name, baseline.mode)
	}
	if r.Paired && g.Published == nil && baseline.Published == nil && !g.OfMeans() && !baseline.OfMeans() {
		r.pair(&m)
	}
	return m
}

// pair keeps only the runs of a match that share a seed, unless there are none.
func (r *Report) pair(m *match) {
	var pairs []duel
	var unpaired []string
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
		r.warn("the paired comparison of %s and %s leaves out the runs whose seed the other lacks: %s", m.group.Name, m.baseline.Name, source.JoinNames(unpaired))
	}
	m.games, m.paired = pairs, true
}

// sharedSeeds returns each group's runs on one game, with only the seeds that all of them have, in one order.
// It also says where the other runs are.
func sharedSeeds(games []*Game) (shared []*Game, left []string) {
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
				left = append(left, run.Where)
			case i == 0:
				for j, partner := range runs {
					shared[j].Members, shared[j].Runs = append(shared[j].Members, partner), shared[j].Runs+1
				}
			}
		}
	}
	return shared, left
}
