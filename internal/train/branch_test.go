package train_test

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/train"
)

// sibling returns a lab with another folder, in the same world.
func (l *lab) sibling() *lab {
	other := newLab(l.T)
	other.env, other.game, other.learner, other.foreign = l.env, l.game, l.learner, l.foreign
	return other
}

func (l *lab) branchFrom(parent *lab, step int, changes string) error {
	given := append(assignments(changes), config.Assignment{Key: "out", Text: l.dir})
	both, err := l.catalog().ForBranch(parent.dir, must(rundir.ReadManifest(parent.dir)), step, given, l.Warn)
	if err != nil {
		return err
	}
	ctx, host := l.host()
	_, err = train.Branch(ctx, host, train.Origin{Folder: parent.dir, Step: step, Settings: &both.Parent.Settings}, &both.Branch.Settings, nil)
	return err
}

func (l *lab) branch(step int, changes string) *lab {
	l.Helper()
	child := l.sibling()
	if err := child.branchFrom(l, step, changes); err != nil {
		l.Fatal(err)
	}
	return child
}

// results returns all rows but those that describe the run.
func (l *lab) results() []row {
	return slices.DeleteFunc(l.rows(), func(r row) bool { return r["type"] == "config" })
}

func (l *lab) sameResults(other *lab) {
	l.Helper()
	l.equal("the rows", l.results(), other.results())
	for _, which := range []string{rundir.Latest, rundir.Best} {
		l.equal("the weights", l.checkpoint(which).Content[weightsFile], other.checkpoint(which).Content[weightsFile])
	}
}

func TestABranchWithNoChangeEqualsItsParent(t *testing.T) {
	// A reset is due at step 172, and none at 400.
	parent := newLab(t).train(everything + "keep-checkpoints=172,400 checkpoint-every=50")
	before := parent.snapshot()
	for _, step := range []int{172, 400} {
		child := parent.branch(step, "")
		child.sameResults(parent)
		child.equal("its parent", child.rows("config")[1]["parents"], []any{map[string]any{
			"run": must(rundir.ReadManifest(parent.dir)).ID, "env": "bigfish", "step": float64(step), "took": "everything", "settings": map[string]any{},
		}})
	}
	parent.equal("the parent's folder", parent.snapshot(), before)
}

func TestABranchEqualsARunWhoseChangeFirstActsThere(t *testing.T) {
	const reset = " reset-at=300 reset-shrink-layers=trunk=0.5 eval-resets=true"
	child := newLab(t).train("keep-checkpoints=300").branch(300, reset)
	child.sameResults(newLab(t).train(reset))
	child.equal("the resets", column(child.rows("reset"), "step"), []int{300})
	child.equal("what changed", child.rows("config")[1]["parents"].([]any)[0].(map[string]any)["settings"].(map[string]any)["reset-at"], nil)
}

func TestABranchOfOtherSettingsResumesExactly(t *testing.T) {
	parent := newLab(t).train(everything + "keep-checkpoints=300")
	for _, changes := range []string{
		"multi-step=7 replay-capacity=100 gamma=0.5 seed=2", "multi-step=1 replay-capacity=900 augment=none", "per=false inject-at=300 l2-init=1 steps=700",
	} {
		l := newLab(t)
		l.expect(l.branchFrom(parent, 300, changes+" stop-at=400"), "paused: stopped at step 400")
		check(l.resume(""))
		l.equalsRun(parent.branch(300, changes))
	}
	newLab(t).train("keep-checkpoints=300").branch(300, "per=true augment=auto auxiliary=")
}

func TestABranchIsRefusedChangesThatCanNoLongerAct(t *testing.T) {
	parent := newLab(t).train("steps=400 keep-checkpoints=300 noisy=true explore=epsilon epsilon-steps=100 per=true per-beta-steps=50 anneal-updates=5")
	for changes, want := range map[string]string{
		"reset-every=100 reset-until=200": "--reset-every acts at a reset, and none follows",
		"head-init=he":                    "--head-init acts at a reset",
		"noisy-sigma=2":                   "--noisy-sigma acts at a reset",
		"epsilon-start=0.7":               "--epsilon-start acts only until step 140",
		"epsilon-steps=260":               "--epsilon-steps acts only until step 300",
		"per-beta=0.1":                    "--per-beta acts only until step 90",
		"anneal-gamma=0.5":                "--anneal-gamma acts only until step 88",
	} {
		parent.expect(parent.sibling().branchFrom(parent, 300, changes), want)
	}
	for _, changes := range []string{"epsilon-steps=5000", "epsilon-end=1", "per-beta-end=0", "anneal-updates=1000", "reset-at=300 noisy-sigma=2"} {
		l := parent.branch(300, changes)
		if bytes.Equal(l.checkpoint(rundir.Latest).Content[weightsFile], parent.checkpoint(rundir.Latest).Content[weightsFile]) {
			t.Errorf("%s changed nothing", changes)
		}
	}
	// Leaving out a parent's later reset is a change.
	newLab(t).train("steps=320 keep-checkpoints=200 reset-every=280").branch(200, "reset-every=0")
}

