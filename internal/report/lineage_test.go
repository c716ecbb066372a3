package report_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/logging"
)

// child appends the config row of a run that came from others, and its final score.
func (l *runLog) child(step int, changed settings, score float64, parents ...logging.Parent) *runLog {
	l.config(step, changed).rows[len(l.rows)-1].(*logging.Config).Parents = parents
	return l.eval(400, final, test, score)
}

// branch copies a maze run of some seed up to a step, and goes on with changed settings.
func branch(seed, step int, changed, before settings, score float64) *runLog {
	l := start("maze", seed, nil).curve(5)
	if own, ok := changed["seed"].(int); ok {
		l.seed = own
	}
	return l.child(step, changed, score, logging.Parent{Run: fmt.Sprint("parent", seed), Env: "maze", Step: step, Took: logging.TookEverything, Settings: before})
}

func TestBranchesGroupByWhatChangedAndWhen(t *testing.T) {
	one, three := settings{"multi-step": 1}, settings{"multi-step": 3}
	r := analysed(t, defaults(), saved(t,
		branch(1, 100, nil, nil, 6), finished("maze", 1, nil, 6), branch(2, 100, nil, settings{}, 7), // no change
		finished("maze", 1, one, 5),
		branch(1, 100, one, three, 8), branch(2, 100, one, three, 9), branch(1, 200, one, three, 10),
		branch(1, 100, one, settings{"multi-step": 10}, 7),
	))
	hasGroups(t, r,
		"branched-at=100 branched-from=multi-step:3 multi-step=1: 2, 0.7", "branched-at=100 branched-from=multi-step:10 multi-step=1: 1, 0.4",
		"branched-at=200 branched-from=multi-step:3 multi-step=1: 1, 1", "multi-step=1: 1, 0", "multi-step=3: 2, 0.3")
	warns(t, r, "run0 is a copy of run1")
	near(t, "the curve that a branch copied", r.Groups[0].Members[0].Source.Curve(test).At(100), 5, 0)
}

func TestReseededBranchesAreOneGroupWhateverTheirParents(t *testing.T) {
	reseeded := func(from, to int, score float64) *runLog {
		return branch(from, 100, settings{"seed": to}, settings{"seed": from}, score)
	}
	r := analysed(t, defaults(), saved(t, finished("maze", 1, nil, 5), reseeded(1, 7, 6), reseeded(2, 7, 7), reseeded(2, 8, 8)))
	hasGroups(t, r, "branched-at=100: 3, 0.4", "dqn: 1, 0")
	hasNotes(t, r, "branched-at=100 (2 runs from one parent)", "dqn")
	warns(t, r, "up to 2 runs of branched-at=100 on one game come from the same parent")
	if runs := r.Groups[0].Members; runs[0].Seed != "7-from-1" || runs[1].Seed != "7-from-2" || runs[2].Seed != "8" {
		t.Errorf("the seeds are %s, %s and %s", runs[0].Seed, runs[1].Seed, runs[2].Seed)
	}
}

func TestRunsThatTookWeightsGroupByTheirParentsKind(t *testing.T) {
	took := func(game string, seed int, from string, step int, differing settings, score float64) *runLog {
		differing = maps.Clone(differing)
		differing["seed"] = seed + 10
		parent := logging.Parent{Run: fmt.Sprint(from, seed), Env: from, Step: step, Took: logging.TookWeights, Settings: differing}
		return (&runLog{game: game, seed: seed}).child(0, nil, score, parent)
	}
	same := settings{}
	hasGroups(t, analysed(t, defaults(), saved(t,
		finished("maze", 1, nil, 5),
		took("maze", 1, "heist", 900, same, 6), took("maze", 2, "heist", 900, same, 7), took("maze", 1, "heist", 500, same, 8),
		took("maze", 1, "heist", 900, settings{"gamma": 0.9}, 9),
		took("maze", 1, "maze", 900, same, 10), took("coinrun", 1, "coinrun", 900, same, 9),
	)), "dqn: 1, 0", "weights-from=heist@500: 1, 0.6", "weights-from=heist@900: 2, 0.3",
		"weights-from=heist@900 weights-settings=gamma:0.9: 1, 0.8", "weights-from=own-game@900: 2, 0.9")
}

