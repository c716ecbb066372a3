package train_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/internal/agents/dqn"
	"github.com/dqn/dqn/internal/rundir"
)

// everything turns on each option that has state or draws random numbers.
const everything = "reward=scale level-sampler=plr plr-min-seen=0.3 reset-every=170 reset-shrink=0.5 per=true noisy=true " +
	"unstick=true ensemble=2 explore=epsilon-z epsilon-end=0.3 augment=auto augment-every=30 target-tau=0.5 "

func TestOneCommandGivesOneResultWhateverTheThreads(t *testing.T) {
	one := newLab(t).train(everything + "threads=1")
	newLab(t).train(everything + "threads=7").equalsRun(one)
	if other := newLab(t).train(everything + "seed=2"); slices.Equal(column(other.rows("phase=train"), "level"), column(one.rows("phase=train"), "level")) {
		t.Error("another seed drew the same levels")
	}
}

func TestWatchingNeverChangesTraining(t *testing.T) {
	blind := newLab(t).train(everything + "eval-every=0 final-episodes=0 log-every=0")
	watched := newLab(t).train(everything + "eval-every=37 eval-episodes=5 eval-resets=true log-every=9 plasticity-every=290 checkpoint-every=130 check=true")
	watched.equal("the training episodes", watched.rows("phase=train"), blind.rows("phase=train"))
	watched.equal("the resets", watched.rows("reset"), blind.rows("reset"))
	watched.equal("the weights", watched.checkpoint(rundir.Latest).Content[weightsFile], blind.checkpoint(rundir.Latest).Content[weightsFile])
	blind.equal("the evaluations that are off", len(blind.rows("eval"))+len(blind.rows("baseline")), 0)
}

// Each setting, changed alone, must change what is learnt or played.
func TestNoSwitchIsDead(t *testing.T) {
	for base, changes := range map[string]string{
		"": "seed=2 num-envs=5 num-levels=0 start-level=3 levels=1,2 multi-step=1 gamma=0.5 batch-size=5 warmup-steps=80 train-every=4 " +
			"target-every=40 target-tau=0.5 replay-capacity=100 reward=raw reward=scale head-init=orthogonal dueling=false noisy=true " +
			"ensemble=2 per=true augment=drq augment=auto epsilon-schedule=exponential epsilon-start=0.2 epsilon-end=0.5 epsilon-steps=500 " +
			"action-repeat=2 reward-factor=0.5 epsilon-hold=3 epsilon-until=100 explore=greedy explore=per-actor explore=epsilon-z reset-every=100 level-sampler=sequential level-sampler=plr",
		"per=true":                       "per-exponent=1 per-beta=0.1 per-beta-end=0.2 per-beta-steps=50",
		"augment=auto":                   "augment-every=100",
		"explore=per-actor":              "actor-base=0.3 actor-exponent=1",
		"explore=epsilon-z":              "epsilon-z-longest=2 epsilon-z-exponent=1.1 explore-per-actor=true",
		"explore=ucb ensemble=2":         "ucb-c=1 explore-per-actor=true explore=thompson",
		"reset-every=100":                "reset-until=150 reset-shrink=0.5 reset-layers=head.hidden reset-keep-moments=true reset-method=redo",
		"level-sampler=plr num-levels=6": "plr-score=td-error plr-alpha=0.3 plr-transform=softmax plr-temperature=3 plr-staleness=0.9 plr-min-seen=0.1",
	} {
		outcome := func(change string) []row {
			return newLab(t).train("steps=400 eval-every=0 final-episodes=0 " + base + " " + change).rows("phase=train")
		}
		control := outcome("")
		for _, change := range strings.Fields(changes) {
			if reflect.DeepEqual(outcome(change), control) {
				t.Errorf("%s changes nothing under %q", change, base)
			}
		}
	}
}

func TestPeriodsCountEnvironmentSteps(t *testing.T) {
	for _, c := range []struct{ actors, period int }{{7, 501}, {7, 50}, {8, 3}, {1, 64}, {4, 4}} {
		steps := min(20*c.period, 1100)
		l := newLab(t).train(fmt.Sprintf("num-envs=%d steps=%d warmup-steps=%d batch-size=1 multi-step=1 eval-episodes=1 "+
			"train-every=%[4]d target-every=%[4]d eval-every=%[4]d reset-every=%[4]d log-every=%[4]d", c.actors, steps, c.actors, c.period))
		end := (steps + c.actors - 1) / c.actors * c.actors
		var boundaries []int
		learning := 0
		for multiple := c.period; multiple <= end; multiple += c.period {
			boundaries = append(boundaries, (multiple+c.actors-1)/c.actors*c.actors)
			if multiple > c.actors {
				learning++
			}
		}
		boundaries = slices.Compact(boundaries)
		beforeEnd := slices.DeleteFunc(slices.Clone(boundaries), func(step int) bool { return step == end })

		name, train := fmt.Sprint(c), l.rows("train")
		l.equal(name+" evaluations", column(l.rows("eval", "trigger=periodic", "split=test"), "step"), boundaries)
		l.equal(name+" resets", column(l.rows("reset"), "step"), beforeEnd)
		l.equal(name+" train rows", column(train, "step"), append(beforeEnd, end))
		l.equal(name+" updates", train[len(train)-1].int("updates"), learning)
		l.equal(name+" copies", train[len(train)-1].int("target_copies"), learning)
	}
}