func TestABranchSaysWhichChangesDoNotDoWhatTheySeemTo(t *testing.T) {
	parent := newLab(t).train("steps=320 keep-checkpoints=300 inject-at=100 reset-every=280 reset-method=redo")
	if warnings := parent.branch(300, "activation=tanh").warnings; !strings.Contains(warnings, "compute something else with tanh") {
		t.Errorf("got %q", warnings)
	}
	parent.expect(parent.sibling().branchFrom(parent, 300, "inject-at=300"), "--inject-at must stay")
	resets := parent.branch(300, "reset-method=whole reset-at=300").rows("reset")
	parent.equal("the layers of another method", resets[len(resets)-1]["layers"], []any{"head.hidden", "head.value.output", "head.advantage.output"})
}

func TestAResumeAddsToTheStepsThatAreKept(t *testing.T) {
	l := newLab(t).stopAt(200, "keep-checkpoints=400,500")
	l.expect(l.resume("keep-checkpoints=100,200,300 stop-at=360"), "paused")
	l.equal("the warnings", l.warnings, "--keep-checkpoints 100 has passed, since the run stands at step 200\n")
	check(l.resume(""))
	l.expect(l.sibling().branchFrom(l, 100, ""), "it has 200, 300, 360, 400, 500, 600")
	l.branch(200, "").sameResults(l)
}

func TestABranchThatStoppedBeforeItsFirstCheckpointCanBeMadeAgain(t *testing.T) {
	parent := newLab(t).train("keep-checkpoints=300")
	l := parent.sibling()
	l.begin = func() { check(os.WriteFile(l.path("checkpoints", "0001-step-300.partial"), nil, 0)); panic(errStop) }
	func() {
		defer func() { l.equal("the kill", recover(), errStop) }()
		check(l.branchFrom(parent, 300, ""))
	}()
	l.begin = nil
	l.expect(l.resume(""), "stopped before its first checkpoint")
	check(l.branchFrom(parent, 300, ""))
	l.sameResults(parent)
	l.expect(l.branchFrom(parent, 300, ""), "already holds a run")
}

func TestABranchThatCannotWorkIsRefused(t *testing.T) {
	parent := newLab(t).train("keep-checkpoints=100,300")
	before, l := parent.snapshot(), newLab(t)
	l.expect(l.branchFrom(parent, 200, ""), "no checkpoint at step 200; it has 100, 300, 600")
	l.expect(l.branchFrom(parent, 600, ""), "give a larger --steps")
	for changes, want := range map[string]string{
		"head-width=64":   "--head-width is 0 there and 64 here",
		"dueling=false":   "--dueling is true there and false here, so the weights have no float32 tensor head.output.weight",
		"layer-norm=true": "--layer-norm is false there and true here",
		"num-envs=8":      "--num-envs must stay 4",
		"action-repeat=2": "--action-repeat must stay 1",
		"reward=raw":      "--reward must stay clip",
		"reset-at=200":    "would never happen",
	} {
		l.expect(l.branchFrom(parent, 300, changes), want)
	}
	l.dir = parent.dir
	l.expect(l.branchFrom(parent, 300, ""), "already holds a run")
	parent.equal("the parent's folder", parent.snapshot(), before)
}

func TestARunCanStartFromAnothersWeights(t *testing.T) {
	parent, l := newLab(t).train("layer-norm=true"), newLab(t)
	l.expect(l.start("init-from="+parent.dir), "--layer-norm is true there and false here, so the weights have tensors that this net lacks")
	settings := "layer-norm=true start-level=50 seed=3 plasticity-every=20 plasticity-by-layer=true init-from=" + parent.dir
	l.expect(l.start(settings+" stop-at=20"), "paused")
	l.equal("the weights in warm-up", l.checkpoint(rundir.Latest).Content[weightsFile], parent.checkpoint(rundir.Latest).Content[weightsFile])
	l.equal("their distance from the start", l.rows("layer")[0]["distance"], 0.0)
	check(l.resume(""))
	l.equalsRun(newLab(t).train(settings))
	l.equal("what it took", l.rows("config")[0]["parents"].([]any)[0].(map[string]any)["took"], "weights")
}

func TestARunsSettingsNeverStartFromOtherWeights(t *testing.T) {
	parent := newLab(t).stopAt(100, "keep-checkpoints=100")
	l := newLab(t).train("init-from=" + parent.dir)
	if !strings.Contains(l.warnings, "has not finished, and its weights are those of step 100 of 600") {
		t.Errorf("got %q", l.warnings)
	}
	check(parent.resume("checkpoint-every=100"))
	again := "config=" + l.path(rundir.ManifestFile)
	newLab(t).train(again).equalsRun(l)
	check(os.RemoveAll(parent.path("checkpoints", "kept-step-100")))
	l.expect(newLab(t).start(again), "no longer has the weights")
	l.equal("the step of the latest", newLab(t).train(again + " init-digest=").plan.Parents[0].Step, 600)
}
