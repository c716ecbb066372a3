package report_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/figure"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/logging"
)

// taskNamed returns a task such as "bigfish" or "bigfish mode=hard".
func taskNamed(name string) logging.Task {
	words := strings.Fields(name)
	task := logging.Task{Name: name, Env: words[0], Settings: settings{"env": words[0], "mode": "easy"}}
	for _, word := range words[1:] {
		key, value, _ := strings.Cut(word, "=")
		task.Settings[key] = value
	}
	return task
}

func stage(start int, tasks ...string) logging.Stage {
	return logging.Stage{Start: start, Tasks: tasks}
}

// staged begins the log of a run with some stages, and further tasks that are only evaluated.
func staged(seed int, changed settings, stages []logging.Stage, evaluated ...string) *runLog {
	var names, games []string
	for _, s := range stages {
		for _, name := range s.Tasks {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
			if game := taskNamed(name).Env; !slices.Contains(games, game) {
				games = append(games, game)
			}
		}
	}
	all := taskNamed(names[0]).Settings
	maps.Copy(all, changed)
	l := start(strings.Join(games, ","), seed, all)
	config := l.rows[0].(*logging.Config)
	config.Stages = stages
	for _, name := range append(names, evaluated...) {
		config.Tasks = append(config.Tasks, taskNamed(name))
	}
	return l
}

// on adds a row about a task.
func (l *runLog) on(task string, step int, row logging.Row) *runLog {
	l.add(step, row)
	row.Head().Task, row.Head().Env = task, taskNamed(task).Env
	return l
}

// score adds a task's evaluation on the test split.
func (l *runLog) score(task string, step int, trigger string, score float64) *runLog {
	return l.on(task, step, &logging.Eval{Trigger: trigger, Split: logging.SplitTest, Episodes: 10, ReturnMean: logging.Num(score)})
}

func (l *runLog) text(t *testing.T) string {
	var text bytes.Buffer
	for _, row := range l.rows {
		must(t, logging.NewWriter(&text).Write(row))
	}
	return text.String()
}

func raw() report.Options {
	options := defaults()
	options.Normalize = report.None
	return options
}

// hasGames checks each of a group's games, with its count of runs and its mean return.
func hasGames(t *testing.T, g *report.Group, want ...string) {
	t.Helper()
	var got []string
	for _, game := range g.PerGame {
		got = append(got, fmt.Sprintf("%s: %d, %.4g", game.Name, game.Runs, game.Return.Value))
	}
	if !slices.Equal(got, want) {
		t.Errorf("games %q, want %q", got, want)
	}
}

// figureText returns the text in one of a report's figures.
func figureText(t *testing.T, r *report.Report, name string) string {
	all := figure.All(r, figure.Options{})
	f := all[slices.IndexFunc(all, func(f *figure.Figure) bool { return f.Name == name })]
	return svgText(t, []byte(written(t, func(w io.Writer) error { return f.Write(w, figure.SVG) })))
}

const (
	hardFish    = "bigfish mode=hard"
	mixOfGames  = `[{"env":"bigfish","weight":3},{"env":"starpilot","weight":1}]`
	thenBigfish = `[{"steps":200},{"env":"bigfish","reset":true}]`
)

func mixture(seed int, bigfish, starpilot float64, evaluated ...string) *runLog {
	return staged(seed, settings{"mix": mixOfGames}, []logging.Stage{stage(0, "bigfish", "starpilot")}, evaluated...).
		score("bigfish", 400, final, bigfish).score("starpilot", 400, final, starpilot)
}

func TestEachTaskIsAGameOnItsOwnScale(t *testing.T) {
	first := mixture(1, 14, 33.25, hardFish).score(hardFish, 400, final, 10).add(100, &logging.Train{Loss: logging.Num(7)})
	second := mixture(2, 27, 64).score("starpilot", 100, logging.TriggerPeriodic, 5)
	inTree(t, map[string]string{"joined.jsonl": first.text(t) + second.text(t) + first.text(t)})
	options := defaults()
	options.Metrics = []string{"train/loss", "eval/test/return_mean"}
	runs := loaded(t, source.Request{Metrics: options.Metrics}, "joined.jsonl")
	r := analysed(t, options, runs)

	// Bigfish runs from 1 to 40 in easy mode and from 0 in hard, and starpilot from 2.5 to 64.
	hasGroups(t, r, "dqn: 2, 0.625")
	g := r.Groups[0]
	hasGames(t, g, "bigfish: 2, 20.5", hardFish+": 1, 10", "starpilot: 2, 48.62")
	near(t, "the score in hard mode", g.Game(hardFish).Score.Value, 0.25, 1e-12)
	if copies := strings.Count(strings.Join(r.Warnings, "\n"), "is a copy"); copies != 1 {
		t.Errorf("%d warnings of one copy: %q", copies, r.Warnings)
	}
	hasRows(t, r, report.SeriesTable, `train/loss,"bigfish,starpilot (all tasks)",dqn,1,100,7`, "eval/test/return_mean,starpilot,dqn,2,100,5")

	must(t, r.WriteTensorBoard("events"))
	if folders, _ := filepath.Glob("events/*/*/*"); !slices.Equal(folders, []string{"events/dqn/bigfish_starpilot/seed-1", "events/dqn/bigfish_starpilot/seed-2"}) {
		t.Errorf("exported %q", folders)
	}

	options.OnlyGames = []string{hardFish}
	hasGroups(t, analysed(t, options, runs), "dqn: 1, 0.25")
	options.OnlyGames, options.Published = nil, []string{"ppo"}
	_, err := report.New(runs, nil, options)
	refuses(t, err, "training on one task")
}

