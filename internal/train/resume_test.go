package train_test

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/logging"
)

// brokenUp trains a run that is stopped again and again, in training, in evaluations and while it is
// being restored. Half the time the stop's own checkpoint is lost, as after a kill.
func (l *lab) brokenUp(settings string, every int, rng *rand.Rand) (stops int) {
	l.Helper()
	run := func() error { return l.start(settings) }
	for ; ; stops++ {
		left := 1 + rng.IntN(every)
		l.stopWhen = func(string, int) bool { left--; return left == 0 }
		err := run()
		if !errors.Is(err, errStop) {
			check(err)
			return stops
		}
		if _, saved := errors.AsType[train.Stopped](err); saved && len(l.checkpoints()) > 1 && rng.IntN(2) == 0 {
			check(os.RemoveAll(l.checkpoints()[1]))
		}
		run = func() error { return l.resume("") }
	}
}

// checkpoints returns the folders that can be resumed from, oldest first.
func (l *lab) checkpoints() []string { return must(filepath.Glob(l.path("checkpoints", "0*"))) }

func TestAResumedRunEqualsAnUnbrokenOne(t *testing.T) {
	for seed, settings := range []string{everything + "eval-resets=true checkpoint-every=90", "reset-every=300 reset-method=redo num-levels=0"} {
		l := newLab(t)
		if stops := l.brokenUp(settings, 50, rand.New(rand.NewPCG(uint64(seed), 0))); stops < 8 {
			t.Errorf("only %d stops", stops)
		}
		l.equalsRun(newLab(t).train(settings))
		l.equal("the warnings", l.warnings, "")
	}
}

func TestAnExtendedRunEqualsALongerOneAndKeepsItsOldEnd(t *testing.T) {
	const fixed = everything + "reset-every=200 epsilon-steps=50 per-beta-steps=300 "
	l, longer := newLab(t).train(fixed+"steps=400"), newLab(t).train(fixed+"steps=600")
	oldLog, oldSummary := must(os.ReadFile(l.path(rundir.LogFile))), must(os.ReadFile(l.path(rundir.SummaryFile)))
	if err := l.resume(""); !errors.Is(err, config.ErrFinished) {
		t.Fatalf("got %v", err)
	}
	l.expect(l.resume("steps=300"), "is not past step 400")

	// The extension is killed before it has a checkpoint of its own.
	l.stopWhen = func(task string, done int) bool { return task == train.Training && done == 440 }
	l.expect(l.resume("steps=600"), "told to stop")
	check(os.RemoveAll(l.checkpoints()[1]))
	l.stopWhen = nil
	check(l.resume(""))

	for _, match := range []string{"phase=train", "train", "reset", "trigger=periodic"} {
		l.equal(match, l.rows(match), longer.rows(match))
	}
	l.equal("the config rows", column(l.rows("config"), "step"), []int{0, 400})
	l.equal("the last config row", l.rows("config")[1]["settings"], longer.rows("config")[0]["settings"])
	l.equal("the old summary", must(os.ReadFile(l.path("summary-400.json"))), oldSummary)
	if !bytes.HasPrefix(must(os.ReadFile(l.path(rundir.LogFile))), oldLog) {
		t.Error("the old rows changed")
	}
}

func TestAChangedEnvironmentIsNoticedAndCanBeGonePast(t *testing.T) {
	l := newLab(t).stopAt(300, everything)
	l.env = func() *toy {
		changed := varied()
		changed.first = func(level int) int { return (level + 8) % 64 }
		return changed
	}
	before := l.snapshot()
	l.expect(l.resume(""), "--empty-replay")
	l.equal("the folder", l.snapshot(), before)

	check(l.resumeWith("", true))
	l.equal("the log's record", l.rows("config")[1]["replay_emptied_at"], []any{300.0})
	l.equal("the updates, which pause for another warm-up", column(l.rows("train"), "updates"), []int{7, 20, 32, 40, 52, 65})
}

