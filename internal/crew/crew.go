// Package crew shares one budget of threads among all that a run does in parallel, such as its games and its learner.
package crew

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// patience is how long a thread without work looks for some before it sleeps. A run's loops follow each other closely,
// and waking a thread can take 50 µs.
const patience = 500 * time.Microsecond

// Crew runs the jobs of loops on a limited number of threads, one of which is the caller's. Loops may be nested. It
// needs no closing, since its helpers end when they find no work.
type Crew struct {
	size int

	mutex sync.Mutex
	spare int          // threads of the budget that neither work nor look for work
	open  []*loop      // which may have jobs left to claim, oldest first
	count atomic.Int64 // of those, to read without the mutex
}

// loop is one call of Each.
type loop struct {
	n          int64
	job        func(i int)
	claimed    atomic.Int64
	fromBack   atomic.Int64 // how many of those the helpers have taken
	unfinished atomic.Int64
	finished   sync.WaitGroup
}

// New returns a crew of some threads.
func New(threads int) *Crew { return &Crew{size: max(threads, 1), spare: max(threads, 1) - 1} }

// Size returns the number of threads.
func (c *Crew) Size() int { return c.size }

// Each runs job for 0 … n − 1, and waits. No job may wait for another. The caller works upwards from job 0 and its helpers
// downwards from the last, so that from loop to loop each core tends to get the data that it already has.
func (c *Crew) Each(n int, job func(i int)) {
	if n <= 1 || c.size == 1 {
		for i := range n {
			job(i)
		}
		return
	}
	l := &loop{n: int64(n), job: job}
	l.claimed.Store(1)
	l.unfinished.Store(l.n)
	l.finished.Add(1)
	c.post(l)
	for i := 0; i == 0 || l.claim(); i++ {
		l.do(i)
	}
	c.close(l)
	c.helpUntil(func() bool { return l.unfinished.Load() == 0 })
	if l.unfinished.Load() > 0 {
		c.lend(1)
		l.finished.Wait()
		c.lend(-1)
	}
}

// post opens a loop, and starts as many helpers for it as the budget allows.
func (c *Crew) post(l *loop) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.open = append(c.open, l)
	c.count.Store(int64(len(c.open)))
	for range min(c.spare, int(l.n)-1) {
		c.spare--
		go func() {
			c.helpUntil(func() bool { return false })
			c.lend(1)
		}()
	}
}

// lend gives a thread back to the budget, or with −1 takes it again.
func (c *Crew) lend(threads int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.spare += threads
}

// helpUntil works on any open loop until done says to stop, or its patience runs out.
func (c *Crew) helpUntil(done func() bool) {
	for idleSince := time.Now(); !done() && time.Since(idleSince) < patience; {
		if l := c.oldest(); l != nil {
			for l.claim() {
				l.do(int(l.n - l.fromBack.Add(1)))
			}
			c.close(l)
			idleSince = time.Now()
		} else {
			yield()
		}
	}
}

// oldest returns an open loop, or nil.
func (c *Crew) oldest() *loop {
	if c.count.Load() == 0 {
		return nil
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if len(c.open) == 0 {
		return nil
	}
	return c.open[0]
}

// close takes a loop whose jobs are all claimed off the list.
func (c *Crew) close(l *loop) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.open = slices.DeleteFunc(c.open, func(other *loop) bool { return other == l })
	c.count.Store(int64(len(c.open)))
}

// claim reports whether a job was left, which is then the caller's.
func (l *loop) claim() bool { return l.claimed.Add(1) <= l.n }

func (l *loop) do(i int) {
	l.job(i)
	if l.unfinished.Add(-1) == 0 {
		l.finished.Done()
	}
}
