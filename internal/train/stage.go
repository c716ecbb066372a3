package train

import (
	"slices"

	"github.com/dqn/dqn/replay"
)

// stage returns the stage that the run is in.
func (r *run) stage() Stage { return r.settings.Course.Stages[r.Stage] }

// trainsOn reports whether a task is one of this stage's. An episode of any other has been left behind by an earlier
// stage, and times out at its next step.
func (r *run) trainsOn(task int) bool { return slices.Contains(r.stage().Tasks, task) }

// stageBegins reports whether a stage opens the vector step that follows this boundary.
func (r *run) stageBegins() bool {
	course := &r.settings.Course
	return r.Step > 0 && course.StageAt(r.Step) != course.StageAt(r.Step-r.clock.Stride)
}

// beginStage moves on to the next stage.
func (r *run) beginStage() error {
	left := r.stage()
	r.Stage, r.StepsByTask = r.settings.Course.StageAt(r.Step), nil
	r.sampler.SetLevels(r.settings.Course.levels(r.Stage))
	if !slices.Equal(left.Tasks, r.stage().Tasks) {
		r.RecentReturns = nil
	}
	if !r.stage().ClearReplay {
		return nil
	}
	empty, err := replay.New(r.replayConfig())
	if err != nil {
		return err
	}
	r.replay.Close()
	r.replay, r.ClearedAt = empty, r.Step
	r.abandonEpisodes()
	return nil
}

// abandonEpisodes has the run go on from an empty replay, with a new episode for every actor.
func (r *run) abandonEpisodes() {
	r.Pending = nil
	clear(r.Playing)
	clear(r.lost)
	clear(r.scaler.Returns)
	r.agent.Restart(r.Step)
}
