package report_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// Easy maze and coinrun both range from 5 to 10, so a return of 6 scores 0.2.

const final, train, test = logging.TriggerFinal, logging.SplitTrain, logging.SplitTest

func TestUnequalSettingsAreNeverPooled(t *testing.T) {
	runs := saved(t,
		finished("maze", 1, nil, 6), finished("maze", 2, nil, 8),
		finished("maze", 1, settings{"multi-step": 10, "its-child": 1}, 9),
		finished("maze", 1, settings{"a-later-setting": true}, 10),
	)
	hasGroups(t, analysed(t, defaults(), runs), "a-later-setting=true multi-step=3: 1, 1", "multi-step=3: 2, 0.4", "multi-step=10: 1, 0.8")

	long := strings.Repeat("1,", 50)
	r := analysed(t, defaults(), saved(t, finished("maze", 1, settings{"levels": long + "2"}, 6), finished("maze", 1, settings{"levels": long + "3"}, 6)))
	if a, b := r.Groups[0].Name, r.Groups[1].Name; a == b || len(a) > 40 || len(b) != len(a) {
		t.Errorf("two long lists are named %q and %q", a, b)
	}
}

func TestLabelsAndBaselines(t *testing.T) {
	runs := saved(t,
		finished("maze", 1, settings{"multi-step": 1, "gamma": 0.9}, 6),
		finished("maze", 1, settings{"gamma": 0.9}, 7), finished("maze", 1, settings{"gamma": 0.99}, 9),
	)
	runs[0].Label, runs[1].Label, runs[2].Label = "mine", "sweep", "sweep"
	options := defaults()
	options.Renames = []string{"gamma=0.99:far"}
	for _, options.Baseline = range []string{"mine", "multi_step=1", "mine (gamma=0.9 multi-step=1)"} {
		r := analysed(t, options, runs)
		hasGroups(t, r, "gamma=0.9 multi-step=3: 1, 0.4", "far: 1, 0.8", "mine: 1, 0.2")
		near(t, "difference", r.Comparisons[1].Difference.IQM.Value, 0.6, 1e-12)
		near(t, "raw difference", r.Comparisons[1].PerGame[0].Return.Value, 3, 0)
	}
	for baseline, want := range map[string]string{"sweep": "fits several groups", "gamma=0.5": `fits no group; the groups are "gamma=0.9 multi`} {
		options.Baseline = baseline
		_, err := report.New(runs, nil, options)
		if _, ok := errors.AsType[setting.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("--baseline %s: got %v", baseline, err)
		}
	}
}

func TestACopyCountsOnce(t *testing.T) {
	r := analysed(t, defaults(), saved(t,
		start("maze", 1, nil).curve(5), finished("maze", 1, nil, 6), finished("maze", 1, nil, 6),
		finished("maze", 2, nil, 8), finished("maze", 2, nil, 9),
	))
	hasGroups(t, r, "dqn: 2, 0.4")
	warns(t, r, "run0 is a copy of run1", "run2 is a copy of run1", "run4 is a copy of run3 (same settings, game and seed) but its final scores differ")
}

func TestUnfinishedRunsAreNeverPooledWithFinishedOnes(t *testing.T) {
	other := settings{"multi-step": 1}
	runs := saved(t,
		finished("maze", 1, nil, 10).curve(5, 6, 7, 8), start("maze", 2, nil).curve(5, 8), start("maze", 3, nil).curve(5, 7, 5, 5),
		start("maze", 1, other).curve(6, 7, 8), start("maze", 2, other).curve(6, 9), start("maze", 3, other),
	)
	r := analysed(t, defaults(), runs)
	hasGroups(t, r, "multi-step=1 (provisional, step 200): 2, 0.6", "multi-step=3: 1, 1")
	warns(t, r, "run1 is unfinished (step 200 of 400) and is left out", "run2 has reached its end but has no final evaluation and is left out",
		"scored provisionally", "run3 is unfinished (step 300 of 400); it counts with its score at step 200", "run5 has no periodic test evaluation")
	near(t, "a curve cut at its score", r.Groups[0].PerGame[0].Curve.FinalMovingAverage.Float(), 7, 0)

	options := defaults()
	options.At = 190
	hasGroups(t, analysed(t, options, runs), "multi-step=1: 2, 0.6", "multi-step=3: 3, 0.4")
}

