package train_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/dqn/dqn/internal/agents/dqn"
	"github.com/dqn/dqn/internal/crew"
	"github.com/dqn/dqn/learner"
)

// busyLearner does some work in each update.
type busyLearner struct {
	dqn.Learner
	work func() error
}

func (b busyLearner) Update(samples learner.Samples) (learner.Update, error) {
	check(b.work())
	return b.Learner.Update(samples)
}

func TestARunWithFewerThreadsThanCoresKeepsToThem(t *testing.T) {
	for threads, want := range map[string]bool{"1": false, "2": crew.Cores() > 1} {
		var playing, overlapped atomic.Bool
		l := newLab(t)
		open := l.learner
		l.learner = func(c dqn.Config) (dqn.Learner, error) {
			return busyLearner{must(open(c)), func() error {
				for range 5 {
					time.Sleep(200 * time.Microsecond)
					overlapped.CompareAndSwap(false, playing.Load())
				}
				return nil
			}}, nil
		}
		var begun atomic.Bool
		l.begin = func() { begun.Store(true) }
		l.env = failing(func(int64) error {
			if begun.Load() {
				playing.Store(true)
				time.Sleep(500 * time.Microsecond)
				playing.Store(false)
			}
			return nil
		})
		l.train("steps=160 eval-every=0 final-episodes=0 threads=" + threads)
		l.equal("whether games and updates overlapped on "+threads, overlapped.Load(), want)
	}
}
