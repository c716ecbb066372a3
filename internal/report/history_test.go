package report_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/logging"
)

// hasRows checks a table's CSV, below its header.
func hasRows(t *testing.T, r *report.Report, name string, want ...string) {
	t.Helper()
	got := strings.Split(strings.TrimSpace(written(t, func(w io.Writer) error { return r.Write(w, "csv", name) })), "\n")
	if diff := cmp.Diff(want, got[1:]); diff != "" {
		t.Errorf("%s\n%s", got[0], diff)
	}
}

func TestResetsByHand(t *testing.T) {
	num := logging.Num
	run := func(seed int, evaluated bool, before, after float64, returns ...float64) *runLog {
		l := finished("maze", seed, nil, 9).curve(returns...).
			add(100, &logging.Reset{Layers: []string{"head"}, DormantRatioBefore: num(0.5), DormantRatioAfter: num(0.25)})
		if evaluated {
			l.eval(100, logging.TriggerBeforeReset, test, before).eval(100, logging.TriggerAfterReset, test, after)
		}
		for i, step := range []int{40, 100, 160, 200} {
			l.add(step, &logging.Layer{Net: "q", Layer: "trunk", WeightMagnitude: num(1)}).
				add(step, &logging.Layer{Net: "q", Layer: "head", DormantRatio: num(float64(i*seed) / 8), WeightMagnitude: num(float64(step))})
		}
		return l
	}
	// The first run drops by 6, is back after 200 steps and ends 1 up. The second drops by 2, is back after 100 and ends 3 up.
	r := analysed(t, defaults(), saved(t, run(1, true, 8, 2, 7, 4, 8, 9), run(2, true, 6, 4, 7, 7, 5, 9)))
	hasRows(t, r, report.ResetsTable, "maze,dqn,100,2,7,4,2,6,0,2,150,2,1,3,0.5,0.25")
	hasRows(t, r, report.ResetLayersTable, "maze,dqn,100,q/trunk,false,,,1,1,,", "maze,dqn,100,q/head,true,0.1875,0.375,100,160,,")

	// Without those evaluations the drops are 3 and 1, a hundred steps late, and the second run never recovers.
	r = analysed(t, defaults(), saved(t, run(1, false, 0, 0, 7, 4, 8, 9), run(2, false, 0, 0, 7, 6, 5, 6)))
	hasRows(t, r, report.ResetsTable, "maze,dqn,100,2,7,2,1,3,100,1,,0.5,-1,2,0.5,0.25")
	warns(t, r, "was not evaluated just after each reset")
}

func TestARecoveryEndsAtTheNextReset(t *testing.T) {
	l := finished("maze", 1, nil, 9).curve(8, 5, 6, 9).add(100, &logging.Reset{}).add(300, &logging.Reset{})
	hasRows(t, analysed(t, defaults(), saved(t, l)), report.ResetsTable, "maze,dqn,100,1,8,3,,,100,0,,-2,,,,", "maze,dqn,300,1,6,-3,,,100,1,100,3,,,,")
}

func TestThePlasticityCurveJumpsAtAReset(t *testing.T) {
	num := logging.Num
	runs := saved(t, start("maze", 1, nil).add(100, &logging.Plasticity{DormantRatio: num(0.58)}).
		add(100, &logging.Reset{DormantRatioBefore: num(0.58), DormantRatioAfter: num(0.29)}).add(200, &logging.Plasticity{DormantRatio: num(0.33)}))
	want := source.Series{{Step: 100, Value: 0.58}, {Step: 101, Value: 0.29}, {Step: 200, Value: 0.33}}
	if diff := cmp.Diff(want, runs[0].PlasticityCurve("dormant_ratio")); diff != "" {
		t.Error(diff)
	}
}

func TestLevelsThroughTimeByHand(t *testing.T) {
	l, num := finished("maze", 1, settings{"warmup-steps": 40}, 6), logging.Num
	play := func(step, level int, gap float64) {
		l.add(step, &logging.Episode{Phase: logging.PhaseTrain, Level: level, Length: 1, ValueGap: num(gap)})
	}
	record := func(step, level, episodes int, mean, probability float64) {
		l.add(step, &logging.Level{Level: level, Episodes: episodes, ReturnMean: num(mean), ValueGapMean: num(99), Probability: num(probability)})
	}
	play(40, 1, 50) // in the warm-up
	play(100, 2, -1)
	record(100, 1, 1, 2, 0.5)
	record(100, 2, 1, 4, 0.5)
	play(140, 1, -2)
	play(160, 1, -4)
	record(200, 1, 3, 6, 0.75) // so the two new episodes have the mean 8
	record(200, 2, 1, 4, 0.25)
	hasRows(t, analysed(t, defaults(), saved(t, l)), report.LevelsTable,
		"maze,dqn,1,100,1,1,2,,0.5,0.5,", "maze,dqn,1,100,2,1,4,-1,0.5,0.5,", "maze,dqn,1,200,1,2,8,-3,1,0.75,", "maze,dqn,1,200,2,0,,,0,0.25,")
}

func TestAnyLoggedFieldIsASeries(t *testing.T) {
	episode := func(score float64) *logging.Episode {
		return &logging.Episode{Phase: logging.PhaseTrain, Return: score}
	}
	saved(t, finished("maze", 1, nil, 6).add(100, &logging.Train{Loss: logging.Num(0.5), Extra: logging.Fields{"own": logging.Num(7)}}).add(200, &logging.Train{}).
		add(20, episode(1)).add(20, episode(4)))
	options := defaults()
	options.Metrics = []string{"train/loss", "train/own", "episode/return"}
	hasRows(t, analysed(t, options, loaded(t, source.Request{Metrics: options.Metrics}, ".")), report.SeriesTable,
		"train/loss,maze,dqn,1,100,0.5", "train/own,maze,dqn,1,100,7", "episode/return,maze,dqn,1,20,2.5")
}

func TestThePapersTableRanksOnlyWhatIsComparable(t *testing.T) {
	r := analysed(t, defaults(), tabled(t, "algorithm,game,run,score\na,maze,0,6\na,maze,1,8\nb,maze,0,9\nb,coinrun,0,10\n"))
	want := `| game | a | b |
|---|---|---|
| coinrun | - | 10.0 |
| maze | 7.00 ± 1.41 | **9.00** |
| IQM | 0.400 \[1 game] | 0.900 \[2 games] |
| 95% interval | (0.200, 0.600) | - |
| mean | 0.400 \[1 game] | 0.900 \[2 games] |
| 95% interval | (0.200, 0.600) | - |
`
	if diff := cmp.Diff(want, written(t, func(w io.Writer) error { return r.Write(w, "markdown", report.ScoresTable) })); diff != "" {
		t.Error(diff)
	}
}

func TestALargeReportSaysThatItWillTakeAWhile(t *testing.T) {
	var notes []string
	options := defaults()
	options.Resamples, options.Note = 1_000_000, func(note string) { notes = append(notes, note) }
	var runs []*source.Run
	for i := range 50 { // single runs, which need no resampling
		runs = append(runs, grid(fmt.Sprint("gym:Toy", i), [][][]float64{{{1}}})...)
	}
	analysed(t, options, runs)
	if len(notes) == 0 || !strings.Contains(notes[0], "--resamples 2000 is 500 times faster") {
		t.Errorf("got %q", notes)
	}
}
