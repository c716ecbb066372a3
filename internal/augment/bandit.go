package augment

import (
	"math"

	"github.com/dqn/dqn/internal/stats"
)

const (
	creditWindow = 10
	exploration  = 0.1
)

// Bandit chooses a transform for each period, as UCB-DrAC does (Raileanu et al. 2021). Its fields
// are its whole state.
type Bandit struct {
	Arm     int
	Counts  []int       // by arm: the periods credited to it
	Credits [][]float64 // by arm: the latest
	Period  stats.Running
}

// NewBandit returns a bandit on its first arm.
func NewBandit() *Bandit {
	return &Bandit{Counts: make([]int, len(arms)), Credits: make([][]float64, len(arms))}
}

// Name returns the name of the transform in use.
func (b *Bandit) Name() string { return arms[b.Arm].name }

// Observe takes in the worth of an episode that has ended.
func (b *Bandit) Observe(worth float64) { b.Period.Add(worth) }

// EndPeriod credits the arm in use with the period's mean, and chooses the next. Every arm is tried
// once; then the next maximises the mean of its last 10 credits + 0.1·√(ln total / count). After a
// period without an episode, the arm stays.
func (b *Bandit) EndPeriod() {
	if b.Period.Count == 0 {
		return
	}
	credits := b.Credits[b.Arm]
	b.Credits[b.Arm], b.Period = append(credits[max(len(credits)+1-creditWindow, 0):], b.Period.Mean()), stats.Running{}
	b.Counts[b.Arm]++

	total, best := 0, math.Inf(-1)
	for _, count := range b.Counts {
		total += count
	}
	for arm, count := range b.Counts {
		if count == 0 {
			b.Arm = arm
			return
		}
		if bound := stats.Mean(b.Credits[arm]) + exploration*math.Sqrt(math.Log(float64(total))/float64(count)); bound > best {
			b.Arm, best = arm, bound
		}
	}
}
