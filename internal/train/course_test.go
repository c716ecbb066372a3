package train_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/normalize"
	"github.com/dqn/dqn/setting"
)

// shifted stands for maze in a lab, so that an episode's row shows which game was really played.
type shifted struct{ *toy }

const mazeShift = 3

func (s shifted) Start(level int) ([]byte, error) { return s.toy.Start(level + mazeShift) }

const (
	fewLevels, manyLevels, maze = "bigfish num-levels=3", "bigfish num-levels=12", "maze num-levels=12"

	// Stages that begin at steps 0, 152, 300 and 452, with each kind of boundary.
	fourStages = `stages=[{"steps":150,"num-levels":3},{"steps":150,"num-levels":12,"reset":true},` +
		`{"steps":150,"env":"maze","clear-replay":true},{"env":"bigfish,maze"}] eval-on={"mode":"hard"} `
)

func (l *lab) summary() (s train.Summary) {
	check(json.Unmarshal(must(os.ReadFile(l.path(rundir.SummaryFile))), &s))
	return s
}

func TestEachStageTrainsOnItsOwnTasksAndEveryTaskIsEvaluated(t *testing.T) {
	l := newLab(t).train(fourStages)
	seen := map[int][]string{}
	for _, r := range l.rows("episode") {
		level := r.int("level")
		if r["env"] == "maze" {
			level += mazeShift
		}
		if r.int("length") != variedLength(level) || r["return"].(float64) < variedBonus(level) {
			t.Fatalf("this is no whole episode of its game: %v", r)
		}
		if want := normalize.MinMax(r["env"].(string), map[bool]string{true: "hard", false: "easy"}[r["task"] == manyLevels+" mode=hard"], r["return"].(float64)); r["minmax_normalized"] != want {
			t.Fatalf("want the normalised return %v in %v", want, r)
		}
		if r["phase"] == "train" {
			stage, _ := slices.BinarySearch([]int{152, 300, 452}, r.int("step"))
			seen[stage] = slices.Compact(slices.Sorted(slices.Values(append(seen[stage], r["task"].(string)))))
		}
		if r["task"] == fewLevels && r["split"] == "train" && r.int("level") >= 3 {
			t.Fatalf("no level of its task: %v", r)
		}
	}
	l.equal("the tasks by stage", seen, map[int][]string{0: {fewLevels}, 1: {manyLevels}, 2: {maze}, 3: {manyLevels, maze}})

	for task, left := range map[string][]int{fewLevels: {152}, manyLevels: {300}, maze: {452}, manyLevels + " mode=hard": nil} {
		l.equal(task+" when left", column(l.rows("eval", "task="+task, "split=test", "trigger=stage"), "step"), left)
		l.equal(task+" throughout", column(l.rows("eval", "task="+task, "split=test", "trigger=periodic"), "step"), []int{200, 400, 600})
		l.equal(task+" at the end", l.summary().Tasks[task].Final["test"].ReturnMean.Float(), l.rows("eval", "task="+task, "split=test", "trigger=final")[0]["return_mean"])
		l.equal(task+" at random", len(l.rows("baseline", "task="+task)), 3)
	}
	l.equal("the resets", column(l.rows("reset"), "step"), []int{152})
	l.equal("the scores of no one task", len(l.summary().Final), 0)
}

func TestOnlyAStageThatAsksForItClearsTheReplay(t *testing.T) {
	share := func(clears bool) (total float64) {
		l := newLab(t).train(fmt.Sprintf(`replay-capacity=1000 stages=[{"steps":300},{"env":"maze","clear-replay":%v}]`, clears))
		for _, r := range l.rows("level", "env=bigfish") {
			if r.int("step") == 600 {
				total += r["replay_share"].(float64)
			}
		}
		return total
	}
	// Each of the four actors takes one more step in the old task, at which it times out.
	if kept, cleared := share(false), share(true); math.Abs(kept-304.0/600) > 1e-9 || cleared != 0 {
		t.Errorf("the first game has %v of a replay that is kept, and %v of one that is cleared", kept, cleared)
	}
}

func TestAStagedRunResumesExactlyAtAndBetweenItsBoundaries(t *testing.T) {
	for options, foreign := range map[string]bool{"level-sampler=plr per=true reward=scale": false, "level-sampler=sequential eval-resets=true": true} {
		unbroken, l := newLab(t), newLab(t)
		unbroken.foreign, l.foreign = foreign, foreign
		l.stopAt(148, fourStages+options)
		for _, step := range []int{152, 156, 300, 304, 452, 456} {
			l.expect(l.resume(fmt.Sprint("stop-at=", step)), "paused")
		}
		check(l.resume(""))
		l.equalsRun(unbroken.train(fourStages + options))
	}
	l := newLab(t)
	l.brokenUp(fourStages, 150, rand.New(rand.NewPCG(1, 2)))
	l.equalsRun(newLab(t).train(fourStages))
}