func TestAnExtendedRunCountsAtItsNewEnd(t *testing.T) {
	longer := settings{"steps": 800}
	emptied := finished("maze", 1, nil, 6).config(400, longer).eval(800, final, test, 9)
	emptied.rows[2].(*logging.Config).ReplayEmptiedAt = []int{400}
	emptied.rows[2].(*logging.Config).Build.Revision = new("beef")
	r := analysed(t, defaults(), saved(t, emptied, finished("maze", 2, nil, 6).config(400, longer), finished("maze", 3, nil, 7)))
	hasGroups(t, r, "steps=390: 1, 0.4", "steps=800: 1, 0.8")
	warns(t, r, "run1 is unfinished (step 400 of 800)", "run0 is inexact: it went on with an empty replay at step 400", "mixed builds: beef (run0); unknown revision (")
}

func TestMissingAndUnknownGamesAreNamed(t *testing.T) {
	other := settings{"multi-step": 1}
	runs := saved(t,
		finished("maze", 1, nil, 6), finished("maze", 2, nil, 8), finished("coinrun", 1, nil, 10), finished("gym:Unknown", 1, nil, 500),
		finished("maze", 1, other, 5),
	)
	runs[1].FinalEpisodes = 200
	r := analysed(t, defaults(), runs)
	hasGroups(t, r, "multi-step=1: 1, 0", "multi-step=3: 3, 0.7")
	warns(t, r, "multi-step=1 has no score on coinrun, gym:Unknown", "leave out gym:Unknown, for which --normalize minmax has no constants",
		"up to 2 runs a game but only 1 on coinrun", "single run gives no interval", "unequal numbers of episodes, from 10 to 200")
	near(t, "the difference on maze alone", r.Comparisons[0].Difference.Mean.Value, 0.4, 1e-12)
	near(t, "an unknown game's score", r.Groups[1].Game("gym:Unknown").Score.Value, math.NaN(), 0)
	near(t, "a bound", r.Groups[1].IQM.Low, math.NaN(), 0)

	options := defaults()
	options.OnlyGames = []string{"Maze"}
	hasGroups(t, analysed(t, options, runs), "multi-step=1: 1, 0", "multi-step=3: 2, 0.4")
}

func TestScales(t *testing.T) {
	for _, c := range []struct {
		game, mode, scale, table, split string
		score, want                     float64
	}{
		{"jumper", "easy", report.Auto, "procgen", test, 6.5, 0.5},
		{"jumper", "easy", report.MinMax, "rliable", test, 5.5, 0.5},
		{"jumper", "hard", report.MinMax, "procgen", test, 5.5, 0.5},
		{"jumper", "easy", report.PPO, "procgen", test, 5.92, 1},
		{"jumper", "easy", report.PPO, "procgen", train, 8.3, 1},
		{"jumper", "hard", report.PPO, "procgen", test, 5, math.NaN()},
		{"atari:pong", "", report.Auto, "procgen", test, 14.6, 1},
		{"gym:CartPole-v1", "", report.Auto, "procgen", test, 500, 500},
	} {
		options := defaults()
		options.Normalize, options.Table, options.Split = c.scale, c.table, c.split
		r := analysed(t, options, saved(t, start(c.game, 1, settings{"mode": c.mode}).eval(400, final, c.split, c.score)))
		near(t, c.game+" "+c.mode+" "+c.scale, r.Groups[0].IQM.Value, c.want, 1e-12)
	}
}

func TestGeneralizationGapIsPairedAndNeverInPPOUnits(t *testing.T) {
	options := defaults()
	options.Normalize = report.PPO
	r := analysed(t, options, saved(t, finished("maze", 1, nil, 5).eval(400, final, train, 6), finished("maze", 2, nil, 9).eval(400, final, train, 10)))
	gap := r.Groups[0].Generalization.Gap
	for _, x := range []float64{gap.Value, gap.Low, gap.High} {
		near(t, "min-max gap", x, 0.2, 1e-12)
	}
	near(t, "raw gap", r.Groups[0].PerGame[0].Generalization.Gap.Value, 1, 0)
	warns(t, r, "fewer than 5 seeds")
}

