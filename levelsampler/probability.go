package levelsampler

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Distribution is the chance of each level at the next draw.
type Distribution struct {
	Tracked []float64 // of each level in [State].Levels, in that order
	Other   float64   // of each remaining level of the set
	Entropy float64   // over the whole set, in nats
	Seen    float64   // the fraction of the set that has a score
}

// Probabilities returns the distribution of the next draw. Sequential counts as uniform, which it
// is over a whole pass.
//
// With f the fraction of levels seen, Prioritized replays a seen level with probability f once
// f ≥ MinSeen, and otherwise draws an unseen level uniformly. A replay follows
//
//	P = (1 − Staleness)·P_S + Staleness·P_C
//
// where P_S is the transformed score and P_C the number of draws since the level's last, each
// normalised. Among several tasks, each score is first divided by its task's mean absolute score. A part without mass is dropped, and with neither P is uniform.
func (s *Sampler) Probabilities() Distribution {
	size, seen := s.config.Levels.Len(), s.seen()
	d := Distribution{Other: 1 / float64(size), Seen: float64(len(seen)) / float64(size)}
	replayChance := s.replayChance(len(seen))
	if s.config.Strategy == Prioritized {
		d.Other = (1 - replayChance) / float64(max(size-len(seen), 1))
	}
	d.Tracked = make([]float64, len(s.state.Levels))
	untracked := size
	for i, l := range s.state.Levels {
		if s.config.Levels.Has(l.ID) {
			d.Tracked[i] = d.Other
			untracked--
		}
	}
	if s.config.Strategy == Prioritized && len(seen) > 0 {
		for i, p := range s.replayDistribution(seen) {
			d.Tracked[seen[i]] = replayChance * p
		}
	}
	d.Entropy = stat.Entropy(d.Tracked)
	if d.Other > 0 {
		d.Entropy -= float64(untracked) * d.Other * math.Log(d.Other)
	}
	return d
}

// drawPrioritized draws a level from the distribution that [Sampler.Probabilities] describes.
func (s *Sampler) drawPrioritized(rng *rand.Rand) int {
	seen := s.seen()
	if rng.Float64() < s.replayChance(len(seen)) {
		cumulative := floats.CumSum(make([]float64, len(seen)), s.replayDistribution(seen))
		// A point in (0, total] never lands on a level of probability zero.
		point := (1 - rng.Float64()) * cumulative[len(cumulative)-1]
		i, _ := slices.BinarySearch(cumulative, point)
		return s.state.Levels[seen[i]].ID
	}
	// Draw the k-th unseen level without listing the set, which may be huge. Its position is k, plus
	// one for each seen level at or before it.
	indices := make([]int, len(seen))
	for i, at := range seen {
		indices[i], _ = s.config.Levels.index(s.state.Levels[at].ID)
	}
	slices.Sort(indices)
	k := rng.IntN(s.config.Levels.Len() - len(seen))
	for _, index := range indices {
		if index <= k {
			k++
		}
	}
	return s.config.Levels.At(k)
}

// seen returns the positions in state.Levels of the set's levels that have a score.
func (s *Sampler) seen() []int {
	var seen []int
	for i, l := range s.state.Levels {
		if l.Seen() && s.config.Levels.Has(l.ID) {
			seen = append(seen, i)
		}
	}
	return seen
}

// replayChance returns the probability of replaying a seen level, and not drawing an unseen one.
func (s *Sampler) replayChance(seen int) float64 {
	if f := float64(seen) / float64(s.config.Levels.Len()); f >= s.config.MinSeen {
		return f
	}
	return 0
}

// replayDistribution returns P of [Sampler.Probabilities], for each of the seen levels.
func (s *Sampler) replayDistribution(seen []int) []float64 {
	scores, staleness := make([]float64, len(seen)), make([]float64, len(seen))
	for i, at := range seen {
		scores[i] = s.state.Levels[at].Score
		staleness[i] = float64(s.state.Draws - s.state.Levels[at].LastDraw)
	}
	s.evenOutTasks(seen, scores)
	p := make([]float64, len(seen))
	mix := func(share float64, weights []float64) {
		if mass := floats.Sum(weights); mass > 0 {
			floats.AddScaled(p, share/mass, weights)
		}
	}
	mix(1-s.config.Staleness, transforms[s.config.Transform](scores, s.config.Temperature))
	mix(s.config.Staleness, staleness)
	if floats.Sum(p) == 0 {
		floats.AddConst(1, p)
	}
	floats.Scale(1/floats.Sum(p), p)
	return p
}

// evenOutTasks divides the seen levels' scores by their own task's mean absolute score. A score is in the units of a
// game's rewards, so the game with the densest would otherwise take every draw.
func (s *Sampler) evenOutTasks(seen []int, scores []float64) {
	if len(s.config.Levels.parts) < 2 {
		return
	}
	taskOf := func(i int) int {
		task, _ := SplitKey(s.state.Levels[seen[i]].ID)
		return task
	}
	for first, end := 0, 0; first < len(seen); first = end { // keys are in order, so each task's are together
		for end < len(seen) && taskOf(end) == taskOf(first) {
			end++
		}
		if own := scores[first:end]; floats.Norm(own, 1) > 0 {
			floats.Scale(float64(len(own))/floats.Norm(own, 1), own)
		}
	}
}
