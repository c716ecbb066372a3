package report_test

import (
	"testing"

	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/foreign"
)

func TestAMistypedRangeIsRefused(t *testing.T) {
	runs := tabled(t, "algorithm,game,run,score\nx,bigfish,0,20\nx,maze,0,5\n")
	withRanges := func(games ...string) report.Options {
		options := defaults()
		for _, game := range games {
			options.Ranges = append(options.Ranges, foreign.Range{Game: game, Max: 100})
		}
		return options
	}
	for game, want := range map[string]string{"bigfsh": "did you mean bigfish?", "the big one": "bigfish would be left on the published range"} {
		_, err := report.New(runs, nil, withRanges("maze", game))
		refuses(t, err, want)
	}
	// A file may hold games that are not played, and need not hold all that are.
	hasGroups(t, analysed(t, withRanges("maze", "Big Fish", "bigfsh"), runs), "x: 2, 0.125")
	hasGroups(t, analysed(t, withRanges("maze", "bossfight", "CartPole-v1"), runs), "x: 2, 0.2686")

	twice := withRanges("CartPole-v1", "cartpole")
	twice.Ranges[1].Max = 500
	_, err := report.New(tabled(t, "algorithm,game,run,score\nx,CartPole-v1,0,20\n"), nil, twice)
	refuses(t, err, "two ranges")
}

func TestModesAreComparedOnlyOnRequest(t *testing.T) {
	runs, options := tabled(t, "algorithm,game,mode,run,score\na,maze,easy,0,6\nb,maze,hard,0,7\n"), defaults()
	r := analysed(t, options, runs)
	warns(t, r, "so they are not compared")
	options.Baseline = "a"
	if asked := analysed(t, options, runs); len(r.Comparisons) != 0 || len(asked.Comparisons) != 1 {
		t.Errorf("got %d comparisons, and %d with a baseline", len(r.Comparisons), len(asked.Comparisons))
	}
}