func TestWarmUpActsAtRandomAndLearnsNothing(t *testing.T) {
	rows := newLab(t).train("explore=greedy warmup-steps=400 log-every=200").rows("train")
	for _, r := range rows[:2] {
		if r.int("updates") != 0 || r["loss"] != nil || r["q_mean"] != nil || math.Abs(r["greedy_share"].(float64)-1.0/3) > 0.1 {
			t.Errorf("during warm-up: %v", r)
		}
	}
	if r := rows[2]; r.int("updates") != 25 || r["greedy_share"] != 1.0 || r["epsilon"] != 0.0 || r["advantage_max"] != 0.0 {
		t.Errorf("after warm-up: %v", r)
	}
}

func TestUntilTheFirstResetARunEqualsItsControl(t *testing.T) {
	control, l := newLab(t).train("plasticity-every=400").rows()[1:], newLab(t).train("plasticity-every=400 reset-every=400 eval-resets=true")
	rows := l.rows()[1:]
	first := slices.IndexFunc(rows, func(r row) bool { return r["trigger"] == "before-reset" })
	l.equal("the rows before the reset", rows[:first], control[:first])
	if rows[first-1]["type"] != "sampler" || control[first].int("step") <= 400 || reflect.DeepEqual(rows[len(rows)-1], control[len(control)-1]) {
		t.Error("the reset must follow all else at its step, and then change the run")
	}

	var order []any
	for _, r := range rows[first:] {
		if r.int("step") == 400 && (r["type"] == "reset" || r["type"] == "eval" && r["split"] == "test") {
			order = append(order, r["trigger"])
		}
	}
	l.equal("the order around the reset", order, []any{"before-reset", nil, "after-reset"})
	l.equal("the levels after it", column(l.rows("episode", "trigger=after-reset"), "level"), column(l.rows("episode", "trigger=before-reset"), "level"))
	reset := l.rows("reset")[0]
	l.equal("the layers", reset["layers"], []any{"head.hidden", "head.value.output", "head.advantage.output"})
	if reset["weight_norm_before"] == reset["weight_norm_after"] || reset["dormant_ratio_before"] != l.rows("plasticity")[0]["dormant_ratio"] {
		t.Errorf("got %v", reset)
	}
}

func TestResetsStopAtTheirLimit(t *testing.T) {
	l := newLab(t).train("reset-every=101 reset-until=303")
	l.equal("the resets", column(l.rows("reset"), "step"), []int{104, 204, 304})
}

func TestTheLogShowsEachOptionAtWork(t *testing.T) {
	rows, plain := newLab(t).train(everything).rows("train"), newLab(t).train("").rows("train")
	first, last := rows[0], rows[len(rows)-1]
	for _, field := range []string{"uncertainty", "repeat_share", "noise_magnitude", "beta", "importance_weight_mean", "reward_scale"} {
		if x, _ := last[field].(float64); x <= 0 || plain[0][field] != nil {
			t.Errorf("%s is %v with its option and %v without", field, last[field], plain[0][field])
		}
	}
	if math.Abs(first["beta"].(float64)-(0.4+0.6*60/560)) > 1e-12 || last["beta"] != 1.0 {
		t.Errorf("β goes from %v to %v", first["beta"], last["beta"])
	}
	if slices.Contains(last["arm_counts"].([]any), any(0.0)) {
		t.Errorf("an arm was never tried: %v", last["arm_counts"])
	}
}

func TestALossThatTurnsNaNLeavesTheLastCheckpoint(t *testing.T) {
	l := newLab(t)
	l.learner = func(c dqn.Config) (dqn.Learner, error) { return &mixer{config: c, nanAt: 40}, nil }
	l.expect(l.start("checkpoint-every=100"), "step 356: the loss is NaN")
	l.equal("the last checkpoint", l.checkpoint(rundir.Latest).Step, 300)
	l.equal("the status", must(rundir.ReadManifest(l.dir)).Status, rundir.Failed)
}
