package levelsampler

import (
	"fmt"
	"maps"
	"math"
	"slices"
)

// usualLambda is λ of the generalised advantage estimate in Jiang et al. (2021).
const usualLambda = 0.95

// Trace is the values and rewards of one episode, from which it is scored. Values[t] is the agent's
// estimate V(sₜ) before step t, and Rewards[t] is what that step earned.
type Trace struct {
	Values, Rewards []float64
	Terminals       []bool  // whether each step's next state counts as having no value
	LastValue       float64 // of the frame after the last step; unused if that step is terminal
	// Doubt is zero unless the actor had a policy, and gave it to [Trace.AddPolicy].
	Doubt Doubt `json:",omitzero"`
}

// Doubt holds three measures of how unsure a policy was (Jiang, Grefenstette and Rocktäschel 2021). Each is
// a sum over an episode's steps, of a number from 0 to 1.
type Doubt struct {
	Entropy         float64 // as a share of the most that there can be
	LeastConfidence float64 // 1 − the largest probability
	MinMargin       float64 // 1 − the gap between the two largest
}

// AddPolicy takes in the probabilities with which a step's action was chosen.
func (t *Trace) AddPolicy(probabilities []float64) {
	var largest, second float64
	for _, p := range probabilities {
		largest, second = max(largest, p), max(second, min(largest, p))
		if p > 0 && len(probabilities) > 1 {
			t.Doubt.Entropy -= p * math.Log(p) / math.Log(float64(len(probabilities)))
		}
	}
	t.Doubt.LeastConfidence += 1 - largest
	t.Doubt.MinMargin += 1 - (largest - second)
}

// Add appends a step.
func (t *Trace) Add(value, reward float64, terminal bool) {
	t.Values = append(t.Values, value)
	t.Rewards = append(t.Rewards, reward)
	t.Terminals = append(t.Terminals, terminal)
}

// DiscountedReturn returns Σ γᵗrₜ up to the first terminal step. If there is none, the sum
// bootstraps from LastValue.
func (t *Trace) DiscountedReturn(gamma float64) float64 { return t.returns(gamma)[0] }

// returns gives Gₜ, the discounted return that followed each step.
func (t *Trace) returns(gamma float64) []float64 {
	returns, next := make([]float64, len(t.Rewards)), t.LastValue
	for i, reward := range slices.Backward(t.Rewards) {
		if t.Terminals[i] {
			next = 0
		}
		returns[i] = reward + gamma*next
		next = returns[i]
	}
	return returns
}

// ValueGaps returns Gₜ − Vₜ at the episode's first frame, and its mean along the episode. A negative gap is an
// overestimate. Where rewards come late the first frame's return is nearly 0, and only the mean says much.
func (t *Trace) ValueGaps(gamma float64) (first, along float64) {
	returns := t.returns(gamma)
	for i, value := range t.Values {
		along += (returns[i] - value) / float64(len(returns))
	}
	return returns[0] - t.Values[0], along
}

// Score names a measure of an episode's learning potential. Each is a mean over the episode's steps,
// of a function of the TD error δ or of the generalised advantage estimate Â:
//
//	δₜ = rₜ + γVₜ₊₁ − Vₜ
//	Âₜ = δₜ + λγÂₜ₊₁
type Score string

// The scores.
const (
	ValueL1           Score = "value-l1"            // |Â|
	GAE               Score = "gae"                 // Â
	PositiveValueLoss Score = "positive-value-loss" // max(Â, 0)
	TDError           Score = "td-error"            // |δ|
)

// scores holds each score's term for one step.
var scores = map[Score]func(delta, advantage float64) float64{
	ValueL1:           func(_, advantage float64) float64 { return math.Abs(advantage) },
	GAE:               func(_, advantage float64) float64 { return advantage },
	PositiveValueLoss: func(_, advantage float64) float64 { return max(advantage, 0) },
	TDError:           func(delta, _ float64) float64 { return math.Abs(delta) },
}

// Scores lists every score.
func Scores() []Score { return slices.Sorted(maps.Keys(scores)) }

// Score measures the episode, with λ = 0.95. It panics if kind is not one of [Scores].
func (t *Trace) Score(kind Score, gamma float64) float64 { return t.ScoreAt(kind, gamma, usualLambda) }

// ScoreAt is Score with another λ.
func (t *Trace) ScoreAt(kind Score, gamma, lambda float64) float64 {
	term, ok := scores[kind]
	if !ok {
		panic(fmt.Sprintf("levelsampler: unknown score %q", kind))
	}
	total, advantage, nextValue := 0.0, 0.0, t.LastValue
	for i, value := range slices.Backward(t.Values) {
		if t.Terminals[i] {
			advantage, nextValue = 0, 0
		}
		delta := t.Rewards[i] + gamma*nextValue - value
		advantage = delta + lambda*gamma*advantage
		total += term(delta, advantage)
		nextValue = value
	}
	return total / float64(len(t.Values))
}