// Two tasks on which each run scores alike say no more than one of them does.
func TestIntervalsResampleWholeRuns(t *testing.T) {
	var twice, once []*runLog
	for i, x := range []float64{1, 4, 2, 9, 6, 3, 8, 5, 12, 7} {
		changed := settings{"multi-step": i / 5}
		once = append(once, finished("bigfish", i%5, changed, x))
		changed["mix"] = mixOfGames
		twice = append(twice, staged(i%5, changed, []logging.Stage{stage(0, "bigfish", "starpilot")}).score("bigfish", 400, final, x).score("starpilot", 400, final, x))
	}
	for _, paired := range []bool{false, true} {
		options := raw()
		options.Paired, options.By, options.Resamples = paired, []string{"multi-step"}, 10_000
		got, want := analysed(t, options, saved(t, twice...)), analysed(t, options, saved(t, once...))
		matches(t, "mean", got.Groups[0].Mean, want.Groups[0].Mean, 0.21)
		matches(t, "difference", got.Comparisons[0].Difference.Mean, want.Comparisons[0].Difference.Mean, 0.21)
		matches(t, "difference of medians", got.Comparisons[0].Difference.Median, want.Comparisons[0].Difference.Median, 0.21)
		matches(t, "effect", got.Effects[0].Mean, want.Effects[0].Mean, 1e-9)
		near(t, "more seeds", got.Comparisons[0].MoreSeeds.Float(), want.Comparisons[0].MoreSeeds.Float(), 0)
	}
}

func TestEvaluatingOtherTasksChangesNoAggregate(t *testing.T) {
	var plain, watched []*runLog
	for i, x := range []float64{3, 5, 9, 4, 8, 7} {
		changed := settings{"mode": "hard", "multi-step": i / 3}
		plain = append(plain, finished("bigfish", i%3, changed, x))
		l := staged(i%3, changed, []logging.Stage{stage(0, hardFish)}, "bigfish").score(hardFish, 400, final, x).score("bigfish", 400, final, 30+x)
		if i%3 == 0 {
			l = plain[i]
		}
		watched = append(watched, l)
	}
	summary := func(r *report.Report) string {
		text, err := json.Marshal([]any{r.Warnings, r.Groups[0].Note, r.Groups[0].Runs, r.Groups[0].Aggregates, r.Groups[1].Profile, r.Comparisons[0].Difference})
		must(t, err)
		return string(text)
	}
	r := analysed(t, defaults(), saved(t, watched...))
	if got, want := summary(r), summary(analysed(t, defaults(), saved(t, plain...))); got != want {
		t.Errorf("with --eval-on:\n%s\nwithout:\n%s", got, want)
	}
	hasGames(t, r.Groups[0], "bigfish: 3, 5.667", "bigfish mode=easy: 2, 37")
}

func TestATrainedTaskIsNeverPooledWithAnEvaluatedOne(t *testing.T) {
	r := analysed(t, raw(), saved(t,
		staged(1, nil, []logging.Stage{stage(0, "bigfish")}, "maze").score("bigfish", 400, final, 10).score("maze", 400, final, 1),
		finished("maze", 1, nil, 8)))
	hasGroups(t, r, "dqn: 2, 9")
	hasGames(t, r.Groups[0], "bigfish: 1, 10", "maze: 1, 8", "maze after bigfish: 1, 1")
}

