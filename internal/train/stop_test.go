package train_test

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/train"
)

func TestAPauseChangesNothingAndIsNotRemembered(t *testing.T) {
	l := newLab(t)
	l.expect(l.start(everything+"stop-at=199"), "paused: stopped at step 200")
	l.equal("the evaluations before the pause", column(l.rows("eval", "split=test"), "step"), []int{200})
	l.expect(l.resume("stop-at=100"), "paused: stopped at step 200")
	check(l.resume(""))
	l.equalsRun(newLab(t).train(everything))
}

// A stop aborts the games' calls that are in flight, whether they step or start an episode.
func TestAStopWithinAVectorStepResumesExactly(t *testing.T) {
	unbroken := newLab(t).train(everything)
	for _, left := range []int64{201, 202, 203, 204, 205, 206, 207, 208, 209, 210, 211, 260} {
		l := newLab(t)
		var calls atomic.Int64
		l.stopWhen = func(task string, done int) bool {
			if task == train.Training && done == 4 {
				calls.Store(left)
			}
			return false
		}
		l.env = func() *toy {
			game := varied()
			game.fail = func() error {
				if calls.Add(-1) != 0 {
					return nil
				}
				l.stop(errStop)
				return errors.New("aborted")
			}
			return game
		}
		calls.Store(-1)
		l.expect(l.start(everything), "told to stop: stopped at step")
		l.env, l.stopWhen = varied, nil
		check(l.resume(""))
		l.equalsRun(unbroken)
	}
}

func TestARunKeepsToItsFolderWhenThatIsMovedOrRemoved(t *testing.T) {
	for _, removed := range []bool{false, true} {
		l, other, moved := newLab(t), newLab(t), newLab(t)
		other.dir = l.dir
		var before map[string]string
		l.stopWhen = func(task string, done int) bool {
			if task == train.Training && done == 100 {
				if check(os.Rename(l.dir, moved.dir)); removed {
					check(os.RemoveAll(moved.dir))
				}
				before = other.train("seed=2").snapshot()
			}
			return false
		}
		if err := l.start(""); removed {
			l.expect(err, "folder was removed")
		} else {
			check(err)
			moved.equalsRun(newLab(t).train(""))
		}
		l.equal("the other run", other.snapshot(), before)
	}
}

func TestAnEditedManifestIsRefused(t *testing.T) {
	for edit, want := range map[string]string{`"gamma": 0.5`: "gamma is 0.5 there, and the run learnt with 0.99", `"gamma": 0.99, "reset-at": [300]`: "reset-at is 300 there"} {
		l := newLab(t).stopAt(100, "")
		rewrite(l.path(rundir.ManifestFile), func(data []byte) []byte { return bytes.Replace(data, []byte(`"gamma": 0.99`), []byte(edit), 1) })
		l.expect(l.resume(""), want)
	}
}

func TestAMistypedExtensionCanBeUndone(t *testing.T) {
	l := newLab(t).train("steps=200")
	l.expect(l.resume("steps=30M stop-at=300"), "paused")
	check(l.resume("steps=400"))
	l.equal("the final evaluations", column(l.rows("eval", "trigger=final", "split=test"), "step"), []int{200, 400})
}

func TestWeightsAreFoundWithoutTheirLinks(t *testing.T) {
	l := newLab(t).train("checkpoint-every=100")
	for _, which := range []string{rundir.Latest, rundir.Best} {
		linked := must(os.Readlink(l.path("checkpoints", which)))
		check(os.Remove(l.path("checkpoints", which)))
		l.equal(which, l.checkpoint(which).Name, linked)
	}
}

func TestOnlyARunsOwnFilesAreGuardedAgainstOutput(t *testing.T) {
	l := newLab(t).train("steps=8")
	check(os.Symlink(l.path(rundir.LogFile), l.path("link.jsonl")))
	for name, guarded := range map[string]bool{
		"metrics.jsonl": true, "run.json": true, "summary.json": true, "summary-9.json": true, "checkpoints/latest/new.gif": true, "link.jsonl": true,
		"x/../run.json": true, "video.gif": false, "report/run.json": false,
	} {
		l.equal(name, rundir.CheckOutput(l.dir+"/"+name) != nil, guarded)
	}
}

func TestSettingsThatCannotWorkAreNamedAtTheStart(t *testing.T) {
	for settings, want := range map[string]string{
		"batch-size=8192 replay-capacity=9k": "lower --batch-size", "train-every=1000": "no multiple of --train-every 1000",
		"net=nature": "never sees the last 4 rows and 4 columns", "reset-at=600": "--reset-at 600 never fires", "keep-checkpoints=601": "past the run's end",
		"target-every=601": "never moves", "level-sampler=plr num-levels=1": "only one level",
	} {
		_, warnings, err := newLab(t).catalog().Resolve(assignments(small + smallDQN + " " + settings))
		if err != nil || !strings.Contains(strings.Join(warnings, "\n"), want) {
			t.Errorf("%s gave %v and %q", settings, err, warnings)
		}
	}
	for every, warned := range map[string]bool{"80": false, "100": true} {
		_, warnings, _ := newLab(t).catalog().Resolve(assignments(small + " agent=ppo rollout=10 reset-every=" + every))
		newLab(t).equal("a warning of a reset within a rollout", strings.Contains(strings.Join(warnings, ""), "multiples of 40 steps"), warned)
	}
	l := newLab(t)
	l.memory = 20e9
	l.expect(l.start("per=true replay-capacity=20G"), "--per takes 16 bytes for each transition")
}