func TestOneStageWithOneTaskIsAPlainRun(t *testing.T) {
	newLab(t).train(`stages=[{"steps":600,"env":"maze","num-levels":7}]`).equalsRun(newLab(t).train("env=maze num-levels=7"))
}

func TestStagesRepeatAndAnExtendedRunGoesOnThroughThem(t *testing.T) {
	const rounds = `epsilon-steps=60 repeat-stages=3 stages=[{"steps":100,"reset":true},{"steps":100,"env":"maze"}] `
	whole := newLab(t).train(rounds)
	whole.equal("the resets", column(whole.rows("reset"), "step"), []int{200, 400})
	whole.equal("maze is left", column(whole.rows("eval", "env=maze", "split=test", "trigger=stage"), "step"), []int{200, 400})

	l := newLab(t).train(rounds + "steps=400")
	check(l.resume("steps=600"))
	l.equal("the ends of stages", l.rows("eval", "trigger=stage"), whole.rows("eval", "trigger=stage"))
	l.equal("the weights", l.checkpoint(rundir.Latest).Content[weightsFile], whole.checkpoint(rundir.Latest).Content[weightsFile])
}

func TestAMixturesWeightsAreSharesOfTheStepsOnAnyThreads(t *testing.T) {
	const mixture = `steps=8000 eval-every=4000 mix=[{"levels":0,"weight":3},{"env":"maze","levels":3}] ` // episodes of 1 step and of 25
	l := newLab(t).train(mixture)
	steps := map[any]float64{}
	for _, r := range l.rows("episode", "phase=train") {
		steps[r["env"]] += r["length"].(float64)
	}
	if share := steps["bigfish"] / (steps["bigfish"] + steps["maze"]); math.Abs(share-0.75) > 0.02 {
		t.Errorf("bigfish has %v of the steps", share)
	}
	l.equal("a mean over two games", l.rows("train")[5]["return_mean"], nil)
	newLab(t).train(mixture + "threads=1").equalsRun(l)
}

func TestEvaluatingOtherTasksChangesNothingElse(t *testing.T) {
	plain, l := newLab(t).train(""), newLab(t).train("eval-on=maze")
	own := slices.DeleteFunc(l.results(), func(r row) bool { return r["env"] == "maze" })
	for _, r := range own {
		delete(r, "task")
	}
	l.equal("the rows", own, plain.results())
	l.equal("the final score", l.summary().Final["test"].ReturnMean, plain.summary().Final["test"].ReturnMean)
}

func TestABranchThatChangesTheTaskEqualsAStagedRun(t *testing.T) {
	parent := newLab(t).train("keep-checkpoints=200")
	for changes, stages := range map[string]string{
		"env=maze":      `stages=[{"steps":200},{"env":"maze"}]`,
		"num-levels=30": `stages=[{"steps":200},{"num-levels":30}]`,
		`stages=[{"steps":100,"env":"maze","clear-replay":true,"reset":true},{"steps":200,"env":"bigfish"}]`: `steps=500 epsilon-steps=60 stages=[{"steps":200},` +
			`{"steps":100,"env":"maze","clear-replay":true,"reset":true},{"steps":200,"env":"bigfish"}]`,
	} {
		branch, staged := parent.branch(200, changes), newLab(t).train(stages)
		branch.equal("the settings", branch.rows("config")[1]["settings"], staged.rows("config")[0]["settings"])
		for _, kind := range []string{"phase=train", "trigger=stage", "trigger=final", "reset"} {
			branch.equal(changes+": "+kind, branch.rows(kind), staged.rows(kind))
		}
		branch.equal("the baselines", len(branch.rows("baseline")), 6)
	}
	parent.branch(200, "env=bigfish").sameResults(parent)

	early := newLab(t).train(`keep-checkpoints=100 stages=[{"steps":300},{"env":"maze"}]`).branch(100, `stages=[{"steps":200},{"num-levels":4}]`)
	early.equal("the last task of a branch within a stage", early.rows("phase=train")[len(early.rows("phase=train"))-1]["task"], "bigfish num-levels=4")

	staged := newLab(t).train(fourStages + "keep-checkpoints=300")
	staged.branch(300, "").sameResults(staged)
	branch := staged.branch(300, "num-levels=5") // in place of the stages that were to come
	for _, r := range branch.rows("phase=train") {
		if r.int("step") > 300 && r["task"] != "bigfish num-levels=5" {
			t.Fatalf("the branch trained on %v", r)
		}
	}
}