func TestGroupsOfStagesAndMixes(t *testing.T) {
	twoStages := func(text, first, second string, score float64) *runLog {
		return staged(1, settings{"stages": text, "repeat-stages": 1}, []logging.Stage{stage(0, first), stage(200, second)}).
			score(first, 400, final, score).score(second, 400, final, score).
			score(first, 100, logging.TriggerPeriodic, 0).score(first, 300, logging.TriggerPeriodic, 1)
	}
	const harder = `[{"steps":200},{"mode":"hard"}]`
	r := analysed(t, raw(), saved(t,
		twoStages(harder, "bigfish", hardFish, 1), twoStages(harder, "maze", "maze mode=hard", 3),
		twoStages(thenBigfish, "maze", "bigfish", 4), twoStages(thenBigfish, "heist", "bigfish", 5),
		mixture(1, 6, 6), finished("bigfish", 1, settings{"mode": "hard"}, 7)))
	hasGroups(t, r, "mix=bigfish*3+starpilot mode=easy: 1, 6", "mode=easy stages=200>mode=hard: 2, 2",
		"mode=easy stages=heist:200>bigfish/reset: 1, 5", "mode=easy stages=maze:200>bigfish/reset: 1, 4", "mode=hard: 1, 7")
	hasGames(t, r.Groups[4], hardFish+": 1, 7") // beside the curriculum's task
	if text := figureText(t, r, "curves"); !strings.Contains(text, "new stage") {
		t.Errorf("the curves do not mark the stages: %s", text)
	}
}

func TestALongNameKeepsItsStages(t *testing.T) {
	long := strings.Repeat("x", 35)
	curriculum := staged(1, settings{"stages": thenBigfish, "a": long, "b": long}, []logging.Stage{stage(0, "maze"), stage(200, "bigfish")})
	r := analysed(t, raw(), saved(t, curriculum.score("maze", 400, final, 1), finished("maze", 1, settings{"a": 1, "b": 1}, 2)))
	hasGroups(t, r, "stages=maze:200>bigfish/reset and 2 more: 1, 1", "stages=unset and 2 more: 1, 2")
}

func TestABranchThatChangesTheTask(t *testing.T) {
	var logs []*runLog
	for seed := range 2 {
		parent := start("maze", seed, nil).score("maze", 100, logging.TriggerPeriodic, 2)
		branch := staged(seed, settings{"stages": thenBigfish}, []logging.Stage{stage(0, "maze"), stage(200, "bigfish")}).
			score("maze", 200, logging.TriggerStage, 9).score("maze", 400, final, 6).score("bigfish", 400, final, 20)
		config := branch.rows[0].(*logging.Config)
		config.Step, config.Parents = 200, []logging.Parent{{Run: fmt.Sprint(seed), Env: "maze", Step: 200, Took: logging.TookEverything, Settings: settings{"stages": nil}}}
		parent.rows = append(parent.rows, branch.rows...)
		logs = append(logs, parent, finished("maze", seed, nil, 10))
	}
	r := analysed(t, raw(), saved(t, logs...))
	hasGroups(t, r, "branched-at=200 stages=maze:200>bigfish/reset: 2, 13", "dqn: 2, 10")
	near(t, "the parent's evaluation", r.Groups[0].Game("maze").Members[0].Source.Curve(logging.SplitTest).At(100), 2, 0)
	near(t, "forgetting", r.Forgetting[0].Lost.Value, 3, 0)
}

func TestRunsThatEndedEarly(t *testing.T) {
	ended := func(seed int, returns ...float64) *runLog {
		step := 100 * len(returns)
		return start("maze", seed, settings{"end-patience": 1}).curve(returns...).
			add(step, &logging.EarlyEnd{Cause: logging.EndedByPatience}).eval(step, final, logging.SplitTest, 9)
	}
	runs := saved(t, ended(1, 1, 2), ended(2, 1, 2, 3), finished("maze", 3, settings{"end-patience": 1}, 6).curve(1, 2, 3, 4), finished("maze", 1, nil, 5).curve(1, 1, 1, 1))
	r := analysed(t, raw(), runs)
	hasGroups(t, r, "dqn: 1, 5", "end-patience=1: 3, 8")
	g := r.Groups[1]
	if run := g.Members[0]; g.Note != "2 of 3 runs ended early, at 200 to 300 steps" || run.Status != report.Finished || run.Step.Float() != 200 {
		t.Errorf("the note is %q, and the first run is %s at step %v", g.Note, run.Status, run.Step.Float())
	}
	near(t, "the difference of final scores", r.Comparisons[0].Difference.Mean.Value, 3, 0)
	if text := figureText(t, r, "curves"); strings.Count(text, "ended early") != 2 {
		t.Errorf("the curves do not mark the early ends: %s", text)
	}
	options := raw()
	options.At = 300
	warns(t, analysed(t, options, runs), "run0 ended early, at step 200, so it has no score at step 300")
}

