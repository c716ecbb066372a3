package train_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/train"
)

// foreignLab returns a lab whose game the loop does not trust to repeat an episode.
func foreignLab(t *testing.T) *lab {
	l := newLab(t)
	l.foreign = true
	return l
}

// failing returns games that give an error at those of their calls, counted over all of them, that fail says.
func failing(fail func(call int64) error) func() *toy {
	var calls atomic.Int64
	return func() *toy {
		game := varied()
		game.fail = func() error { return fail(calls.Add(1)) }
		return game
	}
}

func TestARunWithItsFramesInTheCheckpointResumesAndBranchesExactly(t *testing.T) {
	const settings = everything + "checkpoint-every=90 keep-checkpoints=400"
	l, unbroken := foreignLab(t), foreignLab(t).train(settings)
	if stops := l.brokenUp(settings, 50, rand.New(rand.NewPCG(1, 0))); stops < 4 {
		t.Errorf("only %d stops", stops)
	}
	l.equalsRun(unbroken)
	l.equal("the warnings", l.warnings, "")
	l.branch(400, "").sameResults(unbroken)
	l.sameResults(newLab(t).train(settings))
}

func TestAGameThatPlaysOtherwiseCostsOnlyItsEpisodesInProgress(t *testing.T) {
	l := foreignLab(t).stopAt(300, "log-every=4")
	l.env = func() *toy {
		changed := varied()
		changed.first = func(level int) int { return (level + 8) % 64 }
		return changed
	}
	check(l.resume(""))
	l.equal("the steps of the losses", column(l.rows("lost"), "step"), []int{304, 304, 304, 304})
	l.equal("the updates, which never pause", column(l.rows("train"), "updates"), column(newLab(t).train("log-every=4").rows("train"), "updates"))

	// Every step before the stop belongs to a whole episode or to a lost one.
	steps := 0
	for _, r := range slices.Concat(l.rows("phase=train"), l.rows("lost")) {
		if r.int("step") <= 304 {
			steps += r.int("length")
		}
	}
	l.equal("the steps played", steps, 300)
	for _, r := range l.rows("phase=train") {
		l.equal("an episode's length", r.int("length"), variedLength(r.int("level")))
	}
}

func TestAGameThatCannotStartLosesNothing(t *testing.T) {
	l := foreignLab(t).stopAt(300, "")
	before := l.snapshot()
	var restoring atomic.Bool
	l.stopWhen = func(task string, _ int) bool { restoring.Store(task == train.Restoring); return false }
	l.env = failing(func(int64) error { return map[bool]error{true: errors.New("no licence")}[restoring.Load()] })
	l.expect(l.resume(""), "no licence")
	l.equal("the folder", l.snapshot(), before)
}

// losing is a game that now and then loses an episode at its third step.
type losing struct {
	*toy
	thirdSteps *atomic.Int64
}

func (g losing) Step(action int) (envwrap.Step, error) {
	if g.t == 2 && g.thirdSteps.Add(1)%5 == 0 {
		return envwrap.Step{}, fmt.Errorf("it crashed; %w", envwrap.ErrEpisodeLost)
	}
	return g.toy.Step(action)
}

func TestALostEpisodeCountsNowhereAndAnEvaluationPlaysItAgain(t *testing.T) {
	const settings = "final-episodes=20"
	l, thirdSteps := foreignLab(t), &atomic.Int64{}
	l.game = func() envwrap.Env { return losing{varied(), thirdSteps} }
	l.train(settings)
	if lost := l.rows("lost"); len(lost) < 3 || lost[0].int("length") != 2 || !strings.Contains(l.warnings, "it crashed; the episode is lost") {
		t.Fatalf("got %v and %q", lost, l.warnings)
	}
	for _, r := range l.rows("episode") {
		l.equal("an episode's length", r.int("length"), variedLength(r.int("level")))
	}
	trains, sound := l.rows("train"), newLab(t).train(settings)
	l.equal("the episodes counted", trains[len(trains)-1].int("episodes"), len(l.rows("phase=train")))
	l.equal("the baselines", slices.Concat(l.rows("baseline"), l.rows("constant")), slices.Concat(sound.rows("baseline"), sound.rows("constant")))
	l.equal("the levels evaluated", column(l.rows("phase=eval"), "level"), column(sound.rows("phase=eval"), "level"))
}

// The failures come in baselines, in training, at the starts of episodes and in evaluations.
func TestAGamesFailureStopsTheRunWithACheckpointOfThatStep(t *testing.T) {
	const settings = "final-episodes=20 steps=200 eval-every=40"
	l, rng := foreignLab(t), rand.New(rand.NewPCG(1, 0))
	run, failures := func() error { return l.start(settings) }, 0
	for ; ; failures++ {
		var left atomic.Int64
		l.begin = func() { left.Store(1 + rng.Int64N(int64(60+40*failures))) }
		l.env = failing(func(int64) error { return map[bool]error{true: errors.New("no licence")}[left.Add(-1) == 0] })
		err := run()
		if err == nil {
			break
		}
		l.expect(err, fmt.Sprintf("step %d: no licence; the run has a checkpoint there", l.checkpoint(rundir.Latest).Step))
		l.equal("the status", must(rundir.ReadManifest(l.dir)).Status, rundir.Failed)
		run = func() error { return l.resume("") }
	}
	if failures < 10 {
		t.Errorf("only %d failures", failures)
	}
	l.equalsRun(foreignLab(t).train(settings))
}
