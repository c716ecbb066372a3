package train

import (
	"cmp"
	"context"
	"sync"
)

// loop trains from wherever the state stands to the end. If ctx ends first, it returns the cause at
// a boundary between vector steps, where nothing is in flight and the state can be saved.
func (r *run) loop(ctx context.Context) error {
	for {
		if err := r.work(ctx, &r.Closing); err != nil {
			return err
		}
		if r.Step >= r.config.TotalSteps() {
			return nil
		}
		if err := r.work(ctx, &r.Opening); err != nil {
			return err
		}
		if err := r.vectorStep(); err != nil {
			return err
		}
		r.schedule()
		r.host.Watcher.Progress(Training, r.Step, r.config.TotalSteps())
	}
}

// vectorStep moves every actor one step. The learner reads the replay while the environments step,
// so the new transitions are stored only after both have finished.
func (r *run) vectorStep() error {
	if err := r.act(); err != nil {
		return err
	}
	var simulating sync.WaitGroup
	var simulateErr error
	simulating.Go(func() { simulateErr = r.simulate() })
	learnErr := r.learn()
	simulating.Wait()
	if err := cmp.Or(learnErr, simulateErr); err != nil {
		return err
	}
	r.Step += r.config.NumEnvs
	if err := r.store(); err != nil {
		return err
	}
	if err := r.finishEpisodes(); err != nil {
		return err
	}
	r.chooseAugmentation()
	return r.startEpisodes()
}
