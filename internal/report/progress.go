package report

import (
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dqn/dqn/internal/crew"
)

// slowDraws is the number of runs times resamples from which a report takes several seconds.
const slowDraws = 5e7

// inParallel calls work for each index below n. Every bootstrap has a random stream of its own, so the order
// changes no result. If the report is large, it says now and then how far it has come.
func (r *Report) inParallel(what string, n int, work func(i int)) {
	var workers errgroup.Group
	workers.SetLimit(crew.Cores())
	var mutex sync.Mutex
	done, noted := 0, time.Now()
	for i := range n {
		workers.Go(func() error {
			work(i)
			mutex.Lock()
			defer mutex.Unlock()
			done++
			if r.isSlow() && time.Since(noted) > 3*time.Second {
				r.Note(fmt.Sprintf("%d of %d %s done", done, n, what))
				noted = time.Now()
			}
			return nil
		})
	}
	_ = workers.Wait() // no work can fail
}

func (r *Report) isSlow() bool {
	return r.Note != nil && float64(len(r.Runs))*float64(r.Resamples) >= slowDraws
}

func (r *Report) announceWait() {
	if r.isSlow() && r.Resamples >= 2*bandResamples {
		r.Note(fmt.Sprintf("resampling %d runs %d times takes a while; --resamples %d is %.0f times faster, with rougher bounds",
			len(r.Runs), r.Resamples, bandResamples, float64(r.Resamples)/bandResamples))
	}
}
