package kit

import (
	"math"

	"github.com/dqn/dqn/internal/stats"
)

const (
	creditWindow = 10  // an arm's value is the mean of this many of its latest credits
	bonusWeight  = 0.1 // the weight of the UCB bonus
)

// arms are the transforms of Raileanu et al. (2021). Checkpoints and logs rely on their order.
var arms = []struct {
	name      string
	transform transform
}{
	{"crop", crop(12)},
	{"convolution", convolve},
	{"grey", grey},
	{"flip", flip},
	{"rotate", rotate},
	{"cutout", cutout(false)},
	{"colour-cutout", cutout(true)},
	{"jitter", jitter},
}

// bandit chooses a transform for each period of training, as UCB-DrAC does (Raileanu et al. 2021).
// Each transform is an arm. Its reward, here called a credit, is the mean value of the episodes that
// ended in a period when it was in use. Checkpoints store the fields, by these names.
type bandit struct {
	Arm     int           // the one in use
	Counts  []int         // by arm: the periods credited to it
	Credits [][]float64   // by arm: its latest credits
	Period  stats.Running // the values of this period's episodes
}

// newBandit returns a bandit on its first arm.
func newBandit() *bandit {
	return &bandit{Counts: make([]int, len(arms)), Credits: make([][]float64, len(arms))}
}

// endPeriod credits the arm in use with the period's mean, and chooses the next. Every arm is tried
// once; then the next maximises the mean of its last 10 credits + 0.1·√(ln total / count). After a
// period without an episode, the arm stays.
func (b *bandit) endPeriod() {
	if b.Period.Count == 0 {
		return
	}
	b.Credits[b.Arm] = append(b.Credits[b.Arm], b.Period.Mean())
	if excess := len(b.Credits[b.Arm]) - creditWindow; excess > 0 {
		b.Credits[b.Arm] = b.Credits[b.Arm][excess:]
	}
	b.Counts[b.Arm]++
	b.Period = stats.Running{}

	total, best := 0, math.Inf(-1)
	for _, count := range b.Counts {
		total += count
	}
	for arm, count := range b.Counts {
		if count == 0 {
			b.Arm = arm
			return
		}
		bound := stats.Mean(b.Credits[arm]) + bonusWeight*math.Sqrt(math.Log(float64(total))/float64(count))
		if bound > best {
			b.Arm, best = arm, bound
		}
	}
}
