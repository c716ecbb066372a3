package train

import (
	"sync/atomic"
	"time"

	"github.com/dqn/dqn/internal/host"
	"github.com/dqn/dqn/logging"
)

// stopwatch gathers what the next perf row reports.
type stopwatch struct {
	since                        time.Time
	step                         int
	act, simulate, sample, learn timer
}

func (s *stopwatch) restart(step int) { *s = stopwatch{since: time.Now(), step: step} }

// timer adds up time, from any goroutine.
type timer struct{ nanoseconds atomic.Int64 }

// time starts timing, and returns the function that stops it.
func (t *timer) time() func() {
	start := time.Now()
	return func() { t.nanoseconds.Add(int64(time.Since(start))) }
}

func (t *timer) seconds() float64 { return float64(t.nanoseconds.Load()/1000) / 1e6 }

func (r *run) perfRow() *logging.Perf {
	p := &r.perf
	defer p.restart(r.Step)
	row := &logging.Perf{
		ActSeconds: p.act.seconds(), SimulateSeconds: p.simulate.seconds(), SampleSeconds: p.sample.seconds(), LearnSeconds: p.learn.seconds(),
		ReplayBytes: r.replay.Bytes(), ReplaySize: r.replay.Len(),
	}
	if r.Step > p.step { // a resume can find the row still due
		row.StepsPerSecond = logging.Num(float64(r.Step-p.step) / time.Since(p.since).Seconds())
	}
	if resident := host.ResidentBytes(); resident > 0 {
		row.RSSBytes = logging.Num(float64(resident))
	}
	return row
}