// snapshot returns every file of the folder.
func (l *lab) snapshot() map[string]string {
	files := map[string]string{}
	check(filepath.WalkDir(l.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[path] = string(must(os.ReadFile(path)))
		}
		return err
	}))
	return files
}

func rewrite(path string, change func([]byte) []byte) {
	check(os.WriteFile(path, change(must(os.ReadFile(path))), 0o666))
}

func flipABit(data []byte) []byte {
	data[len(data)/2] ^= 4
	return data
}

func TestADamagedCheckpointFallsBackToThePrevious(t *testing.T) {
	const settings = "checkpoint-every=200 eval-every=60"
	unbroken := newLab(t).train(settings)
	damages := map[string]func(l *lab){
		"a short log": func(l *lab) { rewrite(l.path(rundir.LogFile), func(data []byte) []byte { return data[:len(data)-9] }) },
		"a lost file": func(l *lab) { check(os.Remove(l.path("checkpoints", "latest", "target.safetensors"))) },
	}
	for _, name := range []string{weightsFile, loopFile, "agent.dqn.json.zst", "checkpoint.json", "SHA256SUMS"} {
		damages["a flipped "+name] = func(l *lab) { rewrite(l.path("checkpoints", "latest", name), flipABit) }
		damages["a truncated "+name] = func(l *lab) {
			rewrite(l.path("checkpoints", "latest", name), func(data []byte) []byte { return data[:len(data)/2] })
		}
	}
	for name, damage := range damages {
		l := newLab(t).stopAt(380, settings)
		damage(l)
		if err := l.resume(""); err != nil || !strings.Contains(l.warnings, "falling back to step 200") {
			t.Fatalf("%s gave %v and %q", name, err, l.warnings)
		}
		l.equalsRun(unbroken)
	}
}

func TestAResumeGoesOnFromAKeptCheckpointIfThatIsTheLatestWhole(t *testing.T) {
	const settings = "keep-checkpoints=100,200"
	unbroken := newLab(t).train(settings)
	for name, damage := range map[string]func(l *lab){
		"damaged": func(l *lab) { rewrite(l.path("checkpoints", "latest", weightsFile), flipABit) },
		"never written": func(l *lab) {
			check(os.RemoveAll(l.checkpoints()[0]))
			rewrite(l.path(rundir.ManifestFile), func(data []byte) []byte {
				return bytes.Replace(data, []byte(`"checkpointed": true`), []byte(`"checkpointed": false`), 1)
			})
		},
	} {
		l := newLab(t).stopAt(260, settings)
		damage(l)
		check(l.resume(""))
		l.equal("the step of the resume, with the checkpoint "+name, l.plan.Step, 200)
		l.equalsRun(unbroken)
		l.branch(100, "").sameResults(unbroken)
	}
}

func TestAKeptCheckpointNeverPassesForTheLatestOnceThoseAreDeleted(t *testing.T) {
	l := newLab(t).train("keep-checkpoints=200")
	check(os.RemoveAll(l.checkpoints()[0]))
	before := l.snapshot()
	l.expect(l.resume("steps=800"), "--at 200`")
	l.expect(newLab(t).start("init-from="+l.dir), "are gone")
	l.equal("the folder", l.snapshot(), before)
}

func TestAKeptCheckpointThatAResumeCutsIsWrittenAgain(t *testing.T) {
	l := newLab(t).train("steps=400")
	l.expect(l.resume("steps=800 keep-checkpoints=400 stop-at=440"), "paused")
	check(os.RemoveAll(l.checkpoints()[1])) // as if it had been killed
	check(l.resume(""))
	l.branch(400, "")
}

