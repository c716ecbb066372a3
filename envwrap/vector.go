package envwrap

import (
	"errors"
	"sync"
	"sync/atomic"
)

// Vector is several environments that run in parallel.
type Vector struct {
	envs    []*Wrapped
	threads int
}

// NewVector opens and wraps n environments, of which at most threads will run at once.
func NewVector(open func() (Env, error), options Options, n, threads int) (*Vector, error) {
	v := &Vector{threads: max(threads, 1)}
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
//
// A few goroutines each take environments until none is left. An errgroup, which starts a goroutine for every
// environment, makes a vector step of 32 Procgen games about 15% slower.
func (v *Vector) Each(do func(i int, env *Wrapped) error) error {
	errs := make([]error, len(v.envs))
	var claimed atomic.Int64 // how many environments a goroutine has taken
	var group sync.WaitGroup
	for range min(v.threads, len(v.envs)) {
		group.Go(func() {
			for {
				i := int(claimed.Add(1)) - 1
				if i >= len(v.envs) {
					return
				}
				errs[i] = do(i, v.envs[i])
			}
		})
	}
	group.Wait()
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
