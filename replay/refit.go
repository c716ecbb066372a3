package replay

// Refit returns an actor's state as a buffer with another Capacity, Window or Prioritized can restore it. Each
// transition keeps its priority, and one that had none gets the largest so far.
func (s State) Refit(actor int, from, to Config) State {
	if !to.Prioritized {
		s.Priorities, s.TopPriority = nil, 0
		return s
	}
	old := s.Priorities
	oldFirst, _ := s.readySpan(actor, from)
	s.Priorities, s.TopPriority = nil, max(s.TopPriority, 1)
	for number, end := s.readySpan(actor, to); number < end; number++ {
		priority := s.TopPriority
		if i := number - oldFirst; i >= 0 && i < len(old) {
			priority = old[i]
		}
		s.Priorities = append(s.Priorities, priority)
	}
	return s
}

// readySpan returns the numbers of the transitions that would be ready once the state was restored, as first … end − 1.
func (s State) readySpan(actor int, config Config) (first, end int) {
	end, open := s.Skipped, 0
	for _, e := range s.Episodes {
		for _, terminal := range e.Terminals {
			end, open = end+1, open+1
			if terminal {
				open = 0
			}
		}
		if e.Ended {
			open = 0
		}
	}
	return max(s.Skipped+s.Evicted, end-config.share(actor)), end - min(open, config.Window-1)
}
