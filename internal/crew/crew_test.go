package crew

import (
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"
)

func TestNestedLoopsDoEachJobOnceWithinTheBudget(t *testing.T) {
	for seed := range 40 {
		rng := rand.New(rand.NewPCG(uint64(seed), 0))
		threads, outer, inner := 1+rng.IntN(5), rng.IntN(6), rng.IntN(30)
		c, done := New(threads), make([]atomic.Int64, outer*inner)
		var working atomic.Int64
		c.Each(outer, func(i int) {
			c.Each(inner, func(k int) {
				// A thread that has slept through its loop's end goes on at once, while its stand-in finishes a job.
				if now := working.Add(1); now > int64(2*threads-1) {
					t.Errorf("%d jobs at once on %d threads", now, threads)
				}
				if k%7 == 0 {
					time.Sleep(2 * patience)
				}
				done[i*inner+k].Add(1)
				working.Add(-1)
			})
		})
		for i := range done {
			if times := done[i].Load(); times != 1 {
				t.Fatalf("seed %d: job %d ran %d times", seed, i, times)
			}
		}
	}
}

func TestAThreadThatHasFinishedOneJobHelpsWithAnothersLoop(t *testing.T) {
	c, met := New(2), make(chan struct{})
	second := make(chan struct{})
	c.Each(2, func(i int) {
		if i == 0 {
			<-second
			return
		}
		close(second)
		time.Sleep(10 * patience) // the first thread is asleep by now
		c.Each(2, func(int) {
			select {
			case met <- struct{}{}:
			case <-met:
			case <-time.After(10 * time.Second):
				t.Error("the inner loop had only one thread")
			}
		})
	})
}