// store writes a stored evaluation beside the log of the first run that [saved] wrote.
func store(t *testing.T, file, task string, step int, row logging.Row) {
	l := staged(1, nil, []logging.Stage{stage(0, task)}).on(task, step, row)
	must(t, os.MkdirAll("run0/evaluations", 0o777))
	must(t, os.WriteFile("run0/evaluations/"+file+".jsonl", []byte(l.text(t)), 0o666))
}

func savedEval(episodes int, score float64) *logging.Eval {
	return &logging.Eval{Trigger: logging.TriggerSaved, Split: logging.SplitTest, Episodes: episodes, ReturnMean: logging.Num(score)}
}

func TestStoredEvaluationsAddTasksAndChangeNoScore(t *testing.T) {
	saved(t, finished("bigfish", 1, nil, 14).curve(1, 2))
	store(t, "a", "bigfish", 400, savedEval(1000, 40))
	store(t, "b", "bigfish", 300, savedEval(1000, 40))
	store(t, "c", hardFish, 200, savedEval(5, 4))
	store(t, "d", hardFish, 400, savedEval(5, 30))
	store(t, "e", hardFish, 400, savedEval(50, 10))
	store(t, "f", hardFish, 400, savedEval(6, 20))
	store(t, "g", hardFish, 400, &logging.Level{Split: logging.SplitTrain, Level: 7, Episodes: 99, ReturnMean: logging.Num(3)})
	store(t, "h", hardFish, 0, &logging.Baseline{Split: logging.SplitTest, ReturnMean: logging.Num(0.25)})
	text, err := os.ReadFile("run0/evaluations/d.jsonl")
	must(t, err)
	must(t, os.WriteFile("run0/evaluations/cut.jsonl", text[:len(text)-9], 0o666))
	must(t, os.WriteFile("run0/evaluations/other.jsonl", bytes.ReplaceAll(text, []byte(`"id"`), []byte(`"another"`)), 0o666))

	runs, warnings, err := report.Load([]string{"."}, source.Request{SavedLevels: true})
	must(t, err)
	r, err := report.New(runs, warnings, raw())
	must(t, err)
	warns(t, r, "cut.jsonl is left out: it ends in a half-written line", `other.jsonl is left out: it is of run "another"`)
	hasGroups(t, r, "dqn: 1, 14")
	g := r.Groups[0]
	hasGames(t, g, "bigfish: 1, 14", hardFish+": 1, 10")
	near(t, "random play", r.Random(g.Members[1]), 0.25, 0)
	if got := fmt.Sprint(r.Curve(g, g.Members[0]), r.Curve(g, g.Members[1])); got != "[{100 1} {200 2}] [{200 4} {400 10}]" {
		t.Errorf("the curves are %s", got)
	}
	hasRows(t, r, report.SavedTable, "bigfish,dqn,1,test,300,,1000,40,,,", "bigfish,dqn,1,test,400,,1000,40,,,",
		hardFish+",dqn,1,test,200,,5,4,,,held-out task", hardFish+",dqn,1,test,400,,50,10,,,held-out task",
		hardFish+",dqn,1,test,400,,6,20,,,held-out task", hardFish+",dqn,1,test,400,,5,30,,,held-out task",
		hardFish+",dqn,1,train,400,7,99,3,,,held-out task")
}

func TestStoredEvaluationsFillWhatTheLogLacks(t *testing.T) {
	saved(t, start("bigfish", 1, nil).curve(1, 2, 3, 4))
	onTrain := savedEval(5, 30)
	onTrain.Split = logging.SplitTrain
	store(t, "a", "bigfish", 400, onTrain)
	store(t, "b", hardFish, 400, savedEval(5, 9))
	hasGroups(t, analysed(t, raw(), loaded(t, source.Request{}, ".")), "dqn (provisional, step 400): 1, 4")
	store(t, "c", "bigfish", 400, savedEval(5, 20))
	hasGroups(t, analysed(t, raw(), loaded(t, source.Request{}, ".")), "dqn: 1, 20")
}

func TestOneRunsStoredEvaluationDoesNotPushOutTheOthers(t *testing.T) {
	saved(t, start("bigfish", 1, nil).curve(1, 2, 3, 4), start("bigfish", 2, nil).curve(1, 2, 3, 6))
	store(t, "a", "bigfish", 400, savedEval(1, 20))
	hasGroups(t, analysed(t, raw(), loaded(t, source.Request{}, ".")), "dqn (provisional, step 400): 2, 5")
}
