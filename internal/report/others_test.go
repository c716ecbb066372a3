package report_test

import (
	"math"
	"os"
	"testing"

	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/foreign"
	"github.com/dqn/dqn/internal/report/source"
)

func TestOtherToolsResults(t *testing.T) {
	t.Chdir("testdata/others")
	analysis := func(options report.Options, path string) *report.Report {
		return analysed(t, options, loaded(t, source.Request{}, path))
	}
	hasGroups(t, analysis(defaults(), "sb3"), "sb3: 3, 455")
	hasGroups(t, analysis(defaults(), "events"), "rival: 2, 460")
	hasGroups(t, analysis(defaults(), "curves.csv"), "rival: 3, 0.2436")
	hasGroups(t, analysis(defaults(), "other-columns.csv"), "other-columns: 3, 0.1235")
	near(t, "an exported table's IQM", analysis(defaults(), "wandb.csv").Groups[0].IQM.Value, 5.665, 5e-4)
	near(t, "the IQM of squeezed names", analysis(defaults(), "game-names.csv").Groups[0].IQM.Value, 1.106, 5e-4)

	raw := defaults()
	raw.Normalize = report.None
	hasGroups(t, analysis(raw, "dopamine/pong.json"), "DQN: 2, 15", "Rainbow: 2, 19.5")
	raw.At = 500_000
	hasGroups(t, analysis(raw, "curves.csv"), "rival: 3, 2.5")
	hasGroups(t, analysis(raw, "dopamine/pong.json"), "DQN: 2, -1", "Rainbow: 2, 10.5")

	raw.At = 0
	chosen := source.Request{Columns: map[string]string{"score": "gamescorenormalized"}, Assumed: map[string]string{"algorithm": "x"}}
	hasGroups(t, analysed(t, raw, loaded(t, chosen, "other-columns.csv")), "x: 3, 0.1235")

	own := defaults()
	var err error
	own.Ranges, err = foreign.LoadRanges("ranges.csv", func(w string) { t.Error(w) })
	must(t, err)
	r := analysis(own, "own-games.csv")
	near(t, "a's IQM", r.Groups[0].IQM.Value, 0.5325, 1e-12)
	near(t, "b's IQM", r.Groups[1].IQM.Value, 0.9225, 1e-12)
}

func TestATableMeetsLogsOnAGymnasiumID(t *testing.T) {
	saved(t, finished("gym:CartPole-v1", 1, nil, 20))
	must(t, os.WriteFile("table.csv", []byte("algorithm,game,run,score\nrival,CartPole-v1,0,470\nrival,cartpole-v1,1,500\n"), 0o666))
	r := analysed(t, defaults(), loaded(t, source.Request{}, ".", "table.csv"))
	hasGroups(t, r, "dqn: 1, 20", "rival: 2, 485")
	near(t, "improvement", r.Comparisons[0].Improvement.Value, 1, 0)
}

func TestAHardModeScoresOnItsOwnRange(t *testing.T) {
	hasGroups(t, analysed(t, defaults(), tabled(t, "algorithm,game,run,score,distribution_mode\na,maze,0,6,hard\na,maze,1,7,hard\n")), "a: 2, 0.4167")
}

func TestACurveThatStopsShortIsNamed(t *testing.T) {
	r := analysed(t, defaults(), tabled(t, "algorithm,game,run,step,score\na,maze,0,10,6\na,maze,0,20,7\na,maze,1,10,6\n"))
	warns(t, r, "table.csv:4 ends at step 10, and another run of a on maze at 20")
}

func TestTwoSpellingsOfAnAlgorithmAreNamed(t *testing.T) {
	warns(t, analysed(t, defaults(), tabled(t, "algorithm,game,run,score\nQR-DQN,maze,0,6\nqrdqn,maze,1,7\n")), `"QR-DQN" and "qrdqn" are taken for two`)
}

func TestMeansGetOnlyTheIntervalsThatTheySupport(t *testing.T) {
	r := analysed(t, defaults(), tabled(t, "algorithm,game,mean,std,runs\na,maze,7,1,4\nb,maze,8,,\n"))
	hasGroups(t, r, "a: 4, 0.4", "b: 0, 0.6")
	a, b, c := r.Groups[0], r.Groups[1], r.Comparisons[0]
	near(t, "the mean's bound", a.Mean.High, 0.4+3.182446*0.2/2, 1e-6) // t(0.975) with 3 degrees of freedom
	near(t, "the difference", c.Difference.Mean.Value, 0.2, 1e-12)
	for name, x := range map[string]float64{
		"IQM": a.IQM.Value, "gap": a.OptimalityGap.Value, "the median's bound": a.Median.Low, "a bound without a deviation": b.Mean.Low,
		"improvement": c.Improvement.Value, "the difference's bound": c.Difference.Mean.Low, "more seeds": c.MoreSeeds.Float(),
	} {
		near(t, name, x, math.NaN(), 0)
	}
	if len(a.Profile) > 0 {
		t.Error("means have a profile")
	}
}

func TestPublishedResultsAreReadAtTheRunsBudget(t *testing.T) {
	var logs []*runLog
	for _, game := range procgen.Games() {
		logs = append(logs, start(game, 1, settings{"steps": 5_000_000, "num-levels": 500}).eval(5_000_000, final, test, 5))
	}
	runs, options := saved(t, logs...), defaults()
	options.Published, options.Resamples = []string{"PPO", "idaac"}, 100
	r := analysed(t, options, runs)
	ppo, idaac := r.Groups[1], r.Groups[2]
	if ppo.Name != "ppo (published, 5M)" || idaac.Name != "idaac (published, 25M)" || ppo.Runs != 48 || idaac.Runs != 160 || len(r.Comparisons) != 2 {
		t.Errorf("got %s with %d runs, %s with %d, and %d comparisons", ppo.Name, ppo.Runs, idaac.Name, idaac.Runs, len(r.Comparisons))
	}
	near(t, "PPO's IQM at 5M steps", ppo.IQM.Value, 0.155, 5e-4) // computed apart, from OpenAI's logs
	near(t, "IDAAC's IQM", idaac.IQM.Value, 0.585, 0)
	warns(t, r, "published ppo: --num-levels 500 against 200", "published idaac: 5M steps against 25M; --num-levels 500 against 200", "tuned for each game")

	options.OnlyGames, options.Baseline = []string{"maze"}, "idaac"
	r = analysed(t, options, runs)
	near(t, "a published IQM on other games than its own", r.Groups[2].IQM.Value, math.NaN(), 0)
	options.Split = train
	_, err := report.New(runs, nil, options)
	refuses(t, err, "idaac has no scores on the train split")
}
