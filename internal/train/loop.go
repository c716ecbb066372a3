package train

import (
	"cmp"
	"context"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
)

// loop trains from wherever the state stands to the end. If ctx ends first, it returns the cause at
// a point where the state can be saved.
func (r *run) loop(ctx context.Context) error {
	for {
		if err := r.work(ctx, &r.Closing); err != nil {
			return err
		}
		if r.ended() {
			return nil
		}
		if pause := r.settings.StopAt; pause > 0 && r.Step >= pause {
			return ErrPaused
		}
		if err := r.work(ctx, &r.Opening); err != nil {
			return err
		}
		if err := r.startEpisodes(); err != nil { // in place of any that a new stage has abandoned
			return orStop(ctx, err)
		}
		if err := r.vectorStep(ctx); err != nil {
			return err
		}
		r.schedule()
		if err := r.startEpisodes(); err != nil {
			return orStop(ctx, err)
		}
		r.host.Watcher.Progress(Training, r.Step, r.clock.End)
	}
}

// vectorStep has every actor play one action. The agent reads the replay while the games step, so the
// new transitions are stored only after both have finished.
func (r *run) vectorStep(ctx context.Context) (err error) {
	decisions, fresh := r.Pending, r.Pending == nil
	if fresh {
		if err := r.prefetch(); err != nil {
			return err
		}
		if decisions, err = r.act(); err != nil {
			return err
		}
	}

	actions := r.evaluators[0].Actions(decisions)
	var steps []envwrap.Step
	var simulateErr error
	r.stepping.Each(2, func(job int) {
		if job == 1 {
			steps, simulateErr = r.simulate(actions)
		} else if fresh {
			err = r.learn(func(buffer agent.Replay) error { return r.agent.Learn(r.Step, buffer) })
		}
	})
	if err := cmp.Or(err, orStop(ctx, gameFailure(simulateErr))); err != nil {
		r.Pending = decisions
		return err
	}

	r.Step, r.Pending = r.Step+r.clock.Stride, nil
	r.agent.Model().SetStep(r.Step)
	r.countSteps()
	outcomes, err := r.store(decisions, actions, steps)
	if err != nil {
		return err
	}
	if err := r.finishEpisodes(); err != nil {
		return err
	}
	r.releaseScores()
	return r.learn(func(buffer agent.Replay) error { return r.agent.Observe(r.Step, outcomes, buffer) })
}
