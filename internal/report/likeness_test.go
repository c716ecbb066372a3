package report_test

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/figure"
	"github.com/dqn/dqn/internal/report/page"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/logging"
)

func printed(t *testing.T, r *report.Report, format, name string) string {
	t.Helper()
	return written(t, func(w io.Writer) error { return r.Write(w, format, name) })
}

// hasNotes checks each group's name and note.
func hasNotes(t *testing.T, r *report.Report, want ...string) {
	t.Helper()
	var got []string
	for _, g := range r.Groups {
		got = append(got, report.Noted(g.Name, g.Note))
	}
	if !slices.Equal(got, want) {
		t.Errorf("groups %q, want %q", got, want)
	}
}

// withManifests gives some of the saved runs a run.json, by their number, and reads all again.
func withManifests(t *testing.T, manifests map[int]rundir.Manifest) []*source.Run {
	for i, m := range manifests {
		m.Format, m.ID = 1, "id"
		if m.Config == nil {
			m.Config = settings{}
		}
		data, err := json.Marshal(m)
		must(t, err)
		must(t, os.WriteFile(fmt.Sprintf("run%d/run.json", i), data, 0o666))
	}
	return loaded(t, source.Request{Details: true, LevelHistory: true}, ".")
}

var diverged = rundir.Manifest{Status: rundir.Failed, Error: "training has diverged"}

// longer is a finished run of 800 steps.
func longer(game string, seed int, changed settings, score float64) *runLog {
	all := settings{"steps": 800}
	for key, value := range changed {
		all[key] = value
	}
	return start(game, seed, all).eval(800, final, test, score)
}

func TestANoteIsInEveryTableAndFigure(t *testing.T) {
	r := study(t)
	for _, run := range r.Groups[0].Members {
		run.Source.Label, run.Source.Builds, run.Source.End = "mine", []string{"beef"}, 800
		run.Source.Metrics["train/loss"] = source.Series{{Step: 100, Value: 1}}
	}
	r.Groups[0].Members[0].Source.Final, r.Groups[0].Members[0].Source.Failure = nil, "it diverged"
	var runs []*source.Run
	for _, run := range r.Runs {
		runs = append(runs, run.Source)
	}
	options := defaults()
	options.Metrics, options.By, options.AcrossBudgets = []string{"train/loss"}, []string{"multi-step"}, true
	r = analysed(t, options, runs)
	hasNotes(t, r, "mine (800 steps; 1 of 4 runs failed; built from beef)", "multi-step=1 (400 steps; built from unknown revision)")

	check := func(what, text string) {
		t.Helper()
		text = strings.Join(strings.Fields(text), " ")
		hasBuild := strings.Contains(text, "built from beef") || strings.Contains(text, "2 builds")
		if !strings.Contains(text, "800 steps") || !strings.Contains(text, "runs failed") || !hasBuild {
			t.Errorf("%s hides the budget, the failure or the build:\n%.600s", what, text)
		}
	}
	r.Warnings = nil
	for _, name := range append(report.SectionNames(), report.AllSections) {
		for _, format := range report.Formats() {
			if name != "published" && name != "runs" && name != report.ForgettingTable { // whose notes are tested with stages
				check(name+" as "+format, printed(t, r, format, name))
			}
		}
	}
	check("the page", written(t, func(w io.Writer) error { return page.Write(w, r, nil) }))
	for _, f := range figure.All(r, figure.Options{Width: 234}) {
		check(f.Name, svgText(t, []byte(written(t, func(w io.Writer) error { return f.Write(w, figure.SVG) }))))
	}
	if !strings.Contains(printed(t, r, "csv", "runs"), "mine,coinrun,0,failed,false,,,,mine,run1,it diverged,beef\n") {
		t.Error(printed(t, r, "csv", "runs"))
	}
}

func TestUnequalBudgetsAreNeitherRankedNorGivenAProbability(t *testing.T) {
	for name, runs := range map[string][]*source.Run{
		"logs":   saved(t, finished("maze", 1, nil, 6), longer("maze", 1, nil, 9)),
		"tables": tabled(t, "algorithm,game,run,step,score\nsteps=390,maze,0,400,6\nsteps=800,maze,0,800,9\n"),
	} {
		options := defaults()
		r := analysed(t, options, runs)
		hasNotes(t, r, "steps=390 (400 steps)", "steps=800 (800 steps)")
		near(t, name, r.Comparisons[0].Improvement.Value, math.NaN(), 0)
		near(t, name, r.Comparisons[0].PerGame[0].Improvement.Value, math.NaN(), 0)
		if latex := printed(t, r, "latex", report.ScoresTable); strings.Contains(latex, "textbf") {
			t.Error(latex)
		}

		options.AcrossBudgets = true
		r = analysed(t, options, runs)
		hasNotes(t, r, "steps=390 (400 steps)", "steps=800 (800 steps)")
		near(t, name, r.Comparisons[0].Improvement.Value, 1, 0)
		if latex := printed(t, r, "latex", report.ScoresTable); strings.Count(latex, "textbf") != 3 {
			t.Error(latex)
		}
	}
}

