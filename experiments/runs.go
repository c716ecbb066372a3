package experiments

import (
	"iter"
	"slices"
)

// Run is one combination of a spec's alternatives.
type Run struct {
	Variant string // empty without variants
	Trial   int    // from 1; 0 without a random search
	// Grid is the run's point of the grid, and Drawn its trial's values, in the spec's order.
	Grid, Drawn []Setting
	// Settings are all that override [Spec.Base]: those of the grid, the variant and the trial, and
	// the seed under the key "seed". No key comes twice.
	Settings []Setting
	// Changes are the variant's settings if they take effect at [Spec.BranchAt]. Settings then lacks them.
	Changes []Setting
}

// Runs yields every run. The seed changes slowest, so that a sweep that is cut short has whole
// seeds; then come the trial, the variant, and the grid's keys in order.
//
// A trial's value for a key depends only on the search's seed, the trial's number, the key and its
// distribution. So more trials, keys, variants or seeds leave the earlier values as they were. The
// caller must not change the Values of a setting, which runs share.
func (s *Spec) Runs() iter.Seq[Run] {
	return func(yield func(Run) bool) {
		for index := range int(s.count()) {
			if !yield(s.run(index)) {
				return
			}
		}
	}
}

// run returns the index-th run. It reads the index as a mixed-radix number, whose digits choose, from
// the least significant: each grid key's value, last key first; the variant; the trial; and the seed.
func (s *Spec) run(index int) Run {
	digit := func(base int) int {
		d := index % base
		index /= base
		return d
	}
	r := Run{Grid: make([]Setting, len(s.grid))}
	for i, axis := range slices.Backward(s.grid) {
		r.Grid[i] = axis[digit(len(axis))]
	}
	r.Settings = slices.Clone(r.Grid)
	if len(s.variants) > 0 {
		v := s.variants[digit(len(s.variants))]
		r.Variant = v.name
		if s.branches() {
			r.Changes = v.settings
		} else {
			r.Settings = append(r.Settings, v.settings...)
		}
	}
	if s.search.trials > 0 {
		r.Trial = 1 + digit(s.search.trials)
		r.Drawn = s.search.trial(r.Trial)
		r.Settings = append(r.Settings, r.Drawn...)
	}
	if len(s.seeds) > 0 {
		r.Settings = append(r.Settings, s.seeds[index])
	}
	return r
}

// count returns the number of runs, as a float so that it cannot overflow.
func (s *Spec) count() float64 {
	n := float64(max(len(s.seeds), 1)) * float64(max(s.search.trials, 1)) * float64(max(len(s.variants), 1))
	for _, axis := range s.grid {
		n *= float64(len(axis))
	}
	return n
}