func TestWhatCannotBeResumedIsLeftAsItIs(t *testing.T) {
	newer := func(data []byte) []byte {
		return []byte(strings.NewReplacer(`"format":2`, `"format":99`, `"format": 1`, `"format": 99`).Replace(string(data)))
	}
	for want, damage := range map[string]func(l *lab){
		"has format 99, and this dqn reads up to 2": func(l *lab) { rewrite(l.path("checkpoints", "latest", "checkpoint.json"), newer) },
		"run.json has format 99":                    func(l *lab) { rewrite(l.path(rundir.ManifestFile), newer) },
		"run.json is damaged":                       func(l *lab) { check(os.Truncate(l.path(rundir.ManifestFile), 50)) },
		"checkpoints that this run wrote are gone":  func(l *lab) { check(os.RemoveAll(l.path("checkpoints"))) },
		"metrics.jsonl has 10 bytes, fewer than":    func(l *lab) { check(os.Truncate(l.path(rundir.LogFile), 10)) },
		"metrics.jsonl has been changed since": func(l *lab) {
			rewrite(l.path(rundir.LogFile), func(data []byte) []byte { flipABit(data[:100]); return data })
		},
		"does not match its checksum": func(l *lab) {
			for _, dir := range l.checkpoints() {
				rewrite(filepath.Join(dir, weightsFile), flipABit)
			}
		},
		"another dqn is using this run": func(l *lab) {
			other := must(rundir.Open(l.dir, l.Warn))
			l.Cleanup(func() { check(other.Close()) })
		},
	} {
		l := newLab(t).stopAt(260, "checkpoint-every=200")
		damage(l)
		before := l.snapshot()
		l.expect(l.resume(""), want)
		if l.start("") == nil {
			t.Error("a new run took the folder")
		}
		l.equal("the folder", l.snapshot(), before)
	}
}

func TestARunThatNeverWroteACheckpointStartsAgain(t *testing.T) {
	l := newLab(t).stopAt(260, "")
	check(os.RemoveAll(l.checkpoints()[0]))
	rewrite(l.path(rundir.ManifestFile), func(data []byte) []byte {
		return bytes.Replace(data, []byte(`"checkpointed": true`), []byte(`"checkpointed": false`), 1)
	})
	check(l.resume(""))
	l.equalsRun(newLab(t).train(""))
}

func TestOnlyTheLastTwoCheckpointsAndTheirBestsAreKept(t *testing.T) {
	l := newLab(t).train("checkpoint-every=100 eval-every=20")
	want := []string{"0005-step-500", "0006-step-600", "best", "latest"}
	for _, step := range []int{500, 600} {
		want = append(want, must(rundir.CheckpointAt(l.dir, step)).Best)
	}
	var got []string
	for _, entry := range must(os.ReadDir(l.path("checkpoints"))) {
		got = append(got, entry.Name())
	}
	l.equal("the checkpoints", got, slices.Compact(slices.Sorted(slices.Values(want))))
}

func TestTensorBoardEventsAreCutWithTheLog(t *testing.T) {
	l := newLab(t)
	l.brokenUp("tensorboard=true checkpoint-every=90", 50, rand.New(rand.NewPCG(1, 0)))
	var want bytes.Buffer
	board := must(logging.NewTensorBoard(&want, must(rundir.ReadManifest(l.dir)).Started))
	check(train.CopyLog(board, l.path(rundir.LogFile)))
	files := must(filepath.Glob(l.path("*tfevents*")))
	l.equal("the event files", len(files), 1)
	l.equal("the events", must(os.ReadFile(files[0])), want.Bytes())
	l.equal("the losses among them", bytes.Count(want.Bytes(), []byte("train/loss")), 6)
}

func TestAResumeOnAnotherPlatformWarns(t *testing.T) {
	l := newLab(t).stopAt(100, "")
	rewrite(l.path(rundir.ManifestFile), func(data []byte) []byte { return bytes.Replace(data, []byte("x86-64-v"), []byte("x86-64-w"), 1) })
	check(l.resume(""))
	if m := must(rundir.ReadManifest(l.dir)); !strings.Contains(l.warnings, "may not be exact") || len(m.Resumes) != 1 || m.Resumes[0].Step != 100 {
		t.Errorf("got %q and %+v", l.warnings, m.Resumes)
	}
}
