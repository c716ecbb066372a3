package dqn

import (
	"math"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/setting"
)

// annealing moves n and γ to their settings' values, from the start and again after each reset, as BBF does
// (Schwarzer et al. 2023). Long returns and a short horizon let a new head learn fast, and the opposite lets it end
// better. Both n and 1 − γ change by a constant factor in each update.
type annealing struct {
	updates   int // 0 for none
	multiStep int
	gamma     float64
}

var annealingFields = []agent.Field{
	{Name: "multi_step", Meaning: "n of the next update; only with `--anneal-updates`"}, {Name: "gamma", Meaning: "and its γ"},
}

func (a *annealing) declare(set *setting.Set) {
	set.Int(&a.updates, "anneal-updates", "0", 0, setting.MaxCount, "updates in which n and γ move to --multi-step and --gamma, at the start and after each reset").With(setting.ActsAtResets)
	set = set.When(func() bool { return a.updates > 0 }, "without --anneal-updates")
	set.Int(&a.multiStep, "anneal-multi-step", "10", 1, 10_000, "the n from which --anneal-updates starts").With(setting.ActsAtResets)
	set.Float(&a.gamma, "anneal-gamma", "0.97", setting.ZeroToBelowOne, "the γ from which --anneal-updates starts").With(setting.ActsAtResets)
}

// at returns n and γ after some updates, given those that they end at.
func (a annealing) at(updates, lastN int, lastGamma float64) (n int, gamma float64) {
	if updates >= a.updates {
		return lastN, lastGamma
	}
	between := func(first, last float64) float64 {
		return first * math.Pow(last/first, float64(updates)/float64(a.updates))
	}
	return int(math.Round(between(float64(a.multiStep), float64(lastN)))), 1 - between(1-a.gamma, 1-lastGamma)
}

// window returns the largest n.
func (a annealing) window(lastN int) int {
	first, _ := a.at(0, lastN, 0)
	return max(first, lastN)
}
