package envwrap

import (
	"cmp"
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

// Replace puts another environment in the i-th place, and returns the one that was there, still open.
func (v *Vector) Replace(i int, env *Wrapped) (old *Wrapped) {
	old, v.envs[i] = v.envs[i], env
	return old
}

// Each calls do for every environment, in parallel, and waits. Of several errors it returns the
// one with the lowest index, so that the outcome does not depend on timing.
func (v *Vector) Each(do func(i int, env *Wrapped) error) error {
	errs := make([]error, len(v.envs))
	v.inParallel(len(v.envs), func(i int) { errs[i] = do(i, v.envs[i]) })
	return cmp.Or(errs...)
}

// Start has environment envs[k] begin levels[k], for every k in parallel, and returns each one's first frame and error.
func (v *Vector) Start(envs, levels []int) ([][]byte, []error) {
	frames, errs := make([][]byte, len(envs)), make([]error, len(envs))
	v.inParallel(len(envs), func(k int) { frames[k], errs[k] = v.envs[envs[k]].Start(levels[k]) })
	return frames, errs
}

// Step has environment envs[k] take actions[k], for every k in parallel, and returns each one's step and error.
// For games that are [Remote] it is much faster than Each.
func (v *Vector) Step(envs []int, actions []Action) ([]Step, []error) {
	steps, errs := make([]Step, len(envs)), make([]error, len(envs))
	step := func(k int) { steps[k], errs[k] = v.envs[envs[k]].Step(actions[k]) }
	if !v.sendAhead(envs, actions) {
		v.inParallel(len(envs), step)
		return steps, errs
	}
	for k := range envs {
		step(k)
	}
	return steps, errs
}

// sendAhead starts remote games on their actions, and reports whether that leaves only their answers to wait for.
func (v *Vector) sendAhead(envs []int, actions []Action) bool {
	for _, i := range envs {
		// Whether an action is repeated depends on each answer.
		if env := v.envs[i]; env.remote == nil || env.options.ActionRepeat > 1 || env.outOfTime() {
			return false
		}
	}
	for k, i := range envs {
		v.envs[i].remote.Announce(actions[k])
	}
	for _, i := range envs {
		v.envs[i].remote.Send()
	}
	return true
}

func (v *Vector) inParallel(n int, job func(k int)) {
	switch {
	case v.threads != nil:
		v.threads.Each(n, job)
	case n == 1:
		job(0)
	default:
		var group sync.WaitGroup
		for k := range n {
			group.Go(func() { job(k) })
		}
		group.Wait()
	}
}

// Close closes every environment.
func (v *Vector) Close() error {
	var err error
	for _, env := range v.envs {
		err = errors.Join(err, env.Close())
	}
	return err
}
