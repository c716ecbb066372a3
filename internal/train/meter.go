package train

import (
	"math"
	"slices"
	"sync/atomic"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/dqn/dqn/internal/agent"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/logging"
)

// meter gathers what the next train row reports.
type meter struct {
	Loss, GradientNorm, Q, Advantage, Reward stats.Running

	Actions          []float64 // how often each was taken
	Greedy, Rewarded float64   // steps
}

func (m *meter) addAction(q []float32, action int, epsilon float64) {
	if m.Actions == nil {
		m.Actions = make([]float64, len(q))
	}
	m.Actions[action]++
	m.Advantage.Add(float64(q[action]) - agent.StateValue(q, epsilon))
	if q[action] == slices.Max(q) {
		m.Greedy++
	}
}

func (m *meter) addUpdate(u agent.Update) {
	m.Loss.Add(u.Loss)
	m.GradientNorm.Add(u.GradientNorm)
	m.Q.Add(u.QMean)
}

// trainRow reports the meter, which holds at least one vector step, and clears it.
func (r *run) trainRow() *logging.Train {
	m, num := r.Meter, logging.Num
	r.Meter = meter{}
	steps := m.Reward.Count
	floats.Scale(1/steps, m.Actions)
	row := &logging.Train{
		Updates: r.Updates, TargetCopies: r.TargetCopies, Episodes: r.Episodes,
		Epsilon: num(r.epsilon()), Loss: num(m.Loss.Mean()), GradNorm: num(m.GradientNorm.Mean()), QMean: num(m.Q.Mean()),
		AdvantageMax: num(m.Advantage.Max()), AdvantageMin: num(m.Advantage.Min()),
		ReturnMean: num(stats.Mean(r.RecentReturns)),
		RewardMean: num(m.Reward.Mean()), RewardStd: num(math.Sqrt(m.Reward.Variance())),
		RewardMin: num(m.Reward.Min()), RewardMax: num(m.Reward.Max()), RewardNonzero: num(m.Rewarded / steps),
		ActionEntropy: num(stat.Entropy(m.Actions)), ActionTopShare: num(slices.Max(m.Actions)), GreedyShare: num(m.Greedy / steps),
	}
	if r.config.Reward == "scale" {
		row.RewardScale = num(r.scaler.Factor())
	}
	return row
}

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
	if resident := residentBytes(); resident > 0 {
		row.RSSBytes = logging.Num(float64(resident))
	}
	return row
}
