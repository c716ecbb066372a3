package train

import (
	"math/rand/v2"
	"sync"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/replay"
)

// learn lends the replay to one of the agent's methods that may learn from it.
func (r *run) learn(method func(agent.Replay) error) error {
	defer r.perf.learn.time()()
	buffer := &lentReplay{Buffer: r.replay, timer: &r.perf.sample}
	if r.countsSamples {
		buffer.samples = r.Samples
	}
	return method(buffer)
}

// prefetch lets an agent prepare the coming vector step's learning.
func (r *run) prefetch() error {
	prefetcher, ok := r.agent.(agent.Prefetcher)
	if !ok {
		return nil
	}
	return r.learn(func(buffer agent.Replay) error { return prefetcher.Prefetch(r.Step, buffer) })
}

// finishUpdates waits for an update that the agent has left running, whose results its meters still lack.
func (r *run) finishUpdates() error {
	defer r.perf.learn.time()()
	return r.agent.Model().Wait()
}

// leastTimedBytes is the smallest observation whose reading is timed. A smaller one is read faster than the clock.
const leastTimedBytes = 256

// lentReplay is the replay as an agent gets it. It times the sampling, and counts what is read by level.
type lentReplay struct {
	*replay.Buffer
	timer *timer

	mutex   sync.Mutex
	samples map[int]int // nil if levels are too many to count
}

func (l *lentReplay) Sample(rng *rand.Rand, ids []replay.ID) {
	defer l.timer.time()()
	l.Buffer.Sample(rng, ids)
}

func (l *lentReplay) Read(id replay.ID, observation, next []byte) replay.Transition {
	if len(observation) >= leastTimedBytes {
		defer l.timer.time()()
	}
	if l.samples != nil {
		l.mutex.Lock()
		l.samples[l.Level(id)]++
		l.mutex.Unlock()
	}
	return l.Buffer.Read(id, observation, next)
}
