// Package crew shares one budget of threads among all that a run does in parallel, such as its games and its learner.
package crew

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// patience is how long a thread without work looks for some before it sleeps. A run's loops follow each other within
// microseconds, and waking a thread can take fifty.
const patience = 100 * time.Microsecond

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
	unfinished atomic.Int64
	finished   sync.WaitGroup
}

// New returns a crew of some threads.
func New(threads int) *Crew { return &Crew{size: max(threads, 1), spare: max(threads, 1) - 1} }

// Size returns the number of threads.
func (c *Crew) Size() int { return c.size }

// Each runs job for 0 … n − 1, and waits. The caller does job 0, and the others start in order as threads come free. So
// no job may wait for another.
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
	l.do(0)
	c.work(l)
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
			c.work(l)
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

// work does a loop's jobs until all are claimed, and closes it.
func (c *Crew) work(l *loop) {
	for i := l.claimed.Add(1) - 1; i < l.n; i = l.claimed.Add(1) - 1 {
		l.do(int(i))
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.open = slices.DeleteFunc(c.open, func(other *loop) bool { return other == l })
	c.count.Store(int64(len(c.open)))
}

func (l *loop) do(i int) {
	l.job(i)
	if l.unfinished.Add(-1) == 0 {
		l.finished.Done()
	}
}
