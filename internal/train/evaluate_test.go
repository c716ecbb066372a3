package train_test

import (
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/dqn/dqn/internal/evaluate"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/internal/train"
)

func numbers(rows []row, field string) []float64 {
	var values []float64
	for _, r := range rows {
		values = append(values, r[field].(float64))
	}
	return values
}

func (l *lab) near(what string, got, want any) {
	l.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-9, 1e-9)); diff != "" {
		l.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// An episode's length and its last reward betray its level. The reward is far beyond what the learner
// sees, and comes after a lost life, so the return must be the whole game's, unclipped.
func TestEveryLoggedLevelIsTheOnePlayedToItsEnd(t *testing.T) {
	for _, settings := range []string{"start-level=2147483635 level-sampler=plr", "start-level=500 num-levels=0", "levels=900,5,77"} {
		for _, r := range newLab(t).train(settings).rows("episode") {
			level, length := r.int("level"), r.int("length")
			earned := r["return"].(float64) - variedBonus(level)
			if length != variedLength(level) || earned < 0 || earned > 2*float64(length) || r["end"] != []string{"terminal", "timeout"}[level%2] {
				t.Fatalf("%s: %v", settings, r)
			}
			inSet := map[string]bool{"s": level >= 500, "l": slices.Contains([]int{900, 5, 77}, level)}[settings[:1]]
			if r["split"] == "train" && !inSet {
				t.Fatalf("%s: level %d is no training level", settings, level)
			}
		}
	}
}

func TestTheListsOfLevelsDoNotDependOnTheSeed(t *testing.T) {
	const v, x = 1_000_000_000, 2_000_000_000
	for _, seed := range []string{"1", "2"} {
		l := newLab(t).train("start-level=50 num-levels=4 seed=" + seed)
		levels := func(trigger, split string) []int {
			return column(l.rows("episode", "trigger="+trigger, "split="+split), "level")
		}
		l.equal("periodic train", levels("periodic", "train"), []int{50, 51, 52, 53, 50, 51, 52, 53, 50})
		l.equal("periodic validation", levels("periodic", "validation"), slices.Repeat([]int{v, v + 1, v + 2}, 3))
		l.equal("periodic test", levels("periodic", "test"), []int{x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7, x + 8})
		l.equal("final train", levels("final", "train"), []int{50, 51, 52, 53})
		l.equal("final test", levels("final", "test"), []int{x, x + 1, x + 2, x + 3, x + 4})
		l.equal("the baseline's episodes", column(l.rows("baseline"), "episodes"), []int{4, 5, 5})
	}
}

func TestAnEvalRowSumsUpItsEpisodes(t *testing.T) {
	l := newLab(t).train("")
	mean := func(split string) float64 {
		return stats.Mean(numbers(l.rows("episode", "trigger=final", "split="+split), "return"))
	}
	episodes, got := l.rows("episode", "trigger=final", "split=test"), l.rows("eval", "trigger=final", "split=test")[0]
	returns := slices.Sorted(slices.Values(numbers(episodes, "return")))
	for field, want := range map[string]any{
		"episodes": 5.0, "return_mean": mean("test"), "return_median": returns[2], "return_min": returns[0], "return_max": returns[4],
		"return_std": stats.Std(returns), "length_mean": stats.Mean(numbers(episodes, "length")),
		"ppo_normalized": mean("test") / 3.66, "minmax_normalized": (mean("test") - 1) / 39, "human_normalized": nil,
		"value_gap_mean": stats.Mean(numbers(episodes, "value_gap")), "value_gap_along_mean": stats.Mean(numbers(episodes, "value_gap_along")),
		"generalization_gap": mean("train") - mean("test"), "best": nil, "return_smoothed": nil,
	} {
		l.near(field, got[field], want)
	}
	l.near("the train split's PPO score", l.rows("eval", "trigger=final", "split=train")[0]["ppo_normalized"], mean("train")/8.9)
}

func TestBestFollowsTheSmoothedValidationReturn(t *testing.T) {
	l := newLab(t).train("eval-every=40")
	bests := slices.DeleteFunc(l.rows("eval", "trigger=periodic", "split=validation"), func(r row) bool { return r["best"] == false })
	l.equal("the best checkpoint", l.checkpoint(rundir.Best).Step, bests[len(bests)-1].int("step"))
}

func TestLevelRowsSumUpTheTrainingEpisodes(t *testing.T) {
	l := newLab(t).train("level-sampler=plr eval-every=0")
	levels, episodes := l.rows("level"), l.rows("phase=train")
	for _, level := range levels {
		own := slices.DeleteFunc(slices.Clone(episodes), func(r row) bool { return r["level"] != level["level"] })
		l.equal("the episodes", level.int("episodes"), len(own))
		l.near("the mean return", level["return_mean"], stats.Mean(numbers(own, "return")))
		l.near("the last return", level["return_last"], own[len(own)-1]["return"])
		l.near("the mean gap", level["value_gap_mean"], stats.Mean(numbers(own, "value_gap")))
		l.near("the mean gap along", level["value_gap_along_mean"], stats.Mean(numbers(own, "value_gap_along")))
	}
	for _, field := range []string{"probability", "replay_share", "sample_share"} {
		l.near("the sum of "+field, stats.Mean(numbers(levels, field))*float64(len(levels)), 1.0)
	}
	sampler := l.rows("sampler")[0]
	l.near("the correlation", sampler["sample_return_correlation"], stats.Correlation(numbers(levels, "sample_share"), numbers(levels, "return_mean")))
	if sampler["seen_fraction"] != 1.0 || sampler["entropy"].(float64) >= math.Log(12) {
		t.Errorf("got %v", sampler)
	}
}

func TestOfALargeSetOnlyChangedLevelsAreLoggedBeforeTheEnd(t *testing.T) {
	l, rowsAt := newLab(t).train("num-levels=5000"), map[int]int{}
	for _, step := range column(l.rows("level"), "step") {
		rowsAt[step]++
	}
	// Some level rows at 400 repeat one at 200, of an episode that was then in flight.
	if rowsAt[400] > rowsAt[600]/2 || rowsAt[200] == 0 || rowsAt[600] < len(l.rows("phase=train")) {
		t.Errorf("the level rows by step are %v", rowsAt)
	}
	l.equal("the level rows of unlimited levels", len(newLab(t).train("num-levels=0").rows("level")), 0)
}

func TestFrozenWeightsRepeatTheFinalEvaluation(t *testing.T) {
	l := newLab(t).train("reward=scale eval-epsilon=0.3")
	ctx, host := l.host()
	manifest := must(rundir.ReadManifest(l.dir))
	frozen := must(train.OpenFrozen(host, l.dir, rundir.Latest, &must(l.catalog().ForEvaluation(l.dir, manifest, nil, l.Warn))[0].Settings))
	defer frozen.Close()
	result := must(frozen.Evaluate(ctx, evaluate.Request{Splits: []string{"train"}, Episodes: 5, Step: frozen.Step}))
	rows, trajectories := result.Splits, frozen.Trajectories(result)
	final := l.rows("episode", "trigger=final", "split=train")
	l.equal("the mean", rows[0].ReturnMean.Float(), l.rows("eval", "trigger=final", "split=train")[0]["return_mean"])
	once, thrice := must(frozen.MeasureLevels(ctx, evaluate.Request{Splits: []string{"train"}, Step: frozen.Step}, 1)), must(frozen.MeasureLevels(ctx, evaluate.Request{Splits: []string{"train"}, Step: frozen.Step}, 3))
	for i, r := range final {
		l.equal("the trajectory", []any{trajectories[i].Return, len(trajectories[i].Actions)}, []any{r["return"], r.int("length")})
		l.equal("the measured gap", []any{once[i].Gap, once[i].GapAlong}, []any{r["value_gap"], r["value_gap_along"]})
	}
	if len(thrice) != 12 || !math.IsNaN(once[6].ReturnError) || thrice[6].ReturnError <= 0 || thrice[6].GapError <= 0 {
		t.Errorf("once gave %+v, and thrice %+v", once[6], thrice[6])
	}
}