// The longer runs end ahead, but were behind by 1 and 2 when the shorter ones were last evaluated.
func TestUnequalBudgetsAreComparedAtTheLastStepThatBothReached(t *testing.T) {
	one := settings{"multi-step": 1}
	runs := saved(t,
		finished("maze", 1, nil, 7).curve(5, 6, 7), finished("maze", 2, nil, 9).curve(5, 6, 9),
		longer("maze", 1, one, 10).curve(5, 5, 6, 8, 9, 10), longer("maze", 2, one, 10).curve(5, 5, 7, 8, 9, 10),
	)
	options := defaults()
	options.Baseline, options.By = "multi-step=3", []string{"multi-step"}
	for _, options.Paired = range []bool{false, true} {
		r := analysed(t, options, runs)
		c := r.Comparisons[0]
		near(t, "the difference", c.PerGame[0].Return.Value, -1.5, 1e-12)
		near(t, "the effect", r.Effects[0].Mean.Value, -0.3, 1e-12)
		near(t, "the probability", c.Improvement.Value, 0.125, 1e-12)
		near(t, "the group's own score", r.Groups[0].Mean.Value, 1, 0)
		if want := "evaluated at 300 steps"; c.GroupNote != want || c.BaselineNote != want || !strings.HasPrefix(r.Effects[0].Note, want) {
			t.Errorf("the notes are %q, %q and %q", c.GroupNote, c.BaselineNote, r.Effects[0].Note)
		}
	}

	runs = saved(t, finished("maze", 1, nil, 7), longer("maze", 1, one, 10))
	options.Paired = false
	_, err := report.New(runs, nil, options)
	refuses(t, err, "the groups have 400 to 800 steps on maze and were evaluated at no common budget")
	options.By = []string{"steps"}
	near(t, "the effect of the budget", analysed(t, options, runs).Effects[0].Mean.Value, 0.6, 1e-12)
}

func TestBudgetsAreComparedGameByGameAndWithinRounding(t *testing.T) {
	const header = "algorithm,game,run,step,score\n"
	r := analysed(t, defaults(), tabled(t, header+"a,maze,0,10000,6\na,heist,0,500000,6\nb,maze,0,10240,7\nb,heist,0,499712,7\n"))
	hasNotes(t, r, "a", "b")
	near(t, "the probability", r.Comparisons[0].Improvement.Value, 1, 0)

	r = analysed(t, defaults(), tabled(t, header+"a,maze,0,10000,6\na,maze,1,2000000,6\nb,maze,0,2000000,7\n"))
	hasNotes(t, r, "a (10k to 2M steps)", "b (2M steps)")
	near(t, "the probability against a run that stopped short", r.Comparisons[0].Improvement.Value, math.NaN(), 0)
}

func TestPublishedResultsHaveBudgetsToo(t *testing.T) {
	options := defaults()
	options.Published = []string{"idaac"}
	r := analysed(t, options, saved(t, finished("maze", 1, nil, 10)))
	hasNotes(t, r, "dqn (400 steps)", "idaac (published, 25M)")
	if latex := printed(t, r, "latex", report.ScoresTable); strings.Contains(latex, "textbf") {
		t.Error(latex)
	}

	// PPO is read at the longer budget, and the shorter runs meet it at their own.
	ending := func(steps int) *runLog {
		return start("maze", 1, settings{"steps": steps}).eval(steps, final, test, 0)
	}
	options.Published = []string{"ppo"}
	both := analysed(t, options, saved(t, ending(5_000_000), ending(20_000_000))).Comparisons[1]
	alone := analysed(t, options, saved(t, ending(5_000_000))).Comparisons[0]
	near(t, "the difference from PPO at 5M steps", both.Difference.Mean.Value, alone.Difference.Mean.Value, 1e-12)
}

