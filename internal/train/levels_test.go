//go:build libtorch

package train_test

import (
	"slices"
	"testing"
)

// Every draw goes to the top score, so the level changes only when the scores do.
func TestLevelReplayGoesByOneSetOfScoresThroughARollout(t *testing.T) {
	const settings = smallPPO + "rollout=40 steps=1600 num-levels=4 start-level=7 eval-every=0 final-episodes=0 " +
		"level-sampler=plr plr-transform=max plr-staleness=0 plr-score=gae "
	mostLevelsInARollout := func(l *lab) (most int) {
		levels := map[int][]int{}
		for _, r := range l.rows("phase=train") {
			if rollout := (r.int("step") - 4*r.int("length")) / 160; rollout >= 3 {
				levels[rollout] = append(levels[rollout], r.int("level"))
				most = max(most, len(slices.Compact(slices.Sorted(slices.Values(levels[rollout])))))
			}
		}
		return most
	}
	l := realLab(t, varied).stopAt(700, settings)
	check(l.resume(""))
	l.equal("the most levels begun in a rollout", mostLevelsInARollout(l), 1)
	l.equal("the rows of an unbroken run", l.rows(), realLab(t, varied).train(settings).rows())
	if most := mostLevelsInARollout(realLab(t, varied).train(settings + "plr-refresh=episode")); most < 2 {
		t.Errorf("with scores that count at once, a rollout has %d level", most)
	}
}

// With λ = 0 an advantage is the TD error.
func TestALevelsScoreFollowsTheAgentsLambda(t *testing.T) {
	const settings = smallPPO + "steps=200 eval-every=0 final-episodes=0 level-sampler=plr lambda=0 "
	byTDError, l := realLab(t, varied).train(settings+"plr-score=td-error").rows("level"), realLab(t, varied).train(settings)
	l.equal("the levels' rows", l.rows("level"), byTDError)
}