func TestAnEpisodeLimitThatAGameIgnoresSplitsNoGroup(t *testing.T) {
	limit := func(n int) settings { return settings{"max-episode-steps": n} }
	// Maze ends its episodes after 500 steps, and coinrun after 1,000.
	maze := finished("maze", 1, limit(0), 6)
	hasGroups(t, analysed(t, defaults(), saved(t, maze, finished("coinrun", 1, limit(750), 8))), "dqn: 2, 0.4")
	hasGroups(t, analysed(t, defaults(), saved(t, maze, finished("coinrun", 1, limit(750), 8), finished("coinrun", 1, limit(0), 10))),
		"max-episode-steps=0: 2, 0.6", "max-episode-steps=750: 2, 0.4")
	hasGroups(t, analysed(t, defaults(), saved(t, maze, finished("coinrun", 1, limit(400), 8))), "max-episode-steps=0: 1, 0.2", "max-episode-steps=400: 1, 0.6")

	// An environment without a limit of its own stores 27,000.
	pole := finished("gym:CartPole-v1", 1, limit(0), 500).add(400, &logging.Episode{Length: 500})
	hasGroups(t, analysed(t, defaults(), saved(t, pole, finished("gym:Endless-v0", 1, limit(27_000), 100))), "dqn: 2, 300")
	hasGroups(t, analysed(t, defaults(), saved(t, pole, finished("gym:Endless-v0", 1, limit(200), 100))), "max-episode-steps=0: 1, 500", "max-episode-steps=200: 1, 100")
}

func TestGroupsThatDifferInManySettingsHaveShortNames(t *testing.T) {
	many := func(value int) settings {
		changed := settings{}
		for _, letter := range "abcdefghij" {
			changed["setting-"+string(letter)] = value
		}
		return changed
	}
	tuned := many(2)
	tuned["setting-j"] = 5
	runs, options := saved(t, finished("maze", 1, many(1), 6), finished("maze", 1, many(2), 8), finished("maze", 1, tuned, 9)), defaults()
	hasGroups(t, analysed(t, options, runs[:2]), "setting-a=1 and 9 more: 1, 0.2", "setting-a=2 and 9 more: 1, 0.6")

	preset := func(name string) rundir.Manifest { return rundir.Manifest{Config: settings{"preset": name}} }
	runs = withManifests(t, map[int]rundir.Manifest{0: preset("laptop"), 1: preset("paper"), 2: preset("paper")})
	options.Renames = []string{"preset=paper setting-b=2 setting-j=5:tuned"}
	hasGroups(t, analysed(t, options, runs), "preset=laptop: 1, 0.2", "preset=paper setting-j=2: 1, 0.6", "tuned: 1, 0.8")
}

func TestALogNamesItsGroupAndAUniqueNameStandsAlone(t *testing.T) {
	named := func(name string, changed settings, score float64) *runLog {
		l := finished("maze", 1, changed, score)
		l.rows[0].(*logging.Config).Name = name
		return l
	}
	joined := named("control", nil, 6)
	joined.rows = append(joined.rows, named("other", settings{"gamma": 0.9, "multi-step": 1}, 8).rows...)
	options := defaults()
	options.Baseline = "control"
	hasGroups(t, analysed(t, options, saved(t, joined)), "control: 1, 0.2", "other: 1, 0.6")

	options.Renames, options.Baseline, options.Order = []string{"other:base"}, "base", []string{"base"}
	r := analysed(t, options, saved(t, joined))
	hasGroups(t, r, "base: 1, 0.6", "control: 1, 0.2")
	near(t, "difference", r.Comparisons[0].Difference.Mean.Value, -0.4, 1e-12)
}