func TestOtherModesAndTrainedWeightsAreNoted(t *testing.T) {
	parent := logging.Parent{Run: "p", Env: "heist", Step: 2_000_000, Took: logging.TookWeights}
	runs := saved(t, finished("maze", 1, settings{"mode": "hard"}, 6), (&runLog{game: "maze", seed: 1}).child(0, nil, 9, parent))
	runs[0].Label, runs[1].Label = "a", "b"
	r := analysed(t, defaults(), runs)
	hasNotes(t, r, "a (hard mode)", "b (from weights trained for 2M steps; easy mode)")
	if latex := printed(t, r, "latex", report.ScoresTable); strings.Contains(latex, "textbf") {
		t.Error(latex)
	}
}

func TestAFailedRunHasNoScoreAndMarksItsGroup(t *testing.T) {
	one, ten := settings{"multi-step": 1}, settings{"multi-step": 10}
	saved(t,
		finished("maze", 1, nil, 6).curve(5), finished("maze", 1, one, 9).curve(7), start("maze", 2, one).curve(10), start("maze", 1, ten).curve(10),
	)
	runs, options := withManifests(t, map[int]rundir.Manifest{2: diverged, 3: diverged}), defaults()
	r := analysed(t, options, runs)
	hasGroups(t, r, "multi-step=1: 1, 0.8", "multi-step=3: 1, 0.2", "multi-step=10: 0, NaN")
	hasNotes(t, r, "multi-step=1 (1 of 2 runs failed)", "multi-step=3", "multi-step=10 (failed)")
	warns(t, r, "run2 failed and has no score: training has diverged")
	if got := printed(t, r, "markdown", report.ScoresTable); !strings.Contains(got, `| maze | 9.00 \[1 failed] | 6.00 | failed |`) || strings.Contains(got, "**") {
		t.Error(got)
	}

	options.At = 100
	r = analysed(t, options, runs)
	hasGroups(t, r, "multi-step=1: 2, 0.7", "multi-step=3: 1, 0", "multi-step=10: 1, 1")
	hasNotes(t, r, "multi-step=1 (1 of 2 runs failed)", "multi-step=3", "multi-step=10 (failed)")
}

func TestNoRunIsScoredByAnEvaluationFromBeforeItsChange(t *testing.T) {
	branched := func(gamma float64) *runLog {
		l := branch(1, 100, settings{"gamma": gamma}, settings{"gamma": 0.99}, 0)
		l.rows = l.rows[:len(l.rows)-1] // it has no final evaluation
		return l
	}
	saved(t,
		finished("maze", 1, nil, 6).curve(5, 6), branched(0.1), branched(0.2), branched(0.3).eval(200, logging.TriggerPeriodic, test, 8),
		finished("maze", 1, settings{"gamma": 0.4}, 9).curve(7, 9).config(400, settings{"gamma": 0.4, "steps": 800}),
		start("maze", 7, nil).curve(10), // a branch that failed while it copied its parent's log
	)
	stillborn := diverged
	stillborn.BranchedAt = new(100)
	runs, options := withManifests(t, map[int]rundir.Manifest{1: diverged, 5: stillborn}), defaults()
	for at, want := range map[int]string{0: "run0 6, run3 8", 100: "run0 5, run4 7", 200: "run0 6, run3 8, run4 9"} {
		options.At = at
		var got []string
		for _, run := range analysed(t, options, runs).Runs {
			if run.Counted {
				got = append(got, fmt.Sprint(run.Where, " ", run.Return.Float()))
			}
		}
		if slices.Sort(got); strings.Join(got, ", ") != want {
			t.Errorf("at %d: got %q, want %s", at, got, want)
		}
	}
}

