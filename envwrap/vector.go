package envwrap

import (
	"errors"
	"sync"

	"github.com/dqn/dqn/internal/crew"
)

// Vector is several environments that run in parallel.
type Vector struct {
	envs    []*Wrapped
	threads *crew.Crew
}

// NewVector opens and wraps n environments, which the threads will share. Without threads, all run at once, which
// suits environments that only wait for another process.
func NewVector(open func() (Env, error), options Options, n int, threads *crew.Crew) (*Vector, error) {
	v := &Vector{threads: threads}
	for range n {
		env, err := open()
		if err != nil {
			return nil, errors.Join(err, v.Close())
		}
		v.envs = append(v.envs, Wrap(env, options))
	}
	return v, nil
}

// Len returns the number of environments.
func (v *Vector) Len() int { return len(v.envs) }

// At returns the i-th environment.
func (v *Vector) At(i int) *Wrapped { return v.envs[i] }

// Each calls do for every environment, in parallel, and waits. Of several errors it returns the
// one with the lowest index, so that the outcome does not depend on timing.
func (v *Vector) Each(do func(i int, env *Wrapped) error) error {
	errs := make([]error, len(v.envs))
	job := func(i int) { errs[i] = do(i, v.envs[i]) }
	if v.threads != nil {
		v.threads.Each(len(v.envs), job)
	} else {
		var group sync.WaitGroup
		for i := range v.envs {
			group.Go(func() { job(i) })
		}
		group.Wait()
	}
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// Close closes every environment.
func (v *Vector) Close() error {
	var err error
	for _, env := range v.envs {
		err = errors.Join(err, env.Close())
	}
	return err
}