// widening plays the first levels of its last task, and one more after each episode.
type widening struct{ Episodes, Offset int }

func (w *widening) Choose(_ int, tasks []agent.Task, rng *rand.Rand) (task, level int) {
	last := len(tasks) - 1
	return last, w.Offset + tasks[last].Levels.At(rng.IntN(min(1+w.Episodes/4, tasks[last].Levels.Len())))
}

func (w *widening) Observe(_ int, e agent.Episode) {
	if e.Task != maze || e.Length != variedLength(e.Level+mazeShift) || e.Normalized != (e.Return-5)/5 {
		panic(fmt.Sprint("a wrong episode: ", e))
	}
	w.Episodes++
}

func (w *widening) Report() map[string]float64 {
	return map[string]float64{"episodes": float64(w.Episodes)}
}

func (w *widening) Save(files agent.Files) error { return files.PutJSON("state", 1, w) }
func (w *widening) Load(files agent.Files) error { return files.GetJSON("state", 1, w) }

func curriculumLab(t *testing.T) *lab {
	l := newLab(t)
	l.extensions.LevelSamplers = []agent.Component[agent.LevelSampler]{{Name: "widen", Declare: func(set *setting.Set) func(agent.Run) (agent.LevelSampler, error) {
		var offset int
		set.Int(&offset, "widen-offset", "0", 0, 100, "is added to each level")
		return func(agent.Run) (agent.LevelSampler, error) { return &widening{Offset: offset}, nil }
	}}}
	return l
}

func TestAResearchersSamplerChoosesKeepsItsStateAndIsHeldToTheTrainingLevels(t *testing.T) {
	const settings = "env=bigfish,maze level-sampler=widen "
	l := curriculumLab(t).train(settings)
	episodes := l.rows("episode", "phase=train")
	for i, r := range episodes {
		if r["task"] != maze || r.int("level") > i/4 {
			t.Fatalf("episode %d is %v", i, r)
		}
	}
	l.equal("its report", l.rows("hook=widen")[5].int("episodes"), len(episodes))

	broken := curriculumLab(t)
	broken.brokenUp(settings, 80, rand.New(rand.NewPCG(3, 4)))
	broken.equalsRun(l)

	l.expect(curriculumLab(t).start(settings+"widen-offset=12"), "chose level 12, which is no training level of "+maze)
}

func TestARunEndsAtAScoreOrWhenValidationStopsRising(t *testing.T) {
	const often = "steps=2000 eval-every=100 log-every=1000 "
	whole := newLab(t).train(often)
	validation := whole.rows("eval", "split=validation", "trigger=periodic")
	var scores []float64
	for _, r := range validation {
		scores = append(scores, r["return_mean"].(float64))
	}
	top := slices.Max(scores[:10])
	stalled := 2 + slices.IndexFunc(validation[2:], func(r row) bool {
		i := r.int("step")/100 - 1
		return r["best"] == false && validation[i-1]["best"] == false
	})
	for rule, evaluation := range map[string]int{fmt.Sprint("end-at-return=", top): slices.Index(scores, top), "end-patience=2": stalled} {
		step := 100 * (evaluation + 1)
		l := newLab(t).train(often + rule)
		l.equal(rule, column(slices.Concat(l.rows("early-end"), l.rows("eval", "split=test", "trigger=final")), "step"), []int{step, step})
		l.equal("the last checkpoint, train row and summary", []int{l.checkpoint(rundir.Latest).Step, slices.Max(column(l.rows("train"), "step")), l.summary().Step}, []int{step, step, step})
		l.expect(l.resume("steps=3000"), fmt.Sprint("ended early at step ", step))

		broken := newLab(t)
		broken.brokenUp(often+rule, 120, rand.New(rand.NewPCG(5, 6)))
		broken.equalsRun(l)
		branch := l.branch(step, "end-at-return= end-patience=0")
		branch.equal("a branch's weights", branch.checkpoint(rundir.Latest).Content[weightsFile], whole.checkpoint(rundir.Latest).Content[weightsFile])
	}
	if err := newLab(t).start("end-patience=2 " + fourStages); !errors.As(err, new(setting.Error)) {
		t.Errorf("a staged run may end early: %v", err)
	}
}