func TestRunsOfChangedCodeAreNotSeedsOfOneGroup(t *testing.T) {
	revision := func(name string) logging.Build { return logging.Build{Revision: &name, Modified: new(false)} }
	edited := logging.Build{Revision: new("aaa"), Modified: new(true), Code: "111"}
	for _, c := range []struct {
		name          string
		first, second logging.Build
		dqn           string // the version of dqn in a researcher's program
		resumed, pool bool
		want          []string
	}{
		{name: "a program outside a repository", first: logging.Build{Code: "111"}, second: logging.Build{Code: "222"}, dqn: "d", want: []string{"build=111", "build=222"}},
		{name: "two commits of a program", first: revision("aaa"), second: revision("bbb"), dqn: "d", want: []string{"build=aaa", "build=bbb"}},
		{name: "one commit of a program", first: revision("aaa"), second: revision("aaa"), dqn: "d", want: []string{"dqn"}},
		{name: "a resume with other code", first: logging.Build{Code: "111"}, second: logging.Build{Code: "222"}, dqn: "d", resumed: true, want: []string{"build=111", "build=111+222 (2 builds)"}},
		{name: "pooled on request", first: logging.Build{Code: "111"}, second: logging.Build{Code: "222"}, dqn: "d", pool: true, want: []string{"dqn (2 builds)"}},
		{name: "an edited dqn", first: edited, second: revision("aaa"), want: []string{"build=111", "dqn (built from aaa)"}},
		{name: "two revisions of dqn", first: revision("aaa"), second: revision("bbb"), want: []string{"dqn (2 builds)"}},
		{name: "dqn from an archive", first: revision("aaa"), second: logging.Build{Code: "222"}, want: []string{"dqn (2 builds)"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			logs, manifests := []*runLog{finished("maze", 1, nil, 6), finished("maze", 2, nil, 8)}, map[int]rundir.Manifest{}
			for i, build := range []logging.Build{c.first, c.second} {
				platform := rundir.Platform{Build: build, Versions: rundir.Versions{DQN: c.dqn}}
				m := rundir.Manifest{Platform: platform}
				if c.resumed {
					m.Build, m.Resumes = c.first, []rundir.Resume{{Platform: platform}}
				}
				logs[i].rows[0].(*logging.Config).Build, manifests[i] = m.Build, m
			}
			saved(t, logs...)
			options := defaults()
			options.PoolBuilds = c.pool
			hasNotes(t, analysed(t, options, withManifests(t, manifests)), c.want...)
		})
	}
}

func TestRawReturnsOfSeveralGamesAreRankedOnlyGameByGame(t *testing.T) {
	r := analysed(t, defaults(), tabled(t, "algorithm,game,run,score\na,x,0,1\na,y,0,500\nb,x,0,2\nb,y,0,400\n"))
	if got := printed(t, r, "markdown", report.ScoresTable); strings.Count(got, "**") != 4 || !strings.Contains(got, "| mean of raw returns | 250 | 201 |") {
		t.Error(got)
	}
}

func TestTwoTablesThatDisagreeOnARunAreRefused(t *testing.T) {
	table := func(score string) []*source.Run { return tabled(t, "algorithm,game,run,score\nppo,maze,0,"+score+"\n") }
	hasGroups(t, analysed(t, defaults(), append(table("6"), table("6")...)), "ppo: 1, 0.2")
	_, err := report.New(append(table("6"), table("9")...), nil, defaults())
	refuses(t, err, "are both run 0 of ppo on maze, but their scores differ")
}

func TestARunThatWentOnAtARateOfZeroIsNoted(t *testing.T) {
	falling := func(steps int) settings {
		return settings{"learning-rate-schedule": "linear", "learning-rate-end": 0, "learning-rate-steps": steps, "warmup-steps": 20}
	}
	r := analysed(t, defaults(), saved(t, finished("maze", 1, falling(80), 6), finished("maze", 1, falling(375), 6)))
	hasNotes(t, r, "learning-rate-steps=80 (learning rate 0 from step 100)", "learning-rate-steps=375")
}

func TestAGapWithoutUnseenLevelsIsNoted(t *testing.T) {
	l := finished("maze", 1, nil, 6).eval(400, final, train, 6)
	l.rows[0].(*logging.Config).Repetition = "every level is the same episode"
	r := analysed(t, defaults(), saved(t, l))
	hasNotes(t, r, "dqn")
	picture := svgText(t, []byte(drawn(t, figure.All(r, figure.Options{}), "generalization")))
	for _, text := range []string{printed(t, r, "latex", "generalization"), printed(t, r, "text", "game-generalization"), picture} {
		if !strings.Contains(text, "dqn (test levels repeat training's)") {
			t.Error(text)
		}
	}
}

func TestARunThatNeverLearntOrLostEpisodesMarksItsGroup(t *testing.T) {
	r := analysed(t, defaults(), saved(t,
		finished("maze", 1, nil, 6).add(400, &logging.Train{Updates: 1}),
		finished("maze", 1, settings{"multi-step": 1}, 5).add(400, &logging.Train{}),
		finished("maze", 1, settings{"multi-step": 10}, 5).add(50, &logging.Lost{}), finished("maze", 2, settings{"multi-step": 10}, 5),
	))
	hasNotes(t, r, "multi-step=1 (without an update)", "multi-step=3", "multi-step=10 (1 of 2 runs with lost episodes)")
}