func TestCurveMetricsFromLogs(t *testing.T) {
	seed := func(n int, returns ...float64) *runLog {
		return finished("gym:Toy", n, nil, 99).add(0, &logging.Baseline{Split: test, ReturnMean: logging.Num(1)}).
			curve(returns...).eval(200, logging.TriggerAfterReset, test, -50)
	}
	runs, options := saved(t, seed(1, 2, 5, 4, 9), seed(2, 2, 3, 6, 7)), defaults()
	options.Reach = logging.Num(5)
	r := analysed(t, options, runs)
	first, both := r.Runs[0].Curve, r.Groups[0].PerGame[0].Curve
	near(t, "strength", first.Strength.Float(), 4, 0)
	near(t, "max strength", first.MaxStrength.Float(), 8, 0)
	near(t, "final strength", first.FinalStrength.Float(), 8, 0)
	near(t, "moving average", first.FinalMovingAverage.Float(), 5, 0)
	near(t, "sample efficiency", first.SampleEfficiency.Float(), 0.00375, 1e-9)
	near(t, "training efficiency", first.TrainingEfficiency.Float(), 0.0204167, 1e-7)
	near(t, "stability", first.Stability.Float(), 0.875, 0)
	near(t, "mean strength", both.Strength.Float(), 3.75, 0)
	near(t, "consistency", both.Consistency.Float(), 0.434315, 1e-6)
	near(t, "median steps to 5", both.StepsToReach.Float(), 250, 0)

	options.Reach = logging.Num(8)
	both = analysed(t, options, runs).Groups[0].PerGame[0].Curve
	near(t, "runs that reach 8", both.Reached.Float(), 1, 0)
	near(t, "median steps to 8", both.StepsToReach.Float(), math.NaN(), 0)
	near(t, "one seed's consistency", analysed(t, options, runs[:1]).Groups[0].PerGame[0].Curve.Consistency.Float(), math.NaN(), 0)

	long := append(slices.Repeat([]float64{1000}, 5), slices.Repeat([]float64{2}, 100)...)
	r = analysed(t, options, saved(t, seed(1, -3, 0, -1, 4), seed(2, long...), seed(3)))
	near(t, "strength below random", r.Runs[0].Curve.Strength.Float(), -1, 0)
	near(t, "its efficiency", r.Runs[0].Curve.SampleEfficiency.Float(), math.NaN(), 0)
	near(t, "its stability", r.Runs[0].Curve.Stability.Float(), math.NaN(), 0)
	near(t, "the last hundred only", r.Runs[1].Curve.FinalMovingAverage.Float(), 2, 0)
	near(t, "no curve", r.Runs[2].Curve.MaxStrength.Float(), math.NaN(), 0)
}

func TestABandKeepsToSharedSteps(t *testing.T) {
	runs := saved(t, finished("maze", 1, nil, 6).curve(1, 2, 3, 4), finished("maze", 2, nil, 6).eval(200, logging.TriggerPeriodic, test, 6))
	r := analysed(t, defaults(), runs)
	warns(t, r, "evaluated at unequal steps")
	g := r.Groups[0]
	steps, band := r.Band([][]source.Series{{r.Curve(g, g.Members[0]), r.Curve(g, g.Members[1])}}, nil, stats.MeanOfGames)
	if !slices.Equal(steps, []float64{200}) || band[0] != (report.Estimate{Value: 4, Low: 2, High: 6}) {
		t.Errorf("got %v at %v", band, steps)
	}
}

func TestGroupsOfSeveralAgentsAreNamedByAgentAndFoundByWhatOldRunsDidNotStore(t *testing.T) {
	runs := saved(t,
		finished("maze", 1, nil, 6), finished("maze", 1, settings{"action-repeat": 4}, 7),
		finished("maze", 1, settings{"agent": "pqn", "multi-step": 1, "rollout": 32}, 9),
	)
	options := defaults()
	options.Baseline = "action-repeat=1 agent=dqn"
	r := analysed(t, options, runs)
	hasGroups(t, r, "agent=dqn action-repeat=1: 1, 0.2", "agent=dqn action-repeat=4: 1, 0.4", "agent=pqn: 1, 0.8")
	near(t, "difference", r.Comparisons[1].Difference.IQM.Value, 0.6, 1e-12)
}

func TestYourOwnPPORunsCanBeTheScale(t *testing.T) {
	ppo := settings{"agent": "ppo"}
	runs := saved(t,
		finished("maze", 1, ppo, 3), finished("maze", 2, ppo, 5), finished("fruitbot", 1, ppo, -1),
		finished("maze", 1, nil, 6), finished("fruitbot", 1, nil, -2), finished("heist", 1, nil, 9),
	)
	options := defaults()
	options.PPOReference = "agent=ppo"
	r := analysed(t, options, runs)
	hasGroups(t, r, "agent=dqn: 1, 1.5", "agent=ppo: 2, 1")
	warns(t, r, "cannot normalise fruitbot", "leave out fruitbot, heist")
}
