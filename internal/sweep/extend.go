package sweep

import (
	"fmt"
	"maps"
	"slices"
)

// extend replaces each run that the folders hold with fewer steps by one that begins as it did, and is then extended.
//
// An extension leaves the schedules as they were planned, so it is another experiment than a run planned for the new end.
// So a new run is given the history of those that it will be compared with: of its other seeds and games, or else of the
// first runs that are as long as it is.
func (p *Plan) extend(combinations []*Run, folders []folder) {
	past := newPast(combinations, folders)
	if past.firsts == nil || !slices.ContainsFunc(combinations, func(r *Run) bool { return r.Config.Steps > past.firsts[0] }) {
		return
	}
	byGroup, bySteps := map[string][]int{}, map[int][]int{}
	for _, r := range combinations {
		ends, found := p.earlierEnds(r, past)
		if !found {
			continue
		}
		// If some of a group's runs were planned for the new end, all are. Otherwise they follow the one extended most often.
		if others, known := byGroup[r.group()]; !known || len(ends) == 0 || len(others) > 0 && len(ends) > len(others) {
			byGroup[r.group()] = ends
		}
	}
	for _, r := range slices.Backward(combinations) {
		if ends, known := byGroup[r.group()]; known {
			bySteps[r.Config.Steps] = ends
		}
	}
	for i, r := range combinations {
		ends, known := byGroup[r.group()]
		if !known {
			ends = bySteps[r.Config.Steps]
		}
		if len(ends) == 0 {
			continue
		}
		extended, err := p.extended(r, ends)
		if err != nil {
			p.warn(fmt.Sprintf("a new run is planned for %d steps, though the others were extended from %d: %v", r.Config.Steps, ends[0], err))
		} else if !past.planned[extended.hash] {
			combinations[i] = extended
		}
	}
}

// group returns a text that is equal for the runs that a report pools.
func (r *Run) group() string {
	id := r.identity().results()
	maps.DeleteFunc(id, func(key, _ string) bool { return key == "seed" || key == "env" || key == branchOfKey })
	return id.hash()
}

// past is what a sweep's folders say of earlier specs. A run is known by the hash in its folder's name, and by that of its results.
type past struct {
	ends    map[string][]int // of each folder
	firsts  []int            // the distinct steps that those were first planned for
	planned map[string]bool  // the runs as the spec has them
}

func newPast(combinations []*Run, folders []folder) past {
	known := past{ends: map[string][]int{}, planned: map[string]bool{}}
	for _, r := range combinations {
		known.planned[r.hash] = true
	}
	for _, f := range folders {
		if len(f.ends) == 0 || hashIn(f.name) == "" {
			continue
		}
		known.ends[hashIn(f.name)], known.ends[f.planned.results().hash()] = f.ends, f.ends
		if !slices.Contains(known.firsts, f.ends[0]) {
			known.firsts = append(known.firsts, f.ends[0])
		}
	}
	slices.Sort(known.firsts)
	return known
}

// endsOf returns the ends of the folder that began with a run's settings, or nil if there is none.
func (known past) endsOf(r *Run) []int {
	if ends := known.ends[r.hash]; ends != nil {
		return ends
	}
	return known.ends[r.identity().results().hash()]
}

// earlierEnds returns the ends that a run has had in its folder before that of the spec, and whether it has a folder.
// Of several folders it takes the one that went furthest.
func (p *Plan) earlierEnds(r *Run, known past) (furthest []int, found bool) {
	if known.endsOf(r) != nil {
		return nil, true
	}
	for _, first := range known.firsts {
		if first >= r.Config.Steps {
			break
		}
		shorter, err := p.resolve(r.recipe, first, func(string) {})
		if err != nil || known.planned[shorter.hash] { // a run that the spec still lists stays as it is
			continue
		}
		ends := known.endsOf(shorter)
		if ends != nil && (furthest == nil || slices.Max(ends) > slices.Max(furthest)) {
			furthest = ends
		}
	}
	return slices.DeleteFunc(slices.Clone(furthest), func(end int) bool { return end >= r.Config.Steps }), furthest != nil
}

// extended returns a run that is planned for the first of some ends, and extended to each of the others, and then to its own.
func (p *Plan) extended(r *Run, ends []int) (*Run, error) {
	extended, err := p.resolve(r.recipe, ends[0], func(string) {})
	if err != nil {
		return nil, err
	}
	for _, end := range append(slices.Clone(ends[1:]), r.Config.Steps) {
		extended.earlier = append(extended.earlier, extended.Config)
		if extended.Config, err = p.catalog.Extended(extended.Config, end); err != nil {
			return nil, err
		}
	}
	return extended, nil
}

// tellOfExtensions says what raising the steps does to the runs that have yet to get there.
func (p *Plan) tellOfExtensions() {
	endedEarly := 0
	for _, r := range p.Runs {
		switch {
		case r.earlier == nil:
		case r.endedAt > 0 && r.endedAt < r.earlier[len(r.earlier)-1].Clock().End:
			endedEarly++
		case r.State != Finished && r.State != Blocked:
			p.tell(&p.Notes, fmt.Sprintf("the runs, new ones too, keep the schedules that were planned for %d steps, and are extended to %d; "+
				"another --out plans them anew", r.first().Steps, r.Config.Steps))
		}
	}
	if endedEarly > 0 {
		p.warn(fmt.Sprintf("%s ended early and cannot be extended, so a report has them in a group of their own, with their old steps", runs(endedEarly)))
	}
}
